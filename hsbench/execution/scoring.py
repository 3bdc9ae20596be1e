"""Filling a run's record with the figures of one metric."""

from dataclasses import replace
from typing import Any

from hsbench.errors import Error
from hsbench.results.predictions import Cell
from hsbench.results.runs import Run
from hsbench.stats import metrics, standings


def scored(run: Run, jobs: int | None = None, **changes: Any) -> Run:
    """The run under its own `metric`, `baseline`, `resamples` and `seed`, or under those given."""
    record = run.record
    options = {**record["options"], **changes}
    metric = options["metric"]
    baselines = [options["baseline"]] if options["baseline"] else options["features"]
    scoring = standings.Scoring(metric, baselines, options["resamples"], options["seed"])
    if metric == "auc":
        _require_pairs(run)
    figures = standings.score_cells(run.predictions, scoring, jobs)
    blank = dict.fromkeys(standings.FIELDS)
    protocols = [
        {**protocol, "majority": metrics.majority_score(metric=metric, **protocol["tested"])}
        for protocol in record["protocols"]
    ]
    tested = {protocol["dataset"]: protocol["majority"] for protocol in reversed(protocols)}

    def majority(dataset: dict[str, Any]) -> float:
        overall = metrics.majority_score(dataset["positives"], dataset["rows"] - dataset["positives"], metric)
        return tested.get(dataset["name"], overall)

    return replace(
        run,
        record={
            **record,
            "options": options,
            "datasets": [{**dataset, "majority": majority(dataset)} for dataset in record["datasets"]],
            "protocols": protocols,
            "results": [{**result, **figures.get(Cell.of(result), blank)} for result in record["results"]],
        },
    )


def _require_pairs(run: Run) -> None:
    for dataset in run.record["datasets"]:
        if dataset["folds"] and not any(all(fold["test"].values()) for fold in dataset["folds"]):
            cause = f"No test part of {dataset['name']} holds both classes, so auc is not defined."
            raise Error(cause, "Use another --metric, or fewer --folds.")
