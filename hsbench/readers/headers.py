"""From rows of cells, as in a CSV file or a sheet, to tables: where the header is, and which rows are posts."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile

import pandas as pd

from hsbench.errors import Error
from hsbench.readers import sizes
from hsbench.readers.columns import ABSENT, USUAL_NAMES, plain
from hsbench.storage.dtypes import TEXT

Row = tuple[int, list[str]]  # line number, cells

SAMPLE = 2000
CHUNK = 20_000
_TITLE_ROWS = 30
# Columns that are enough to tell a row by.
_TELLING = 200
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?")


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def names_in(cells: Sequence[str], wanted: Collection[str]) -> int:
    """How many different column names a row holds."""
    return len({name for name in map(plain, cells) if name in USUAL_NAMES or (name in wanted and not name.isdecimal())})


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


class Likeness:
    """Whether cells look like some rows, by those rows' columns of numbers or of a few values."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._width = usual_width(rows)
        self._numeric: set[int] = set()
        self._usual: dict[int, set[str]] = {}
        for index, column in enumerate(zip(*(row[:_TELLING] for row in rows if len(row) == self._width), strict=True)):
            values = [value for cell in column if (value := cell.strip().lower()) not in ABSENT]
            usual = dict(Counter(values).most_common(min(12, len(values) // 2)))
            # Nine in ten is enough: some of the rows may be pieces of a post.
            if values and sum(bool(_NUMBER.fullmatch(value)) for value in values) >= 0.9 * len(values):
                self._numeric.add(index)
            if values and sum(usual.values()) >= 0.9 * len(values):
                self._usual[index] = set(usual)

    def of(self, cells: Sequence[str]) -> int:
        """1 for a row like them, -1 for one that cannot be, and 0 where nothing tells: a rare value proves nothing."""
        if len(cells) != self._width:
            return -1
        values = [cell.strip().lower() for cell in cells]
        numbers = {index: values[index] for index in self._numeric if values[index] not in ABSENT}
        if not all(map(_NUMBER.fullmatch, numbers.values())):
            return -1
        return int(
            any(values[index] in usual for index, usual in self._usual.items()) or bool(numbers.keys() - self._usual)
        )


def find_header(sample: Sequence[Row], wanted: Collection[str], header: bool | None) -> tuple[int, bool]:
    """The index of the table's first row, below any title, and whether that row is a header."""
    rows = [cells for _, cells in sample]
    if header is False:
        return 0, False
    # This is the header that pandas writes for columns with no names.
    if len(rows[0]) > 1 and rows[0] == [str(number) for number in range(len(rows[0]))]:
        return 0, True
    likeness = Likeness(rows[1:])

    def is_post(index: int) -> bool:
        # A column `hate` may hold the value `hate`. A name that its column never holds again is a heading.
        names = [place for place, cell in enumerate(rows[index]) if names_in([cell], wanted)]
        recur = (any(row[place : place + 1] == [rows[index][place]] for row in rows[index + 1 :]) for place in names)
        return likeness.of(rows[index]) > 0 and all(recur)

    above = list(takewhile(lambda index: not is_post(index), range(min(len(rows), _TITLE_ROWS))))
    # A title is one cell, above rows of several.
    several = [sum(bool(cell.strip()) for cell in cells) > 1 for cells in rows]
    first = several.index(True) if any(several[:_TITLE_ROWS]) and 2 * sum(several) >= len(rows) else 0

    def merit(index: int) -> tuple[int, bool, int]:
        # Of rows that cannot be posts, the lowest is the header. Of those that could, only the highest can be.
        unlike = likeness.of(rows[index]) < 0
        return names_in(rows[index], wanted), unlike, index if unlike else -index

    best = max(range(first, len(above)), key=merit, default=first)
    names, unlike, _ = merit(best)
    by_number = any(name.isdecimal() for name in wanted)
    if best < len(above) and (names > 1 or (names and (unlike or (best == first and not by_number)))):
        return best, True
    verdict = Likeness(rows[first + 1 :]).of(rows[first])
    return first, bool(header) or verdict < 0 or (verdict == 0 and not by_number)


def tables(rows: Iterable[Row], source: str, wanted: Collection[str], header: bool | None) -> Iterator[pd.DataFrame]:
    """Tables of text, indexed by line number. Without a header, the columns are named 1, 2 and so on."""
    filled = (row for row in rows if not is_blank(row[1]))
    sample = list(islice(filled, SAMPLE))
    if not sample:
        return
    sizes.check_columns(max(len(cells) for _, cells in sample), source)
    first, headed = find_header(sample, wanted, header)
    heading = sample[first][1] if headed else None
    body = sample[first + headed :]
    names = _names(heading or [""] * usual_width(cells for _, cells in body))
    posts = chain(body, filled)
    chunk, area, held = list(islice(posts, CHUNK)), 0, 0
    while True:
        area, held = area + len(chunk) * len(names), held + sum(len(cells) for _, cells in chunk)
        sizes.check_absent(area, held, source, f"has {len(names):,} columns")
        # Files that were joined end to end repeat their header.
        chunk = [row for row in chunk if not _repeats(row[1], heading)]
        cells = [row[1] if len(row[1]) == len(names) else _fitted(row, len(names), source) for row in chunk]
        yield pd.DataFrame(cells, index=[line for line, _ in chunk], columns=names, dtype=TEXT)
        if not (chunk := list(islice(posts, CHUNK))):
            return


def _repeats(cells: Sequence[str], heading: Sequence[str] | None) -> bool:
    if heading is None or len(cells) != len(heading) or cells[-1].strip().lower() != heading[-1].strip().lower():
        return False
    return len(cells) > 1 and all(plain(cell) == plain(name) for cell, name in zip(cells, heading, strict=True))


def _names(heading: Sequence[str]) -> list[str]:
    names: dict[str, int] = {}
    for number, cell in enumerate(heading, 1):
        name = cell.strip() or str(number)
        # A repeated name stays a rival of the first, so that neither is taken silently.
        while (uses := names.get(name, 0)) > 0:
            names[name] += 1
            name += "'" if uses == 1 else f"'{number}"
        names[name] = 1
    return list(names)


def _fitted(row: Row, width: int, source: str) -> list[str]:
    line, cells = row
    if not is_blank(cells[width:]):
        raise Error(
            f"Line {line} of {source} has {len(cells)} fields, but the table has {width} columns.",
            "A post that holds the separator must stand in double quotes, with its own quotes doubled and "
            "no space after the last. If the file has no quoting at all, add quotes=false.",
        )
    return cells[:width] + [""] * (width - len(cells))
