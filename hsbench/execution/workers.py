"""Running tasks in worker processes on this machine."""

import gc
import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import joblib
import loky
import psutil

from hsbench.errors import Error
from hsbench.execution.executors import DIED, Finished
from hsbench.execution.outcomes import Outcome
from hsbench.execution.tasks import Task, perform, thread_pools
from hsbench.monitor import Monitor
from hsbench.plugin import registry
from hsbench.systems.preparing import Workload

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Fit after fit asks for the same large blocks, which glibc would hand back and fault in again, a small page at a time.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**28), "MALLOC_TRIM_THRESHOLD_": str(2**29)}
_KEEP_MEMORY |= {"GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES") or "glibc.malloc.hugetlb=1"}
# loky would take a worker's data for a leak, and restart it.
_KEEP_MEMORY |= {"LOKY_MAX_MEMORY_LEAK_SIZE": str(2**50)}
_IDLE_SECONDS = 30
_WORKER_BYTES = 400e6
# A fold's matrix and the solver's copy of it, for each byte of counts, and for each row of a wide dense block.
_BYTES_PER_BYTE = 7
_BYTES_PER_DENSE_ROW = 2000 * 32


class Workers:
    """A pool that outlives the run for a little while, since starting one takes longer than many runs."""

    def __init__(self, jobs: int, monitor: Monitor) -> None:
        self._jobs, self._monitor = jobs, monitor
        self._folder = Path(tempfile.mkdtemp(prefix=f"hsbench-{os.getpid()}-"))
        self._shipped: list[tuple[Path, int]] = []
        self._running: dict[Future, Task] = {}
        self._place = Path.cwd(), dict(os.environ)
        # Workers import scikit-learn while this process prepares their data.
        self._pool().submit(int)

    def _pool(self) -> Any:
        self._executor = loky.get_reusable_executor(
            self._jobs,
            timeout=_IDLE_SECONDS,
            initializer=_start,
            initargs=(os.getpid(),),
            env=_ONE_THREAD | _KEEP_MEMORY,
        )
        return self._executor

    def ship(self, work: Workload) -> int:
        path = self._folder / str(len(self._shipped))
        try:
            joblib.dump(work, path)
        except OSError as error:
            cause = f"The workers' data could not be written to {self._folder.parent}: {error.strerror or error}."
            raise Error(cause, "Make room there, set TMPDIR to another disk, or use --jobs 1.") from None
        self._shipped.append((path, len(work.labels)))
        return len(self._shipped) - 1

    def _bytes(self, task: Task) -> float:
        path, rows = self._shipped[task.workload]
        dense = any(not choice.component.sparse for system in task.systems for choice in system.features)
        tuned = any(system.spaces is not None for system in task.systems)
        need = _BYTES_PER_BYTE * path.stat().st_size + dense * rows * _BYTES_PER_DENSE_ROW
        return _WORKER_BYTES + need * (2 if tuned else 1)

    def run(self, tasks: Sequence[Task]) -> Iterator[Finished]:
        waiting, budget = deque(tasks), 0.8 * available_memory()
        if (fitting := max(1, int(budget // max(map(self._bytes, tasks))))) < min(self._jobs, len(tasks)):
            self._monitor.notice(f"Memory allows {fitting} of {self._jobs} workers at once for the largest cells.")
        while waiting or self._running:
            suspects = []
            # One more than the workers, so that none waits for this process.
            while waiting and len(self._running) <= self._jobs:
                if self._running and sum(map(self._bytes, [*self._running.values(), waiting[0]])) > budget:
                    break
                task = waiting.popleft()
                self._running[self._submit(task)] = task
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                task = self._running.pop(future)
                if (outcomes := _outcomes(future, task)) is None:
                    suspects.append(task)
                else:
                    yield task, outcomes
            if suspects:
                yield from self._recover(suspects)

    def _recover(self, suspects: list[Task]) -> Iterator[Finished]:
        """A dead worker takes all running tasks with it. Each of their cells is tried again alone."""
        self._monitor.notice("A worker died. Its cells are run again.")
        for future, task in list(self._running.items()):
            if (outcomes := _outcomes(future, task)) is None:
                suspects.append(task)
            else:
                yield task, outcomes
        for task in (single for suspect in suspects for single in suspect.singly()):
            future = self._submit(task)
            self._running = {future: task}
            yield task, _outcomes(future, task) or [DIED]
        self._running = {}

    def _submit(self, task: Task) -> Future:
        try:
            return self._pool().submit(_perform, task.packed(), self._shipped[task.workload][0], self._place)
        except loky.BrokenProcessPool as error:
            broken: Future = Future()
            broken.set_exception(error)
            return broken

    def close(self) -> None:
        if self._running:
            self._executor.shutdown(kill_workers=True)
        shutil.rmtree(self._folder, ignore_errors=True)


def _outcomes(future: Future, task: Task) -> list[Outcome] | None:
    try:
        return future.result()
    except loky.BrokenProcessPool:
        return None
    except Exception as error:
        return [Outcome.of_error(error)] * len(task.systems)


def available_memory() -> float:
    available = psutil.virtual_memory().available
    # A container's limit, which psutil does not see.
    with suppress(OSError, ValueError):
        return min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available


def _start(parent: int) -> None:
    # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    gc.disable()
    thread_pools()
    # The collector then passes over all that the imports made, now and at exit.
    gc.freeze()
    gc.enable()


def _follow(parent: int) -> None:
    """End this worker when its parent is killed, and remove the data that the parent no longer can."""
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    for folder in Path(tempfile.gettempdir()).glob(f"hsbench-{parent}-*"):
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


@lru_cache(maxsize=1)
def _open(path: Path) -> Workload:
    # Plugins may have been installed since an earlier run.
    registry.loaded.cache_clear()
    return joblib.load(path, mmap_mode="c")


def _perform(task: bytes, path: Path, place: tuple[Path, dict[str, str]]) -> list[Outcome]:
    # This worker may have been started for an earlier run, in another folder and with other settings.
    os.chdir(place[0])
    for name in os.environ.keys() - place[1].keys() - _ONE_THREAD.keys() - _KEEP_MEMORY.keys():
        del os.environ[name]
    os.environ.update(place[1] | _ONE_THREAD | _KEEP_MEMORY)
    work = _open(path)
    return perform(pickle.loads(task), work)
