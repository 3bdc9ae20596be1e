"""Posts passing from one file to another in pieces, with every given cell kept as it is."""

import gzip
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hsbench.errors import Error
from hsbench.monitor import Monitor
from hsbench.readers.files import suffix_of
from hsbench.readers.recognising import recognise
from hsbench.readers.sources import Source
from hsbench.storage import spreadsheet
from hsbench.storage.atomic import creating
from hsbench.storage.dtypes import TEXT

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


@dataclass(frozen=True)
class Piece:
    """Rows as text, under the file's own column names. `found` has the file's name for each known column."""

    table: pd.DataFrame
    found: Mapping[str, str]

    def __getitem__(self, column: str) -> pd.Series:
        """A known column, or one of the file's own; all empty where the file has none."""
        name = self.found.get(column, column)
        return self.table[name] if name in self.table else pd.Series("", self.table.index, dtype=TEXT)


def pieces(source: Source, monitor: Monitor, adding: Collection[str] = ()) -> Iterator[Piece]:
    """The file's rows. A column that a mapped one, or one that the caller is `adding`, would replace is renamed."""
    found = None
    for table in source.raw_chunks(plain_lines=True, monitor=monitor):
        found = found or recognise(table, source.mapped, source.path.name, ["text"])
        if suffix_of(source.path) in _SEPARATORS:
            table = table.apply(
                lambda column: column.map(spreadsheet.unguard) if column.str.startswith("'").any() else column
            )
        # Columns that the user had to name take their usual names, so that the next step needs no options.
        names = {name: f"{name}_original" for name in table if name in (*source.mapped, *adding)}
        names |= {found[column]: column for column in source.mapped if column in found}
        yield Piece(table.rename(columns=names), {ours: names.get(theirs, theirs) for ours, theirs in found.items()})


@contextmanager
def writer(
    path: Path, force: bool, inputs: Iterable[Path | None], marked: bool = True
) -> Iterator[Callable[[pd.DataFrame], None]]:
    """A function that appends tables to a new file, which appears only once it is whole."""
    suffix = suffix_of(path)
    if suffix not in (".jsonl", *_SEPARATORS):
        raise Error(
            f"hsbench cannot write {path.name}.", "End the name in .jsonl, .csv or .tsv, and add .gz to compress."
        )
    # Without the byte-order mark, Excel reads UTF-8 as a legacy code page.
    encoding = "utf-8-sig" if marked and suffix != ".jsonl" else "utf-8"
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    header: list[str] = []
    with creating(path, force, inputs) as partial, opener(partial, "wt", encoding=encoding, newline="") as file:

        def write(table: pd.DataFrame) -> None:
            if suffix == ".jsonl":
                names, encode = list(table.columns), json.JSONEncoder(ensure_ascii=False).encode
                rows = zip(*(table[name].tolist() for name in names), strict=True)
                file.writelines(encode(dict(zip(names, row, strict=True))) + "\n" for row in rows)
                return
            if late := [name for name in table if header and name not in header and (table[name] != "").any()]:
                raise Error(
                    f"The column {late[0]} first appears late in the input.", "Write .jsonl, which has no header."
                )
            heading = False if header else list(map(spreadsheet.guard, table.columns))
            header[:] = header or list(table.columns)
            cells = table.reindex(columns=header, fill_value="").apply(_guarded)
            cells.to_csv(file, sep=_SEPARATORS[suffix], index=False, header=heading, lineterminator="\r\n")

        yield write


def _guarded(column: pd.Series) -> pd.Series:
    cells = [spreadsheet.guard(cell) if isinstance(cell, str) else cell for cell in column.tolist()]
    return pd.Series(cells, column.index, dtype=object)
