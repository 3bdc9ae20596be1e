"""What resampling groups does not show: how little a few heavy groups say of their spread, and the luck of fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from hsbench.stats import metrics, threshold
from hsbench.stats.metrics import OfCounts
from hsbench.stats.predictions import Predictions

Z = float(ndtri(0.975))
# Below this factor, the luck of the threshold is within the error of its own estimate.
_MATERIAL = 1.1
Signed = Sequence[tuple[int, Predictions]]  # a score, or a difference, as systems with their signs


@dataclass(frozen=True)
class Spread:
    """How a figure's spread differs from what resampling its groups gives.

    `error` is its standard error by that resampling, to the first order. `by_threshold` is the factor that the luck of
    the threshold adds, and `by_weight` the further one for heavy groups, which hide their own distance from the figure
    (Bell and McCaffrey 2002). `freedom` is the degrees of freedom of a variance that may rest on a few groups.
    """

    error: float
    by_threshold: float
    by_weight: float
    freedom: float
    luck: "Luck | None"

    @property
    def stretch(self) -> float:
        """How much wider than the bootstrap's an interval is. For many groups of a like weight, hardly at all."""
        return float(self.by_threshold * self.by_weight * stdtrit(self.freedom, 0.975) / Z)

    def p_fits(self, delta: float) -> float | None:
        """The test of a difference against the luck of the fits; None where they have none to speak of."""
        error = self.error * self.by_threshold
        by_threshold = float(2 * stdtr(self.freedom, -abs(delta) / error)) if self.by_threshold > 1 else None
        return max(self.luck.p_value(delta, error), by_threshold or 0) if self.luck else by_threshold


def of(terms: Signed, metric: str | OfCounts) -> Spread:
    whole, terms = terms, [(sign, metrics.as_seen(each, metric)) for sign, each in terms]
    first = terms[0][1]
    own = _by_group(terms, metric)
    if not own.any():
        return Spread(0.0, 1.0, 1.0, np.inf, luck(terms, metric))
    parts, factor = own**2, 1.0
    if training := next((each.training for _, each in terms if each.training), None):
        pull = np.sum(
            [sign * np.bincount(each.group, threshold.influence(each, metric)) for sign, each in whole], axis=0
        )
        both = (own + training.overlaps * pull) ** 2 + (training.scarcity - training.overlaps) * pull**2
        if both.sum() > _MATERIAL**2 * parts.sum():
            parts, factor = both, np.sqrt(both.sum() / parts.sum())
    sizes = [np.bincount(first.group, first.label == each) for each in range(len(first.classes))]
    weight = np.max([size / max(size.sum(), 1) for size in sizes], axis=0)
    squares, groups = parts / np.maximum(1 - weight, 0.1) ** 2, np.count_nonzero(weight)
    unevenness = (squares @ squares) / squares.sum() ** 2 - 1 / groups
    freedom = max(min(2 / max(unevenness, 1e-9), int(groups) - 1), 1.0)
    found = luck(terms, metric)
    found = found and replace(found, unseen=1 - (1 - found.unseen) / factor**2)
    return Spread(np.sqrt(own @ own), factor, np.sqrt(squares.sum() / parts.sum()), freedom, found)


def _by_group(terms: Signed, metric: str | OfCounts) -> np.ndarray:
    return np.sum([sign * np.bincount(each.group, metrics.influence(each, metric)) for sign, each in terms], axis=0)


@dataclass(frozen=True)
class Luck:
    """The variances that differences between seeds' fits give a figure, each from so many seeds.

    Fits that were tested on different groups also differ by those groups' own spread. `unseen` is the share of that
    spread which is the same for every fit, and so is not among them: none in one round of cross-validation.
    """

    variances: tuple[tuple[float, int], ...]
    unseen: float

    def reach(self, by_groups: float, level: float = 0.05) -> float:
        """One side of an interval, from that of a 95% one over groups (after Banerjee 1961, which holds its level)."""
        normal = by_groups * ndtri(level / 2) / Z
        of_seeds = sum(variance * stdtrit(seeds - 1, level / 2) ** 2 for variance, seeds in self.variances)
        return float(np.sqrt(max(normal**2, self.unseen * normal**2 + of_seeds)))

    def p_value(self, delta: float, error: float) -> float:
        """The level at which the interval of a difference reaches zero, given its standard `error` over groups."""
        if not self.variances:
            return 1.0
        low, high = -40.0, 0.0
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if self.reach(Z * error, np.exp(middle)) > abs(delta) else (low, middle)
        return float(np.exp(high))


_UNMEASURED = Luck((), 1.0)


def luck(terms: Signed, metric: str | OfCounts) -> Luck | None:
    """None where no system depends on the seed, and no variances where one had a single seed."""
    seeds = min((each.seeds for _, each in terms if each.seeds), default=0)
    if seeds < 2:
        return _UNMEASURED if seeds else None
    # Systems that were fitted equally often are paired fit by fit. Others were tested on one split throughout.
    is_paired = len({len(each) for _, each in terms}) == 1
    variances, seen = [], 0.0
    for part in [terms] if is_paired else [[term] for term in terms if term[1].seeds]:
        first, count = part[0][1], min(each.seeds for _, each in part if each.seeds)
        # A slice may have no post in some fits.
        draw = np.unique(first.draws(count), return_inverse=True)[1]
        if (count := draw.max() + 1) < 2:
            return _UNMEASURED
        without = np.sum([sign * metrics.without_each(each, draw, metric) for sign, each in part], axis=0)
        variances.append(((count - 1) * np.nanvar(without), count))
        rows = np.sum([sign * metrics.influence(each, metric) for sign, each in part], axis=0)
        cells = np.bincount(np.unique(first.group.astype(np.int64) * count + draw, return_inverse=True)[1], rows)
        seen += (count * (cells @ cells) - (np.bincount(first.group, rows) ** 2).sum()) / (count - 1)
    whole = (_by_group(terms, metric) ** 2).sum()
    return Luck(tuple(variances), float(np.clip(1 - seen / whole, 0, 1)) if whole else 0.0)
