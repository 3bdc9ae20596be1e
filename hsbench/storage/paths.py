"""Paths in a saved run, which must lead back to the user's files and name none of their folders."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hsbench.specs.syntax import KEY

_NAME = r"""[^/\\\s'"]+(?:(?<![,:;]) [^/\\\s'"]+){0,4}?"""
# The folders of a path that starts at the root, at home or above the working folder.
_FOLDERS = re.compile(
    r"""(?:(?<![^\s'"=(\[{,`])(?:~[\w.-]*|\.\.|[A-Za-z]:|\\)?|file://)[/\\]+"""
    rf"(?:{_NAME}[/\\]+)+"
)
# Those of any other path, which only a file's suffix tells from a list such as age/gender.
_BELOW = re.compile(
    rf"""(?<![^\s'"=(\[{{,`])[^/\\\s'"=:]+[/\\](?:{_NAME}[/\\]+)*(?=[^/\\'",+=]*?\w\.[A-Za-z]\w{{0,7}}\b(?![/\\]))"""
)
_NEXT_PARAMETER = re.compile(rf"([,:] ?{KEY}|\+[\w-]+:{KEY})")


def without_folders(text: str) -> str:
    """The text with each path in it cut down to its last name."""
    pieces = _NEXT_PARAMETER.split(text)
    return "".join(
        _BELOW.sub("", re.sub(r"(?<![^\s'\"=])(?:~|\.\.)/", "", _FOLDERS.sub("", piece))) for piece in pieces
    )


def is_private(value: Any) -> bool:
    """Whether a plain string is a path that names a folder."""
    if not isinstance(value, str) or not re.search(r"\w", value) or not re.search(r"[/\\]", value):
        return False
    return bool(re.match(r"(?:~[\w.-]*|\.\.|[A-Za-z]:|\\)?[/\\]", value)) or os.path.exists(value)  # noqa: PTH110


def to_json(path: Path, folder: Path) -> dict[str, Any]:
    """The way from a run's folder to a file. Each folder on the way down is `*` and one byte of its name's hash.

    That is too little to tell a name from, and enough to find it among its neighbours, with the file's size.
    """
    path, folder = path.absolute(), folder.absolute()
    *way, name = Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path.name).parts or (".",)
    saved: dict[str, Any] = {"path": "/".join([*(part if part == ".." else _mark(part) for part in way), name])}
    size = _size(path) if "*" in saved["path"] else None
    return saved if size is None else saved | {"size": size}


def from_json(saved: dict[str, Any], folder: Path) -> Path:
    path = Path(os.path.normpath(folder / saved["path"]))
    found = [each for each in _matches(Path(path.anchor), path.parts[1:]) if without_options(each).exists()]
    return min(found, key=lambda each: _size(each) != saved.get("size"), default=path)


def is_saved_path(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("path"), str) and value.keys() <= {"path", "size"}


def within(value: Any) -> Iterator[Path]:
    """The paths among nested parameters."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from within(item)


def last_names(value: Any) -> Any:
    """A parameter with each of its paths cut down to the last name."""
    return list(map(last_names, value)) if isinstance(value, list) else value.name if isinstance(value, Path) else value


def _mark(name: str) -> str:
    if re.fullmatch(r"\*[0-9a-f]{2}", name):
        return name
    return "*" + hashlib.sha256(os.fsencode(name)).hexdigest()[:2]


def _matches(start: Path, parts: Sequence[str]) -> Iterator[Path]:
    if not parts:
        yield start
    elif _mark(parts[0]) != parts[0]:
        yield from _matches(start / parts[0], parts[1:])
    else:
        with suppress(OSError):
            for child in sorted(start.iterdir()):
                if _mark(child.name) == parts[0] and os.access(child, os.X_OK):
                    yield from _matches(child, parts[1:])


def without_options(path: Path) -> Path:
    """A path without the options that may follow its name."""
    return path if path.exists() else path.parent / re.split(f":(?={KEY})", path.name)[0]


def _size(path: Path) -> int | None:
    return without_options(path).stat().st_size if without_options(path).is_file() else None
