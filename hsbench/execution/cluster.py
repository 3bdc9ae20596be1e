"""Running tasks on an existing Dask cluster."""

import logging
import pickle
import secrets
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from hsbench.errors import Error, summarise
from hsbench.execution.executors import DIED, Finished
from hsbench.execution.outcomes import Outcome
from hsbench.execution.tasks import Task, perform
from hsbench.plugin import fingerprints
from hsbench.plugin.onefile import PluginFile
from hsbench.plugin.registry import Choice, Registered, Registry, loaded
from hsbench.systems.preparing import Workload

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 20
_RESUME = "Finished work is cached, so the same command goes on from here."


class Cluster:
    def __init__(self, address: str, choices: Sequence[Choice]) -> None:
        try:
            import distributed
        except ImportError:
            raise Error("--scheduler needs Dask.", "Install hsbench with its `dask` extra.") from None
        # They log a traceback for each lost connection, which hsbench reports in a line.
        for name in ("distributed", "distributed.client", "distributed.core", "tornado.application"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        entries = {choice.entry for choice in choices if not choice.entry.plugin.own}
        self._distributed, self._address, self._files = (
            distributed,
            address,
            [*dict.fromkeys(each.plugin.file for each in entries if each.plugin.file)],
        )
        self._parcels: list[Any] = []
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            hint = "Start one with `dask scheduler`, and give its address as tcp://HOST:8786."
            raise Error(f"No Dask scheduler answers at {address}.", hint) from None
        self._expected = _inventory(entries)
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def _await_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise Error("The cluster has no workers.", f"Start some with `dask worker {self._address}`.") from None

    def _check_workers(self) -> None:
        self._await_worker()
        answers = self._client.run(_mismatch, self._files, self._expected, on_error="return")
        for worker, problem in answers.items():
            if problem:
                why = summarise(problem) if isinstance(problem, BaseException) else problem
                raise Error(f"The worker {worker} cannot run this: {why}", "Install the same packages on every worker.")

    def ship(self, work: Workload) -> int:
        # As a task, which the scheduler can hand out again. Scattered data is lost with its worker, and Dask soon
        # drops all replicas but one.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._parcels.append(self._client.submit(bytes, pickle.dumps(work, protocol=5), pure=False))
        return len(self._parcels) - 1

    def _submit(self, task: Task) -> Any:
        parcel = self._parcels[task.workload]
        key = f"hsbench-{secrets.token_hex(8)}"
        # As bytes: the scheduler unpickles what it is sent, and Dask would look inside a dataclass.
        order = pickle.dumps((task.packed(), self._files, self._expected))
        return self._client.submit(_perform, order, parcel, f"workload of {parcel.key}", key=key)

    def run(self, tasks: Sequence[Task]) -> Iterator[Finished]:
        try:
            yield from self._gather({self._submit(task): task for task in tasks})
        except OSError:
            raise Error(f"The scheduler at {self._address} was lost.", _RESUME) from None

    def _gather(self, running: dict[Any, Task]) -> Iterator[Finished]:
        while running:
            try:
                done = self._distributed.wait(list(running), timeout=2, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                done = ()
            except (Exception, self._distributed.CancelledError):
                done = [future for future in running if future.done()]
            if self._client.status != "running":
                raise ConnectionError
            if not done:
                self._await_worker()
            for future in done:
                task = running.pop(future)
                try:
                    yield task, future.result()
                except self._distributed.KilledWorker:
                    yield task, [DIED] * len(task.systems)
                except Error:
                    raise
                except (Exception, self._distributed.CancelledError) as error:
                    raise Error(f"The cluster lost the run's data ({type(error).__name__}).", _RESUME) from None

    def close(self) -> None:
        with suppress(OSError):
            self._client.close()


def _inventory(entries: Iterable[Registered]) -> dict[Any, str]:
    """What must be the same on a worker for its predictions to be ours."""
    code = {(entry.kind, entry.component.name): fingerprints.own_code(entry) for entry in entries}
    return {**code, ("library", "scikit-learn"): str(fingerprints.versions()["scikit-learn"])}


def _mismatch(files: Sequence[PluginFile], expected: Mapping[Any, str]) -> str:
    registry = Registry(files)
    components = [key for key in expected if key[0] != "library"]
    for kind, name in components:
        if name not in registry.names(kind):
            return f"it lacks the plugin that provides the {kind} {name}."
        if lacks := registry.find(kind, name).lacks:
            return f"the {kind} {name} {lacks}."
    found = _inventory(registry.find(*key) for key in components)
    return next(
        (f"it has another version of the {key[0]} {key[1]}." for key in expected if found[key] != expected[key]), ""
    )


_TURN = threading.Lock()
_opened: dict[str, Workload] = {}


def _perform(order: bytes, parcel: bytes, name: str) -> list[Outcome]:
    task, files, expected = pickle.loads(order)
    # One task at a time in a process: scikit-learn's liblinear has one random generator for all threads.
    with _TURN:
        if name not in _opened:
            loaded.cache_clear()
            # A worker may have joined after the first check.
            if problem := _mismatch(files, expected):
                raise Error(f"A worker cannot run this: {problem}", "Install the same packages on every worker.")
            _opened.clear()
            _opened[name] = pickle.loads(parcel)
        return perform(pickle.loads(task), _opened[name])
