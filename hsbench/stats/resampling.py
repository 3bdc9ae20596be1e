"""Bootstrap and permutation draws of per-group counts. Groups with the same counts are drawn together."""

from collections.abc import Iterator

import numpy as np

_DRAWS_AT_ONCE = 1 << 17
# A binomial draw costs about as much as picking this many groups one by one.
_RARE = 10


def _patterns(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, in an order that depends on them alone, and how often each occurs."""
    # Sorting one number a row is many times faster than sorting rows; two rows share it with a chance of 2**-64.
    mixer = np.random.default_rng(0).integers(1, 2**63, counts.shape[1])
    _, first, times = np.unique(counts @ mixer, return_index=True, return_counts=True)
    return counts[first].astype(float), times


def _batches(resamples: int, width: int) -> Iterator[int]:
    size = max(1, _DRAWS_AT_ONCE // max(width, 1))
    return (min(size, resamples - done) for done in range(0, resamples, size))


def bootstrap_sums(counts: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Column sums of `counts`, one row a group, under resampling of the groups with replacement."""
    patterns, times = _patterns(counts)
    common = times > _RARE
    rare = np.repeat(patterns[~common], times[~common], axis=0)
    shares = np.r_[len(rare), times[common]] / len(counts)
    sums = []
    for size in _batches(resamples, len(shares) + len(rare)):
        draws = rng.multinomial(len(counts), shares, size)
        total = draws[:, 1:] @ patterns[common]
        if len(rare):
            picks = rng.integers(len(rare), size=draws[:, 0].sum())
            picks += np.repeat(np.arange(size) * len(rare), draws[:, 0])
            total += np.bincount(picks, minlength=size * len(rare)).reshape(size, -1) @ rare
        sums.append(total)
    return np.concatenate(sums)


def swapped_sums(differences: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Column sums of `differences`, one row a group, when each group is taken with probability one half."""
    patterns, times = _patterns(differences[differences.any(axis=1)])
    few = times <= 64
    masks = np.array([(1 << int(count)) - 1 for count in times[few]], np.uint64)
    sums = []
    for size in _batches(resamples, len(times)):
        heads = np.bitwise_count(rng.integers(2**64, size=(size, len(masks)), dtype=np.uint64) & masks)
        sums.append(heads @ patterns[few] + rng.binomial(times[~few], 0.5, (size, (~few).sum())) @ patterns[~few])
    return np.concatenate(sums)
