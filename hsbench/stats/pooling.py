"""One comparison over several datasets, which are taken as a sample of those that there could be."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from hsbench.stats import metrics
from hsbench.stats.predictions import Predictions
from hsbench.stats.scores import Number, Span
from hsbench.stats.significance import ALPHA, Interval
from hsbench.stats.spread import Luck, Z

Direction = Literal["better", "tied", "worse"]
Verdict = Literal["better", "worse", "mixed", "unclear"]


def mean_gain(
    deltas: Sequence[float], intervals: Sequence[Span], by_seed: Sequence[np.ndarray] = ()
) -> tuple[float, Interval | None, float]:
    """The mean, its 95% interval and its p-value, by Student's t over datasets. One dataset gives no interval.

    Every dataset counts alike, since the largest says no more of the next language than any other. Their spread is
    taken to be at least that of their own sampling errors, so that a few gains that happen to agree prove nothing.
    `by_seed` has each seed's gain on each dataset, where the gain depends on the seed.
    """
    mean, count = float(np.mean(deltas)), len(deltas)
    if count < 2:
        return mean, None, 1.0
    errors = np.diff(np.array(intervals, float)).ravel() / (2 * Z)
    known = errors[~np.isnan(errors)]
    variance = max(np.var(deltas, ddof=1), np.mean(known**2) if len(known) else 0) / count
    shared = _shared_luck(by_seed, count)
    luck = Luck(((variance, count), *(shared or ())), 0.0)
    reach = luck.reach(0)
    p_value = 1.0 if shared is None or not mean else luck.p_value(mean, 0)
    return mean, (max(mean - reach, -1.0), min(mean + reach, 1.0)), p_value


def gains_by_seed(a: Predictions, b: Predictions, metric: str) -> np.ndarray | None:
    """Each seed's share in the difference of two systems, as the jackknife gives it. None if neither has seeds."""
    seeds = min((each.seeds for each in (a, b) if each.seeds), default=0)
    if not seeds:
        return None
    without = np.zeros(seeds)
    for sign, each in ((1, metrics.as_seen(a, metric)), (-1, metrics.as_seen(b, metric))):
        if seeds > 1 and (each.seeds or len(a) == len(b)):
            without += sign * metrics.without_each(each, each.draws(seeds), metric)
    return (seeds - 1) * np.nan_to_num(np.nanmean(without) - without)


def _shared_luck(by_seed: Sequence[np.ndarray], datasets: int) -> tuple[tuple[float, int], ...] | None:
    """The variance of the mean from seeds that are lucky on all datasets at once; None if one seed cannot show it.

    Every dataset is fitted under the same seeds, so the spread between datasets holds none of this.
    """
    seeds = min(map(len, by_seed), default=0)
    if seeds < 2:
        return None if seeds else ()
    gains = np.array([each[:seeds] for each in by_seed])
    together = np.var(gains.sum(axis=0), ddof=1) - np.var(gains, axis=1, ddof=1).sum()
    return ((max(together, 0) / datasets**2 / seeds, seeds),)


def direction(delta: Number, p_value: Number) -> Direction:
    if not delta or math.isnan(delta) or p_value is None or p_value >= ALPHA:
        return "tied"
    return "better" if delta > 0 else "worse"


def verdict(mean: float, p_value: float, p_adjusted: float, each: Sequence[Direction]) -> Verdict:
    """What holds on the whole. It is `mixed` if any dataset shows the opposite of the mean, or of another.

    A mean of three datasets hardly ever outlasts the correction for a run's other comparisons, however large it is.
    It need not where every dataset shows the difference by itself, which equal methods never do by luck.
    """
    overall = direction(mean, p_value if len(set(each)) == 1 and "tied" not in each else p_adjusted)
    if {"better", "worse"} <= {overall, *each}:
        return "mixed"
    return "unclear" if overall == "tied" else overall
