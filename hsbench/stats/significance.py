"""Intervals of a score, and tests of the difference between two systems."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtrit

from hsbench.data.classes import PLAIN
from hsbench.stats import metrics, resampling, spread
from hsbench.stats.metrics import OfCounts
from hsbench.stats.predictions import Predictions

ALPHA = 0.05
FEW_GROUPS = 20
# With these numbers of seeds, hardly any difference can be shown.
FEW_SEEDS = (1, 2)
# Resampling one group gives that group every time, which says nothing of the spread.
_UNKNOWN = (np.nan, np.nan)
_TIE = 1e-12
_UNSEEN = 0.5
_UNSEEN_IN_DIFFERENCE = 0.5

Interval = tuple[float, float]
Weakness = Literal["seeds", "groups", "class"]


@dataclass(frozen=True)
class Comparison:
    """`delta` is a − b and `ci` its 95% interval. `p_value` is the largest of the tests' p-values.

    `p_fits` is that of the test against the luck of seeds and thresholds, where it matters. `p_bound` is what the two
    resampling tests would stay under with any number of draws.
    """

    delta: float
    ci: Interval
    p_bootstrap: float
    p_permutation: float
    p_fits: float | None = None
    p_bound: float = field(default=1.0, repr=False)

    @property
    def p_value(self) -> float:
        return max(self.p_bootstrap, self.p_permutation, self.p_fits or 0)

    def reversed(self) -> "Comparison":
        return replace(self, delta=0.0 - self.delta, ci=(0.0 - self.ci[1], 0.0 - self.ci[0]))


def _units(system: Predictions) -> np.ndarray:
    """Group codes with no gaps: a group with no test row is not there to be drawn."""
    return (np.cumsum(np.bincount(system.group) > 0) - 1)[system.group]


def group_counts(system: Predictions) -> np.ndarray:
    """The counts of each group, summed over repeats, so that repeats add no evidence."""
    return metrics.counts_by(_units(system), system)


def too_few(system: Predictions) -> bool:
    """Whether there are too few independent groups for a tie, or an interval, to mean much."""
    return metrics.effective_groups(system.group) < FEW_GROUPS


def weakness(metric: str, *systems: Predictions) -> Weakness | None:
    """Why a tie between systems on the same rows would be inconclusive, if it would."""
    if any(each.seeds in FEW_SEEDS for each in systems):
        return "seeds"
    if too_few(first := metrics.as_seen(systems[0], metric)):
        return "groups"
    return "class" if first.classes.rarest(first.label)[1] < FEW_GROUPS * first.repeats else None


def interval(system: Predictions, metric: str | OfCounts, resamples: int, seed: int) -> Interval:
    """The 95% bootstrap interval over groups, widened for few groups, rare outcomes and the luck of seeds."""
    whole, system, rng = system, metrics.as_seen(system, metric), np.random.default_rng(seed)
    if not _units(system).any():
        return _UNKNOWN
    if metric == "auc":
        from hsbench.stats import auc

        draws = auc.bootstrap([system], _units(system), resamples, rng)[0]
        low, high = _with_unseen_pairs(draws, system, rng)
    else:
        of, counts = metrics.of_counts(metric), group_counts(system)
        sums, more = resampling.bootstrap_sums(counts, resamples, rng), _unseen(counts, resamples, rng)
        low, high = (of(sums + more * way) for way in _wrongly_and_rightly(len(system.classes)))
    return _bounds(metrics.score(system, metric), low, high, spread.of([(1, whole)], metric), 0)


def proportion(system: Predictions, hits: np.ndarray) -> tuple[float, Interval]:
    """The share of hits, with Clopper and Pearson's interval on as many posts as the groups are worth.

    That follows Korn and Graubard (1998). With no hit or no miss, a group is taken to be worth one post.
    """
    share, units = float(hits.mean()), _units(system)
    if not units.any():
        return share, _UNKNOWN
    sizes = np.bincount(units)
    off = (np.bincount(units, hits) - share * sizes) / (len(hits) - sizes)
    groups, posts = metrics.effective_groups(units), len(pd.unique(system.id))
    worth = (
        share * (1 - share) / (off @ off) * (stdtrit(posts - 1, 0.975) / stdtrit(max(groups - 1, 1), 0.975)) ** 2
        if off.any()
        else groups
    )
    worth = posts if posts == len(sizes) else min(worth, posts)
    low = betaincinv(worth * share, worth * (1 - share) + 1, ALPHA / 2) if share > 0 else 0.0
    high = betaincinv(worth * share + 1, worth * (1 - share), 1 - ALPHA / 2) if share < 1 else 1.0
    luck = spread.luck(
        [(1, replace(system, label=np.ones_like(system.label), prediction=hits.astype(np.int8), classes=PLAIN))],
        "recall",
    )
    return share, _widened(share, (share - low, high - share), luck, 0)


def _unseen(counts: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Counts of a further group, which may be answered rightly or wrongly: no resample holds what never happened.

    With one such post, a rate's bounds would be near Clopper and Pearson's; half of one is Jeffreys's prior.
    """
    classes = math.isqrt(counts.shape[1])
    by_class = counts.reshape(len(counts), classes, classes).sum(2).T
    sizes = [np.median(each[each > 0]) if each.any() else 0 for each in by_class]
    return np.repeat(rng.gamma(_UNSEEN, size=(resamples, classes)) * sizes, classes, axis=1)


def _wrongly_and_rightly(classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The counts of one post of each class, answered in those two ways."""
    return (1 - np.eye(classes)).ravel() / (classes - 1), np.eye(classes).ravel()


def _with_unseen_pairs(draws: np.ndarray, system: Predictions, rng: np.random.Generator) -> tuple[Any, Any]:
    """The AUC with a further post of the rarer class, ranked worst and best."""
    more = rng.gamma(_UNSEEN, size=len(draws))
    share = more / (more + np.bincount(system.label, minlength=2).min() / system.repeats)
    return draws * (1 - share), draws * (1 - share) + share


def _bounds(estimate: float, low: np.ndarray, high: np.ndarray, more: spread.Spread, least: float) -> Interval:
    if np.isnan(low).all():
        return _UNKNOWN
    sides = [
        max(side, 0) * more.stretch
        for side in (estimate - np.nanquantile(low, ALPHA / 2), np.nanquantile(high, 1 - ALPHA / 2) - estimate)
    ]
    return _widened(estimate, sides, more.luck, least)


def _widened(estimate: float, sides: Sequence[float], luck: spread.Luck | None, least: float) -> Interval:
    below, above = map(luck.reach, sides) if luck else sides
    return float(max(estimate - below, least)), float(min(estimate + above, 1))


def difference(a: Predictions, b: Predictions, metric: str | OfCounts, resamples: int, seed: int) -> Comparison:
    """Test two systems that answered the same rows in the same order, though one may have done so more often."""
    terms, times = [(1, a), (-1, b)], math.lcm(a.repeats, b.repeats)
    a, b = metrics.as_seen(a, metric), metrics.as_seen(b, metric)
    one, other = (each if each.repeats == times else each.tiled(times // each.repeats) for each in (a, b))
    # A fixed order of the two, so that swapping them flips the sign and changes nothing else.
    answers = [(system.score if metric == "auc" else system.prediction).tobytes() for system in (one, other)]
    if answers[0] == answers[1]:
        return Comparison(0.0, (0.0, 0.0), 1.0, 1.0)
    if answers[0] > answers[1]:
        return difference(terms[1][1], terms[0][1], metric, resamples, seed).reversed()
    rng, delta = np.random.default_rng(seed), metrics.score(a, metric) - metrics.score(b, metric)
    if not _units(a).any():
        return Comparison(delta, _UNKNOWN, 1.0, 1.0)
    if metric == "auc":
        from hsbench.stats import auc

        low = high = resampled = np.subtract(*auc.bootstrap([one, other], _units(one), resamples, rng))
        swapped = auc.swapped(one, other, _units(one), resamples, rng)
    else:
        of, of_a, of_b = metrics.of_counts(metric), group_counts(one), group_counts(other)
        sums_a, sums_b = np.hsplit(resampling.bootstrap_sums(np.hstack([of_a, of_b]), resamples, rng), 2)
        resampled = of(sums_a) - of(sums_b)
        moved = resampling.swapped_sums(of_b - of_a, resamples, rng)
        swapped = of(of_a.sum(0) + moved) - of(of_b.sum(0) - moved)
        more = _unseen(of_a, resamples, rng) * _UNSEEN_IN_DIFFERENCE
        ways = _wrongly_and_rightly(len(a.classes))
        low, high = (of(sums_a + more * own) - of(sums_b + more * theirs) for own, theirs in (ways, ways[::-1]))
    errors = [np.sqrt(np.mean(np.nan_to_num(null, nan=1) ** 2)) for null in (resampled - delta, swapped)]
    further = spread.of(terms, metric)
    return Comparison(
        delta,
        _bounds(delta, low, high, further, -1),
        _p(resampled - delta, delta),
        _p(swapped, delta),
        further.p_fits(delta),
        # Hoeffding's inequality.
        min(1.0, 2 * math.exp(-((delta / max(*errors, _TIE)) ** 2) / 2)),
    )


def _p(null: np.ndarray, observed: float) -> float:
    # A draw that is undefined counts against the difference.
    return float((np.count_nonzero(~(np.abs(null) < abs(observed) - _TIE)) + 1) / (len(null) + 1))


def among(p_value: float, count: int) -> float:
    """A pair's p-value, corrected for all the pairs of `count` systems.

    Tukey's range would be a little sharper, but it takes all spreads as equal and known, which they are not.
    """
    return min(1.0, p_value * max(math.comb(count, 2), 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
