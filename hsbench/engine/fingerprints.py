"""Hashes of the code and the libraries behind a component, so that a change to either makes its results stale."""

import ast
import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from hsbench.components import factory
from hsbench.registry import Entry, Plugin
from hsbench.storage.cache import digest
from hsbench.version import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "gensim", "regex", "stopwordsiso")


@cache
def _version(distribution: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


def versions() -> dict[str, str | None]:
    python = ".".join(map(str, sys.version_info[:3]))
    return {"hsbench": __version__, "python": python, **{name: _version(name) for name in _LIBRARIES}}


# Once a process, like the import itself: a later edit does not change the code that is running.
@cache
def _source(module: str) -> str:
    spec = find_spec(module)
    if spec is None:
        return ""
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))] or [Path(spec.origin or "")]
    content = hashlib.sha256()
    for file in files:
        content.update(file.read_bytes() + b"\0" if file.is_file() else b"")
    return content.hexdigest()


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
        return {module: _imported(module) for module in _imports(plugin.file.source)}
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


def _imported(module: str) -> object:
    """The version of an installed library, or the source of a module of the user's own."""
    return [_version(name) for name in _distributions().get(module, ())] or _source(module)
