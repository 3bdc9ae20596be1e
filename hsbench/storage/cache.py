"""Finished work, kept under a hash of all that went into it."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from hsbench.monitor import SILENT, Monitor
from hsbench.storage.atomic import replacing
from hsbench.storage.folders import cache_dir

T = TypeVar("T")
SHELVES = {
    "results": "predictions of one cell on one fold",
    "files": "embeddings and other files of plugins",
    "answers": "single answers that a model has paid for",
}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


class Cache:
    """A cache never fails a run: what cannot be read is computed, and what cannot be written is not kept."""

    def __init__(self, enabled: bool = True, monitor: Monitor = SILENT) -> None:
        self.enabled = enabled
        self.monitor = monitor
        self.root = cache_dir()
        self._ready: set[str] = set()
        self._complained = False

    def _shelf(self, shelf: str) -> Path:
        # Always a folder of our own: the root may be one that holds the user's other files.
        folder = self.root / f"hsbench-{shelf}"
        if shelf not in self._ready:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
                raise PermissionError(f"{folder} belongs to another user")
            folder.chmod(0o700)
            self._ready.add(shelf)
        return folder

    def read(self, shelf: str, key: str, load: Callable[[Path], T]) -> T | None:
        if self.enabled:
            # A damaged entry may fail in any way.
            with suppress(Exception):
                return load(self._shelf(shelf) / key)
        return None

    def write(self, shelf: str, key: str, save: Callable[[Path], Any]) -> None:
        if not self.enabled:
            return
        try:
            with replacing(self._shelf(shelf) / key) as partial:
                partial.touch(mode=0o600)
                save(partial)
        except OSError as error:
            if not self._complained:
                self.monitor.notice(f"Finished work cannot be kept in {self.root}: {error.strerror or error}.")
            self._complained = True

    def usage(self, shelf: str) -> tuple[int, int]:
        """The number of entries, and their bytes."""
        sizes = []
        for path in (self.root / f"hsbench-{shelf}").glob("*"):
            with suppress(FileNotFoundError):
                sizes.append(path.stat().st_size)
        return len(sizes), sum(sizes)

    def clear(self) -> None:
        for shelf in SHELVES:
            with suppress(FileNotFoundError):
                shutil.rmtree(self.root / f"hsbench-{shelf}")
        self._ready.clear()
