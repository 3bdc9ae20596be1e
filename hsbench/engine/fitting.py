"""Fitting systems on one list of training rows, and answering one list of test rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hsbench.context import Context
from hsbench.engine import blocks
from hsbench.engine.blocks import Matrix
from hsbench.engine.preparing import Workload
from hsbench.engine.seeding import seeded
from hsbench.errors import Skip
from hsbench.registry import Choice, Registry


@dataclass(frozen=True)
class Block:
    transformer: Any
    train: Matrix
    test: Matrix


@dataclass(frozen=True)
class Fitted:
    classifier: Any
    score: np.ndarray
    prediction: np.ndarray


class Fitter:
    """Each feature is fitted once, and shared by all the systems that use it."""

    def __init__(self, work: Workload, registry: Registry, train: np.ndarray, test: np.ndarray, seed: int) -> None:
        self.work, self.registry, self.train, self.test, self.seed = work, registry, train, test, seed
        self._blocks: dict[str, Block] = {}
        self._joined: tuple[list[str], Matrix, Matrix] | None = None

    def _build(self, choice: Choice) -> Any:
        return self.registry.build(choice, Context(self.seed, self.work.language, self.work.numbered))

    def block(self, choice: Choice) -> Block:
        if choice.key not in self._blocks:
            labels = self.work.labels[self.train].astype(int)
            with seeded(self.seed), self.registry.watching(choice):
                transformer = self._build(choice)
                train = fit_transform(transformer, self.work.input_of(choice, self.registry, self.train), labels)
                test = transformer.transform(self.work.input_of(choice, self.registry, self.test))
            train, test = blocks.as_matrix(train, len(self.train)), blocks.as_matrix(test, len(self.test))
            self._blocks[choice.key] = Block(transformer, *blocks.scaled(train, test))
        return self._blocks[choice.key]

    def keep(self, choices: Iterable[Choice]) -> None:
        """Free the blocks of all other features."""
        keys = {choice.key for choice in choices}
        self._blocks = {key: block for key, block in self._blocks.items() if key in keys}

    def matrices(self, features: Sequence[Choice]) -> tuple[Matrix, Matrix]:
        keys = [choice.key for choice in features]
        if self._joined is None or self._joined[0] != keys:
            self._joined = None
            parts = [self.block(choice) for choice in features]
            self._joined = keys, blocks.join([part.train for part in parts]), blocks.join([part.test for part in parts])
        return self._joined[1:]

    def fit(self, features: Sequence[Choice], model: Choice, keep: Iterable[Choice] | None = None) -> Fitted:
        """`keep`, if given, names the only blocks that are still needed once these features are joined."""
        train, test = self.matrices(features)
        if keep is not None:
            self.keep(keep)
        if not train.shape[1]:
            raise Skip("its training rows yield no feature, since no term or value is frequent enough")
        if not self.registry.component(model).light:
            train, test = train.copy(), test.copy()
        with seeded(self.seed), self.registry.watching(model):
            classifier = self._build(model)
            classifier.fit(train, self.work.labels[self.train].astype(int))
            return Fitted(classifier, *answers(classifier, test))


def fit_transform(transformer: Any, rows: Any, labels: np.ndarray) -> Any:
    if hasattr(transformer, "fit_transform"):
        return transformer.fit_transform(rows, labels)
    transformer.fit(rows, labels)
    return transformer.transform(rows)


def answers(classifier: Any, rows: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """A classifier's scores and predictions, checked."""
    prediction = np.asarray(classifier.predict(rows))
    if prediction.shape != (rows.shape[0],) or not np.isin(prediction, (0, 1)).all():
        raise ValueError("predict must return one 0 or 1 for each row")
    if hasattr(classifier, "decision_function"):
        score = classifier.decision_function(rows)
    else:
        score = np.asarray(classifier.predict_proba(rows))[:, 1] if hasattr(classifier, "predict_proba") else prediction
    score = np.asarray(score, float)
    if score.shape != prediction.shape or not np.isfinite(score).all():
        raise ValueError("the model must give one finite score for each row")
    return score, prediction.astype(np.int8)
