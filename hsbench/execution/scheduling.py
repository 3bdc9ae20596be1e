"""Getting an outcome for every fold of every plan: from the cache, or from tasks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from hsbench.execution.executors import Executor, InProcess
from hsbench.execution.outcomes import Outcome
from hsbench.execution.planning import Plan
from hsbench.execution.tasks import Task
from hsbench.monitor import Monitor
from hsbench.plugin.contexts import Context
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.plugin.registry import Choice, Registry
from hsbench.plugin.watching import Reads
from hsbench.protocols.schemes import Fit, Protocol
from hsbench.specs.options import Options
from hsbench.storage.cache import Cache
from hsbench.systems import preparing
from hsbench.systems.grid import System

# Light cells on fewer training rows than this, summed over fits, finish before workers could start.
_FEW_ROWS = 100_000


def outcomes(
    planned: Mapping[Protocol, Sequence[Plan]],
    registry: Registry,
    known: Fingerprints,
    options: Options,
    monitor: Monitor,
) -> dict[str, Outcome]:
    """Outcomes by key. A plan that turns out to be impossible gets its `problem` instead."""
    cache = Cache(options.cache, monitor)
    keys = {key: plan for plans in planned.values() for plan in plans for key in plan.keys}
    done = {
        key: kept for key, plan in keys.items() if plan.is_cached and (kept := cache.read("results", key, Outcome.load))
    }
    pending = {
        protocol: unfinished
        for protocol, plans in planned.items()
        if (unfinished := [plan for plan in plans if not all(key in done for key in plan.keys)])
    }
    if done:
        monitor.notice(f"{len(done):,} of {len(keys):,} fits come from the cache.")
    contexts = {
        protocol: Context(options.seed, protocol.source.card.language, protocol.source.card.numbered, monitor, cache)
        for protocol in pending
    }
    for protocol, plans in pending.items():
        for plan in plans:
            # All that a cached run has left may be cells that their factories skip, and then it needs no worker.
            # Otherwise light components are left to the workers, which spares this process their imports.
            tried = [choice for choice in plan.system.choices if done or not registry.component(choice).light]
            plan.problem = _problem_building(tried, registry, contexts[protocol])
    if not any(plan.problem is None for plans in pending.values() for plan in plans):
        return done

    with closing(_executor(pending, registry, options, monitor)) as executor:
        tasks: list[Task] = []
        noted: dict[str, dict[str, Any]] = {}
        for count, (protocol, plans) in enumerate(pending.items()):
            monitor.progress("Preparing", count, len(pending))
            ready = _prepare(protocol, plans, registry, known, contexts[protocol], options, executor, noted)
            tasks += _tasks(*ready, registry, done)
        monitor.progress("Preparing", len(pending), len(pending))
        total, finished = sum(map(_weight, tasks)), 0
        for task, found in executor.run(tasks) if tasks else ():
            for key, outcome in zip(task.keys, found, strict=True):
                reads = Reads.merged([outcome.reads, *registry.reads(*keys[key].system.choices)])
                done[key] = outcome = replace(outcome, reads=reads, **noted[key])
                if outcome.status == "ok" and keys[key].is_cached and not reads.unseen:
                    cache.write("results", key, partial(outcome.save, key=key))
            finished += _weight(task)
            monitor.progress("Fitting", finished, total)
    return done


def _weight(task: Task) -> int:
    return len(task.fit.fold.train) * len(task.systems)


def _problem_building(choices: Sequence[Choice], registry: Registry, ctx: Context) -> Outcome | None:
    """Build each component once, so that a fault or a `Skip` shows before any costly work."""
    try:
        for choice in choices:
            registry.build(choice, ctx)
    except (Exception, SystemExit) as error:
        return Outcome.of_error(error)
    return None


def _executor(
    pending: Mapping[Protocol, Sequence[Plan]], registry: Registry, options: Options, monitor: Monitor
) -> Executor:
    runnable = [(protocol, plan) for protocol, plans in pending.items() for plan in plans if plan.problem is None]
    choices = [choice for _, plan in runnable for choice in plan.system.choices]
    if options.scheduler:
        from hsbench.execution.cluster import Cluster

        return Cluster(options.scheduler, registry, choices)
    from joblib import cpu_count

    rows = [len(fit.fold.train) for _, plan in runnable for fit in plan.fits]
    small = sum(rows) < _FEW_ROWS and not options.tune and all(registry.component(choice).light for choice in choices)
    jobs = min(options.jobs or (1 if small else cpu_count()), max(len(rows), 2))
    if jobs == 1:
        return InProcess(registry)
    from hsbench.execution.workers import Workers

    return Workers(jobs, registry, monitor)


def _prepare(
    protocol: Protocol,
    plans: Sequence[Plan],
    registry: Registry,
    known: Fingerprints,
    ctx: Context,
    options: Options,
    executor: Executor,
    noted: dict[str, dict[str, Any]],
) -> tuple[int, list[Plan]]:
    """Ship the protocol's workload. Returns its number, and the plans that can run on it."""
    plans = [plan for plan in plans if plan.problem is None]
    seeds = 1 + max((fit.draw for plan in plans for fit in plan.fits), default=0)
    preparation = preparing.prepare(
        protocol, [plan.system for plan in plans], registry, known, ctx, options.metric, seeds
    )
    for plan in plans:
        prepared = [choice for choice in preparing.variants(plan.system) if registry.component(choice).prepare]
        inputs = dict.fromkeys(preparing.input_key(choice, registry) for choice in prepared)
        plan.problem = next(
            (Outcome.of_error(preparation.problems[key]) for key in inputs if key in preparation.problems), None
        )
        notes = [note for key in inputs for note in preparation.notes[key]]
        shares_seed = not preparation.seeded.isdisjoint(inputs)
        noted.update({key: {"notes": notes, "shares_seed": shares_seed} for key in plan.keys})
    return executor.ship(preparation.workload), [plan for plan in plans if plan.problem is None]


def _tasks(workload: int, plans: Sequence[Plan], registry: Registry, done: Mapping[str, Outcome]) -> Iterator[Task]:
    for bundle in _bundles(plans, registry):
        todo: dict[Fit, list[tuple[System, str]]] = {}
        for plan in bundle:
            for fit, key in zip(plan.fits, plan.keys, strict=True):
                if key not in done:
                    todo.setdefault(fit, []).append((plan.system, key))
        for fit, cells in todo.items():
            yield Task(workload, fit, [system for system, _ in cells], [key for _, key in cells])


def _bundles(plans: Sequence[Plan], registry: Registry) -> list[list[Plan]]:
    """Plans that must share a task: those of one feature set, and those with a costly feature in common.

    Costly bundles come first, so that the run ends on short tasks and no worker waits long for another.
    """
    bundles: list[tuple[set[str], list[Plan]]] = []
    for plan in plans:
        costly = {choice.name for choice in plan.system.features if not registry.component(choice).light}
        ties = costly | {f"={plan.features.key}"}
        linked = [bundle for bundle in bundles if bundle[0] & ties]
        bundles = [bundle for bundle in bundles if not bundle[0] & ties]
        members = [member for _, each in linked for member in each]
        bundles.append((ties.union(*(names for names, _ in linked)), [*members, plan]))
    bundles.sort(key=lambda bundle: (-len(bundle[0]), -len(bundle[1][0].system.features)))
    return [members for _, members in bundles]
