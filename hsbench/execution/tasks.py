"""The unit of work, which runs alike in this process, in a local worker and on a cluster."""

import sys
import time
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import import_module

import numpy as np
from threadpoolctl import ThreadpoolController

from hsbench.execution.outcomes import Outcome
from hsbench.plugin.registry import Registry
from hsbench.plugin.watching import Reads
from hsbench.protocols.schemes import Fit
from hsbench.systems.fitting import Fitter
from hsbench.systems.grid import System
from hsbench.systems.preparing import Workload
from hsbench.systems.tuning import Tuner


@dataclass(frozen=True)
class Task:
    """Some systems on one fold of one workload, under one seed. `keys` name their outcomes."""

    workload: int
    fit: Fit
    systems: Sequence[System]
    keys: Sequence[str]

    def singly(self) -> list["Task"]:
        return [
            replace(self, systems=[system], keys=[key]) for system, key in zip(self.systems, self.keys, strict=True)
        ]


@cache
def thread_pools() -> ThreadpoolController:
    """The native thread pools, once scikit-learn has loaded its own."""
    import_module("sklearn.linear_model")
    return ThreadpoolController()


class _Fold:
    def __init__(self, fit: Fit, work: Workload, registry: Registry) -> None:
        self.fitter = Fitter(work, registry, fit)

    @cached_property
    def tuner(self) -> Tuner:
        return Tuner(self.fitter)

    def answer(self, system: System, later: Sequence[System]) -> Outcome:
        keep = [choice for each in later if each.features != system.features for choice in each.features]
        if system.spaces is None:
            fitted = self.fitter.fit(system.features, system.model, keep)
            return Outcome(score=fitted.score, prediction=fitted.prediction)
        tuned = self.tuner.tune(system)
        score = self.fitter.fit(tuned.choices[:-1], tuned.choices[-1], keep).score
        return Outcome(score=score, prediction=(score > tuned.threshold).astype(np.int8), chosen=tuned.describe(system))


def perform(task: Task, work: Workload, registry: Registry) -> list[Outcome]:
    """An outcome for each system. What one raises is its outcome, and the others go on."""
    fold = _Fold(task.fit, work, registry)
    outcomes = []
    # One thread, because the order of a parallel sum depends on the number of threads.
    with thread_pools().limit(limits=1), redirect_stdout(sys.stderr):
        for position, system in enumerate(task.systems):
            started = time.perf_counter()
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                try:
                    outcome = fold.answer(system, task.systems[position + 1 :])
                except (Exception, SystemExit) as error:
                    outcome = Outcome.of_error(error)
            said = {f"{each.category.__name__}: {' '.join(str(each.message).split())[:200]}" for each in caught}
            seconds, reads = time.perf_counter() - started, Reads.merged(registry.reads(*system.choices))
            drew = any(choice.key in fold.fitter.drew for choice in system.choices)
            outcomes.append(replace(outcome, seconds=seconds, warnings=tuple(sorted(said)), reads=reads, drew=drew))
    return outcomes
