"""Filling a run's record with the figures of one metric."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from hsbench.data.classes import Classes
from hsbench.errors import Error
from hsbench.execution.comparing import compared
from hsbench.readers.columns import listing
from hsbench.results.record import DatasetRecord, Sizes
from hsbench.results.runs import Run
from hsbench.stats import metrics, standings
from hsbench.stats.scores import Figures


def scored(run: Run, jobs: int | None = None, **changes: Any) -> Run:
    """The run under its own `metric`, `baseline`, `resamples` and `seed`, or under those given."""
    record = run.record
    options = structs.replace(record.options, **changes)
    for dataset in record.datasets:
        require_metric(options.metric, dataset.name, dataset.task)
        if options.metric == "auc":
            _require_pairs(dataset)
    baselines = [options.baseline] if options.baseline else options.features
    scoring = standings.Scoring(
        options.metric, baselines, options.resamples, options.seed, options.models, options.baseline_model
    )
    figures = standings.score_cells(run.predictions, scoring, jobs)

    def majority(name: str, sizes: Sizes) -> float:
        return metrics.majority_score(sizes, record.dataset(name).task, options.metric)

    tested = {protocol.dataset: protocol.tested for protocol in reversed(record.protocols)}
    datasets = [
        structs.replace(each, majority=majority(each.name, tested.get(each.name, each.classes)))
        for each in record.datasets
    ]
    protocols = [structs.replace(each, majority=majority(each.dataset, each.tested)) for each in record.protocols]
    results = [structs.replace(each, **structs.asdict(figures.get(each.cell, Figures()))) for each in record.results]
    record = structs.replace(record, options=options, datasets=datasets, protocols=protocols, results=results)
    return compared(replace(run, record=record), jobs)


def require_metric(metric: str, name: str, classes: Classes) -> None:
    if metric in metrics.OF_HATE and not classes.hate:
        cause = f"{metric} is about hate, and it is not known which classes of {name} are hate."
        raise Error(cause, f"Run it with positive= and some of: {listing(classes.names)}. Or use another --metric.")


def _require_pairs(dataset: DatasetRecord) -> None:
    sides = ({name in dataset.positive for name, size in fold.test.items() if size} for fold in dataset.folds)
    if dataset.folds and not any(len(each) == 2 for each in sides):
        cause = f"No test part of {dataset.name} holds both hate and other posts, so auc is not defined."
        raise Error(cause, "Use another --metric, or fewer --folds.")
