"""What run.json must hold, and the migration of its earlier format."""

from typing import Any, Literal, NotRequired, TypedDict, get_args

import msgspec

from hsbench.specs.options import Metric

FORMAT = 2
_STEADY_IN_FORMAT_1 = {"word-tfidf", "char-tfidf", "gender", "age", "location", "network", "activity", "profile"}
_STEADY_IN_FORMAT_1 |= {"author-id", "sentence", "lr", "svm", "majority"}
_FIGURES = ("score", "ci", "metrics", "confusion", "standing")
Counts = dict[str, int]
Number = float | None


class _Options(TypedDict):
    datasets: list[str]
    features: list[str]
    models: list[str]
    split: str
    folds: int
    test_size: float
    group_by: str
    max_per_author: int | None
    test_on: list[str]
    train_sizes: list[float]
    repeats: int
    tune: bool
    space: list[str]
    metric: Metric
    baseline: str | None
    resamples: int
    seed: int


class _Component(TypedDict):
    name: str
    params: dict[str, Any]


class _Components(TypedDict):
    features: dict[str, list[_Component]]
    models: dict[str, list[_Component]]


class _Classes(TypedDict):
    hate: int
    other: int


class _Fold(TypedDict):
    trained_on: str
    train_size: float
    repeat: int
    fold: int
    train: _Classes
    test: _Classes
    left_out: dict[str, Counts]


class _Dataset(TypedDict):
    name: str
    language: str
    rows: int
    positives: int
    authors: int | None
    groups: int
    effective_groups: float
    grouped_by: str
    resampled_by: str
    majority: Number
    dropped: dict[str, Counts]
    folds: list[_Fold]
    authors_of_most_hate: int | None
    synthetic: bool
    test_only: bool
    inferred: list[str]
    notes: list[str]
    licence: str
    citation: str
    source: dict[str, Any] | None
    hash: str
    own_ids: bool
    settled: bool


class _Shared(TypedDict):
    tested: int
    text: int
    author: int


class _Protocol(TypedDict):
    dataset: str
    trained_on: str
    split: Literal["cv", "holdout", "official", "transfer"]
    grouped_by: Literal["author", "text", "none"]
    folds: int
    tested: _Classes
    effective_groups: float
    majority: Number
    shared: _Shared | None
    hash: str


class _Confusion(TypedDict):
    tn: int
    fp: int
    fn: int
    tp: int


class _Result(TypedDict):
    dataset: str
    features: str
    model: str
    trained_on: str
    train_size: float
    status: Literal["ok", "skipped", "failed"]
    reason: str | None
    seconds: float
    tuned: list[dict[str, Any]] | None
    notes: list[str]
    score: Number
    ci: tuple[Number, Number] | None
    metrics: dict[str, Number] | None
    confusion: _Confusion | None
    fold_scores: list[Number] | None
    baseline: str | None
    delta: Number
    delta_ci: tuple[Number, Number] | None
    p_bootstrap: Number
    p_permutation: Number
    p_value: Number
    p_adjusted: Number
    standing: (
        Literal["best", "tied", "worse", "inconclusive", "no better than majority", "no better than chance"] | None
    )
    # A result of format 1 gains these when it is scored again.
    seeds: NotRequired[int | None]
    p_fits: NotRequired[Number]


class _Record(TypedDict):
    format: int
    options: _Options
    versions: dict[str, str | None]
    origins: dict[str, str]
    components: _Components
    datasets: list[_Dataset]
    protocols: list[_Protocol]
    results: list[_Result]


def checked(record: Any) -> dict[str, Any]:
    """The content of a run.json in the present format. Raises ValueError with what is amiss."""
    if isinstance(record, dict) and record.get("format") == 1:
        record = _from_format_1(record)
    msgspec.convert(record, _Record)
    datasets = {dataset["name"] for dataset in record["datasets"]}
    protocols = {(each["dataset"], each["trained_on"]) for each in record["protocols"]}
    sizes, options = set(), record["options"]
    for result in record["results"]:
        sizes.add(result["train_size"])
        if result["status"] == "ok" and not (
            all(result[key] is not None for key in _FIGURES) and result["metrics"].keys() >= set(get_args(Metric))
        ):
            raise ValueError(f"it lacks the figures of {result['features']}")
        pair = result["dataset"], result["trained_on"]
        known = (
            result["features"] in record["components"]["features"] and result["model"] in record["components"]["models"]
        )
        if not (known and pair in protocols and datasets.issuperset(pair)):
            raise ValueError(f"it lacks the dataset, protocol or components of {result['features']} on {pair[0]}")
    if not (sizes and sizes <= set(options["train_sizes"]) and options["features"] and options["models"]):
        raise ValueError("its results are not those of its options")
    return record


def seeds_of(result: dict[str, Any], record: dict[str, Any]) -> int:
    """The number of seeds behind a result. In format 1, all the folds of a repeat had one."""
    if "seeds" in result:
        return result["seeds"] or 0
    parts = [*record["components"]["features"][result["features"]], *record["components"]["models"][result["model"]]]
    return 0 if _STEADY_IN_FORMAT_1.issuperset(part["name"] for part in parts) else record["options"]["repeats"]


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """Its posts were scored as they were read, under their own ids, and nothing counted what a split shared."""
    parts = msgspec.convert(record, _Format1)
    for dataset in parts["datasets"]:
        authors = dataset.get("groups") if dataset.get("resampled_by") == "author" else None
        dataset |= {"authors": authors, "own_ids": True, "settled": False}
    for protocol in parts["protocols"]:
        protocol["shared"] = None
    return {**record, **parts, "format": FORMAT}


class _Format1(TypedDict):
    datasets: list[dict[str, Any]]
    protocols: list[dict[str, Any]]
