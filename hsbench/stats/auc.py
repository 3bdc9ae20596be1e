"""Bootstrap and permutation draws of the AUC, which no table of counts can give."""

from collections.abc import Sequence

import numpy as np

from hsbench.kernels import kernel
from hsbench.records import Predictions
from hsbench.stats.metrics import ranks_within

_LANES = 64


@kernel
def _weighted_auc(
    part: np.ndarray, score: np.ndarray, label: np.ndarray, unit: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The AUC under each column of `weights`. Entries are sorted by part and score."""
    lanes = weights.shape[1]
    wins, pairs = np.zeros(lanes), np.zeros(lanes)
    tied, below = np.zeros((2, lanes)), np.zeros((2, lanes))
    for i in range(len(part)):
        for lane in range(lanes):
            tied[label[i], lane] += weights[unit[i], lane]
        ends_part = i + 1 == len(part) or part[i + 1] != part[i]
        if ends_part or score[i + 1] != score[i]:
            for lane in range(lanes):
                wins[lane] += tied[1, lane] * (below[0, lane] + tied[0, lane] / 2)
                below[0, lane] += tied[0, lane]
                below[1, lane] += tied[1, lane]
                tied[0, lane] = tied[1, lane] = 0
        if ends_part:
            pairs += below[0] * below[1]
            below[:] = 0
    return wins / pairs


def _sorted(part: np.ndarray, score: np.ndarray, label: np.ndarray, unit: np.ndarray) -> list[np.ndarray]:
    order = np.lexsort((score, part))
    return [part[order], score[order].astype(float), label[order].astype(np.int64), unit[order].astype(np.int64)]


def bootstrap(systems: Sequence[Predictions], unit: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Each system's AUC on the same resamples of the units; NaN where a resample holds no pair."""
    units = int(unit.max()) + 1
    entries = [_sorted(system.part, system.score, system.label, unit) for system in systems]
    draws = []
    for _ in range(0, resamples, _LANES):
        counts = [np.bincount(rng.integers(units, size=units), minlength=units) for _ in range(_LANES)]
        weights = np.array(counts, np.uint8).T.copy()
        draws.append([_weighted_auc(*entry, weights) for entry in entries])
    return np.concatenate(draws, axis=1)[:, :resamples]


def swapped(a: Predictions, b: Predictions, unit: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """AUC(a) - AUC(b) when each unit's scores change sides with probability one half.

    The scores become ranks within their fold first, since two systems' scores are not on one scale.
    """
    units = int(unit.max()) + 1
    ranks = np.concatenate([ranks_within(system.part, system.score) for system in (a, b)])
    entry = _sorted(np.tile(a.part, 2), ranks, np.tile(a.label, 2), np.r_[unit, unit + units])
    draws = []
    for _ in range(0, resamples, _LANES):
        stays = np.unpackbits(rng.integers(256, size=(units, _LANES // 8), dtype=np.uint8), axis=1)
        weights = np.vstack([stays, 1 - stays])
        draws.append(_weighted_auc(*entry, weights) - _weighted_auc(*entry, 1 - weights))
    return np.concatenate(draws)[:resamples]
