"""Bootstrap and permutation draws of the AUC, which no table of counts can give."""

from collections.abc import Sequence

import numpy as np

from hsbench.kernels import kernel
from hsbench.stats.metrics import ranks_within
from hsbench.stats.predictions import Predictions


def _lanes(units: int) -> int:
    """How many resamples to work out side by side: as many as keep their weights in the cache."""
    return 64 * min(max(4096 // units, 1), 8)


@kernel
def _weighted_auc(
    part: np.ndarray, score: np.ndarray, label: np.ndarray, unit: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The AUC under each column of `weights`. Entries are sorted by part and score."""
    lanes = weights.shape[1]
    wins, pairs = np.zeros(lanes), np.zeros(lanes)
    tied_other, tied_hate = np.zeros(lanes), np.zeros(lanes)
    other, hate = np.zeros(lanes), np.zeros(lanes)
    for i in range(len(part)):
        weight, is_hate = weights[unit[i]], np.float64(label[i])
        ends_part = i + 1 == len(part) or part[i + 1] != part[i]
        if not ends_part and score[i + 1] == score[i]:
            for lane in range(lanes):
                tied_hate[lane] += is_hate * weight[lane]
                tied_other[lane] += (1 - is_hate) * weight[lane]
            continue
        for lane in range(lanes):
            new_hate, new_other = (
                tied_hate[lane] + is_hate * weight[lane],
                tied_other[lane] + (1 - is_hate) * weight[lane],
            )
            wins[lane] += new_hate * (other[lane] + new_other / 2)
            hate[lane] += new_hate
            other[lane] += new_other
            tied_hate[lane] = tied_other[lane] = 0
        if ends_part:
            pairs += other * hate
            other[:] = hate[:] = 0
    return wins / pairs


@kernel
def _tallied(picks: np.ndarray) -> np.ndarray:
    """How often each column holds each row number."""
    tallies = np.zeros(picks.shape, np.uint8)
    for row in range(picks.shape[0]):
        for lane in range(picks.shape[1]):
            tallies[picks[row, lane], lane] += 1
    return tallies


def _sorted(part: np.ndarray, score: np.ndarray, label: np.ndarray, unit: np.ndarray) -> list[np.ndarray]:
    order = np.lexsort((score, part))
    return [part[order], score[order].astype(float), label[order].astype(np.int64), unit[order].astype(np.int64)]


def bootstrap(systems: Sequence[Predictions], unit: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Each system's AUC on the same resamples of the units; NaN where a resample holds no pair."""
    units = int(unit.max()) + 1
    entries = [_sorted(system.part, system.score, system.label, unit) for system in systems]
    draws = []
    lanes = _lanes(units)
    for _ in range(0, resamples, lanes):
        weights = _tallied(rng.integers(units, size=(units, lanes), dtype=np.uint32))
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
    lanes = _lanes(units)
    for _ in range(0, resamples, lanes):
        stays = np.unpackbits(rng.integers(256, size=(units, lanes // 8), dtype=np.uint8), axis=1)
        weights = np.vstack([stays, 1 - stays])
        draws.append(_weighted_auc(*entry, weights) - _weighted_auc(*entry, 1 - weights))
    return np.concatenate(draws)[:resamples]
