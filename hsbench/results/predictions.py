"""Plain records that every layer shares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hsbench.plugin.seeding import draw_of
from hsbench.specs.parameters import spell


class Cell(NamedTuple):
    """One row of a leaderboard."""

    dataset: str
    features: str
    model: str
    trained_on: str
    train_size: float = 1.0

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> "Cell":
        return cls(*(result[name] for name in cls._fields))

    @property
    def table(self) -> tuple[str, str, float]:
        """Cells that agree in this are compared with each other."""
        return self.dataset, self.trained_on, self.train_size

    def __str__(self) -> str:
        source = "" if self.trained_on == self.dataset else f"@from={self.trained_on}"
        size = "" if self.train_size == 1 else f"@size={spell(self.train_size)}"
        return f"{self.dataset}@{self.features}@{self.model}{source}{size}"


class Training(NamedTuple):
    """Whether a system's test posts are also training posts of its other fits, and their number for each of those."""

    overlaps: bool
    scarcity: float


@dataclass(frozen=True, eq=False)
class Predictions:
    """One system's answers: an entry for each test row of each fold of each repeat.

    `seeds` is the number of seeds that its fits had, or 0 if it does not depend on the seed. `training` is known
    where it was trained on posts like these.
    """

    repeat: np.ndarray
    fold: np.ndarray
    id: np.ndarray
    group: np.ndarray
    label: np.ndarray
    score: np.ndarray
    prediction: np.ndarray
    seeds: int = 0
    training: Training | None = None

    @classmethod
    def plain(
        cls, label: np.ndarray, prediction: np.ndarray, score: np.ndarray | None = None, group: np.ndarray | None = None
    ) -> "Predictions":
        """Answers on one test set, whose rows are independent unless `group` says otherwise."""
        rows, zeros = np.arange(len(label)), np.zeros(len(label), np.int32)
        score = prediction.astype(float) if score is None else score
        return cls(zeros, zeros, rows, rows if group is None else group, label, score, prediction)

    def __getitem__(self, rows: np.ndarray) -> "Predictions":
        return replace(self, **{name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)})

    def __len__(self) -> int:
        return len(self.label)

    @property
    def part(self) -> np.ndarray:
        """A number for each fold of each repeat."""
        return self.repeat.astype(np.int64) * (int(self.fold.max()) + 1) + self.fold

    @property
    def repeats(self) -> int:
        return int(self.repeat.max()) + 1

    def draws(self, seeds: int) -> np.ndarray:
        """Which of so many seeds each entry's fit had."""
        return draw_of(self.part, int(self.part.max()) + 1, seeds)

    def tiled(self, times: int) -> "Predictions":
        """These answers again and again, as further repeats."""
        again = self[np.tile(np.arange(len(self)), times)]
        return replace(again, repeat=again.repeat + np.repeat(np.arange(times) * self.repeats, len(self)))
