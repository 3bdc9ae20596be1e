"""Turning authors' attributes into a few groups."""

from collections import Counter
from collections.abc import Collection, Mapping

import pandas as pd

from hsbench.storage.dtypes import TEXT

AGE_SPLIT = 35
LOCATIONS = 20
UNKNOWN, OTHERS = "(unknown)", "(all others)"
# Nobody this young posts, so smaller numbers are codes for age bands.
YOUNGEST = 10


def group_names(column: pd.Series, age_split: int = AGE_SPLIT) -> pd.Series:
    """The group of each row, as text; missing where the value is. Ages in years fall on either side of a split."""
    names = column.astype(TEXT)
    if pd.api.types.is_float_dtype(column):
        names = names.str.removesuffix(".0")
    if column.name == "age":
        years = pd.to_numeric(column, errors="coerce")
        names = names.mask(years >= YOUNGEST, f"under {age_split}").mask(years >= age_split, f"{age_split} and over")
    return names


def commonest(counts: Mapping[str, int], limit: int | None = None) -> list[str]:
    """Values from the most frequent down. Ties go by name, so the order of rows plays no part."""
    return sorted(counts, key=lambda value: (-counts[value], value))[:limit]


def tally(names: pd.Series) -> Counter[str]:
    return Counter(names.value_counts().to_dict())


def pooled(names: pd.Series, kept: Collection[str]) -> pd.Series:
    """The names with all but the kept ones as OTHERS, and missing ones as UNKNOWN."""
    return names.where(names.isin(kept) | names.isna(), OTHERS).fillna(UNKNOWN)
