"""Intervals of a score, and tests of the difference between two systems."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hsbench.errors import Error
from hsbench.options import Options
from hsbench.records import Predictions
from hsbench.stats import metrics, resampling
from hsbench.stats.metrics import OfCounts

ALPHA = 0.05
FEW_GROUPS = 20
# Resampling one group gives that group every time, which says nothing of the spread.
_UNKNOWN = (np.nan, np.nan)
_TIE = 1e-12

Interval = tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    """`delta` is a − b and `ci` its 95% interval. `p_value` is the larger of the two tests' p-values."""

    delta: float
    ci: Interval
    p_bootstrap: float
    p_permutation: float

    @property
    def p_value(self) -> float:
        return max(self.p_bootstrap, self.p_permutation)

    def reversed(self) -> "Comparison":
        return Comparison(0.0 - self.delta, (0.0 - self.ci[1], 0.0 - self.ci[0]), self.p_bootstrap, self.p_permutation)


def percentiles(draws: np.ndarray) -> Interval:
    draws = draws[~np.isnan(draws)]
    low, high = np.percentile(draws, [2.5, 97.5]) if len(draws) else (np.nan, np.nan)
    return float(low), float(high)


def _units(system: Predictions) -> np.ndarray:
    """Group codes with no gaps: a group with no test row is not there to be drawn."""
    return (np.cumsum(np.bincount(system.group) > 0) - 1)[system.group]


def group_counts(system: Predictions) -> np.ndarray:
    """The four counts of each group, summed over repeats, so that repeats add no evidence."""
    return metrics.confusion_by(_units(system), system.label, system.prediction)


def _of_counts(metric: str | OfCounts) -> OfCounts:
    return metrics.OF_COUNTS[metric] if isinstance(metric, str) else metric


def interval(system: Predictions, metric: str | OfCounts, resamples: int, seed: int) -> Interval:
    """The 95% percentile bootstrap over groups."""
    rng = np.random.default_rng(seed)
    if not _units(system).any():
        return _UNKNOWN
    if metric == "auc":
        from hsbench.stats import auc

        return percentiles(auc.bootstrap([system], _units(system), resamples, rng)[0])
    return percentiles(_of_counts(metric)(resampling.bootstrap_sums(group_counts(system), resamples, rng)))


def difference(a: Predictions, b: Predictions, metric: str | OfCounts, resamples: int, seed: int) -> Comparison:
    """Test two systems that answered the same rows in the same order."""
    # A fixed order of the two, so that swapping them flips the sign and changes nothing else.
    answers = [(system.score if metric == "auc" else system.prediction).tobytes() for system in (a, b)]
    if answers[0] == answers[1]:
        return Comparison(0.0, (0.0, 0.0), 1.0, 1.0)
    if answers[0] > answers[1]:
        return difference(b, a, metric, resamples, seed).reversed()
    rng = np.random.default_rng(seed)
    if metric == "auc":
        from hsbench.stats import auc

        delta = metrics.auc(a) - metrics.auc(b)
        resampled = np.subtract(*auc.bootstrap([a, b], _units(a), resamples, rng))
        swapped = auc.swapped(a, b, _units(a), resamples, rng)
    else:
        of, of_a, of_b = _of_counts(metric), group_counts(a), group_counts(b)
        delta = float(of(of_a.sum(0)) - of(of_b.sum(0)))
        sums = resampling.bootstrap_sums(np.hstack([of_a, of_b]), resamples, rng)
        resampled = of(sums[:, :4]) - of(sums[:, 4:])
        moved = resampling.swapped_sums(of_b - of_a, resamples, rng)
        swapped = of(of_a.sum(0) + moved) - of(of_b.sum(0) - moved)
    if not _units(a).any():
        return Comparison(delta, _UNKNOWN, 1.0, 1.0)
    return Comparison(delta, percentiles(resampled), _p(resampled - delta, delta), _p(swapped, delta))


def _p(null: np.ndarray, observed: float) -> float:
    # A draw that is undefined counts against the difference.
    return float((np.count_nonzero(~(np.abs(null) < abs(observed) - _TIE)) + 1) / (len(null) + 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def compare(
    labels: Any, a: Any, b: Any, groups: Any = None, metric: str = "macro-f1", resamples: int = 10_000, seed: int = 0
) -> Comparison:
    """Test whether two systems differ on the same test rows.

    `labels`, `a` and `b` hold 1 for hate and 0 for the rest; for `auc`, `a` and `b` are scores. Rows with the same
    value in `groups`, such as an author, are resampled and swapped together; a row whose group is missing stands alone.

    `p_bootstrap` is the paired bootstrap of Berg-Kirkpatrick, Burkett and Klein (2012), made two-sided.
    `p_permutation` swaps the two systems' answers a group at a time. Each is (b + 1) / (B + 1), ties counted.
    """
    import pandas as pd

    options = Options().updated({"metric": metric, "resamples": resamples, "seed": seed})
    label = _binary("labels", labels)
    answers = [(_scores if options.metric == "auc" else _binary)(name, each) for name, each in (("a", a), ("b", b))]
    group = np.arange(len(label)) if groups is None else pd.factorize(pd.Series(list(groups)))[0]
    if len(lengths := {len(label), len(group), *map(len, answers)}) > 1:
        raise Error(f"The arrays differ in length: {sorted(lengths)}.", "Give one entry a test row in each.")
    if options.metric == "auc" and label.min() == label.max():
        raise Error("auc needs both classes among the labels.")
    group = np.where(group < 0, len(group) + np.arange(len(group)), group)
    first, second = (Predictions.plain(label, each, each, group) for each in answers)
    return difference(first, second, options.metric, options.resamples, options.seed)


def _scores(name: str, values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != 1 or not len(array) or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise Error(f"{name} is not a flat array of finite numbers.", "Give one entry a test row.")
    return array.astype(float)


def _binary(name: str, values: Any) -> np.ndarray:
    array = _scores(name, values)
    if not np.isin(array, (0, 1)).all():
        raise Error(f"{name} holds values other than 0 and 1.", "Write 1 for hate; only metric='auc' takes scores.")
    return array.astype(np.int8)
