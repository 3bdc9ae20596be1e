"""Reopening saved runs, and joining the cells of runs that were made on the same data and folds."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from hsbench.analysis.outside import with_outside
from hsbench.analysis.reloading import Reloader
from hsbench.errors import Error, unknown
from hsbench.execution.comparing import compared
from hsbench.execution.recording import parts_of
from hsbench.execution.scoring import scored
from hsbench.monitor import SILENT
from hsbench.plugin.registry import Registry
from hsbench.results import lookup, runs
from hsbench.results.lookup import same_features
from hsbench.results.record import Components, Part, ProtocolRecord
from hsbench.results.runs import Run
from hsbench.specs.options import Options, unbased
from hsbench.specs.parameters import spell
from hsbench.stats.predictions import STANDALONE, Cell
from hsbench.storage.paths import without_folders
from hsbench.systems import grid

_RESCORING = ("metric", "baseline", "resamples")
_SHAPE_FOLDS = ("split", "folds", "test_size", "group_by", "max_per_author", "train_sizes", "repeats", "seed")


def reopen(
    folders: Sequence[Path],
    changes: Mapping[str, Any],
    plugins: Sequence[Path] = (),
    outside: Sequence[tuple[str, str]] = (),
    datasets: Sequence[Any] = (),
) -> Run:
    """Saved runs as one, under the first one's options but for the `changes`. Nothing is fitted.

    `outside` has names and files of answers to add, whose ids may need the run's `datasets`.
    """
    if not folders:
        raise Error("No run is named.", "Give the folder of a saved run.")
    if strange := [key for key in changes if key not in _RESCORING]:
        raise unknown("option", strange[0], _RESCORING)
    run = reduce(_merge, map(runs.load, folders))
    if outside:
        run = with_outside(
            Reloader(run, datasets, plugins, SILENT), outside, changes.get("metric", run.record.options.metric)
        )
    return rescored(run, changes, plugins)


def rescored(run: Run, changes: Mapping[str, Any], plugins: Sequence[Path] = ()) -> Run:
    """A run with all its figures under the `changes`. One that was just put together has no folder, and lacks them."""
    checked = Options().updated(changes)
    changes = {key: getattr(checked, key) for key in changes}
    if "baseline" in changes:
        changes["baseline"], changes["baseline_model"] = _baseline(run, changes["baseline"], plugins)
    if changes or run.folder is None:
        return scored(run, **changes)
    return compared(run) if run.record.overall is None else run


def _baseline(run: Run, given: Any, plugins: Sequence[Path]) -> tuple[str | None, str | None]:
    models = run.record.components.models
    features, model = grid.baseline_parts(given, [*models, *(label.partition(":")[0] for label in models)])
    label = None if given is None else _feature_set(run, unbased(features)[0], plugins)
    if model is None:
        return label, None
    found = {each.model for each in lookup.matching(run.record, f"{label}@{unbased(model)[0]}")}
    if len(found) > 1:
        raise Error(f"The baseline could have {len(found)} models.", f"Name one of: {', '.join(sorted(found))}.")
    return label, found.pop()


def _feature_set(run: Run, given: Any, plugins: Sequence[Path]) -> str:
    """The run's label of a feature set, in any spelling that `run` takes."""
    saved = run.record.components.features
    if isinstance(given, str):
        for label in (label for label in saved if same_features(label, without_folders(given))):
            return label
    registry = Registry.with_files(plugins)
    wanted = parts_of(grid.feature_set(given, registry))
    for label in (label for label, parts in saved.items() if parts == wanted):
        return label
    raise unknown("feature set", str(given), saved, " in this run")


def _name(run: Run) -> str:
    return run.folder.name if run.folder else "the runs before it"


def _protocols(run: Run) -> dict[tuple[str, str], ProtocolRecord]:
    return {protocol.pair: protocol for protocol in run.record.protocols}


def _check(first: Run, second: Run) -> None:
    both = f"{_name(first)} and {_name(second)}"
    hint = "Repeat one run with the other's data and options, which its run.json holds."
    ours, theirs = _protocols(first), _protocols(second)
    datasets = {dataset.name: dataset for dataset in first.record.datasets}
    for dataset in second.record.datasets:
        if (other := datasets.get(dataset.name, dataset)).task != dataset.task:
            raise Error(f"{both} have different classes for {dataset.name}.", hint)
        if other.hash != dataset.hash:
            sizes = " against ".join(f"{each.rows:,} posts ({each.positives:,} hateful)" for each in (other, dataset))
            raise Error(f"{both} have different data for {dataset.name}: the hashes differ, with {sizes}.", hint)
    pairs = {key: [getattr(run.record.options, key) for run in (first, second)] for key in _SHAPE_FOLDS}
    differing = [
        f"--{key.replace('_', '-')} {spell(one) or 'unset'} against {spell(other) or 'unset'}"
        for key, (one, other) in pairs.items()
        if one != other
    ]
    for key, protocol in theirs.items():
        if ours[key].hash != protocol.hash if key in ours else differing:
            why = ", ".join(differing) or "the options agree, so their versions of hsbench deal rows differently"
            raise Error(f"{both} have different folds for {key[0]}: {why}.", hint)


def _labels(ours: Mapping[str, list[Part]], theirs: Mapping[str, list[Part]]) -> dict[str, str]:
    """What a second run's feature sets or models are called in the merged one. Of two spellings, the first."""
    return {
        label: label if label in ours else next((name for name, same in ours.items() if parts and same == parts), label)
        for label, parts in theirs.items()
    }


def _model_labels(first: Run, second: Run) -> dict[str, str]:
    one, other = first.record.options, second.record.options
    if (one.tune, one.space) == (other.tune, other.space):
        return _labels(first.record.components.models, second.record.components.models)
    # Cells are compared with the baseline under the same model, which must be tuned alike.
    mark = _name(second) if one.tune == other.tune else "tuned" if other.tune else "untuned"
    return {label: f"{label} ({mark})" if parts else label for label, parts in second.record.components.models.items()}


def _merge(first: Run, second: Run) -> Run:
    _check(first, second)
    one, other = first.record, second.record
    components = Components(dict(one.components.features), dict(one.components.models))
    sets, models = _labels(one.components.features, other.components.features), _model_labels(first, second)
    results, predictions = {result.cell: result for result in one.results}, dict(first.predictions)
    for result in other.results:
        cell = result.cell._replace(features=sets[result.features], model=models[result.model])
        answers = second.predictions.get(result.cell)
        if cell in predictions and (
            answers is None or np.array_equal(answers.prediction, predictions[cell].prediction)
        ):
            continue
        # The same name with other answers, as from an edited plugin, stands beside the first.
        while cell in predictions:
            part = "model" if cell.features in STANDALONE else "features"
            cell = Cell(**{**cell._asdict(), part: f"{getattr(cell, part)} ({_name(second)})"})
        results[cell] = structs.replace(result, **cell._asdict())
        components.features.setdefault(cell.features, other.components.features[result.features])
        components.models.setdefault(cell.model, other.components.models[result.model])
        if answers is not None:
            predictions[cell] = answers

    new = [key for key in _protocols(second) if key not in _protocols(first)]
    datasets = {dataset.name: dataset for dataset in one.datasets}
    for dataset in other.datasets:
        ours = datasets.get(dataset.name, structs.replace(dataset, folds=[]))
        folds = [fold for fold in dataset.folds if (dataset.name, fold.trained_on) in new]
        datasets[dataset.name] = structs.replace(
            ours, folds=ours.folds + folds, overlaps=dataset.overlaps | ours.overlaps
        )
    options = structs.replace(
        one.options,
        datasets=list(dict.fromkeys(one.options.datasets + other.options.datasets)),
        test_on=list(dict.fromkeys(one.options.test_on + other.options.test_on)),
        features=list(components.features),
        models=list(components.models),
        plugins=list(dict.fromkeys(one.options.plugins + other.options.plugins)),
    )
    record = structs.replace(
        one,
        options=options,
        versions=other.versions | one.versions,
        origins=other.origins | one.origins,
        methods=other.methods | one.methods,
        inputs=list(dict.fromkeys(one.inputs + other.inputs)),
        components=components,
        datasets=list(datasets.values()),
        protocols=one.protocols + [other.protocol(*key) for key in new],
        results=list(results.values()),
    )
    roles = second.roles[pd.MultiIndex.from_frame(second.roles[["dataset", "trained_on"]]).isin(new)]
    return Run(record, predictions, pd.concat([first.roles, roles], ignore_index=True))
