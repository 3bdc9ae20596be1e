"""A cell of a leaderboard, and its answers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hsbench.data.classes import PLAIN, Classes
from hsbench.plugin.seeding import draw_of
from hsbench.specs.parameters import spell

# The `features` of a model that reads the posts itself, and of a system that hsbench did not run.
RAW_TEXT, OUTSIDE = "raw-text", "outside"
STANDALONE = (RAW_TEXT, OUTSIDE)


class Cell(NamedTuple):
    """One row of a leaderboard."""

    dataset: str
    features: str
    model: str
    trained_on: str
    train_size: float = 1.0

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
    where it was trained on posts like these. A `score` is for hate or, where no class is hate, for the prediction.
    Unless the task is plain, `by_class` has the model's score for each class.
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
    classes: Classes = PLAIN
    by_class: np.ndarray | None = None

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
    def unanswered(self) -> dict[str, int] | None:
        """The entries that have no prediction, by class, if there are any."""
        silent = self.label[self.prediction < 0]
        return self.classes.counted(silent) if len(silent) else None

    def with_wrong_for_none(self) -> "Predictions":
        """These answers with a wrong one, and the worst score, wherever there is none. So silence never pays."""
        if not (silent := self.prediction < 0).any():
            return self
        is_hate, every = self.classes.is_hate, np.arange(len(self.classes))
        wrong = np.array(
            [min(every[every != each], key=lambda other: is_hate[other] == is_hate[each]) for each in every]
        )
        worst = np.where(is_hate[self.label], self.score.min() - 1, self.score.max() + 1)
        prediction = np.where(silent, wrong[self.label], self.prediction).astype(self.prediction.dtype)
        return replace(self, prediction=prediction, score=np.where(silent, worst, self.score))

    def of_hate(self) -> "Predictions":
        """These answers with all the classes of hate as one, against the rest."""
        if self.classes.is_plain:
            return self
        hate = self.classes.is_hate.astype(np.int8)
        return replace(self, label=hate[self.label], prediction=hate[self.prediction], classes=PLAIN, by_class=None)

    @property
    def counts(self) -> np.ndarray:
        """The confusion matrix, flat: labels are its rows, and predictions its columns."""
        return np.bincount(self.outcome, minlength=len(self.classes) ** 2)

    @property
    def outcome(self) -> np.ndarray:
        """Each entry's place in `counts`."""
        return len(self.classes) * self.label.astype(np.int64) + self.prediction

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
