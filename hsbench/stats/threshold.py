"""The luck of where a fit's threshold fell.

A model that weighs its classes equally puts its threshold between them, so a few hateful training posts decide how
many other posts it flags. Where hate is rare that moves a score more than the test posts do, and resampling fixed
predictions cannot show it. The scores can: a logistic curve through them says how each post pulls on the threshold.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from hsbench.stats import metrics
from hsbench.stats.metrics import OfCounts
from hsbench.stats.predictions import Predictions

_BINS = 256
# In standard deviations of the score: the span over which the metric's slope is taken.
_STEP = 0.3
# In standard errors: a threshold further from the classes' balance was placed in some other way.
_NEAR = 3


def influence(system: Predictions, metric: str | OfCounts) -> np.ndarray:
    """How much a training post like each entry moves the score by way of the threshold; zeros where that is unknown."""
    is_hate, none = system.classes.is_hate, np.zeros(len(system))
    label, flagged = is_hate[system.label], is_hate[system.prediction]
    if metric == "auc" or not system.training or flagged.min() == flagged.max() or label.min() == label.max():
        return none
    below, above = system.score[~flagged].max(), system.score[flagged].min()
    if below > above or above - below > _STEP * system.score.std():
        return none
    score = (system.score - (below + above) / 2) / system.score.std()
    weight = 1 / np.bincount(system.label)[system.label]
    (intercept, slope), curvature = _curve(score, label, weight)
    if slope <= 0:
        return none
    balance = -intercept / slope
    towards = np.linalg.solve(curvature, [1, balance])
    pull = weight * (expit(intercept + slope * score) - label) * (towards[0] + towards[1] * score) / slope
    pull -= np.bincount(system.label, pull * weight)[system.label]
    if balance**2 > _NEAR**2 * (1 + system.training.scarcity) * (np.bincount(system.group, pull) ** 2).sum():
        return none
    low, high = (metrics.score(_moved(system, flagged, score, at), metric) for at in (-_STEP, _STEP))
    return pull * (high - low) / (2 * _STEP)


def _moved(system: Predictions, flagged: np.ndarray, score: np.ndarray, at: float) -> Predictions:
    """The answers under another threshold. A post that crosses it takes the class that is usual just beyond."""
    beyond = flagged == (at < 0)
    usual = np.bincount(system.prediction[beyond], 1 / (_STEP + score[beyond] ** 2) ** 2).argmax()
    return replace(system, prediction=np.where((score > at) == flagged, system.prediction, usual))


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
