"""Dealing groups of rows into folds, and the checks that a split must pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import add, mul

import numpy as np

from hsbench.data.classes import Classes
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
        classes = [shuffled[labels[shuffled] == label] for label in np.unique(labels)]
        kept = np.concatenate([rows[: max(1, round(size * len(rows)))] for rows in classes])
        return replace(self, train=np.sort(kept), train_size=size)


def deal(labels: np.ndarray, groups: np.ndarray, shares: Sequence[float], seed: Sequence[int]) -> np.ndarray:
    """A part for each row, so that a group stays whole and each part gets about its share of each class.

    Groups come in random order, and each goes to the part that most lacks its classes. Taking the largest first
    would balance the parts a little better, but would give nearly the same parts for every seed.
    """
    rng = np.random.default_rng(seed)
    codes = np.unique(groups, return_inverse=True)[1]
    # The rarest class first; of equals, the last.
    classes = sorted(np.unique(labels).tolist(), key=lambda label: ((labels == label).sum(), -label))
    holds = np.column_stack([np.bincount(codes, labels == label) / (labels == label).sum() for label in classes])
    order = rng.permutation(len(holds))
    # The groups with a rarer class go first, so that it reaches as many parts as it can.
    order = order[np.argsort((holds[order] > 0).argmax(axis=1), kind="stable")]
    holds, parts = holds[order], rng.permutation(len(shares)).tolist()
    has = [[0.0] * len(classes) for _ in shares]
    chosen = []
    # A cost is the growth of the squared shortfall; the small term sends a tie to the emptier part.
    for held, weights, own in zip(
        holds.tolist(), (holds + 1e-12).tolist(), ((holds * holds).sum(axis=1) / 2).tolist(), strict=True
    ):
        costs = [(sum(map(mul, weights, has[p])) + own) / shares[p] for p in parts]
        part = parts[costs.index(min(costs))]
        has[part] = list(map(add, has[part], held))
        chosen.append(part)
    part_of = np.empty(len(order), int)
    part_of[order] = chosen
    return part_of[codes]


def folds_of(parts: np.ndarray, tested: Sequence[int], repeat: int = 0) -> list[Fold]:
    """A fold for each tested part, trained on all the other rows."""
    rows = np.arange(len(parts), dtype=np.int32)
    return [Fold(rows[parts != part], rows[parts == part], index, repeat) for index, part in enumerate(tested)]


def check(
    folds: Sequence[Fold], labels: np.ndarray, classes: Classes, name: str, way_out: str, tests_all: bool = True
) -> None:
    """Refuse folds from which no honest score can come. With `tests_all`, every class must be tested."""
    for fold in folds:
        if not len(fold.test):
            raise Error(f"{name} has too few independent groups of posts to fill every test part.", way_out)
        if missing := classes.missing(labels[fold.train]):
            raise Error(f"A training part of {name} would hold no {missing} post.", way_out)
    if tests_all and (missing := classes.missing(np.concatenate([labels[fold.test] for fold in folds]))):
        raise Error(f"The test rows of {name} would hold no {missing} post.", way_out)
