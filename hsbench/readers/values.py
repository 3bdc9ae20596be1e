"""From the text of a cell to what its column means: counts, flags, ages and names."""

import re

import numpy as np
import pandas as pd

from hsbench.demographics import YOUNGEST
from hsbench.errors import Error
from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import ABSENT, COUNTS, FLAGS
from hsbench.storage.dtypes import matches

YES = frozenset({"1", "true", "t", "yes", "y", "ja", "sim", "wahr", "verdadeiro"})
NO = frozenset({"0", "false", "f", "no", "n", "nein", "não", "nao", "falsch", "falso"})

UNKNOWN = ABSENT | {"none", "unknown"}
_GENDERS = {"m": "male", "man": "male", "f": "female", "woman": "female"}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,' ’])\d{3}(?:\1\d{3})*|(?:,\d\d)+,\d{3})")
_DECIMAL = re.compile(
    r"(?P<whole>\d+|[1-9]\d{0,2}(?P<group>[.,' ])\d{3}(?:(?P=group)\d{3})*)(?P<mark>[.,])(?P<rest>\d+)"
)
_EXPONENT = re.compile(r"\d(?:[.,](\d+))?e\+?(\d\d)", re.IGNORECASE)
_OLDEST = 120
_SCALES = {"k": 1e3, "m": 1e6}


def typed(column: pd.Series, source: str) -> pd.Series:
    """A known column in its own type, with unknown values missing. The index holds line numbers."""
    name = str(column.name)
    if name in COUNTS and pd.api.types.is_numeric_dtype(column):
        return column.astype(float).where(column.astype(float).between(0, np.inf, "left"))
    column = column_as_text(column)
    if name in ("text", "label", "id"):
        return column.str.strip()
    if name in COUNTS or name in FLAGS:
        codes, cells = pd.factorize(column.str.strip().str.lower())
        read = _counts if name in COUNTS else _flags
        try:
            return pd.Series(np.array(read(cells.tolist()), float)[codes], column.index, name=name)
        except _Unreadable as bad:
            line = column.index[np.argmax(codes == cells.get_loc(bad.cell))]
            cause = f"Line {line} of {source}: '{bad.cell[:40]}' in the {name} column {bad.why}."
            raise Error(
                cause, f"Correct it, leave it empty if it is unknown, or add {name}= to ignore the column."
            ) from None
    column = column.str.strip()
    # NA is also Namibia.
    column = column.mask(column.str.lower().isin(UNKNOWN) & ((column != "NA") | (name != "location")))
    if name == "author":
        return whole(column)
    if name == "age":
        years = pd.to_numeric(column.str.replace(",", "."), errors="coerce").astype(float)
        return years.mask(years < 0) if years.count() == column.count() else column.str.lower()
    if name == "gender":
        return column.str.lower().replace(_GENDERS)
    return column.str.lower() if name == "split" else column


class _Unreadable(Exception):
    def __init__(self, cell: str, why: str) -> None:
        self.cell, self.why = cell, why


def _flags(cells: list[str]) -> list[float]:
    cells_meant = [cell.removesuffix(".0") for cell in cells]
    for cell, meant in zip(cells, cells_meant, strict=True):
        if meant not in YES | NO | UNKNOWN:
            raise _Unreadable(cell, "is neither true nor false")
    return [1.0 if meant in YES else 0.0 if meant in NO else np.nan for meant in cells_meant]


def _counts(cells: list[str]) -> list[float]:
    spaced = {cell: " ".join(cell.split()) for cell in cells if not cell.isdecimal()}
    decimal_marks = {
        match["mark"]
        for cell in spaced.values()
        if not _GROUPED.fullmatch(cell) and (match := _DECIMAL.fullmatch(cell))
    }
    return [_count(cell, spaced[cell], decimal_marks) if cell in spaced else float(cell) for cell in cells]


def _count(cell: str, text: str, decimal_marks: set[str]) -> float:
    if text in UNKNOWN or text in ("-1", "-1.0"):
        return np.nan
    if grouped := _GROUPED.fullmatch(text):
        if grouped[1] in decimal_marks:
            raise _Unreadable(cell, f"is ambiguous, since other rows use '{grouped[1]}' as a decimal mark")
        return float(re.sub(r"\D", "", text))
    if decimal := _DECIMAL.fullmatch(text):
        return float(re.sub(r"\D", "", decimal["whole"]) + "." + decimal["rest"])
    if short := re.fullmatch(r"(\d+(?:[.,]\d\d?)?) ?([km])", text):
        return float(short[1].replace(",", ".")) * _SCALES[short[2]]
    if _EXPONENT.fullmatch(text):
        return float(text.replace(",", "."))
    raise _Unreadable(cell, "is not a count")


def whole(ids: pd.Series) -> pd.Series:
    """Ids without the `.0` that they gain in a column of floats."""
    return ids.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def rounded(ids: pd.Series) -> pd.Series:
    """Which ids a spreadsheet has rounded: those with an exponent, or all long ones if they all end in zeros."""
    long = matches(ids, r"\d{17,}")
    zeroed = long.sum() >= 5 and matches(ids[long], r"\d{15}0+").all()
    return matches(ids, r"\d(?:[.,]\d+)?[eE]\+\d\d") | (long & zeroed)


def impossible_age(ages: pd.Series, heading: str, source: str) -> Error | None:
    """The refusal of a typed column of ages that holds years or dates of birth, or ages that nobody has."""
    years = pd.to_numeric(ages, errors="coerce")
    # Small numbers alone are codes of age bands.
    wrong = (years > _OLDEST) | (years.between(0, YOUNGEST, "left") & (years.max() >= 2 * YOUNGEST))
    wrong |= column_as_text(ages).str.contains(r"\b(?:19|20)\d\d\b")
    if not wrong.any():
        return None
    line, value = next(column_as_text(ages[wrong]).items())
    return Error(
        f"Line {line} of {source}: '{value[:40]}' in the column {heading} is not an age in years.",
        "Turn birth years into ages at the time of posting, leave unknown ages empty, or add age= to do without.",
    )
