"""Hashes of the code and the libraries behind a component, so that a change to either makes its results stale."""

import ast
import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import decode_source, find_spec
from pathlib import Path

from hsbench.components import factory
from hsbench.registry import Entry, Plugin
from hsbench.storage.cache import digest
from hsbench.version import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "gensim", "regex", "stopwordsiso", "icu4py")


@cache
def _version(distribution: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


def versions() -> dict[str, str | None]:
    python = ".".join(map(str, sys.version_info[:3]))
    return {"hsbench": __version__, "python": python, **{name: _version(name) for name in _LIBRARIES}}


def _files(module: str) -> list[Path]:
    if (spec := find_spec(module)) is None:
        return []
    files = [file for folder in spec.submodule_search_locations or () for file in sorted(Path(folder).rglob("*.py"))]
    return [file for file in files or [Path(spec.origin or "")] if file.is_file()]


# Once a process, like the import itself: a later edit does not change the code that is running.
@cache
def _source(module: str) -> str:
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in _files(module))).hexdigest()


def own_code(entry: Entry) -> str:
    """A hash of the source of hsbench and of the component's plugin."""
    plugin = entry.plugin
    if plugin.file:
        return digest(_source("hsbench"), plugin.file.source)
    modules = {plugin.module, getattr(factory(entry.component), "__module__", None) or plugin.module}
    return digest(_source("hsbench"), [_source(top) for top in sorted({name.partition(".")[0] for name in modules})])


def code(entry: Entry) -> str:
    return digest(own_code(entry), versions(), _libraries(entry.plugin))


def _libraries(plugin: Plugin) -> dict[str, object]:
    if plugin.file:
        return _imported(plugin.file.source, {})
    if plugin.distribution is None or plugin.distribution.name == "hsbench":
        return {}
    names = [re.split(r"[^\w.-]", requirement)[0] for requirement in plugin.distribution.requires or ()]
    return {name: _version(name) for name in names}


def _imports(source: str) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"hsbench", "sklearn", *_LIBRARIES}


_distributions = cache(metadata.packages_distributions)


def _imported(source: str, found: dict[str, object]) -> dict[str, object]:
    """The version of each library that some code imports, and the source of the user's own modules, however deep."""
    for module in sorted(_imports(source) - found.keys()):
        found[module] = [_version(name) for name in _distributions().get(module, ())] or _source(module)
        for file in () if module in _distributions() else _files(module):
            with suppress(SyntaxError, ValueError):
                _imported(decode_source(file.read_bytes()), found)
    return found
