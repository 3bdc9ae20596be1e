"""Where tasks run: the common shape, and this process."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from hsbench.execution.outcomes import Outcome
from hsbench.execution.tasks import Task, perform
from hsbench.monitor import Monitor
from hsbench.systems.preparing import Workload

Finished = tuple[Task, list[Outcome]]
DIED = Outcome("failed", "Its worker process died, twice. It may have run out of memory, or crashed in compiled code.")


class Executor(Protocol):
    def ship(self, work: Workload) -> int:
        """Make a workload available to tasks, under the number returned."""

    def run(self, tasks: Sequence[Task]) -> Iterator[Finished]:
        """Tasks as they finish. A task may come back in parts."""

    def close(self) -> None:
        """Stop any work, and free the workloads."""


class InProcess:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._workloads: list[Workload] = []

    def ship(self, work: Workload) -> int:
        self._workloads.append(work)
        return len(self._workloads) - 1

    def run(self, tasks: Sequence[Task]) -> Iterator[Finished]:
        for task in tasks:
            yield task, perform(task, self._workloads[task.workload], self._monitor)

    def close(self) -> None:
        self._workloads.clear()
