"""What a component's results depend on beside its input: code, libraries and settings, or something unseen."""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import metadata
from importlib.util import decode_source, find_spec
from pathlib import Path
from typing import Any

from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.components import factory
from hsbench.plugin.onefile import PluginFile, distributions, imports, nodes
from hsbench.plugin.registry import Choice, Registered
from hsbench.plugin.watching import are_unchanged
from hsbench.readers.sources import Source
from hsbench.specs.parameters import call_with, from_home, spell
from hsbench.storage.cache import digest
from hsbench.version import IMPORTED, __version__

# By module. But for a few calls, each reads files through Python, where hsbench sees it.
_LIBRARIES = {name: name for name in ("numpy", "scipy", "pandas")} | {"sklearn": "scikit-learn"}
_LIBRARIES |= {name: name for name in ("numba", "gensim", "regex", "stopwordsiso", "icu4py")}
_ROUND_PYTHON = {"concurrent", "ctypes", "dbm", "multiprocessing", "runpy", "shelve", "sqlite3", "subprocess"}
_IN_SIGHT = (sys.stdlib_module_names - _ROUND_PYTHON) | {"hsbench", "hsbench_plugins", "joblib", *_LIBRARIES}
_CALLS_OUT_OF_SIGHT = {"__import__", "import_module", "spec_from_file_location", "popen", "expandvars", "mmread"}
_CALLS_OUT_OF_SIGHT |= {f"read_{form}" for form in ("parquet", "feather", "orc", "hdf", "iceberg", "spss", "sql")}
_CALLS_OUT_OF_SIGHT |= {"read_sql_query", "read_sql_table"}
_SETTING = re.compile(r"""\b(?:environ|getenv)\b(?:(?:\.\w+)?[(\[]\s*['"](\w+)['"]\s*[,)\]])?""")
_CHANCE = re.compile(r"rand|seed|rng|secrets|uuid|^hash$", re.IGNORECASE)
_OWN_GENERATOR = re.compile(r"default_rng|Random|Generator|urandom|secrets|uuid|numba|gensim")
_FILE_NAME = re.compile(r"[\w./~-]+\.[A-Za-z]\w{0,7}")


class Fingerprints:
    """Those of one run's components, each taken once."""

    def __init__(self, monitor: Monitor = SILENT) -> None:
        self._content, self._notice, self._of = cache(_content), cache(monitor.notice), cache(_fingerprint)
        self._declared: dict[str, Any] = {}

    def code(self, choice: Choice) -> str:
        """A hash of its code, and of what it declares that it depends on."""
        if choice.key not in self._declared:
            depends = choice.component.depends
            declared = call_with(depends, choice.params) if callable(depends) else depends
            self._declared[choice.key] = self.by_content(declared), choice.revision
        return digest(self._of(choice.entry)[0], self._declared[choice.key])

    def unseen(self, choice: Choice) -> bool:
        """Whether its results may not be reused, since they depend on more than `code` and the files that it reads."""
        if why := self._of(choice.entry)[1]:
            way_out = "Restart Python" if "has changed" in why else "Its plugin can declare `depends`"
            self._notice(f"{choice.name} is not cached: {why}. {way_out} to cache it.")
        return bool(why)

    def may_use_seed(self, choice: Choice) -> bool:
        """False if it says that it is steady, or if all its code is in sight and never speaks of chance."""
        entry = choice.entry
        if choice.is_steady or entry.plugin.is_built_in or entry.plugin.own:
            return not (choice.is_steady or getattr(entry.component.build, "draws_in_sight", False))
        return _speaks_of(_CHANCE, entry) or self.may_hide_chance(choice)

    def may_hide_chance(self, choice: Choice) -> bool:
        """Whether it may draw from a generator of its own, which hsbench can neither seed nor watch."""
        entry = choice.entry
        if entry.component.steady or entry.plugin.is_built_in:
            return False
        return bool(entry.plugin.own) or _speaks_of(_OWN_GENERATOR, entry)

    def by_content(self, value: Any) -> Any:
        """A value with each path in it replaced by a hash of what is there."""
        if isinstance(value, Mapping):
            return {name: self.by_content(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.by_content, value))
        return self._content(value) if isinstance(value, Path) else spell(value)


@dataclass(frozen=True)
class _Mentions:
    modules: frozenset[str]
    names: frozenset[str]
    strings: frozenset[str]
    settings: frozenset[str]


@cache
def _version(distribution: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


def versions() -> dict[str, str | None]:
    python = ".".join(map(str, sys.version_info[:3]))
    return {"hsbench": __version__, "python": python, **{name: _version(name) for name in _LIBRARIES.values()}}


def _files(module: str) -> list[Path]:
    if (spec := find_spec(module)) is None:
        return []
    files = [file for folder in spec.submodule_search_locations or () for file in sorted(Path(folder).rglob("*.py"))]
    return [file for file in files or [Path(spec.origin or "")] if file.is_file()]


def _modules(entry: Registered) -> list[str]:
    """The installed packages that hold a component's own code."""
    modules = {entry.plugin.module, getattr(factory(entry.component), "__module__", None) or entry.plugin.module}
    return [] if entry.plugin.file else sorted({name.partition(".")[0] for name in modules} - {""})


def own_code(entry: Registered) -> str:
    """A hash of the source of hsbench and of the component's plugin."""
    installed = b"\0".join(file.read_bytes() for module in ("hsbench", *_modules(entry)) for file in _files(module))
    return digest(hashlib.sha256(installed).hexdigest(), entry.plugin.file.sources if entry.plugin.file else None)


def _fingerprint(entry: Registered) -> tuple[str, str]:
    """A hash of a component's code, and why that may not be all that it depends on."""
    if entry.plugin.own:
        return f"object {entry.plugin.own}", "no plugin provides it"
    plugin, code = entry.plugin, digest(own_code(entry), versions())
    outdated = _outdated(entry)
    if plugin.reads is None:
        return (code, outdated)
    files, found, foreign = _code_of(entry)
    settings = {name: os.environ.get(name) for name in found.settings}
    code = digest(code, files, _libraries(entry, foreign), settings)

    names = filter(_FILE_NAME.fullmatch, found.strings)
    plugin.reads.note_absence(
        folder / name for name in names for folder in (Path.cwd(), *(file.parent for file in files[:1]))
    )
    if not are_unchanged(plugin.reads.inputs()):
        outdated = outdated or "a file that it read has changed since this process imported it"
    hidden = sorted(foreign | (found.names & _CALLS_OUT_OF_SIGHT))
    hidden += ["os.environ"] * ("" in found.settings)
    if entry.component.depends is not None:
        # The user's own modules have no version, so no declaration makes up for them.
        hidden = [name for name in sorted(foreign - sys.stdlib_module_names - distributions().keys()) if _files(name)]
        return (code, outdated or (f"it imports {hidden[0]}, which is not installed or beside it" if hidden else ""))
    return (code, outdated or (f"hsbench cannot see what {hidden[0]} reads" if hidden else plugin.reads.unseen))


def _libraries(entry: Registered, modules: Iterable[str] = ()) -> dict[str, str | None]:
    """The versions of what a component's distribution requires, and of those that provide the modules."""
    declared = (entry.plugin.distribution and entry.plugin.distribution.requires) or ()
    required = [
        re.split(r"[^\w.-]", each)[0] for each in declared if not (entry.plugin.is_built_in and "extra" in each)
    ]
    return {
        name: _version(name)
        for name in [*required, *(each for name in modules for each in distributions().get(name, ()))]
    }


def requirements(entries: Iterable[Registered]) -> dict[str, str]:
    """The installed versions of the libraries behind hsbench and these components."""
    found: dict[str, str | None] = {}
    for entry in {entry.plugin.origin: entry for entry in entries if not entry.plugin.own}.values():
        found |= _libraries(entry, () if entry.plugin.is_built_in else sorted(_code_of(entry)[2]))
    return {name: version for name, version in found.items() if version}


def named_files(file: PluginFile) -> list[Path]:
    """The data files that a plugin's source names, beside it or in the working folder. None is hidden."""
    strings = sorted(_mentions(tuple(file.sources)).strings)
    below = ["", *(each for each in strings if re.fullmatch(r"[\w-][\w/-]{0,99}", each))]
    folders = [start / each for start in (Path(file.path).parent, Path.cwd()) for each in below]
    names = [name for name in strings if len(name) < 200 and _FILE_NAME.fullmatch(name)]
    found = (folder / from_home(name) for folder in filter(os.path.isdir, folders) for name in names)
    shown = (path for path in found if not any(re.match(r"\.\w", part) for part in path.parts[-2:]))
    # Unlike pathlib's, these tests do not raise in a folder that may not be entered.
    return [path for path in filter(os.path.isfile, dict.fromkeys(shown)) if str(path) not in file.reads.written]


def _code_of(entry: Registered) -> tuple[list[Path], _Mentions, frozenset[str]]:
    """An outside plugin's files, what they mention, and the modules among that into which hsbench cannot see."""
    file = entry.plugin.file
    files = [Path(file.path)] if file else [each for module in _modules(entry) for each in _files(module)]
    found = _mentions(tuple(file.sources if file else (decode_source(each.read_bytes()) for each in files)))
    return files, found, found.modules - _IN_SIGHT - {*_modules(entry), *(file.modules if file else ())}


def _speaks_of(pattern: re.Pattern[str], entry: Registered) -> bool:
    """A library into which hsbench cannot see may do anything."""
    found, foreign = _code_of(entry)[1:]
    return bool(foreign) or any(map(pattern.search, found.names | found.modules))


def _outdated(entry: Registered) -> str:
    """Why the code in this process may not be that on disk, as in a notebook that was open during an edit."""
    for module, since in {**dict.fromkeys(_modules(entry), entry.plugin.imported), "hsbench": IMPORTED}.items():
        stamps = (file.stat() for file in _files(module))
        # An installer may set any modification time, but Windows has no time of change.
        if any((stamp.st_mtime if os.name == "nt" else stamp.st_ctime) > since for stamp in stamps):
            return f"{module} has changed since this process imported it"
    for module in ("numpy", "scipy", "pandas", "sklearn"):
        installed = metadata.version(_LIBRARIES[module])
        if {getattr(sys.modules.get(module), "__version__", installed), _version(_LIBRARIES[module])} != {installed}:
            return f"{module} has changed since this process imported it"
    return ""


@lru_cache(maxsize=16)
def _mentions(sources: tuple[str, ...]) -> _Mentions:
    every = [node for source in sources for node in nodes(source)]
    names = {getattr(node, field, None) for node in every for field in ("id", "attr", "name", "arg", "module")}
    strings = {node.value for node in every if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return _Mentions(
        frozenset().union(*map(imports, sources)),
        frozenset(filter(None, names)),
        frozenset(strings),
        frozenset(_SETTING.findall("\n".join(sources))),
    )


def _content(path: Path) -> str:
    if not path.is_dir():
        return Source.of(path).digest()
    files = sorted(Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names)
    return digest(
        [(file, (at := file.stat()).st_size, at.st_mtime_ns, at.st_ctime_ns) for file in files if file.exists()]
    )
