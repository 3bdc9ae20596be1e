"""Dealing groups of rows into folds, and the checks that a split must pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hsbench.errors import Error


@dataclass(frozen=True, eq=False)
class Fold:
    """Training and test rows. `left_out` holds the rows taken out of training, by reason."""

    train: np.ndarray
    test: np.ndarray
    index: int = 0
    repeat: int = 0
    train_size: float = 1.0
    left_out: dict[str, np.ndarray] = field(default_factory=dict)

    def without(self, shared: np.ndarray, reason: str) -> "Fold":
        """This fold without the training rows that are marked."""
        if not shared.any():
            return self
        return replace(self, train=self.train[~shared], left_out={**self.left_out, reason: self.train[shared]})

    def shrunk(self, size: float, labels: np.ndarray, seed: Sequence[int]) -> "Fold":
        """This fold with a random share of each class of its training rows. Larger shares hold the smaller."""
        if size == 1:
            return self
        shuffled = np.random.default_rng(seed).permutation(self.train)
        classes = [shuffled[labels[shuffled] == label] for label in (0, 1)]
        kept = np.concatenate([rows[: max(1, round(size * len(rows)))] for rows in classes])
        return replace(self, train=np.sort(kept), train_size=size)


def deal(labels: np.ndarray, groups: np.ndarray, shares: Sequence[float], seed: Sequence[int]) -> np.ndarray:
    """A part for each row, so that a group stays whole and each part gets about its share of each class.

    Groups come in random order, and each goes to the part that most lacks its classes. Taking the largest first
    would balance the parts a little better, but would give nearly the same parts for every seed.
    """
    rng = np.random.default_rng(seed)
    codes = np.unique(groups, return_inverse=True)[1]
    hate, other = (np.bincount(codes, labels == label) / max((labels == label).sum(), 1) for label in (1, 0))
    order = rng.permutation(len(hate))
    # The groups with the rarer class go first, so that it reaches as many parts as it can.
    rarer = hate if labels.mean() <= 0.5 else other
    order = order[np.argsort(rarer[order] == 0, kind="stable")]
    parts = rng.permutation(len(shares)).tolist()
    has_hate, has_other = [0.0] * len(shares), [0.0] * len(shares)
    chosen = []
    for h, o in zip(hate[order].tolist(), other[order].tolist(), strict=True):
        # The growth of the squared shortfall; the small term sends a tie to the emptier part.
        x, y, own = h + 1e-12, o + 1e-12, (h * h + o * o) / 2
        costs = [(x * has_hate[p] + y * has_other[p] + own) / shares[p] for p in parts]
        part = parts[costs.index(min(costs))]
        has_hate[part] += h
        has_other[part] += o
        chosen.append(part)
    part_of = np.empty(len(order), int)
    part_of[order] = chosen
    return part_of[codes]


def folds_of(parts: np.ndarray, tested: Sequence[int], repeat: int = 0) -> list[Fold]:
    """A fold for each tested part, trained on all the other rows."""
    rows = np.arange(len(parts), dtype=np.int32)
    return [Fold(rows[parts != part], rows[parts == part], index, repeat) for index, part in enumerate(tested)]


def check(folds: Sequence[Fold], labels: np.ndarray, name: str, way_out: str) -> None:
    """Refuse folds from which no honest score can come."""
    for fold in folds:
        if not len(fold.test):
            raise Error(f"{name} has too few independent groups of posts to fill every test part.", way_out)
        if missing := missing_class(labels[fold.train]):
            raise Error(f"A training part of {name} would hold no {missing} post.", way_out)
    if missing := missing_class(np.concatenate([labels[fold.test] for fold in folds])):
        raise Error(f"The test rows of {name} would hold no {missing} post.", way_out)


def missing_class(labels: np.ndarray) -> str:
    return "hateful" if not labels.any() else "non-hateful" if labels.all() else ""
