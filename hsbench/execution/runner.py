"""A whole run: load, split, fit and score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hsbench import limits
from hsbench.data import loading
from hsbench.data.posts import Posts
from hsbench.data.requests import Request, requests
from hsbench.errors import Error
from hsbench.execution import planning, recording, untrained
from hsbench.execution.provenance import with_provenance
from hsbench.execution.scoring import require_metric, scored
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.plugin.registry import Choice, Registry
from hsbench.protocols.protocol import Protocol
from hsbench.protocols.schemes import protocols
from hsbench.results.runs import Run
from hsbench.specs.options import Options
from hsbench.stats.predictions import RAW_TEXT
from hsbench.systems import grid as grids


@dataclass(frozen=True)
class Execution:
    """A run, with the posts and components behind it, which are not saved."""

    run: Run
    posts: Mapping[str, Posts]
    grid: grids.Grid


def execute(options: Options, monitor: Monitor = SILENT) -> Execution:
    """Run what the options name. Every name and parameter is checked before any data is read."""
    registry = Registry.with_files(options.plugins)
    grid = grids.resolve(options, registry)
    for plugin in (plugin for plugin in registry.plugins if plugin.file and plugin.problem):
        monitor.notice(f"The plugin {plugin.origin} did not load: {plugin.problem}")
    if options.test_size != Options.test_size and options.split != "holdout":
        monitor.notice("--test-size has no effect without --split holdout.")
    if options.ablate and all(len(each.choices) < 2 for each in grid.feature_sets):
        monitor.notice("--ablate has no effect here: no feature set joins several features with +.")
    if options.features != Options.features and not grid.feature_sets[0].choices:
        monitor.notice(
            "The feature sets are not run, since every model reads the posts itself. Add one such as -m svm."
        )
    sources, targets = _requests(options, registry)
    if targets and options.split != "cv" and not sources.keys() & targets.keys():
        monitor.notice(
            "--split has no effect here: --test-on trains on all of one dataset and tests on all of another."
        )
    _check_size(len(sources) * max(len(targets), 1) * len(grid.cells), options)
    wanted = wanted_columns(grid.choices)
    loaded = {
        name: loading.load(asked, monitor, seed=options.seed)
        .capped(options.max_per_author, options.seed)
        .providing(wanted)
        for name, asked in (sources | targets).items()
    }
    chosen = [[loaded[name] for name in names] for names in (sources, targets)]
    run = evaluate(list(protocols(chosen[0], chosen[1], options)), grid, options, monitor)
    if not run.predictions:
        reasons = dict.fromkeys(
            f"{each.model if each.features == RAW_TEXT else each.features}: {each.reason}"
            for each in run.record.results
        )
        hint = "`hsbench list features` shows what each needs." * bool(grid.feature_sets[0].choices)
        raise Error(f"No cell could run. {'; '.join(list(reasons)[:5]).removesuffix('.')}.", hint)
    return Execution(with_provenance(run, registry, list((sources | targets).values()), grid), loaded, grid)


def evaluate(chosen: Sequence[Protocol], grid: grids.Grid, options: Options, monitor: Monitor = SILENT) -> Run:
    """Run a grid on protocols that are already made."""
    for protocol in chosen:
        require_metric(options.metric, protocol.tested.name, protocol.classes)
    known = Fingerprints(monitor if options.cache else SILENT)
    planned = {protocol: list(planning.plans(protocol, grid.cells, options, known)) for protocol in chosen}
    done = untrained.outcomes(planned, known, options, monitor)
    problems = [plan.problem for plans in planned.values() for plan in plans if plan.problem]
    # In full, for the plugin's author. The saved reason leaves out what the message quotes from the data.
    for place, reason in {each.place: each.reason for each in (*problems, *done.values()) if each.place}.items():
        monitor.notice(f"A cell failed at {place}: {reason}")
    monitor.progress("Testing differences", 0, None)
    run = scored(recording.record(planned, done, grid, options), options.jobs)
    monitor.progress("Testing differences", 1, 1)
    return run


def wanted_columns(choices: Sequence[Choice]) -> set[str]:
    columns: set[str] = set()
    for choice in choices:
        try:
            columns.update(grids.needs(choice), choice.component.wants)
        except Error:
            raise
        except Exception:
            continue  # It raises again when its cells are planned, and fails only those.
    return columns


def _requests(options: Options, registry: Registry) -> tuple[dict[str, Request], dict[str, Request]]:
    sources: dict[str, Request] = {}
    targets: dict[str, Request] = {}
    for named, specs in ((sources, options.datasets), (targets, options.test_on)):
        for asked in (asked for spec in specs for asked in requests(spec, registry)):
            # The same dataset on both sides is the diagonal of a transfer matrix.
            rival = sources.get(asked.name)
            if asked.name in named or (rival and not asked.is_same(rival)):
                hint = "DATASET:as=other" if asked.typed else '{"data": frame, "as": "other"}'
                raise Error(f"Two datasets are named {asked.name}.", f"Rename one with as=, as in {hint}.")
            named[asked.name] = asked
    return sources, targets


def _check_size(cells: int, options: Options) -> None:
    cells *= len(set(options.train_sizes))
    fits = cells * (options.repeats or 1) * (options.folds if options.split == "cv" else 1)
    for count, limit, what in ((cells, limits.CELLS, "cells"), (fits, limits.FITS, "fits")):
        if count > limit:
            raise Error(f"This run has {count:,} {what}, and the limit is {limit:,}.", "Split it into several runs.")
