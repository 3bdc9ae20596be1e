"""Getting an outcome for every fold of every plan: from the cache, or from tasks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain

from hsbench.execution.executors import Executor, InProcess
from hsbench.execution.outcomes import Outcome
from hsbench.execution.planning import Plan
from hsbench.execution.tasks import Task
from hsbench.monitor import Monitor
from hsbench.plugin.adopting import can_travel
from hsbench.plugin.contexts import FactoryContext
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.plugin.registry import Choice
from hsbench.plugin.watching import Reads
from hsbench.protocols.protocol import Fit, Protocol
from hsbench.specs.options import Options
from hsbench.storage.cache import Cache
from hsbench.systems import preparing
from hsbench.systems.grid import System

# Quick cells on fewer training rows than this, summed over fits, finish before workers could start.
_FEW_ROWS = 100_000


def outcomes(
    planned: Mapping[Protocol, Sequence[Plan]],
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
    for protocol, plans in pending.items():
        for plan in plans:
            # All that a cached run has left may be cells that their factories skip, and then it needs no worker.
            # Otherwise quick components are left to the workers, which spares this process their imports.
            tried = [choice for choice in plan.system.choices if done or not choice.component.quick]
            plan.problem = _problem_building(tried, preparing.context_of(protocol, options.seed))
    if not any(plan.problem is None for plans in pending.values() for plan in plans):
        return done

    preparer = preparing.Preparer(known, cache, options, monitor)
    with closing(_executor(pending, options, monitor)) as executor, closing(InProcess(monitor)) as here:
        tasks: dict[Executor, list[Task]] = {executor: [], here: []}
        noted: dict[str, tuple[list[str], bool]] = {}
        for count, (protocol, plans) in enumerate(pending.items()):
            monitor.progress("Preparing", count, len(pending))
            stay = [
                plan
                for plan in plans
                if not _can_travel(plan) and (plan.system.model.is_heavy or not isinstance(executor, InProcess))
            ]
            for place, members in ((executor, [plan for plan in plans if plan not in stay]), (here, stay)):
                if members := [plan for plan in members if plan.problem is None]:
                    number = place.ship(_prepare(protocol, members, preparer, noted))
                    tasks[place].extend(_tasks(number, members, done))
        monitor.progress("Preparing", len(pending), len(pending))
        total, finished = sum(map(_weight, chain(*tasks.values()))), 0
        if any(task.systems[0].model.is_heavy for task in tasks[here]):
            monitor.progress("Fitting", 0, total)
        for task, found in chain.from_iterable(place.run(share) for place, share in tasks.items() if share):
            for key, outcome in zip(task.keys, found, strict=True):
                reads, (notes, shares_seed) = Reads.merged([outcome.reads, keys[key].system.reads()]), noted[key]
                done[key] = outcome = replace(
                    outcome, reads=reads, notes=[*notes, *outcome.notes], shares_seed=shares_seed
                )
                if outcome.status == "ok" and keys[key].is_cached and not reads.unseen:
                    cache.write("results", key, partial(outcome.save, key=key))
            finished += _weight(task)
            monitor.progress("Fitting", finished, total)
    return done


def _can_travel(plan: Plan) -> bool:
    """Whether another process can fit it. Heavy models stay in this one, and so may objects given in Python."""
    return not plan.system.model.is_heavy and all(
        not choice.entry.plugin.own or can_travel(choice.component) for choice in plan.system.choices
    )


def _weight(task: Task) -> int:
    return (len(task.fit.fold.train) or len(task.fit.fold.test)) * len(task.systems)


def _problem_building(choices: Sequence[Choice], ctx: FactoryContext) -> Outcome | None:
    """Build each component once, so that a fault or a `Skip` shows before any costly work."""
    try:
        for choice in choices:
            choice.build(preparing.context_for(choice, ctx))
    except (Exception, SystemExit) as error:
        return Outcome.of_error(error)
    return None


def _executor(pending: Mapping[Protocol, Sequence[Plan]], options: Options, monitor: Monitor) -> Executor:
    runnable = [(protocol, plan) for protocol, plans in pending.items() for plan in plans if plan.problem is None]
    runnable = [(protocol, plan) for protocol, plan in runnable if _can_travel(plan)]
    choices = [choice for _, plan in runnable for choice in plan.system.choices]
    if options.scheduler:
        from hsbench.execution.cluster import Cluster

        return Cluster(options.scheduler, choices)
    from joblib import cpu_count

    rows = [len(fit.fold.train) for _, plan in runnable for fit in plan.fits]
    small = sum(rows) < _FEW_ROWS and not options.tune and all(choice.component.quick for choice in choices)
    jobs = min(options.jobs or (1 if small else cpu_count()), max(len(rows), 2))
    if jobs == 1 or not runnable:
        return InProcess(monitor)
    from hsbench.execution.workers import Workers

    return Workers(jobs, monitor)


def _prepare(
    protocol: Protocol, plans: Sequence[Plan], preparer: preparing.Preparer, noted: dict[str, tuple[list[str], bool]]
) -> preparing.Workload:
    """A plan whose step fails gets its `problem`. `noted` gets the steps' notes, and whether any used the seed."""
    seeds = 1 + max(fit.draw for plan in plans for fit in plan.fits)
    workload, steps = preparer.prepare(protocol, [plan.system for plan in plans], seeds)
    for plan in plans:
        prepared = [choice for choice in preparing.variants(plan.system) if choice.component.prepare]
        own = [steps[key] for key in dict.fromkeys(map(preparing.input_key, prepared))]
        plan.problem = next((Outcome.of_error(step.problem) for step in own if step.problem), None)
        about = [note for step in own for note in step.notes], any(step.is_seeded for step in own)
        noted.update(dict.fromkeys(plan.keys, about))
    return workload


def _tasks(workload: int, plans: Sequence[Plan], done: Mapping[str, Outcome]) -> Iterator[Task]:
    for bundle in _bundles([plan for plan in plans if plan.problem is None]):
        todo: dict[Fit, list[tuple[System, str]]] = {}
        for plan in bundle:
            for fit, key in zip(plan.fits, plan.keys, strict=True):
                if key not in done:
                    todo.setdefault(fit, []).append((plan.system, key))
        for fit, cells in todo.items():
            yield Task(workload, fit, [system for system, _ in cells], [key for _, key in cells])


def _bundles(plans: Sequence[Plan]) -> list[list[Plan]]:
    """Plans that must share a task: those of one feature set, and those with a costly feature in common.

    Costly bundles come first, so that the run ends on short tasks and no worker waits long for another.
    """
    bundles: list[tuple[set[str], list[Plan]]] = []
    for plan in plans:
        costly = {choice.name for choice in plan.system.features if not choice.component.quick}
        # A model of raw text, or a heavy one, shares nothing, so that each of its fits is kept as soon as it ends.
        is_alone = plan.system.model.is_heavy or not plan.system.features
        ties = {f"@{id(plan)}"} if is_alone else costly | {f"={plan.features.key}"}
        linked = [bundle for bundle in bundles if bundle[0] & ties]
        bundles = [bundle for bundle in bundles if not bundle[0] & ties]
        members = [member for _, each in linked for member in each]
        bundles.append((ties.union(*(names for names, _ in linked)), [*members, plan]))
    bundles.sort(key=lambda bundle: (-len(bundle[0]), -len(bundle[1][0].system.features)))
    return [members for _, members in bundles]
