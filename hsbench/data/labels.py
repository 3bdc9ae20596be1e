"""From a dataset's own labels to 1 for hate and 0 for the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hsbench.data.cells import column_as_text
from hsbench.data.columns import ABSENT, listing
from hsbench.data.values import NO, YES
from hsbench.errors import Error
from hsbench.parameters import spell

_HATE = YES | {"hate", "hateful", "hatespeech", "hs", "racist", "label1"}
_NOT_HATE = NO | {"none", "not", "neither", "normal", "label0"}
_NOT_HATE |= {
    prefix + word for prefix in ("no", "non", "not") for word in ("hate", "hateful", "hatespeech", "hs", "racist")
}
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?")


def tidy(labels: pd.Series) -> pd.Series:
    """Labels in one spelling: lower case, no stray spaces, `1` for `1.0`, and missing where there is none."""
    codes, cells = pd.factorize(column_as_text(labels))
    values = pd.Series([_tidy(cell) for cell in cells.tolist()], dtype="str")
    sizes = pd.Series(np.bincount(codes, minlength=len(values))).groupby(values).sum()
    absent = values.isin(ABSENT - {"-"} if "+" in sizes else ABSENT)
    # Beside a commoner 0 or no, "None" is how Python wrote a missing value; beside "hate", it is a class.
    if sizes.get("none", 0) <= sizes[sizes.index.isin(NO)].sum():
        absent |= values == "none"
    return values.mask(absent).iloc[codes].set_axis(labels.index)


def _tidy(cell: str) -> str:
    text = " ".join(cell.lower().split())
    return spell(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else text


@dataclass(frozen=True)
class Labelling:
    """Which labels count as hate: the listed ones, or scores from a threshold up."""

    positive: tuple[str, ...] = ()
    threshold: float | None = None

    @classmethod
    def choose(cls, labels: pd.Series, positive: Sequence[str], threshold: float | None, source: str) -> "Labelling":
        """Check what the user asked for against the tidied labels, or recognise plain ones."""
        counts = labels.value_counts()
        values = counts.index.tolist()
        shown = listing([f"{value[:25]} ({count:,})" for value, count in counts.items()], 12)
        numeric = all(_NUMBER.fullmatch(value) for value in values)
        if threshold is not None:
            if not numeric:
                raise Error(f"threshold= needs numbers, but the labels of {source} are: {shown}.", "Use positive=.")
            return cls(threshold=threshold)
        if positive:
            # A label may itself hold the sign that separates a list.
            whole = _tidy("/".join(positive))
            chosen = (whole,) if whole in values else tuple(map(_tidy, positive))
            if absent := [value for value in chosen if value not in values]:
                raise Error(f"No post of {source} has the label '{absent[0]}'.", f"Its labels are: {shown}.")
            return cls(chosen)
        meant = {value: re.sub(r"(?<=\w)[ _-](?=\w)", "", value) for value in values}
        hate, rest = ([value for value in values if meant[value] in known] for known in (_HATE, _NOT_HATE))
        # Y and yes are one label. A `no` among zeros is more likely a cell that has slipped.
        one_spelling = all(len({value[0] for value in side}) <= 1 for side in (hate, rest))
        if set(values) == {"-1", "1"} or (len(hate) + len(rest) == len(values) and one_spelling):
            return cls(tuple(hate))
        if numeric and any("." in value for value in values):
            low, high = min(map(float, values)), max(map(float, values))
            hint = f"Say from which score a post is hate, as in {source}:threshold={(low + high) / 2:.2g}."
            raise Error(f"The labels of {source} are scores from {low:g} to {high:g}.", hint)
        example = min(reversed(values), key=lambda value: (meant[value] in _NOT_HATE, meant[value] not in _HATE))
        hint = f"Say which are hate, as in {source}:positive={example[:25]}; / separates several."
        raise Error(f"It is not plain which labels of {source} mean hate. They are: {shown}.", hint)

    def apply(self, labels: pd.Series) -> np.ndarray:
        """1, 0, or -1 where there is no label."""
        hate = labels.isin(self.positive) if self.threshold is None else labels.astype(float) >= self.threshold
        return np.where(labels.isna(), -1, hate).astype(np.int8)

    def describe(self, labels: pd.Series) -> str:
        if self.threshold is not None:
            return f"hate is a score of {self.threshold:g} or more"
        counts = labels[~labels.isin(self.positive)].value_counts()
        # This is saved with the run, and a label seen once may be a post that slipped a column.
        rest = sorted(value for value, count in counts.items() if len(value) <= 3 or (count > 1 and len(value) <= 30))
        rest += [f"{len(counts) - len(rest)} rare or long values"] * (len(rest) < len(counts))
        return f"hate is {listing(self.positive) or 'no label'}; not hate is {listing(rest, 8) or 'no label'}"
