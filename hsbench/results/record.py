"""The record of a run: all that run.json holds. A figure that is undefined is NaN in memory, and null on disk."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from hsbench.data.classes import Classes
from hsbench.results.comparisons import Effect, Overall
from hsbench.specs.options import GroupBy, Metric, Split
from hsbench.stats.predictions import Cell
from hsbench.stats.scores import Figures, Number

FORMAT = 2
Sizes = dict[str, int]  # class -> posts
Status = Literal["ok", "skipped", "failed"]


class RecordedOptions(Struct, frozen=True):
    """The options that shape results, with each dataset, feature set and model under its label."""

    datasets: list[str]
    features: list[str]
    models: list[str]
    split: Split
    folds: int
    test_size: float
    group_by: GroupBy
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
    plugins: list[str]
    ablate: bool = False
    baseline_model: str | None = None


class Part(Struct, frozen=True):
    """A feature or a model with every parameter, so that a later release with other defaults fits the same thing."""

    name: str
    params: dict[str, Any]
    revision: str | None = None


class Components(Struct, frozen=True):
    features: dict[str, list[Part]]
    models: dict[str, list[Part]]

    @property
    def parts(self) -> list[Part]:
        return [part for each in (*self.features.values(), *self.models.values()) for part in each]


class Method(Struct, frozen=True):
    """What a paper calls a feature or model, what it cites for it, and the values that tuning tried."""

    title: str
    bibtex: str
    pretrained: bool = False
    space: dict[str, str] = {}


class Input(Struct, frozen=True):
    """A file of the user's, with its SHA-256 and what read it. A one-file plugin is `used_by` nothing."""

    path: Any
    hash: str
    used_by: str | None


class FoldRecord(Struct, frozen=True):
    trained_on: str
    train_size: float
    repeat: int
    fold: int
    train: Sizes
    test: Sizes
    left_out: dict[str, Sizes]


class DatasetRecord(Struct, frozen=True):
    """`classes` are in the order of the labels. `positive` names those that are hate, and `positives` counts them.

    `overlaps` has the share of its distinct texts that each other dataset of the run holds too. `sketch`
    tells roughly the same of datasets in other runs.
    """

    name: str
    language: str
    rows: int
    positives: int
    classes: Sizes
    positive: list[str]
    authors: int | None
    groups: int
    effective_groups: float
    grouped_by: str
    resampled_by: str
    majority: Number
    dropped: dict[str, Sizes]
    folds: list[FoldRecord]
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
    bibtex: str = ""
    concept: str | None = None
    overlaps: dict[str, float] = {}
    sketch: str = ""

    @property
    def task(self) -> Classes:
        return Classes(tuple(self.classes), tuple(self.positive))


class Shared(Struct, frozen=True):
    """The test posts, and those whose text or author is in their training part."""

    tested: int
    text: int
    author: int


class ProtocolRecord(Struct, frozen=True):
    dataset: str
    trained_on: str
    split: Literal["cv", "holdout", "official", "transfer"]
    grouped_by: Literal["author", "text", "none"]
    folds: int
    tested: Sizes
    effective_groups: float
    majority: Number
    shared: Shared | None
    hash: str

    @property
    def pair(self) -> tuple[str, str]:
        return self.dataset, self.trained_on


class CellResult(Figures, frozen=True):
    """`removed` names the feature whose absence made this row, under `--ablate`.

    It is `trained` if this run fitted it on the folds. `unanswered` counts, by class, the answers that it did not give.
    """

    dataset: str
    features: str
    model: str
    trained_on: str
    train_size: float
    status: Status
    reason: str | None
    seconds: float
    tuned: list[dict[str, Any]] | None
    notes: list[str]
    removed: str | None = None
    trained: bool = True
    unanswered: Sizes | None = None

    @property
    def against(self) -> tuple[str, str] | None:
        """The features and model of its baseline."""
        return (self.baseline, self.baseline_model or self.model) if self.baseline else None

    @property
    def is_baseline(self) -> bool:
        return self.against == (self.features, self.model)

    @property
    def cell(self) -> Cell:
        return Cell(self.dataset, self.features, self.model, self.trained_on, self.train_size)


class Record(Struct, frozen=True):
    """In memory, a path among a part's `params` or in a dataset's `source` is a `Path`, and so is an input's.

    `overall` is None until the run is scored.
    """

    format: int
    options: RecordedOptions
    versions: dict[str, str | None]
    origins: dict[str, str]
    components: Components
    datasets: list[DatasetRecord]
    protocols: list[ProtocolRecord]
    results: list[CellResult]
    effects: list[Effect] = []
    overall: list[Overall] | None = None
    methods: dict[str, Method] = {}
    inputs: list[Input] = []

    def dataset(self, name: str) -> DatasetRecord:
        return next(dataset for dataset in self.datasets if dataset.name == name)

    def protocol(self, dataset: str, trained_on: str) -> ProtocolRecord:
        return next(protocol for protocol in self.protocols if protocol.pair == (dataset, trained_on))

    def folds(self, dataset: str, trained_on: str) -> list[FoldRecord]:
        return [fold for fold in self.dataset(dataset).folds if fold.trained_on == trained_on]

    def result(self, cell: Cell) -> CellResult:
        return next(result for result in self.results if result.cell == cell)

    def table(self, protocol: ProtocolRecord, size: float | None = None) -> list[CellResult]:
        """The results that are compared with each other; by default, those at the largest training size."""
        wanted = (*protocol.pair, size or max(self.options.train_sizes))
        return [result for result in self.results if result.cell.table == wanted]

    def parts(self, result: CellResult) -> list[Part]:
        return [*self.components.features[result.features], *self.components.models[result.model]]

    def pretrained(self, results: Iterable[CellResult]) -> list[str]:
        """The names of the components behind these results that had learned from other text."""
        names = dict.fromkeys(part.name for each in results if each.status == "ok" for part in self.parts(each))
        return [name for name in names if name in self.methods and self.methods[name].pretrained]

    @property
    def pools(self) -> dict[str | None, list[ProtocolRecord]]:
        """The protocols that may share a verdict: under None those within a dataset, and transfers by their source."""
        pools: dict[str | None, list[ProtocolRecord]] = {}
        for protocol in self.protocols:
            pools.setdefault(protocol.trained_on if protocol.split == "transfer" else None, []).append(protocol)
        return pools

    @property
    def parameters(self) -> list[dict[str, Any]]:
        """Every mapping that may hold a path."""
        return [*(dataset.source or {} for dataset in self.datasets), *(part.params for part in self.components.parts)]
