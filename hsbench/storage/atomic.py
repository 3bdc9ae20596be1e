"""Writing so that a reader sees all of a file or folder, or nothing."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hsbench.errors import Error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden name beside `path` to write to, which becomes `path` if the block succeeds."""
    partial = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


@contextmanager
def creating(path: Path, force: bool) -> Iterator[Path]:
    """Like `replacing`, for a file that the user named: it is refused at once if it would replace one unasked."""
    if path.is_dir() or (path.exists() and not force):
        raise Error(
            f"{path} exists.", "Choose another name" + ("." if path.is_dir() else ", or add --force to replace it.")
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.touch()
        yield partial
