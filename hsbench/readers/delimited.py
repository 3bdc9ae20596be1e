"""CSV and TSV as people save them: any usual separator, and quotation marks that may not pair up."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from hsbench import limits
from hsbench.errors import Error
from hsbench.readers import headers

_SEPARATORS = ("\t", ",", ";", "|")
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


def rows(
    lines: Iterable[str], source: str, wanted: Collection[str], separator: str | None, quotes: bool | None
) -> Iterator[headers.Row]:
    """The records of a delimited file, each with the number of its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), 10 * limits.POST_CHARACTERS))
    lines = iter(lines)
    head = list(islice(lines, headers.SAMPLE))
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\n', head[0], re.IGNORECASE)):
        separator, head[0] = separator or declared[1], "\n"
    separator = _NAMED.get(separator, separator) if separator else find_separator(head, wanted)
    if len(separator) != 1 or separator in '"\n':
        raise Error(f"sep={separator} is not a separator.", f"Give one character, or one of {', '.join(_NAMED)}.")
    if quotes is False:
        return _unquoted(head, lines, separator)
    if quotes is None and _is_unquoted(head, separator):
        return ((number, _literal(line, separator)) for number, line in enumerate(chain(head, lines), 1))
    sample = [cells for _, cells in _records(iter(head), separator, source, None) if not headers.is_blank(cells)]
    return _records(chain(head, lines), separator, source, None if quotes else headers.Likeness(sample[1:]))


def find_separator(head: Sequence[str], wanted: Collection[str]) -> str:
    """The separator that yields the most column names, or else the most lines of one width."""

    def merit(separator: str) -> tuple[int, int]:
        split = [_alone(line, separator) for line in head[:200] if line.strip()]
        several = [cells for cells in split if len(cells) > 1]
        width = headers.usual_width(several)
        names = max((headers.names_in(cells, wanted) for cells in split[:30]), default=0)
        regular = sum(len(cells) == width for cells in several)
        return names if names > 1 else 0, regular if 2 * regular > len(split) else 0

    best = max(_SEPARATORS, key=merit)
    return best if any(merit(best)) else ","


def _literal(line: str, separator: str) -> list[str]:
    return line.removesuffix("\n").split(separator)


def _unquoted(head: list[str], rest: Iterator[str], separator: str) -> Iterator[headers.Row]:
    """With no quoting, a post may hold the separator. Its pieces are rejoined if the row is then like the others."""
    sample = [_literal(line, separator) for line in head if line.strip()]
    width = headers.usual_width(sample)
    sound = [cells for cells in sample if len(cells) == width]
    wordy = [
        place
        for place, column in enumerate(zip(*sound, strict=True))
        if 2 * sum(" " in cell.strip() for cell in column) > len(column)
    ]
    likeness = headers.Likeness(sound[1:])
    for number, line in enumerate(chain(head, rest), 1):
        cells = _literal(line, separator)
        if len(wordy) == 1 and not headers.is_blank(cells[width:]):
            start, end = wordy[0], wordy[0] + 1 + len(cells) - width
            mended = [*cells[:start], separator.join(cells[start:end]), *cells[end:]]
            cells = mended if likeness.of(mended) > 0 else cells
        yield number, cells


def _strict(line: str, separator: str, escape: str | None = None) -> list[str] | None:
    try:
        return next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True, escapechar=escape), [])
    except csv.Error:
        return None


def _alone(line: str, separator: str) -> list[str]:
    """A line as a record of its own. Quotation marks that do not pair up are text."""
    escaped = _strict(line, separator, "\\") if '\\"' in line else None
    return _strict(line, separator) or escaped or _literal(line, separator)


def _is_unquoted(head: Sequence[str], separator: str) -> bool:
    """Whether the writer knew nothing of quoting: every line is one record, and some would not parse as quoted."""
    lines = [line for line in head if line.strip(separator + " \n")]
    if len({line.count(separator) for line in lines}) != 1 or any('""' in line or '\\"' in line for line in lines):
        return False
    try:
        deque(csv.reader(lines, delimiter=separator, strict=True), maxlen=0)
    except csv.Error:
        spanning = any("\n" in "".join(cells) for _, cells in _records(iter(lines), separator, "", None))
        return not spanning and not lines[0].startswith('"')
    return False


def _records(
    lines: Iterator[str], separator: str, source: str, likeness: headers.Likeness | None
) -> Iterator[headers.Row]:
    returned: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True):
                if len(taken) > 1 and likeness and _are_rows(taken, cells, separator, likeness):
                    raise Error(
                        f"Lines {number} to {number + len(taken) - 1} of {source} are either one post in quotation "
                        "marks, or several rows between two stray ones.",
                        "Add quotes=true if it is one post, or quotes=false if quotation marks are just text.",
                    )
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # A stray mark opened a field that never closes properly: its line is a row, and the rest are read again.
            yield number, _alone(taken[0], separator)
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()


def _are_rows(lines: Sequence[str], cells: Sequence[str], separator: str, likeness: headers.Likeness) -> bool:
    """Whether a record of several lines could be several rows.

    A line that a post shares with the other fields may look like a row anyway. So it takes a line wholly inside the
    quotation marks, or both ends.
    """

    def is_row(line: str) -> bool:
        return likeness.of(_literal(line, separator)) > 0

    inner = (line for cell in cells for line in cell.split("\n")[1:-1])
    return any(map(is_row, inner)) or (is_row(lines[0]) and is_row(lines[-1]))
