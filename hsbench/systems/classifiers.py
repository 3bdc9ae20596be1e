"""Fitting a plugin's classifier, which may know only two classes and not say so, and reading its scores."""

from typing import Any

import numpy as np

from hsbench.errors import Skip
from hsbench.plugin.contexts import FactoryContext
from hsbench.plugin.registry import Choice
from hsbench.systems.preparing import take
from hsbench.systems.scaling import Matrix

_FEW = 50


def fit(model: Choice, matrix: Matrix, labels: np.ndarray, ctx: FactoryContext) -> Any:
    classifier, classes = model.build(ctx), len(ctx.classes)
    if not model.trains:
        return classifier
    if classes == 2:
        classifier.fit(matrix, labels)
        return classifier
    refusal = Skip(f"{model.name} tells only two classes apart, and this task has {classes}")
    if _says_binary(classifier):
        raise refusal
    rows = np.concatenate([np.flatnonzero(labels == label)[:_FEW] for label in range(classes)])
    few, theirs = take(matrix, rows), labels[rows]
    try:
        classifier.fit(matrix, labels)
    except Skip:
        raise
    except Exception:
        if _fits(model, few[theirs < 2], theirs[theirs < 2], ctx) and not _fits(model, few, theirs, ctx):
            raise refusal from None
        raise
    if not _knows_all(classifier, few, classes):
        raise refusal
    return classifier


def scores_of(classifier: Any, matrix: Matrix) -> np.ndarray | None:
    """A column for each class, if it has scores."""
    if hasattr(classifier, "decision_function"):
        scores = np.asarray(classifier.decision_function(matrix), float)
        return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    return np.asarray(classifier.predict_proba(matrix), float) if hasattr(classifier, "predict_proba") else None


def _says_binary(classifier: Any) -> bool:
    try:
        return not classifier.__sklearn_tags__().classifier_tags.multi_class
    except AttributeError:
        return False


def _fits(model: Choice, matrix: Matrix, labels: np.ndarray, ctx: FactoryContext) -> bool:
    try:
        model.build(ctx).fit(matrix.copy(), labels)
    except Exception:
        return False
    return True


def _knows_all(classifier: Any, matrix: Matrix, classes: int) -> bool:
    """By its scores or its `classes_`; and failing those, by ever naming a class past the second."""
    # A model of raw text may pay for each answer.
    is_costly = hasattr(matrix, "columns") and hasattr(classifier, "classes_")
    if not is_costly and (scores := scores_of(classifier, matrix)) is not None:
        return scores.shape[1:] == (classes,)
    if hasattr(classifier, "classes_"):
        return len(classifier.classes_) == classes
    return bool(np.max(classifier.predict(matrix)) > 1)
