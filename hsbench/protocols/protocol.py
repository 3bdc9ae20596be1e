"""A protocol: the training and test rows that the one engine runs, and the fits that they take."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from hsbench.copies import Copies
from hsbench.data.classes import Classes
from hsbench.data.posts import Posts
from hsbench.plugin.seeding import SEEDS, draw_of
from hsbench.protocols.splits import Fold

Splitting = Literal["cv", "holdout", "official", "transfer"]
Grouping = Literal["author", "text", "none"]


@dataclass(frozen=True, eq=False)
class Fit:
    """A fold under a seed. `number` counts a cell's fits; `draw` is which run of a seeded `prepare` step it gets.

    Its `repeat` is past the fold's own where the same rows are fitted again.
    """

    fold: Fold
    rows_hash: str
    repeat: int
    number: int
    draw: int


@dataclass(frozen=True, eq=False)
class Protocol:
    """Folds over the rows of `source` or, where `tested` is another dataset, over those of both in turn.

    `groups` and `copies` are the rows that a split inside a training part must keep together, and keep apart.
    `shared` counts the test posts, and those whose text or author is in their training part, where a split allows it.
    """

    source: Posts
    tested: Posts
    split: Splitting
    grouped_by: Grouping
    groups: np.ndarray
    copies: Copies | None
    folds: Sequence[Fold]
    shared: Mapping[str, int] | None = None

    @property
    def datasets(self) -> list[Posts]:
        return [self.source] if self.source is self.tested else [self.source, self.tested]

    @cached_property
    def table(self) -> pd.DataFrame:
        """All rows, with the columns that both datasets have."""
        return pd.concat([posts.table for posts in self.datasets], join="inner", ignore_index=True)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.concatenate([posts.labels for posts in self.datasets])

    @property
    def classes(self) -> Classes:
        return self.source.classes

    @cached_property
    def saved_ids(self) -> pd.Series:
        return pd.concat([posts.saved_ids for posts in self.datasets], ignore_index=True)

    @property
    def first_tested_row(self) -> int:
        return len(self.table) - len(self.tested.table)

    @cached_property
    def fold_hashes(self) -> list[str]:
        return [hashlib.sha256(fold.train.tobytes() + b"|" + fold.test.tobytes()).hexdigest() for fold in self.folds]

    def fits(self, fewest: int = 1) -> list[Fit]:
        """A fit for each fold, and further rounds of them until each training size has the `fewest`."""
        fits = []
        for size in dict.fromkeys(fold.train_size for fold in self.folds):
            folds = [pair for pair in zip(self.folds, self.fold_hashes, strict=True) if pair[0].train_size == size]
            rounds = [(*pair, turn) for turn in range(math.ceil(fewest / len(folds))) for pair in folds]
            fits += [
                Fit(fold, rows, fold.repeat + turn, number, draw_of(number, len(rounds), SEEDS))
                for number, (fold, rows, turn) in enumerate(rounds)
            ]
        return fits
