"""Seeds: one for each fit, and the global random generators, which a plugin may use without knowing."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from hsbench import limits

# The fewest fits of a cell that depends on the seed, and the most seeds under which a `prepare` step is run.
SEEDS = 5


def seed_of(seed: int, fit: int) -> int:
    """The first fit has the run's seed. Those of the others are far from any other run's."""
    return int(np.random.SeedSequence([seed, fit]).generate_state(1)[0]) % (limits.SEED // 2) if fit else seed


def draw_of(fit: Any, fits: int, seeds: int) -> Any:
    """Which of so many seeds a fit has. Where there are fewer seeds than fits, neighbouring fits share one."""
    return fit * min(seeds, fits) // fits


@dataclass
class Chance:
    is_used: bool = False


@contextmanager
def seeded(seed: int) -> Iterator[Chance]:
    """Seed the global generators for a while, so that a plugin that ignores `ctx.seed` is still reproducible.

    Afterwards, the result says whether anything drew from them.
    """
    before, chance = (np.random.get_state(), random.getstate()), Chance()
    np.random.seed(seed)
    random.seed(seed)
    start = _position()
    try:
        yield chance
    finally:
        chance.is_used = _position() != start
        np.random.set_state(before[0])
        random.setstate(before[1])


def _position() -> object:
    state = np.random.get_state(legacy=False)["state"]
    return state["key"].tobytes(), state["pos"], random.getstate()
