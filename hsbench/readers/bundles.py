"""The files of a folder or a zip."""

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from hsbench import limits
from hsbench.errors import Error
from hsbench.readers import sizes
from hsbench.readers.columns import heading_words, listing
from hsbench.readers.files import TABLES, suffix_of
from hsbench.storage.atomic import scratch

_ABOUT = re.compile(
    r"read_?me|licen[cs]e|copying|changelog|citation|requirements|dataset_(?:infos?|dict)|^state\b", re.I
)
_SPLITS = {"train": r"train(?:ing)?", "dev": r"dev(?:el|elopment)?|val(?:id|idation)?", "test": r"test(?:ing)?"}


def is_bundle(path: Path) -> bool:
    return path.is_dir() or (path.suffix.lower() == ".zip" and path.is_file())


def split_of(name: str) -> str | None:
    """What the file's own name says, or else the nearest folder's. One with both train and test says nothing."""
    for words in map(heading_words, reversed(PurePosixPath(name).parts)):
        if said := [
            split for split, pattern in _SPLITS.items() if re.search(rf"\b(?:{pattern})(?:set|data)?\b", words)
        ]:
            return None if "test" in said[1:] else said[0]
    return None


def _order(name: str) -> tuple[int, str]:
    return [*_SPLITS, None].index(split_of(name)), name


class Bundle:
    """Files by their names below a folder or inside a zip, with `/` between folders."""

    def __init__(
        self, name: str, members: Mapping[str, Path | zipfile.ZipInfo], archive: zipfile.ZipFile | None
    ) -> None:
        self.name, self._archive = name, archive
        self._members = {
            name: each for name, each in members.items() if not re.search(r"(?:^|/)(?:\.[^./]|__MACOSX|~\$)", name)
        }

    @classmethod
    def of_files(cls, name: str, paths: Sequence[Path]) -> "Bundle":
        return cls(name, {path.name: path for path in paths}, None)

    @classmethod
    @contextmanager
    def opened(cls, path: Path) -> Iterator["Bundle"]:
        if path.is_dir():
            yield cls(path.name, dict(_below(path)), None)
            return
        try:
            with zipfile.ZipFile(path) as archive:
                members = {each.filename.replace("\\", "/"): each for each in archive.infolist() if not each.is_dir()}
                _check_count(len(members), path)
                # A member is never read past its declared size.
                sizes.check_expansion(path.stat().st_size, sum(each.file_size for each in members.values()), path.name)
                yield cls(path.name, members, archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise Error(f"{path.name} cannot be read as a zip: {error}.", "Download it again, or unpack it.") from None

    @cached_property
    def names(self) -> list[str]:
        return sorted(self._members)

    def tables(self) -> list[str]:
        """The files that may hold posts, training ones first."""
        named = {name: Path(name) for name in self.names}
        return sorted(
            (name for name, path in named.items() if suffix_of(path) in TABLES and not _ABOUT.search(path.name)),
            key=_order,
        )

    def matching(self, pattern: str) -> list[str]:
        """By a name or glob at any depth, in any case."""
        wanted = pattern.lower().strip("/")
        found = [name for name in self.names if f"/{name.lower()}".endswith(f"/{wanted}")]
        depth = wanted.count("/") + 1
        found = found or [
            name for name in self.names if fnmatchcase("/".join(name.lower().split("/")[-depth:]), wanted)
        ]
        return [pattern] if pattern in found else sorted(found, key=_order)

    def inside(self, folder: str) -> list[str]:
        return [name for name in self.names if f"/{folder.lower().strip('/')}/" in f"/{name.lower()}"]

    def choose(self, pieces: Sequence[str], option: str) -> list[str]:
        """The files that a list names. `/` parts its items, and so a folder's name belongs to the item after it."""
        chosen, folder = list[str](), ""
        for place, piece in enumerate(pieces, 1):
            if place < len(pieces) and not self.matching(folder + piece) and self.inside(folder + piece):
                folder += f"{piece}/"
                continue
            if not (found := self.matching(folder + piece)):
                cause = f"{option}={folder}{piece} matches no file in {self.name}."
                raise Error(cause, f"Its tables are: {listing(self.tables()) or 'none'}.")
            if len(found) > 1 and not re.search(r"[*?\[]", piece):
                cause = f"{self.name} has several files called {piece}: {listing(found)}."
                raise Error(cause, f"Put its folder before the name, or write */{piece} for all of them.")
            chosen, folder = chosen + found, ""
        return list(dict.fromkeys(chosen))

    def open(self, name: str) -> IO[bytes]:
        member = self._members[name]
        if isinstance(member, Path):
            return member.open("rb")
        if member.flag_bits & 1:
            raise Error(f"{self.name} is encrypted.", "Unpack it with its password, and give the folder.")
        assert self._archive
        return self._archive.open(member)

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """A member as a file on disk."""
        if isinstance(member := self._members[name], Path):
            yield member
            return
        with scratch() as folder:
            with self.open(name) as packed, (path := folder / PurePosixPath(name).name).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            # Its own limit starts from its unpacked size, so the two would multiply.
            if suffix_of(path) != path.suffix.lower() or zipfile.is_zipfile(path):
                sizes.check_expansion(member.compress_size // 50, member.file_size, self.name)
            yield path

    def holds(self, path: Path) -> list[str]:
        """The members that are a file, or lie in a folder."""
        return [name for name, each in self._members.items() if isinstance(each, Path) and each.is_relative_to(path)]


def _below(root: Path) -> Iterator[tuple[str, Path]]:
    count = 0
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not name.startswith(".") and name != "hsbench-runs"]
        _check_count(count := count + len(names), root)
        if "run.json" not in names:
            above = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
            yield from ((above + name, Path(folder, name)) for name in names)


def _check_count(count: int, path: Path) -> None:
    if count > limits.FILES:
        raise Error(f"{path.name} holds over {limits.FILES:,} files, which is the limit.", "Give a smaller folder.")
