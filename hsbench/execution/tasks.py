"""The unit of work, which runs alike in this process, in a local worker and on a cluster."""

import sys
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

import cloudpickle
import numpy as np
from threadpoolctl import ThreadpoolController

from hsbench.execution.outcomes import Outcome
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.registry import Choice
from hsbench.protocols.protocol import Fit
from hsbench.systems.fitted import FittedSystem, Questions
from hsbench.systems.grid import System
from hsbench.systems.preparing import Workload
from hsbench.systems.tuning import Trainer


@dataclass(frozen=True)
class Task:
    """Some systems on one fold of one workload, under one seed. `keys` name their outcomes."""

    workload: int
    fit: Fit
    systems: Sequence[System]
    keys: Sequence[str]

    def packed(self) -> bytes:
        """For a worker, which unpacks it once it is ready to load plugins."""
        return cloudpickle.dumps(self)

    def singly(self) -> list["Task"]:
        return [
            replace(self, systems=[system], keys=[key]) for system, key in zip(self.systems, self.keys, strict=True)
        ]


@cache
def thread_pools() -> ThreadpoolController:
    """The native thread pools, once scikit-learn has loaded its own."""
    import_module("sklearn.linear_model")
    return ThreadpoolController()


@contextmanager
def threads_for(model: Choice) -> Iterator[None]:
    """One, unless the model is heavy: the order of a parallel sum depends on the number of threads."""
    with nullcontext() if model.is_heavy else thread_pools().limit(limits=1):
        yield


def perform(task: Task, work: Workload, monitor: Monitor = SILENT) -> list[Outcome]:
    """An outcome for each system. What one raises is its outcome, and the others go on."""
    trainer = Trainer(work, task.fit, monitor)
    posts, outcomes = trainer.questions(task.fit.fold.test), []
    with threads_for(task.systems[0].model), redirect_stdout(sys.stderr):
        for position, system in enumerate(task.systems):
            started, later = time.perf_counter(), task.systems[position + 1 :]
            keep = [choice for each in later if each.features != system.features for choice in each.features]
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                try:
                    outcome = _outcome(trainer.system(system, keep), posts, trainer.notes)
                except (Exception, SystemExit) as error:
                    outcome = Outcome.of_error(error)
            said = {f"{each.category.__name__}: {' '.join(str(each.message).split())[:200]}" for each in caught}
            seconds = time.perf_counter() - started
            outcomes.append(replace(outcome, seconds=seconds, warnings=tuple(sorted(said)), reads=system.reads()))
    return outcomes


def _outcome(system: FittedSystem, posts: Questions, notes: Mapping[str, Sequence[str]]) -> Outcome:
    answers, choices = system.answer(posts), [*(feature.choice for feature in system.features), system.model.choice]
    told = [note for choice in choices for note in notes[choice.key]]
    by_class = answers.by_class[: 0 if answers.classes.is_plain else None].astype(np.float32)
    return Outcome(
        by_class=by_class,
        score=answers.score,
        prediction=answers.prediction,
        chosen=system.chosen,
        notes=told,
        drew=system.drew,
    )
