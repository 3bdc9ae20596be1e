"""How often a verdict is `better` or `worse` where true gains average zero, by the shape of their spread."""

import numpy as np
from scipy.special import ndtr

from hsbench.stats import pooling
from hsbench.stats.significance import holm

DRAWS, SPREAD = 5000, 0.03
SHAPES = {
    "bell": lambda rng, count: rng.normal(size=count),
    "flat": lambda rng, count: rng.uniform(-1, 1, count) * np.sqrt(3),
    "lopsided": lambda rng, count: rng.exponential(size=count) - 1,
    "two camps": lambda rng, count: rng.choice([-1, 1], count),
}


def is_false(rng, shape, count):
    errors = rng.uniform(0.003, 0.015, count)
    deltas = SPREAD * shape(rng, count) + rng.normal(0, errors)
    mean, _, p_value = pooling.mean_gain(deltas, np.c_[deltas - 1.96 * errors, deltas + 1.96 * errors])
    each = list(map(pooling.direction, deltas, holm(2 * ndtr(-abs(deltas) / errors))))
    return pooling.verdict(mean, p_value, p_value, each) in ("better", "worse")


if __name__ == "__main__":
    print("| spread | 3 datasets | 5 | 11 |\n|---|--:|--:|--:|")
    for name, shape in SHAPES.items():
        rng = np.random.default_rng(0)
        rates = (100 * np.mean([is_false(rng, shape, count) for _ in range(DRAWS)]) for count in (3, 5, 11))
        print(f"| {name} |", *(f"{rate:.1f} |" for rate in rates))
