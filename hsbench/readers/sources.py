"""A user's file of posts, with the options that say how to read it."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from hsbench.monitor import SILENT, Monitor
from hsbench.readers import authorship, columns, files, values
from hsbench.readers.recognising import recognise
from hsbench.specs.parameters import Parameter, bind, from_home
from hsbench.specs.syntax import KEY, parse
from hsbench.storage.dtypes import TEXT

READING = [
    *(Parameter(name, str, None) for name in columns.KNOWN),
    *(Parameter(name, kind, None) for name, kind in files.LAYOUT_OPTIONS.items()),
]


@dataclass(frozen=True)
class Source:
    """A file of posts. `options` map columns (`text`, `author`, ...) and give the layout (`sheet`, `encoding`, ...)."""

    path: Path
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: str | Path) -> "Source":
        """From `PATH` or `PATH:key=value,key=value`. Inside another spec, where a comma ends it, `:` also separates."""
        if Path(spec).is_file():
            return cls(Path(spec))
        path, *options = re.split(f":(?={KEY})", str(spec))
        parsed = parse(f"{path}:{','.join(options)}" if options else path)
        return cls(from_home(parsed.name), bind(Path(parsed.name).name, READING, parsed.options, Path()))

    @property
    def mapped(self) -> dict[str, str]:
        return {name: value for name, value in self.options.items() if name in columns.KNOWN}

    @property
    def layout(self) -> files.Layout:
        return files.Layout(**{name: value for name, value in self.options.items() if name in files.LAYOUT_OPTIONS})

    def raw_chunks(self, plain_lines: bool = False, monitor: Monitor = SILENT) -> Iterator[pd.DataFrame]:
        """The file in pieces, as text, under its own column names."""
        listed = [*self.options.get("label", "").split("/"), *self.options.get("votes", ())]
        return files.read_chunks(self.path, self.layout, [*self.mapped.values(), *listed], plain_lines, monitor)

    def raw(self) -> pd.DataFrame:
        """The whole file as text, under its own column names."""
        chunks = list(self.raw_chunks())
        return chunks[0] if len(chunks) == 1 else pd.concat(chunks).fillna("")

    def chunks(self, required: Collection[str] = ("text",), monitor: Monitor = SILENT) -> Iterator[pd.DataFrame]:
        """The file in pieces, with known columns named and typed. The first piece decides which there are."""
        found = None
        for chunk in self.raw_chunks(plain_lines=True, monitor=monitor):
            found = found or recognise(chunk, self.mapped, self.path.name, required)
            posts = standardise(chunk, found, self.path.name)
            if "age" in required and (fault := values.impossible_age(posts["age"], found["age"], self.path.name)):
                raise fault
            yield posts.assign(author=authorship.names_in(posts["author"])) if "author" in found else posts

    def read(self, required: Collection[str] = ("text",)) -> pd.DataFrame:
        """The whole file, with known columns named and typed."""
        table = self.raw()
        return standardise(table, recognise(table, self.mapped, self.path.name, required), self.path.name)

    def digest(self) -> str:
        """A hash of the file's content and of how it is read."""
        files.require(self.path)
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() + repr(sorted(self.options.items()))


def standardise(table: pd.DataFrame, found: Mapping[str, str], source: str) -> pd.DataFrame:
    """The table with the found columns renamed and typed. Its other columns follow, with empty text missing."""
    table = table.reindex(columns=list(dict.fromkeys([*table.columns, *found.values()])))
    known = {name: values.typed(table[theirs].rename(name), source) for name, theirs in found.items()}
    others = {
        f"{name}'" if name in columns.KNOWN else name: _without_empty(column) if column.dtype == TEXT else column
        for name, column in table.items()
        if name not in found.values()
    }
    return pd.DataFrame({name: column.array for name, column in {**known, **others}.items()}, index=table.index)


def _without_empty(column: pd.Series) -> pd.Series:
    empty = column.array == ""
    return column.mask(empty) if empty.any() else column
