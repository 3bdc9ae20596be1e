"""The metrics. All but AUC are functions of the four counts tn, fp, fn, tp, on the last axis of an array."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from hsbench.results.predictions import Predictions
from hsbench.specs.options import Metric

OfCounts = Callable[[np.ndarray], np.ndarray]
METRICS: tuple[str, ...] = get_args(Metric)
TN, FP, FN, TP = range(4)


def confusion(label: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    return np.bincount(2 * label + prediction, minlength=4)


def named_confusion(system: Predictions) -> dict[str, int]:
    return dict(zip(("tn", "fp", "fn", "tp"), confusion(system.label, system.prediction).tolist(), strict=True))


def confusion_by(group: np.ndarray, label: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """The four counts of each group, for codes from 0."""
    size = int(group.max()) + 1
    return np.bincount(4 * group.astype(np.int64) + 2 * label + prediction, minlength=4 * size).reshape(size, 4)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, 1)


def other_class(counts: np.ndarray) -> np.ndarray:
    """The counts as they would be if not-hate were the positive class."""
    return counts[..., ::-1]


def precision(counts: np.ndarray) -> np.ndarray:
    return _share(counts[..., TP], counts[..., TP] + counts[..., FP])


def recall(counts: np.ndarray) -> np.ndarray:
    return _share(counts[..., TP], counts[..., TP] + counts[..., FN])


def false_positive_rate(counts: np.ndarray) -> np.ndarray:
    return _share(counts[..., FP], counts[..., FP] + counts[..., TN])


def informedness(counts: np.ndarray) -> np.ndarray:
    """Zero for any system that guesses, however often it says hate."""
    return recall(counts) - false_positive_rate(counts)


def hate_f1(counts: np.ndarray) -> np.ndarray:
    return _share(2 * counts[..., TP], 2 * counts[..., TP] + counts[..., FP] + counts[..., FN])


def accuracy(counts: np.ndarray) -> np.ndarray:
    return _share(counts[..., TN] + counts[..., TP], counts.sum(-1))


def macro(of_class: OfCounts) -> OfCounts:
    """The mean over the classes that occur among labels or predictions, as in scikit-learn."""

    def mean(counts: np.ndarray) -> np.ndarray:
        errors = counts[..., FP] + counts[..., FN]
        present = (counts[..., TP] + errors > 0).astype(int) + (counts[..., TN] + errors > 0)
        return _share(of_class(counts) + of_class(other_class(counts)), present)

    return mean


def weighted(of_class: OfCounts) -> OfCounts:
    """The mean over the classes, weighted by their sizes."""

    def mean(counts: np.ndarray) -> np.ndarray:
        hate = _share(counts[..., FN] + counts[..., TP], counts.sum(-1))
        return hate * of_class(counts) + (1 - hate) * of_class(other_class(counts))

    return mean


OF_COUNTS: dict[str, OfCounts] = {
    "macro-f1": macro(hate_f1),
    "weighted-f1": weighted(hate_f1),
    "hate-f1": hate_f1,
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
    return auc(system) if metric == "auc" else float(of_counts(metric)(confusion(system.label, system.prediction)))


def influence(system: Predictions, metric: str | OfCounts) -> np.ndarray:
    """How much each entry moves the score, to the first order. They sum to zero."""
    if metric == "auc":
        wins, pairs = _pairs(system)
        return (wins - pairs * wins.sum() / max(pairs.sum(), 1)) / max(pairs.sum() / 2, 1)
    counts, of = confusion(system.label, system.prediction), of_counts(metric)
    slopes = (of(counts + 1e-4 * np.eye(4)) - of(counts)) / 1e-4
    return np.where(np.abs(slopes) < 1e-11, 0, slopes)[2 * system.label + system.prediction]


def without_each(system: Predictions, parts: np.ndarray, metric: str | OfCounts) -> np.ndarray:
    """The score without each of some parts, which are made of whole folds and coded from 0."""
    if metric == "auc":
        wins, pairs = (each.sum() - np.bincount(parts, each) for each in _pairs(system))
        return np.where(pairs > 0, _share(wins, pairs), 0.5)
    counts = confusion_by(parts, system.label, system.prediction)
    return of_counts(metric)(counts.sum(0) - counts)


def majority_score(hate: int, other: int, metric: str) -> float:
    """The score of always answering with the larger class."""
    counts = np.array([0, other, 0, hate] if hate > other else [other, 0, hate, 0])
    return 0.5 if metric == "auc" else float(OF_COUNTS[metric](counts))


def effective_groups(group: np.ndarray) -> float:
    """Kish's effective number of groups, (Σn)² / Σn² over their sizes."""
    sizes = np.bincount(group).astype(float)
    return float(sizes.sum() ** 2 / (sizes @ sizes))
