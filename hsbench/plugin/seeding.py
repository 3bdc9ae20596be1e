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
    """The global generators as one component meets them, so that one that ignores `ctx.seed` is still reproducible.

    `is_used` says whether anything has drawn from them.
    """

    seed: int
    is_used: bool = False
    _state: tuple[Any, Any] | None = None

    @contextmanager
    def drawing(self, moves_on: bool = False) -> Iterator[None]:
        """The block starts from the seed, or from the end of the last block that `moves_on`."""
        before = _state()
        if self._state:
            _restore(self._state)
        else:
            np.random.seed(self.seed)
            random.seed(self.seed)
        start = _position()
        try:
            yield
        finally:
            if _position() != start:
                self.is_used, self._state = True, _state() if moves_on else self._state
            _restore(before)


def _state() -> tuple[Any, Any]:
    return np.random.get_state(), random.getstate()


def _restore(state: tuple[Any, Any]) -> None:
    np.random.set_state(state[0])
    random.setstate(state[1])


def _position() -> object:
    state = np.random.get_state(legacy=False)["state"]
    return state["key"].tobytes(), state["pos"], random.getstate()
