"""From rows of cells, as in a CSV file or a sheet, to tables: where the header is, and which rows are posts."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

import pandas as pd

from hsbench.data.columns import USUAL_NAMES, plain
from hsbench.errors import Error

Row = tuple[int, list[str]]  # line number, cells

SAMPLE = 2000
CHUNK = 20_000
_TITLE_ROWS = 30
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?")


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def names_in(cells: Sequence[str], wanted: Collection[str]) -> int:
    """How many different column names a row holds."""
    return len({name for name in map(plain, cells) if name in USUAL_NAMES or name in wanted})


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def likeness(rows: Sequence[Sequence[str]]) -> Callable[[Sequence[str]], bool] | None:
    """A test of whether cells look like these rows, by their columns of numbers or of a few values."""
    width = usual_width(rows)
    tests: list[tuple[int, Callable[[str], object]]] = []
    for index, column in enumerate(zip(*(row for row in rows if len(row) == width), strict=True)):
        values = [value for cell in column if (value := cell.strip().lower())]
        usual = dict(Counter(values).most_common(min(12, len(values) // 2)))
        # Nine in ten is enough: some of the rows may be pieces of a post.
        if values and sum(bool(_NUMBER.fullmatch(value)) for value in values) >= 0.9 * len(values):
            tests.append((index, _NUMBER.fullmatch))
        elif values and sum(usual.values()) >= 0.9 * len(values):
            tests.append((index, usual.__contains__))

    def fits(cells: Sequence[str]) -> bool:
        if len(cells) != width:
            return False
        verdicts = [test(value) for index, test in tests if (value := cells[index].strip().lower())]
        return bool(verdicts) and all(verdicts)

    return fits if tests else None


def find_header(sample: Sequence[Row], wanted: Collection[str], header: bool | None) -> tuple[int, bool]:
    """The index of the table's first row, below any title, and whether that row is a header."""
    rows = [cells for _, cells in sample]
    if header is False:
        return 0, False
    fits = likeness(rows[1:])
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    for index, cells in enumerate(rows[:_TITLE_ROWS]):
        if fits and fits(cells):
            break
        if names_in(cells, wanted) >= 2:
            return index, True
    # A title is one cell, above rows of several.
    first = next((index for index, count in enumerate(filled[:_TITLE_ROWS]) if count > 1), 0)
    if sum(count > 1 for count in filled) * 2 < len(filled):
        first = 0
    if header:
        return first, True
    fits = likeness(rows[first + 1 :])
    return first, not fits(rows[first]) if fits else names_in(rows[first], wanted) > 0


def tables(rows: Iterable[Row], source: str, wanted: Collection[str], header: bool | None) -> Iterator[pd.DataFrame]:
    """Tables of text, indexed by line number. Without a header, the columns are named 1, 2 and so on."""
    filled = (row for row in rows if not is_blank(row[1]))
    sample = list(islice(filled, SAMPLE))
    if not sample:
        return
    first, headed = find_header(sample, wanted, header)
    heading = sample[first][1] if headed else None
    body = sample[first + headed :]
    names = _names(heading or [""] * usual_width(cells for _, cells in body))
    posts = chain(body, filled)
    chunk = list(islice(posts, CHUNK))
    while True:
        # Files that were joined end to end repeat their header.
        chunk = [row for row in chunk if row[1] != heading]
        cells = [row[1] if len(row[1]) == len(names) else _fitted(row, len(names), source) for row in chunk]
        yield pd.DataFrame(cells, index=[line for line, _ in chunk], columns=names, dtype="str")
        if not (chunk := list(islice(posts, CHUNK))):
            return


def _names(heading: Sequence[str]) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(heading, 1):
        name = cell.strip() or str(number)
        # A repeated name stays a rival of the first, so that neither is taken silently.
        while name in names:
            name += "'"
        names.append(name)
    return names


def _fitted(row: Row, width: int, source: str) -> list[str]:
    line, cells = row
    if not is_blank(cells[width:]):
        raise Error(
            f"Line {line} of {source} has {len(cells)} fields, but the table has {width} columns.",
            "A post that holds the separator must stand in double quotes, with its own quotes doubled.",
        )
    return cells[:width] + [""] * (width - len(cells))
