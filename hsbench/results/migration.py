"""Reading the content of a run.json of any released format as a record, checked."""

from typing import Any, get_args

import msgspec

from hsbench.data.classes import PLAIN
from hsbench.results.record import FORMAT, CellResult, Components, Record
from hsbench.specs.options import Metric
from hsbench.stats import metrics
from hsbench.stats.scores import Confusion
from hsbench.storage import paths

_STEADY_IN_FORMAT_1 = {"word-tfidf", "char-tfidf", "gender", "age", "location", "network", "activity", "profile"}
_STEADY_IN_FORMAT_1 |= {"author-id", "sentence", "lr", "svm", "majority"}


def record_of(content: Any) -> Record:
    """Raises ValueError with what is amiss."""
    try:
        is_first = isinstance(content, dict) and content.get("format") == 1
        record = msgspec.convert(_from_format_1(content) if is_first else content, Record)
    except (msgspec.ValidationError, TypeError) as error:
        raise ValueError(str(error)) from None
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from None
    _check(record)
    return record


def _check(record: Record) -> None:
    classes = {dataset.name: dataset.classes.keys() for dataset in record.datasets}
    pairs = {protocol.pair for protocol in record.protocols}
    for protocol in record.protocols:
        if not classes.keys() >= set(protocol.pair):
            raise ValueError(f"it lacks the dataset {' or '.join(dict.fromkeys(protocol.pair))}")
        sizes = [protocol.tested, *(each for fold in record.folds(*protocol.pair) for each in (fold.train, fold.test))]
        if any(each.keys() != classes[protocol.dataset] for each in sizes):
            raise ValueError(f"the folds of {protocol.dataset} are not of its classes")
    for result in record.results:
        is_known = result.features in record.components.features and result.model in record.components.models
        if not (is_known and result.cell.table[:2] in pairs):
            raise ValueError(f"it lacks the protocol or components of {result.features} on {result.dataset}")
        if result.status == "ok" and not (
            _has_figures(result) and result.per_class and result.per_class.keys() == classes[result.dataset]
        ):
            raise ValueError(f"it lacks the figures of {result.features}")
    compared = [(each.dataset, each.features, each.baseline) for each in record.effects]
    compared += [(gain.dataset, each.features, each.baseline) for each in record.overall or () for gain in each.gains]
    if not all(name in classes and record.components.features.keys() >= set(sets) for name, *sets in compared):
        raise ValueError("its comparisons are not of its results")
    if not all(paths.is_saved_path(each.path) for each in record.inputs):
        raise ValueError("one of its inputs has no path")
    options, shares = record.options, {result.train_size for result in record.results}
    if not (shares and shares <= set(options.train_sizes) and options.features and options.models):
        raise ValueError("its results are not those of its options")


def _has_figures(result: CellResult) -> bool:
    figures = result.score, result.ci, result.matrix, result.seeds, result.standing
    return None not in figures and (result.metrics or {}).keys() >= set(get_args(Metric))


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """It had two classes, and one seed for all the folds of a repeat.

    Its posts were scored as they were read, under their own ids, and nothing counted what a split shared.
    """
    components = msgspec.convert(content["components"], Components)
    for dataset in content["datasets"]:
        classes = dict(zip(PLAIN.names, (dataset["rows"] - dataset["positives"], dataset["positives"]), strict=True))
        authors = dataset["groups"] if dataset["resampled_by"] == "author" else None
        dataset |= {"classes": classes, "positive": PLAIN.hate, "authors": authors, "own_ids": True, "settled": False}
    for protocol in content["protocols"]:
        protocol["shared"] = None
    for result in (result for result in content["results"] if result["status"] == "ok"):
        parts = [*components.features[result["features"]], *components.models[result["model"]]]
        is_steady = _STEADY_IN_FORMAT_1.issuperset(part.name for part in parts)
        confusion = msgspec.convert(result["confusion"], Confusion)
        result |= {"seeds": 0 if is_steady else content["options"]["repeats"], "matrix": confusion.matrix}
        result["per_class"] = msgspec.to_builtins(metrics.per_class(confusion.matrix, PLAIN))
    return {**content, "format": FORMAT}
