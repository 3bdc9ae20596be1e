"""What is to be predicted. It lies beside the posts' table, where no feature can read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hsbench import limits, votes
from hsbench.data.classes import PLAIN, UNLABELLED, UNLISTED, Classes
from hsbench.errors import Error
from hsbench.readers import labels
from hsbench.readers.columns import listing, plain
from hsbench.readers.labels import Labelling
from hsbench.readers.values import NO, YES

ORIGINAL = "original_label"


@dataclass(frozen=True, eq=False)
class Target:
    """Row by row: `labels` as positions in `classes`, the dataset's `original` ones, and raters' `votes`.

    `column` is the heading under which the labels were read.
    """

    classes: Classes
    labels: np.ndarray
    original: pd.Series
    votes: pd.DataFrame
    column: str = "label"

    def __getitem__(self, rows: np.ndarray) -> "Target":
        original, cast = (each.iloc[rows].reset_index(drop=True) for each in (self.original, self.votes))
        return replace(self, labels=self.labels[rows], original=original, votes=cast)

    @property
    def hateful(self) -> np.ndarray:
        return self.classes.is_hate[self.labels]

    @property
    def sizes(self) -> dict[str, int]:
        return self.classes.sizes(self.labels)

    def find(self, heading: str) -> pd.Series | None:
        """The original labels or a rater's votes, if that is what a heading means."""
        if plain(heading) in ("label", "class", plain(ORIGINAL), plain(self.column)):
            return self.original.rename("label")
        return next((column for name, column in self.votes.items() if plain(name) == plain(heading)), None)


@dataclass(frozen=True)
class Coding:
    """From a dataset's own labels to positions in `classes`: by their names, or else as hate and the rest."""

    classes: Classes
    labelling: Labelling | None

    @classmethod
    def choose(
        cls, every: pd.Series, params: Mapping[str, Any], usual: Sequence[str], source: str, column: str
    ) -> "Coding":
        """Under a dataset's options. `usual` are the labels that its card calls hate."""
        positive = params.get("positive") or [label for label in usual if (every == label).any()]
        if not params.get("classes"):
            return cls(PLAIN, Labelling.choose(every, positive, params.get("threshold"), source, column))
        if "threshold" in params:
            raise Error("threshold= makes two classes of scores, and cannot go with classes=.", "Leave one out.")
        names = _listed(every, params["classes"], source, column)
        hate = Labelling.choose(every, positive, None, source, column).positive if positive else labels.of_hate(names)
        if params.get("positive") and not set(hate) < set(names):
            cause = f"positive= must name some of the classes of {source}, and not all: {listing(names)}."
            raise Error(cause, "Change positive= or classes=.")
        hate = () if set(hate) >= set(names) else tuple(name for name in names if name in hate)
        return cls(Classes(names, hate), None)

    def apply(self, original: pd.Series) -> np.ndarray:
        if self.labelling:
            return self.labelling.apply(original)
        places = pd.Index(self.classes.names, dtype=object).get_indexer(original.astype(object))
        return np.where(original.isna(), UNLABELLED, np.where(places < 0, UNLISTED, places)).astype(np.int8)

    def describe(self, original: pd.Series) -> str:
        if self.labelling:
            return self.labelling.describe(original)
        if self.classes.hate:
            return f"{len(self.classes)} classes, of which hate is {listing(self.classes.hate)}"
        return f"{len(self.classes)} classes; positive= says which are hate, for the figures about hate"


def _listed(every: pd.Series, wanted: Sequence[str], source: str, column: str) -> tuple[str, ...]:
    present, where = every.dropna().unique().tolist(), f"in the column {column.strip()[:40]} of {source}"
    is_all = [name.strip().lower() for name in wanted] == ["all"]
    names = labels.in_order(present) if is_all else tuple(dict.fromkeys(labels.chosen(present, wanted)))
    if absent := [name for name in names if name not in present]:
        raise Error(f"No post has the label '{absent[0]}' {where}.", f"Its labels are: {labels.shown(every)}.")
    if not 2 <= len(names) <= limits.CLASSES:
        cause = f"classes= takes 2 to {limits.CLASSES} classes, and this makes {len(names):,} {where}."
        raise Error(cause, f"List some, as in classes=A/B/C, or name another label=. It holds: {labels.shown(every)}.")
    return names


def columns_of_votes(table: pd.DataFrame, original: pd.Series) -> list[str]:
    """The columns that are named as raters' votes are, and hold labels. One alone may be anything."""
    answers = {*original.dropna().unique().tolist(), *votes.ANSWERS, *YES, *NO}
    named = [name for name in table if votes.is_named_so(name)]
    found = [name for name in named if set(labels.tidy(table[name]).dropna().unique()) <= answers]
    return found if len(found) > 1 else []
