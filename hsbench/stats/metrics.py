"""The metrics. All but AUC are functions of counts: a flat confusion matrix, on the last axis of an array.

For one class against the rest, those are tn, fp, fn and tp.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np

from hsbench.data.classes import Classes
from hsbench.specs.options import Metric
from hsbench.stats.predictions import Predictions
from hsbench.stats.scores import ClassScores, Confusion

OfCounts = Callable[[np.ndarray], np.ndarray]
METRICS: tuple[str, ...] = get_args(Metric)
# Among several classes, these take all those of hate as one, against the rest.
OF_HATE = ("hate-f1", "precision", "recall", "auc")
TN, FP, FN, TP = range(4)


def confusion(label: np.ndarray, prediction: np.ndarray, classes: int = 2) -> np.ndarray:
    return np.bincount(classes * label.astype(np.int64) + prediction, minlength=classes**2)


def of_hate(system: Predictions) -> Confusion | None:
    return Confusion(*system.of_hate().counts.tolist()) if system.classes.hate else None


def matrix(system: Predictions) -> list[list[int]]:
    return system.counts.reshape(len(system.classes), -1).tolist()


def per_class(matrix: list[list[int]], classes: Classes) -> dict[str, ClassScores]:
    counts = each_class(np.ravel(matrix))
    scores = zip(*(of(counts).tolist() for of in (precision, recall, f1)), strict=True)
    return {name: ClassScores(*each) for name, each in zip(classes.names, scores, strict=True)}


def counts_by(group: np.ndarray, system: Predictions) -> np.ndarray:
    """The counts of each group, for codes from 0."""
    size, width = int(group.max()) + 1, len(system.classes) ** 2
    return np.bincount(width * group.astype(np.int64) + system.outcome, minlength=width * size).reshape(size, width)


def as_seen(system: Predictions, metric: str | OfCounts) -> Predictions:
    """The answers with the classes that a metric tells apart."""
    return system.of_hate() if metric in OF_HATE else system


@cache
def _against_the_rest(classes: int) -> np.ndarray:
    label, prediction = np.divmod(np.arange(classes**2)[:, None], classes)
    return np.eye(4)[2 * (label == np.arange(classes)) + (prediction == np.arange(classes))].reshape(classes**2, -1)


def each_class(counts: np.ndarray) -> np.ndarray:
    """The four counts of each class against the rest, on two last axes."""
    return (counts @ _against_the_rest(math.isqrt(counts.shape[-1]))).reshape(*counts.shape[:-1], -1, 4)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, 1)


def other_class(counts: np.ndarray) -> np.ndarray:
    """The counts as they would be if not-hate were the positive class."""
    return counts[..., ::-1]


def precision(counts: np.ndarray) -> np.ndarray:
    return _share(counts[..., TP], counts[..., TP] + counts[..., FP])


def recall(counts: np.ndarray) -> np.ndarray:
    return _share(counts[..., TP], counts[..., TP] + counts[..., FN])


def informedness(counts: np.ndarray) -> np.ndarray:
    """Zero for any system that guesses, however often it names each class."""
    recalls = recall(each_class(counts))
    return (recalls.sum(-1) - 1) / (recalls.shape[-1] - 1)


def f1(counts: np.ndarray) -> np.ndarray:
    return _share(2 * counts[..., TP], 2 * counts[..., TP] + counts[..., FP] + counts[..., FN])


def accuracy(counts: np.ndarray) -> np.ndarray:
    return _share(counts[..., :: math.isqrt(counts.shape[-1]) + 1].sum(-1), counts.sum(-1))


def macro(of_class: OfCounts) -> OfCounts:
    """The mean over the classes that occur among labels or predictions, as in scikit-learn."""

    def mean(counts: np.ndarray) -> np.ndarray:
        each = each_class(counts)
        return _share(of_class(each).sum(-1), (each[..., FP] + each[..., FN] + each[..., TP] > 0).sum(-1))

    return mean


def weighted(of_class: OfCounts) -> OfCounts:
    """The mean over the classes, weighted by their sizes."""

    def mean(counts: np.ndarray) -> np.ndarray:
        each = each_class(counts)
        return _share((of_class(each) * (each[..., FN] + each[..., TP])).sum(-1), counts.sum(-1))

    return mean


OF_COUNTS: dict[str, OfCounts] = {
    "macro-f1": macro(f1),
    "weighted-f1": weighted(f1),
    "hate-f1": f1,
    "precision": precision,
    "recall": recall,
    "accuracy": accuracy,
}


def ranks_within(part: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Each score's rank in its part, from 1; ties share their mean rank."""
    order = np.lexsort((score, part))
    parts, scores = part[order], score[order]
    opens = np.flatnonzero(np.r_[True, (parts[1:] != parts[:-1]) | (scores[1:] != scores[:-1])])
    lengths = np.diff(np.r_[opens, len(order)])
    ranks = np.empty(len(order))
    ranks[order] = np.repeat(opens + (lengths + 1) / 2 - np.searchsorted(parts, parts[opens]), lengths)
    return ranks


def _pairs(system: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """For each entry, the (hate, other) pairs in its fold that hold it: those that are ranked rightly, and all."""
    side = 2 * system.part + system.label
    pairs = np.bincount(side, minlength=side.max() + 2)[side ^ 1]
    below = ranks_within(system.part, system.score) - ranks_within(side, system.score)
    return np.where(system.label == 1, below, pairs - below), pairs


def auc(system: Predictions) -> float:
    """The share of (hate, other) pairs within a fold that are ranked rightly; NaN where there is no such pair."""
    part, hate = system.part, system.label == 1
    positives = np.bincount(part, hate)
    pairs = positives @ (np.bincount(part) - positives)
    wins = ranks_within(part, system.score)[hate].sum() - (positives * (positives + 1) / 2).sum()
    return float(wins / pairs) if pairs else float("nan")


def of_counts(metric: str | OfCounts) -> OfCounts:
    return OF_COUNTS[metric] if isinstance(metric, str) else metric


def score(system: Predictions, metric: str | OfCounts) -> float:
    """NaN if it is about hate, and no class is."""
    if metric in OF_HATE and not system.classes.hate:
        return float("nan")
    system = as_seen(system, metric)
    return auc(system) if metric == "auc" else float(of_counts(metric)(system.counts))


def influence(system: Predictions, metric: str | OfCounts) -> np.ndarray:
    """How much each entry moves the score, to the first order. They sum to zero."""
    if metric == "auc":
        wins, pairs = _pairs(system)
        return (wins - pairs * wins.sum() / max(pairs.sum(), 1)) / max(pairs.sum() / 2, 1)
    counts, of = system.counts, of_counts(metric)
    slopes = (of(counts + 1e-4 * np.eye(len(counts))) - of(counts)) / 1e-4
    return np.where(np.abs(slopes) < 1e-11, 0, slopes)[system.outcome]


def without_each(system: Predictions, parts: np.ndarray, metric: str | OfCounts) -> np.ndarray:
    """The score without each of some parts, which are made of whole folds and coded from 0."""
    if metric == "auc":
        wins, pairs = (each.sum() - np.bincount(parts, each) for each in _pairs(system))
        return np.where(pairs > 0, _share(wins, pairs), 0.5)
    counts = counts_by(parts, system)
    return of_counts(metric)(counts.sum(0) - counts)


def majority_score(sizes: Mapping[str, int], classes: Classes, metric: str) -> float:
    """The score of always answering with the largest class."""
    if metric == "auc":
        return 0.5
    label = np.repeat(np.arange(len(classes)), [sizes[name] for name in classes.names])
    return score(majority(replace(Predictions.plain(label, label), classes=classes)), metric)


def majority(system: Predictions) -> Predictions:
    answer = np.full(len(system), np.bincount(system.label).argmax(), np.int8)
    return replace(system, prediction=answer, score=answer.astype(float), seeds=0, training=None, by_class=None)


def effective_groups(group: np.ndarray) -> float:
    """Kish's effective number of groups, (Σn)² / Σn² over their sizes."""
    sizes = np.bincount(group).astype(float)
    return float(sizes.sum() ** 2 / (sizes @ sizes))
