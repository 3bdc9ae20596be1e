"""A one-file plugin, and the modules beside it that it imports."""

import ast
import builtins
import hashlib
import linecache
import secrets
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from hsbench.errors import Error
from hsbench.plugin.watching import Reads

distributions = cache(metadata.packages_distributions)


@dataclass(frozen=True)
class PluginFile:
    """It carries its source and that of the modules `beside` it, so that a worker on another machine can load it.

    Each `reading` is run anew, and has its own copy of those modules: a notebook's may be older than the files.
    """

    path: str
    source: str
    beside: tuple[tuple[str, str], ...] = ()
    reading: str = field(default_factory=lambda: secrets.token_hex(8), compare=False)

    @classmethod
    def read(cls, path: Path) -> "PluginFile":
        if not path.is_file():
            raise Error(f"There is no plugin file {path}.", "--plugin takes a .py file.")
        path, source = path.absolute(), decode_source(path.read_bytes())
        beside: dict[str, str] = {}
        for each in (pending := [source]):
            for file in (file for name in sorted(imports(each, relative=True)) for file in _module(path, name)):
                if (name := file.relative_to(path.parent).as_posix()) not in beside:
                    beside[name] = decode_source(file.read_bytes())
                    pending.append(beside[name])
        return cls(str(path), source, tuple(beside.items()))

    @property
    def sources(self) -> list[str]:
        return [self.source, *(source for _, source in self.beside)]

    @property
    def hash(self) -> str:
        return hashlib.sha256(repr([self.source, *sorted(self.beside)]).encode()).hexdigest()

    @property
    def modules(self) -> set[str]:
        return {name.partition("/")[0].removesuffix(".py") for name, _ in self.beside}

    @property
    def reads(self) -> Reads:
        return self._importer().reads

    def load(self) -> ModuleType:
        return builtins.__import__(self._importer().name)

    def _importer(self) -> "_Importer":
        name = f"hsbench_file_{hashlib.sha256(repr([self.path, *self.sources]).encode()).hexdigest()[:16]}"
        earlier = next((each for each in sys.meta_path if isinstance(each, _Importer) and each.name == name), None)
        if earlier and earlier.file.reading == self.reading:
            return earlier
        for module in [module for module in sys.modules if module.partition(".")[0] == name]:
            del sys.modules[module]
        sys.meta_path[:] = [importer := _Importer(name, self), *(each for each in sys.meta_path if each is not earlier)]
        return importer


def nodes(source: str) -> Iterator[ast.AST]:
    try:
        return ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return iter(())


def imports(source: str, relative: bool = False) -> set[str]:
    """The top-level modules that some code imports, anywhere in it."""
    names = set()
    for node in nodes(source):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (relative or not node.level):
            names |= {node.module} if node.module else {alias.name for alias in node.names}
    return {name.partition(".")[0] for name in names}


def _module(plugin: Path, name: str) -> list[Path]:
    """The files of a module beside a plugin. An installed library of that name comes first."""
    single, package = plugin.with_name(f"{name}.py"), plugin.with_name(name)
    if name in sys.stdlib_module_names or name == "hsbench" or not (single.is_file() or package.is_dir()):
        return []
    if name in distributions() or single == plugin:
        return []
    return [single] if single.is_file() else sorted(package.rglob("*.py"))


class _Importer(MetaPathFinder, Loader):
    """Serves a plugin as the package `name`, and the modules beside it as parts of that."""

    def __init__(self, name: str, file: PluginFile) -> None:
        self.name, self.file, self.reads = name, file, Reads()
        self._sources = {name: (file.path, file.source)}
        for path, source in file.beside:
            dotted = ".".join([name, *path.removesuffix(".py").removesuffix("/__init__").split("/")])
            self._sources[dotted] = str(Path(file.path).parent / path), source

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_package = name == self.name or any(each.startswith(f"{name}.") for each in self._sources)
        is_package |= self._sources.get(name, ("",))[0].endswith("__init__.py")
        return ModuleSpec(name, self, is_package=is_package) if is_package or name in self._sources else None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in self._sources:
            path, source = self._sources[module.__name__]
            module.__file__ = path
            if self.file.beside:
                vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
            linecache.cache[path] = (len(source), None, source.splitlines(True), path)
            exec(compile(source, path, "exec"), vars(module))

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        top = name.partition(".")[0]
        if level or top not in self.file.modules:
            return builtins.__import__(name, globals, locals, fromlist, level)
        found = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist)
        return found if fromlist else sys.modules[f"{self.name}.{top}"]
