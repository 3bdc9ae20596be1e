"""The one reader of users' files. Every cell comes back as text, exactly as it was saved."""

import gzip
import io
import os
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from hsbench import limits
from hsbench.errors import Error
from hsbench.monitor import SILENT, Monitor
from hsbench.readers import delimited, headers, objects, sizes, tweets, workbooks
from hsbench.readers.cells import as_text
from hsbench.readers.columns import USUAL, plain

_JSON = (".json", ".jsonl", ".ndjson")
_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_ARCHIVES = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz")
_PARQUET = (".parquet", ".pq")
TABLES = (".csv", ".tsv", ".tab", ".txt", *_JSON, *_SHEETS, *_PARQUET)


@dataclass(frozen=True)
class Layout:
    """What a user may say about how a file was saved."""

    sheet: str | None = None
    encoding: str = "utf-8"
    sep: str | None = None
    header: bool | None = None
    quotes: bool | None = None


LAYOUT_OPTIONS = {field.name: field.type for field in fields(Layout)}


def suffix_of(path: Path) -> str:
    """The suffix that gives a file's format, under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".gzip")).suffix


def stem_of(path: Path) -> str:
    """A file's name without its suffix and any `.gz`."""
    return Path(path.name.removesuffix(".gz")).stem


def is_json(path: Path) -> bool:
    return suffix_of(path) in _JSON


def require(path: Path) -> None:
    if not path.is_file():
        raise Error(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")


def read_chunks(
    path: Path, layout: Layout, wanted: Collection[str] = (), plain_lines: bool = False, monitor: Monitor = SILENT
) -> Iterator[pd.DataFrame]:
    """A file as tables of bounded size, indexed by line or row number.

    `wanted` are column names that mark the header, beside the usual ones. With `plain_lines`, a `.txt` file
    with no header holds one post a line.
    """
    require(path)
    names = set(map(plain, wanted)) - {""}
    suffix = suffix_of(path)
    if suffix in _ARCHIVES:
        raise Error(
            f"{path.name} is packed in a way that hsbench does not read.",
            "Unpack it. A .gz is read as it is, and so is a .zip that is given as a dataset.",
        )
    size, label = path.stat().st_size, f"Reading {path.name}"
    with path.open("rb") as file:
        if suffix in _SHEETS:
            chunks = headers.tables(workbooks.rows(path, layout.sheet), path.name, names, layout.header)
        elif suffix in _PARQUET:
            chunks = _parquet(file, path.name)
        else:
            chunks = _text(_lines(file, path, layout.encoding), path.name, suffix, layout, names, plain_lines)
        empty = True
        for chunk in chunks:
            empty = empty and chunk.empty
            monitor.progress(label, min(file.tell(), size - 1), size)
            yield tweets.from_twarc_csv(chunk)
    monitor.progress(label, size, size)
    if empty:
        raise Error(f"{path.name} is empty: it holds no rows.", "Check that this is the file you meant.")


def _unpacked(file: IO[bytes], source: str) -> gzip.GzipFile:
    """Unpacking is far quicker than reading, so a first pass refuses a file that unpacks past the limit at once."""
    stream, size = gzip.GzipFile(fileobj=file), 0
    while block := stream.read(1 << 20):
        sizes.check_expansion(file.tell(), size := size + len(block), source)
    stream.rewind()
    return stream


def _lines(file: IO[bytes], path: Path, encoding: str) -> Iterator[str]:
    hint = f"Save it as UTF-8, or name its encoding, as in {path.name}:encoding=cp1252 or encoding=utf-16."
    try:
        stream: Any = _unpacked(file, path.name) if path.suffix.lower() in (".gz", ".gzip") else file
        # The wrapper must not close the file, whose position is the progress.
        lines = io.TextIOWrapper(stream, encoding=encoding)
        try:
            line, number = lines.readline(limits.LINE_CHARACTERS + 1), 1
            if "\0" in line:
                raise UnicodeError
            line = line.removeprefix("\ufeff") or "\n"
            # A JSON document is often one line.
            most = limits.JSON_CHARACTERS if line.lstrip()[:1] in ("[", "{") else limits.LINE_CHARACTERS
            line += "" if line.endswith("\n") else lines.readline(max(most + 1 - len(line), 0))
            while line:
                if len(line) > most:
                    cause = f"Line {number} of {path.name} is too long: the limit is {most:,} characters."
                    raise Error(cause, "Save it with a post a line, as CSV or JSON Lines.")
                yield line
                line, number = lines.readline(most + 1), number + 1
        finally:
            if not lines.closed:
                lines.detach()
    except LookupError:
        raise Error(f"encoding={encoding} is not an encoding that Python knows.", hint) from None
    except UnicodeError:
        raise Error(f"{path.name} is not {encoding} text.", f"{hint} A workbook's name must end in .xlsx.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Error(f"{path.name} is not a whole gzip file: {error}.", "Copy or download it again.") from None


def _text(
    lines: Iterator[str], source: str, suffix: str, layout: Layout, wanted: Collection[str], plain_lines: bool
) -> Iterator[pd.DataFrame]:
    head = list(islice(lines, 30))
    first = next((line.strip() for line in head if line.strip()), "")
    lines = chain(head, lines)
    if suffix == ".arff" or {"@relation", "@attribute"} <= {line.lower().partition(" ")[0] for line in head}:
        raise Error(f"{source} is in Weka's ARFF format, which hsbench does not read.", "Save it from Weka as CSV.")
    if suffix in _JSON or first.startswith(('{"', '[{"')) or first in ("[", "{"):
        return _in_chunks(objects.rows(lines, source), source, wanted)
    if plain_lines and suffix in (".txt", "") and layout.sep is None and not _is_table(first, wanted):
        return _in_chunks(
            ((number, {"text": line.strip()}) for number, line in enumerate(lines, 1) if line.strip()), source, ()
        )
    return headers.tables(
        delimited.rows(lines, source, wanted, layout.sep, layout.quotes), source, wanted, layout.header
    )


def one_a_line(path: Path, layout: Layout) -> list[str] | None:
    """Every line of a `.txt` file that has no columns, blank ones included; None for any other file."""
    require(path)
    if suffix_of(path) not in (".txt", "") or layout.sep or layout.header:
        return None
    with path.open("rb") as file:
        lines = [line.strip() for line in _lines(file, path, layout.encoding)]
    filled = [line for line in lines[: headers.SAMPLE] if line]
    is_regular = any({line.count(sign) for line in filled} in ({n} for n in range(1, 50)) for sign in "\t,;|")
    is_headed = not filled or _is_table(filled[0], ()) or plain(filled[0]) in USUAL["label"][:3]
    return None if is_regular or is_headed else lines


def _is_table(first: str, wanted: Collection[str]) -> bool:
    """Whether a `.txt` file has columns, and not a post a line."""
    separator = delimited.find_separator([first], wanted)
    cells = first.split(separator)
    names_text = any(plain(cell) in USUAL["text"] for cell in cells)
    return bool(wanted) or (names_text and (len(cells) == 1 or separator == "\t" or headers.names_in(cells, ()) > 1))


def _in_chunks(
    records: Iterator[tuple[int, tweets.Record]], source: str, wanted: Collection[str]
) -> Iterator[pd.DataFrame]:
    names: set[str] = set()
    while chunk := list(islice(records, headers.CHUNK)):
        posts = objects.without_rare_keys([record for _, record in chunk], wanted)
        names.update(*posts)
        sizes.check_columns(len(names), source)
        yield as_text(pd.DataFrame(posts, index=[number for number, _ in chunk], dtype=object))


def _parquet(file: IO[bytes], source: str) -> Iterator[pd.DataFrame]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    done = 0
    try:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        sizes.check_columns(parquet.metadata.num_columns, source)
        size, unpacked = os.fstat(file.fileno()).st_size, 0
        for batch in parquet.iter_batches(headers.CHUNK, use_threads=False):
            sizes.check_expansion(size, unpacked := unpacked + batch.nbytes, source)
            # Arrow's own types, because pandas would turn long ids with a gap into rounded floats.
            table = pa.Table.from_batches([batch]).flatten().to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
            yield as_text(table.set_axis(range(done + 1, done + 1 + len(table))))
            done += len(table)
    except (pa.ArrowException, OSError) as error:
        raise Error(f"{source} cannot be read as Parquet: {error}", "Copy or export it again.") from None
