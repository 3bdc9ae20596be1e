"""The luck of where a fit's threshold fell.

A model that weighs its classes equally puts its threshold between them, so a few hateful training posts decide how
many other posts it flags. Where hate is rare that moves a score more than the test posts do, and resampling fixed
predictions cannot show it. The scores can: a logistic curve through them says how each post pulls on the threshold.
Among more classes, there is such a threshold between every two.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from hsbench.stats import metrics
from hsbench.stats.metrics import OfCounts
from hsbench.stats.predictions import Predictions, Training

_BINS = 256
# In standard deviations of the score: the span over which the metric's slope is taken.
_STEP = 0.3
# In standard errors: a threshold further from the classes' balance was placed in some other way.
_NEAR = 3


def influence(system: Predictions, metric: str | OfCounts) -> np.ndarray:
    """How much a training post like each entry moves the score by way of thresholds; zeros where that is unknown."""
    total, scores = np.zeros(len(system)), system.by_class
    if metric == "auc" or not system.training:
        return total
    scores = np.column_stack([np.zeros(len(system)), system.score]) if scores is None else scores.astype(float)
    second = np.where(system.prediction[:, None] == np.arange(scores.shape[1]), -np.inf, scores).argmax(axis=1)
    for low, high in combinations(range(scores.shape[1]), 2):
        # The entries that this threshold decides, and those that place it.
        decided = system.prediction + second == low + high
        decided &= np.minimum(system.prediction, second) == low
        placing, flagged = (system.label == low) | (system.label == high), system.prediction[decided] == high
        if flagged.all() or not flagged.any() or len(np.unique(system.label[placing])) < 2:
            continue
        score = scores[:, high] - scores[:, low]
        below, above, scale = score[decided][~flagged].max(), score[decided][flagged].min(), score[placing].std()
        if below > above or above - below > _STEP * scale or not scale:
            continue
        score = (score - (below + above) / 2) / scale
        pull = _pull(
            score[placing], (system.label[placing] == high).astype(int), system.group[placing], system.training
        )
        moved = (np.where(decided, np.where(score > at, high, low), system.prediction) for at in (-_STEP, _STEP))
        before, after = (metrics.score(replace(system, prediction=each), metric) for each in moved)
        total[placing] += pull * (after - before) / (2 * _STEP)
    return total


def _pull(score: np.ndarray, label: np.ndarray, group: np.ndarray, training: Training) -> np.ndarray:
    """Each entry's on a threshold at zero."""
    weight = 1 / np.bincount(label)[label]
    (intercept, slope), curvature = _curve(score, label, weight)
    if slope <= 0:
        return np.zeros(len(score))
    balance = -intercept / slope
    towards = np.linalg.solve(curvature, [1, balance])
    pull = weight * (expit(intercept + slope * score) - label) * (towards[0] + towards[1] * score) / slope
    pull -= np.bincount(label, pull * weight)[label]
    return pull * (balance**2 <= _NEAR**2 * (1 + training.scarcity) * (np.bincount(group, pull) ** 2).sum())


def _curve(score: np.ndarray, label: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intercept and slope of a logistic regression on the score, by Newton's method, and its Hessian."""
    bins = ((score - score.min()) / np.ptp(score) * (_BINS - 1)).round().astype(int)
    mass, hate = (np.bincount(bins, each, _BINS) for each in (weight, weight * label))
    points = np.c_[np.ones(_BINS), np.linspace(score.min(), score.max(), _BINS)]
    # A little penalty, for classes that do not overlap.
    found, penalty = np.zeros(2), np.diag([1e-9, 1e-3])
    for _ in range(15):
        chance = expit(points @ found)
        curvature = (points.T * (mass * chance * (1 - chance))) @ points + penalty
        found += np.linalg.solve(curvature, points.T @ (hate - mass * chance) - penalty @ found)
    return found, curvature
