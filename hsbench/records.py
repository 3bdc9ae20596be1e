"""Plain records that every layer shares."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from hsbench.parameters import spell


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


@dataclass(frozen=True, eq=False)
class Predictions:
    """One system's answers: an entry for each test row of each fold of each repeat."""

    repeat: np.ndarray
    fold: np.ndarray
    id: np.ndarray
    group: np.ndarray
    label: np.ndarray
    score: np.ndarray
    prediction: np.ndarray

    @classmethod
    def plain(
        cls, label: np.ndarray, prediction: np.ndarray, score: np.ndarray | None = None, group: np.ndarray | None = None
    ) -> "Predictions":
        """Answers on one test set, whose rows are independent unless `group` says otherwise."""
        rows, zeros = np.arange(len(label)), np.zeros(len(label), np.int32)
        score = prediction.astype(float) if score is None else score
        return cls(zeros, zeros, rows, rows if group is None else group, label, score, prediction)

    def __getitem__(self, rows: np.ndarray) -> "Predictions":
        return Predictions(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.label)

    @property
    def part(self) -> np.ndarray:
        """A number for each fold of each repeat."""
        return self.repeat.astype(np.int64) * (int(self.fold.max()) + 1) + self.fold
