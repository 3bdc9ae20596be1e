"""Seeing which files a plugin reads, through Python's audit events, so that a change to one makes its results stale."""

import hashlib
import os
import site
import stat
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from hsbench.storage.folders import cache_dir

# Stands for the working folder, which gives a relative path its meaning.
_HERE = ""
_ABSENT = "absent"
_UNSEEN = {"socket.connect": "it uses the network", "os.system": "it runs another program"}
_LISTING = ("os.listdir", "os.scandir")


@dataclass
class Reads:
    """Paths with their state when they were read, and why there may be more, if there may.

    It is kept for as long as the plugin's code is loaded, since that may remember a file from an earlier fit.
    """

    states: set[tuple[str, str]] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    unseen: str = ""

    @classmethod
    def merged(cls, every: Iterable["Reads"]) -> "Reads":
        merged = cls()
        for each in every:
            merged.states |= each.states
            merged.written |= each.written
            merged.unseen = merged.unseen or each.unseen
        return merged

    def inputs(self) -> list[tuple[str, str]]:
        """What was read, but for the plugin's own output, such as a log."""
        found = sorted(each for each in self.states if each[0] not in self.written and each[0] != _HERE)
        return [*found, (_HERE, state(_HERE))] if found else []

    def note_absence(self, paths: Iterable[Path]) -> None:
        """Python reports no test for a file's existence, so the files that a plugin names are looked for here."""
        self.states |= {(str(path), _ABSENT) for path in paths if state(str(path)) == _ABSENT}


def are_unchanged(inputs: Iterable[Iterable[str]]) -> bool:
    return all(state(path) == then for path, then in inputs)


def state(path: str) -> str:
    """A hash of a file's content, or of the names in a folder."""
    if path == _HERE:
        return str(Path.cwd())
    try:
        found = Path(path).stat()
        if stat.S_ISDIR(found.st_mode):
            return hashlib.sha256(repr(sorted(each.name for each in Path(path).iterdir())).encode()).hexdigest()
        if stat.S_ISREG(found.st_mode):
            return _content(path, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    except (OSError, ValueError):
        return _ABSENT
    # A pipe gives something else each time.
    return os.urandom(8).hex()


@lru_cache(maxsize=4096)
def _content(path: str, *stamp: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


# What is being watched, with the threads that were running before, which are not the plugin's.
_active: list[tuple[Reads, set[int | None]]] = []
_own = threading.local()


@contextmanager
def watching(reads: Reads | None) -> Iterator[None]:
    """Add to `reads` what the block reads."""
    if reads is None:
        yield
        return
    _listen()
    _active.append(entry := (reads, {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}))
    try:
        yield
    finally:
        _active[:] = [each for each in _active if each is not entry]


@cache
def _listen() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _active or not (event == "open" or event in _LISTING or event in _UNSEEN) or getattr(_own, "busy", False):
        return
    _own.busy = True
    try:
        is_import = "importlib" in sys._getframe(1).f_code.co_filename
        for reads, others in _active:
            if threading.get_ident() not in others:
                _record(reads, event, arguments, is_import)
    finally:
        _own.busy = False


def _record(reads: Reads, event: str, arguments: tuple[Any, ...], is_import: bool) -> None:
    if event in _UNSEEN:
        reads.unseen = _UNSEEN[event]
        return
    if isinstance(arguments[0], int) or (is_import and event in _LISTING):
        return
    path = str(Path(os.fsdecode(arguments[0] or ".")).absolute())
    with suppress(ValueError):
        path = source_from_cache(path) if path.endswith(".pyc") else path
    is_system = path.startswith(("/proc/", "/sys/", "/dev/", str(cache_dir() / "hsbench-")))
    # Libraries count by their versions.
    if (path.endswith(".py") and is_library(path)) or is_system or "__pycache__" in path or ".dist-info" in path:
        return
    flags = arguments[2] if event == "open" else 0
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        reads.written.add(path)
    else:
        reads.states.add((path, state(path)))


def is_library(path: str) -> bool:
    return path.startswith(_libraries())


@cache
def _libraries() -> tuple[str, ...]:
    folders = [
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        Path(__file__).parents[1],
    ]
    return tuple(f"{folder}{os.sep}" for folder in folders)
