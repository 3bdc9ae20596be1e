"""The one reader of users' files. Every cell comes back as text, exactly as it was saved."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from hsbench.data import delimited, grid, tweets
from hsbench.data.columns import USUAL, plain
from hsbench.errors import Error, unknown
from hsbench.monitor import SILENT, Monitor

_JSON = (".json", ".jsonl", ".ndjson")
_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


@dataclass(frozen=True)
class Layout:
    """What a user may say about how a file was saved."""

    sheet: str | None = None
    encoding: str = "utf-8"
    sep: str | None = None
    header: bool | None = None
    quotes: bool | None = None


LAYOUT_OPTIONS = {field.name: field.type for field in fields(Layout)}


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
    names = {plain(name) for name in wanted if not name.isdecimal()} - {""}
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    size, label = path.stat().st_size, f"Reading {path.name}"
    with path.open("rb") as file:
        if suffix in _SHEETS:
            chunks = grid.tables(_sheet_rows(path, layout.sheet), path.name, names, layout.header)
        elif suffix in _PARQUET:
            chunks = _parquet(file, path.name)
        else:
            chunks = _text(_lines(file, path, layout.encoding), path.name, suffix, layout, names, plain_lines)
        empty = True
        for chunk in chunks:
            empty = empty and chunk.empty
            monitor.progress(label, min(file.tell(), size - 1), size)
            yield chunk
    monitor.progress(label, size, size)
    if empty:
        raise Error(f"{path.name} is empty: it holds no rows.", "Check that this is the file you meant.")


def _lines(file: IO[bytes], path: Path, encoding: str) -> Iterator[str]:
    hint = f"Save it as UTF-8, or name its encoding, as in {path.name}:encoding=cp1252 or encoding=utf-16."
    stream: Any = gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file
    try:
        # The wrapper must not close the file, whose position is the progress.
        lines = io.TextIOWrapper(stream, encoding=encoding)
        try:
            first = lines.readline()
            if "\0" in first:
                raise UnicodeError
            yield first.removeprefix("\ufeff") or "\n"
            for line in lines:  # noqa: UP028 - `yield from` would close the wrapper
                yield line
        finally:
            if not lines.closed:
                lines.detach()
    except LookupError:
        raise Error(f"encoding={encoding} is not an encoding that Python knows.", hint) from None
    except UnicodeError:
        raise Error(f"{path.name} is not {encoding} text.", hint) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Error(f"{path.name} is not a whole gzip file: {error}.", "Copy or download it again.") from None


def _text(
    lines: Iterator[str], source: str, suffix: str, layout: Layout, wanted: Collection[str], plain_lines: bool
) -> Iterator[pd.DataFrame]:
    head = list(islice(lines, 30))
    first = next((line.strip() for line in head if line.strip()), "")
    lines = chain(head, lines)
    if suffix in _JSON or first.startswith('{"'):
        return _in_chunks(_json_records(lines, source))
    if plain_lines and suffix in (".txt", "") and layout.sep is None and not _is_header(first, wanted):
        return _in_chunks((number, {"text": line.strip()}) for number, line in enumerate(lines, 1) if line.strip())
    return grid.tables(delimited.rows(lines, source, wanted, layout.sep, layout.quotes), source, wanted, layout.header)


def _is_header(line: str, wanted: Collection[str]) -> bool:
    cells = map(plain, line.split(delimited.find_separator([line], wanted)))
    return any(cell in wanted or cell in USUAL["text"] for cell in cells)


def _json_records(lines: Iterator[str], source: str) -> Iterator[tuple[int, tweets.Record]]:
    # Numbers stay as they were written, so that long ids keep every digit.
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode
    started = False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            items: Iterable[tuple[int, Any]] = [(number, decode(line))]
        except (json.JSONDecodeError, RecursionError) as error:
            if started:
                raise _not_json(source, number, error) from None
            items = [(number, _whole(decode, line + "".join(lines), source, number))]
        started = True
        for place, value in items:
            for position, item in enumerate(value, 1) if isinstance(value, list) else [(place, value)]:
                try:
                    yield from ((position, record) for record in tweets.records(item))
                except (AttributeError, TypeError, ValueError):
                    cause = f"Entry {position} of {source} is not a post."
                    raise Error(cause, 'Each post is a JSON object, such as {"text": "...", "label": 1}.') from None


def _whole(decode: Callable[[str], Any], document: str, source: str, first_line: int) -> Any:
    try:
        return decode(document)
    except (json.JSONDecodeError, RecursionError) as error:
        raise _not_json(source, first_line + getattr(error, "lineno", 1) - 1, error) from None


def _not_json(source: str, line: int, error: Exception) -> Error:
    cause = f"Line {line} of {source} is not valid JSON: {getattr(error, 'msg', 'nested too deeply')}."
    return Error(cause, "Mend or remove that line. The file holds one array, or one object a line.")


def _in_chunks(records: Iterator[tuple[int, tweets.Record]]) -> Iterator[pd.DataFrame]:
    while chunk := list(islice(records, grid.CHUNK)):
        table = pd.DataFrame([record for _, record in chunk], index=[number for number, _ in chunk], dtype=object)
        yield as_text(table)


def _sheet_rows(path: Path, sheet: str | None) -> Iterator[grid.Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise unknown("sheet", sheet, book.sheet_names, f" in {path.name}")
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in ([sheet] if sheet else book.sheet_names)
            ]
    except CalamineError as error:
        raise Error(f"{path.name} cannot be read as a workbook: {error}.", "Save it again as xlsx or CSV.") from None
    filled = [each for each in sheets if each.height]
    if len(filled) > 1:
        cause = f"{path.name} has several sheets: {', '.join(each.name for each in filled)}."
        raise Error(cause, f"Choose one, as in {path.name}:sheet={filled[0].name}.")
    for each in filled:
        for number, cells in enumerate(each.to_python(skip_empty_area=False), 1):
            yield number, [_cell(cell) for cell in cells]


def _parquet(file: IO[bytes], source: str) -> Iterator[pd.DataFrame]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    done = 0
    try:
        for batch in pq.ParquetFile(file).iter_batches(grid.CHUNK):
            # Arrow's own types, because pandas would turn long ids with a gap into rounded floats.
            table = pa.Table.from_batches([batch]).flatten().to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
            yield as_text(table.set_axis(range(done + 1, done + 1 + len(table))))
            done += len(table)
    except (pa.ArrowException, OSError) as error:
        raise Error(f"{source} cannot be read as Parquet: {error}", "Copy or export it again.") from None


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Any table with every cell as text, and the empty string where a value is missing."""
    columns = {str(name): column_as_text(column) for name, column in table.items()}
    return pd.DataFrame(columns, index=table.index)


def column_as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").astype("str")
    values = column.astype(object).where(column.notna(), "").tolist()
    cells = [value if type(value) is str else _cell(value) for value in values]
    try:
        return pd.Series(cells, index=column.index, dtype="str", name=column.name)
    except UnicodeEncodeError:
        # Twitter cuts long texts in the middle of an emoji, which leaves half a surrogate pair.
        whole = [cell.encode(errors="ignore").decode() for cell in cells]
        return pd.Series(whole, index=column.index, dtype="str", name=column.name)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        # Past 2**53 a float has lost digits; its exponent then tells later steps that it was rounded.
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(float(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
