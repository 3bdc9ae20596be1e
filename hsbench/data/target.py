"""What is to be predicted. It lies beside the posts' table, where no feature can read it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from hsbench import limits, votes
from hsbench.data.classes import PLAIN, Classes
from hsbench.errors import Error
from hsbench.readers import ballots, labels, lists
from hsbench.readers.columns import listing, plain
from hsbench.readers.labelling import Labelling
from hsbench.readers.labels import SEVERAL, UNLABELLED, UNLISTED
from hsbench.readers.values import NO, YES
from hsbench.storage.dtypes import TEXT

ORIGINAL = "original_label"


@dataclass(frozen=True, eq=False)
class Target:
    """Row by row: `labels` as positions in `classes`, the dataset's `original` ones, and a tuple of raters' `votes`.

    `withheld` are the columns that give the label away, and `column` the heading under which the labels were read.
    """

    classes: Classes
    labels: np.ndarray
    original: pd.Series
    votes: pd.Series | None
    withheld: pd.DataFrame
    column: str = "label"

    def __getitem__(self, rows: np.ndarray) -> "Target":
        original, withheld = (each.iloc[rows].reset_index(drop=True) for each in (self.original, self.withheld))
        cast = None if self.votes is None else self.votes.iloc[rows].reset_index(drop=True)
        return replace(self, labels=self.labels[rows], original=original, votes=cast, withheld=withheld)

    @property
    def hateful(self) -> np.ndarray:
        return self.classes.is_hate[self.labels]

    @property
    def sizes(self) -> dict[str, int]:
        return self.classes.sizes(self.labels)

    @property
    def columns(self) -> dict[str, pd.Series]:
        """What it holds beside the labels, as users see it. `agreement` is the share of the commonest vote."""
        if self.votes is None:
            return {ORIGINAL: self.original}
        shares = {
            cast: max(Counter(cast).values()) / len(cast) if cast else np.nan for cast in set(self.votes.tolist())
        }
        agreement = pd.Series([shares[cast] for cast in self.votes.tolist()], self.votes.index, dtype=float)
        return {ORIGINAL: self.original, "votes": self.votes, "agreement": agreement}

    def find(self, heading: str) -> pd.Series | None:
        """The original labels, the agreement or a withheld column, if that is what a heading means."""
        if plain(heading) in ("label", "class", plain(ORIGINAL), plain(self.column)):
            return self.original.rename("label")
        if plain(heading) == "agreement" and self.votes is not None:
            return self.columns["agreement"].round(2).rename("agreement")
        return next((column for name, column in self.withheld.items() if plain(name) == plain(heading)), None)


@dataclass(frozen=True)
class Coding:
    """From a dataset's own labels to positions in `classes`: by their names, or else as hate and the rest."""

    classes: Classes
    labelling: Labelling | None
    sets: labels.Sets = field(default_factory=dict)

    @classmethod
    def choose(
        cls,
        every: pd.Series,
        params: Mapping[str, Any],
        usual: Sequence[str],
        source: str,
        column: str,
        is_strict: bool = True,
        votes: pd.Series | None = None,
    ) -> "Coding":
        """Under a dataset's options. `usual` are the labels that are hate unless those say otherwise."""
        whole, where = every.dropna().unique().tolist(), labels.place(column, source)
        sets = labels.sets_among(whole) if is_strict else {}
        present, negative = labels.members(whole, sets), params.get("negative", ())
        # A label may be among the votes and never win.
        voted = [] if votes is None else labels.exploded(votes.explode().dropna().astype(TEXT)).unique().tolist()
        positive = params.get("positive") or [label for label in usual if label in (*present, *voted) and not negative]
        if not params.get("classes"):
            return cls(
                PLAIN,
                Labelling.choose(every, positive, params.get("threshold"), source, column, negative, is_strict, voted),
            )
        if other := params.keys() & {"threshold", "negative"}:
            raise Error(f"{min(other)}= makes two classes, and cannot go with classes=.", "Leave one out.")
        is_all = [name.strip().lower() for name in params["classes"]] == ["all"]
        names = labels.in_order(present) if is_all else labels.as_listed(present, params["classes"])
        # A test set may lack one of the classes that it is tested on.
        if len(set(names) & set(present)) < min(2, len(names)):
            labels.chosen(every, params["classes"], where, sets)
        if not 2 <= len(names) <= limits.CLASSES:
            cause = f"classes= takes 2 to {limits.CLASSES} classes, and this makes {len(names):,} {where}."
            raise Error(
                cause, f"List some, as in classes=A/B/C, or name another label=. It holds: {labels.shown(every)}."
            )
        hate = labels.chosen(every, positive, where, sets, [*names, *voted]) or labels.of_hate(names)
        if params.get("positive") and not set(hate) < set(names):
            cause = f"positive= must name some of the classes of {source}, and not all: {listing(names)}."
            raise Error(cause, "Change positive= or classes=.")
        hate = () if set(hate) >= set(names) else tuple(name for name in names if name in hate)
        return cls(Classes(names, hate), None, sets)

    def apply(self, original: pd.Series) -> np.ndarray:
        if self.labelling:
            return self.labelling.apply(original)
        codes, values = pd.factorize(original)
        return np.array([*map(self._position, values.tolist()), UNLABELLED], np.int8)[codes]

    def untie(self, votes: pd.Series, by_sides: bool) -> np.ndarray:
        """For posts whose commonest votes are level: the side that all their votes are on or, `by_sides`, most are."""
        found = np.full(len(votes), labels.TIED, np.int8)
        if self.labelling and self.labelling.threshold is None and len(votes):
            cast = votes.reset_index(drop=True).explode()
            sides = pd.Series(self.labelling.apply(cast), cast.index)
            for side in (0, 1):
                share = (sides == side).groupby(level=0).mean().to_numpy()
                found[share > 0.5 if by_sides else share == 1] = side
        return found

    def _position(self, value: str) -> int:
        names = self.classes.names
        listed = [value] if value in names else [member for member in self.sets.get(value, ()) if member in names]
        return names.index(listed[0]) if len(listed) == 1 else SEVERAL if listed else UNLISTED

    def describe(self, original: pd.Series) -> str:
        if self.labelling:
            return self.labelling.describe(original)
        if self.classes.hate:
            return f"{len(self.classes)} classes, of which hate is {listing(self.classes.hate)}"
        return f"{len(self.classes)} classes; positive= says which are hate, for the figures about hate"


def votes_in(table: pd.DataFrame, original: pd.Series) -> tuple[pd.Series | None, list[str]]:
    """The votes that a table holds beside its labels, and their columns: `votes` as tuples, or one for each rater."""
    cells = table["votes"].tolist() if "votes" in table else [None]
    # As `hsbench.load` gives them, also by way of a file.
    cast: list[Any] = [lists.items(cell) if isinstance(cell, str) else cell for cell in cells]
    if all(isinstance(each, list | tuple | np.ndarray) and all(map(pd.api.types.is_scalar, each)) for each in cast):
        return ballots.tidied(cast, table.index), [name for name in ("votes", "agreement") if name in table]
    answers = {*original.dropna().unique().tolist(), *votes.ANSWERS, *YES, *NO}
    named = [name for name in table if votes.is_named_so(name)]
    found = [name for name in named if set(labels.tidy(table[name]).dropna().unique()) <= answers]
    # One alone may be anything.
    return (ballots.in_columns(table, found), found) if len(found) > 1 else (None, [])
