"""A fitted system: transformers, scalers, a classifier and a threshold, which answer any posts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from hsbench.data.classes import Classes
from hsbench.plugin.adopting import fit_transform
from hsbench.plugin.components import NO_ANSWER
from hsbench.plugin.contexts import FactoryContext
from hsbench.plugin.registry import Choice
from hsbench.plugin.seeding import Chance
from hsbench.plugin.watching import watching
from hsbench.systems import classifiers, scaling
from hsbench.systems.preparing import Feed, length
from hsbench.systems.scaling import Matrix, Scaler


@contextmanager
def _running(choice: Choice, chance: Chance, is_fitting: bool = False) -> Iterator[None]:
    with chance.drawing(moves_on=is_fitting), watching(choice.reads):
        yield


@dataclass(frozen=True, eq=False)
class FittedFeature:
    """`feed` makes the transformer's input from posts."""

    choice: Choice
    feed: Feed
    transformer: Any
    scaler: Scaler
    chance: Chance

    @classmethod
    def fit(cls, choice: Choice, feed: Feed, rows: Any, labels: np.ndarray, ctx: FactoryContext) -> tuple[Self, Matrix]:
        """The feature, and its scaled matrix of the training rows."""
        with _running(choice, chance := Chance(ctx.seed), is_fitting=True):
            transformer = choice.build(ctx)
            output = fit_transform(transformer, rows, labels.astype(int))
        scaler, matrix = Scaler.fit(scaling.as_matrix(output, len(labels)))
        return cls(choice, feed, transformer, scaler, chance), matrix

    def output(self, rows: Any) -> Matrix:
        """What the transformer gives, checked but not scaled."""
        with _running(self.choice, self.chance):
            matrix = scaling.as_matrix(self.transformer.transform(rows), length(rows))
        if matrix.shape[1] != self.scaler.width:
            raise ValueError(f"the transformer gave {self.scaler.width} columns in training, and {matrix.shape[1]} now")
        return matrix

    def names(self) -> list[str] | None:
        try:
            return list(self.transformer.get_feature_names_out())
        except (AttributeError, ValueError, TypeError):
            return None


class Questions:
    """Posts to answer. `input_of` gives what reads them its input. A feature's matrix lasts as long as the feature."""

    def __init__(self, input_of: Callable[["FittedFeature | FittedModel"], Any]) -> None:
        self._input_of = input_of
        self._blocks: WeakKeyDictionary[FittedFeature, Matrix] = WeakKeyDictionary()

    @classmethod
    def of(cls, posts: pd.DataFrame) -> "Questions":
        return cls(lambda reader: reader.feed(posts))

    def given(self, system: "FittedSystem") -> Matrix:
        """What the system's model is given: its features' matrix, or the posts' columns."""
        if not (features := system.features):
            return self._input_of(system.model)
        for feature in (each for each in features if each not in self._blocks):
            self._blocks[feature] = feature.scaler.apply(feature.output(self._input_of(feature)))
        return scaling.join([self._blocks[feature] for feature in features])


@dataclass(frozen=True, eq=False)
class Answers:
    """A score for each class, and one `score`: for hate or, where no class is hate, for the likeliest class."""

    classes: Classes
    by_class: np.ndarray
    score: np.ndarray
    prediction: np.ndarray

    def best(self, among_hate: bool) -> np.ndarray:
        """The likeliest of the classes that are hate, or of the others."""
        side = np.flatnonzero(self.classes.is_hate == among_hate)
        return side[self.by_class[:, side].argmax(axis=1)].astype(np.int8)

    def cut(self, threshold: float) -> "Answers":
        prediction = np.where(self.score > threshold, self.best(True), self.best(False))
        prediction[self.prediction == NO_ANSWER] = NO_ANSWER
        return Answers(self.classes, self.by_class, self.score, prediction)


@dataclass(frozen=True, eq=False)
class FittedModel:
    """`columns` are those of a model of raw text."""

    choice: Choice
    classifier: Any
    classes: Classes
    chance: Chance
    columns: Sequence[str]

    @classmethod
    def fit(cls, choice: Choice, matrix: Matrix, labels: np.ndarray, ctx: FactoryContext) -> Self:
        with _running(choice, chance := Chance(ctx.seed), is_fitting=True):
            classifier = classifiers.fit(choice, _own(choice, matrix), labels.astype(int), ctx)
        return cls(choice, classifier, Classes(ctx.classes, ctx.positive), chance, list(getattr(matrix, "columns", ())))

    def feed(self, posts: pd.DataFrame) -> pd.DataFrame:
        return posts[list(self.columns)].reset_index(drop=True)

    def answer(self, matrix: Matrix) -> Answers:
        rows, classes, is_hate = matrix.shape[0], len(self.classes), self.classes.is_hate
        with _running(self.choice, self.chance):
            prediction = np.asarray(self.classifier.predict(matrix := _own(self.choice, matrix)))
            if (
                prediction.shape != (rows,)
                or not np.isin(prediction, range(NO_ANSWER if self.columns else 0, classes)).all()
            ):
                raise ValueError(f"predict must return one label from 0 to {classes - 1} for each row")
            by_class = classifiers.scores_of(self.classifier, matrix)
        prediction = prediction.astype(np.int8)
        by_class = np.eye(classes)[prediction] if by_class is None else by_class
        if by_class.shape != (rows, classes) or not np.isfinite(by_class).all():
            raise ValueError("the model must give finite scores for each row")
        if not hasattr(self.classifier, "decision_function"):
            score = by_class[:, is_hate].sum(axis=1) if is_hate.any() else by_class.max(axis=1)
        elif is_hate.any():
            score = by_class[:, is_hate].max(axis=1) - by_class[:, ~is_hate].max(axis=1)
        else:
            score = np.diff(np.sort(by_class)[:, -2:]).ravel()
        return Answers(self.classes, by_class, score, prediction)

    def probabilities(self, matrix: Matrix) -> np.ndarray:
        with _running(self.choice, self.chance):
            return np.asarray(self.classifier.predict_proba(_own(self.choice, matrix)), float)


def _own(model: Choice, matrix: Matrix) -> Matrix:
    return matrix if model.component.read_only else matrix.copy()


@dataclass(frozen=True, eq=False)
class FittedSystem:
    """With no `threshold`, the model's own predictions stand. `chosen` is what tuning chose, if there was any."""

    features: Sequence[FittedFeature]
    model: FittedModel
    threshold: float | None = None
    chosen: dict[str, Any] | None = None

    @property
    def drew(self) -> bool:
        """Whether a part that may depend on the seed has drawn from a global random generator."""
        parts: list[FittedFeature | FittedModel] = [*self.features, self.model]
        return any(part.chance.is_used and not part.choice.is_steady for part in parts)

    def answer(self, posts: Questions) -> Answers:
        answers = self.model.answer(posts.given(self))
        return answers if self.threshold is None else answers.cut(self.threshold)
