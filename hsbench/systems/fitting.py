"""Fitting systems on one list of training rows, and answering one list of test rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from hsbench.errors import Skip
from hsbench.plugin.contexts import Context
from hsbench.plugin.registry import Choice, Registry
from hsbench.plugin.seeding import seed_of, seeded
from hsbench.protocols.schemes import Fit
from hsbench.systems import scaling
from hsbench.systems.preparing import Workload
from hsbench.systems.scaling import Matrix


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
    """Each feature is fitted once, and shared by all the systems that use it.

    `drew` holds the keys of the choices that drew from a global random generator.
    """

    def __init__(self, work: Workload, registry: Registry, fit: Fit) -> None:
        self.work, self.registry, self.given = work, registry, fit
        self.train, self.test = fit.fold.train, fit.fold.test
        self.drew: set[str] = set()
        self._blocks: dict[str, Block] = {}
        self._joined: tuple[list[str], Matrix, Matrix] | None = None

    @contextmanager
    def _built(self, choice: Choice) -> Iterator[Any]:
        # What a steady component draws changes no answer, so it needs no seed of its own for each fit.
        is_steady = self.registry.component(choice).steady
        seed = self.work.seed + self.given.fold.repeat if is_steady else seed_of(self.work.seed, self.given.number)
        with seeded(seed) as chance, self.registry.watching(choice):
            yield self.registry.build(choice, Context(seed, self.work.language, self.work.numbered))
        if chance.is_used and not is_steady:
            self.drew.add(choice.key)

    def _input(self, choice: Choice, rows: np.ndarray) -> Any:
        return self.work.input_of(choice, self.registry, rows, self.given.draw)

    def block(self, choice: Choice) -> Block:
        if choice.key not in self._blocks:
            labels = self.work.labels[self.train].astype(int)
            with self._built(choice) as transformer:
                train = fit_transform(transformer, self._input(choice, self.train), labels)
                test = transformer.transform(self._input(choice, self.test))
            train, test = scaling.as_matrix(train, len(self.train)), scaling.as_matrix(test, len(self.test))
            self._blocks[choice.key] = Block(transformer, *scaling.scaled(train, test))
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
            self._joined = (
                keys,
                scaling.join([part.train for part in parts]),
                scaling.join([part.test for part in parts]),
            )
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
        with self._built(model) as classifier:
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
