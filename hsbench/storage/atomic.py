"""Writing so that a reader sees all of a file or folder, or nothing."""

import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hsbench.errors import Error

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_unfinished: set[Path] = set()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden name beside `path` to write to, which becomes `path` if the block succeeds."""
    with _removed_after(path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def creating(path: Path, force: bool, inputs: Iterable[Path | None]) -> Iterator[Path]:
    """Like `replacing`, for a file that the user named. It replaces none unasked, and none of the `inputs` at all."""
    if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise Error(f"{path} is an input of this command, and is never overwritten.", "Choose another name.")
    if path.is_dir() or (path.exists() and not force):
        raise Error(
            f"{path} exists.", "Choose another name" + ("." if path.is_dir() else ", or add --force to replace it.")
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.touch()
        yield partial


def require_new(folder: Path, option: str) -> None:
    """Refuse a folder that holds anything, or that cannot be made."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir()) or folder.samefile(Path.cwd())):
        holds = "already holds a run" if (folder / "run.json").exists() else "is in use"
        raise Error(f"{folder} {holds}, and hsbench never overwrites.", f"Give {option} a new folder.")
    parent = next(parent for parent in folder.absolute().parents if parent.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise Error(f"Nothing can be saved under {parent}.", f"Give {option} a folder that you may write to.")


@contextmanager
def new_folder(folder: Path, option: str) -> Iterator[Path]:
    """Like `replacing`, for a folder that the user named with the `option`, and that is new or empty."""
    require_new(folder, option)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder) as partial:
            partial.mkdir()
            yield partial
            if folder.exists():
                folder.rmdir()
    except OSError as error:
        cause = f"{folder} could not be saved: {error.strerror or error}."
        raise Error(cause, f"Make room or choose another {option}, and run the same command again.") from None


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder."""
    with _removed_after(Path(tempfile.mkdtemp(prefix="hsbench-"))) as folder:
        yield folder


@contextmanager
def _removed_after(path: Path) -> Iterator[Path]:
    """Remove a path after the block, and also if a signal ends the process, when no `finally` runs."""
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _ENDING if is_main and signal.getsignal(number) == signal.SIG_DFL]
    _unfinished.add(path)
    for number in unhandled:
        signal.signal(number, _end)
    try:
        yield path
    finally:
        _remove(path)
        _unfinished.discard(path)
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _end(number: int, frame: object) -> None:
    for path in list(_unfinished):
        _remove(path)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
