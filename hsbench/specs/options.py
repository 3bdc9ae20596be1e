"""The options of a run, from the command line, from Python or from an experiment file."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

from hsbench import limits
from hsbench.errors import Error, unknown
from hsbench.specs.parameters import Bounds, convert, spell

Metric = Literal["macro-f1", "weighted-f1", "hate-f1", "precision", "recall", "accuracy", "auc"]
Format = Literal["table", "json", "csv", "markdown", "latex", "html"]
Split = Literal["cv", "holdout", "official"]
GroupBy = Literal["auto", "author", "text", "none"]

EXPERIMENT_VERSION = 1
DEFAULT_DATASETS = ("demo-en", "demo-pt", "demo-de")
DEFAULT_FEATURES = (
    "char-tfidf",
    "word-tfidf",
    "word2vec",
    "demographic-embedding",
    "char-tfidf+gender",
    "char-tfidf+network",
    "char-tfidf+activity",
    "char-tfidf+profile",
)


@dataclass(frozen=True)
class Options:
    datasets: tuple[Any, ...] = DEFAULT_DATASETS
    features: tuple[Any, ...] = DEFAULT_FEATURES
    models: tuple[Any, ...] = ("lr", "svm")
    ablate: bool = False
    split: Split = "cv"
    folds: Annotated[int, Bounds(2, 1000)] = 5
    test_size: Annotated[float, Bounds(0.01, 0.99)] = 0.3
    group_by: GroupBy = "auto"
    max_per_author: Annotated[int, Bounds(1)] | None = None
    test_on: tuple[Any, ...] = ()
    train_sizes: tuple[Annotated[float, Bounds(0.001, 1)], ...] = (1.0,)
    repeats: Annotated[int, Bounds(1, 1000)] | None = None
    tune: bool = False
    space: tuple[Any, ...] = ()
    metric: Metric = "macro-f1"
    baseline: Any = None
    resamples: Annotated[int, Bounds(100, limits.RESAMPLES)] = 10_000
    seed: Annotated[int, Bounds(0, limits.SEED)] = 0
    jobs: Annotated[int, Bounds(1, 1024)] | None = None
    scheduler: str | None = None
    plugins: tuple[Path, ...] = ()
    cache: bool = True
    out: Path | None = None
    format: Format = "table"

    def updated(self, changes: Mapping[str, Any], base: Path = Path(), where: str = "") -> "Options":
        """A copy with the changes checked and applied. Paths in them are relative to `base`."""
        kinds = {field.name: field.type for field in fields(self)}
        checked: dict[str, Any] = {}
        for key, value in changes.items():
            name = key.replace("-", "_")
            name = _SINGULAR.get(name, name)
            if name == "no_cache":
                checked["cache"] = not _convert(key, value, bool, base, where)
            elif name not in kinds:
                raise unknown("option", key, [name.replace("_", "-") for name in kinds], where)
            elif name in _LISTS:
                items = list(value) if isinstance(value, list | tuple) else [value]
                checked[name] = _convert(key, items, kinds[name], base, where)
            else:
                checked[name] = _convert(key, value, kinds[name], base, where)
        for name in ("datasets", "features", "models", "train_sizes"):
            if name in checked and not checked[name]:
                raise Error(f"{name.replace('_', '-')} is empty{where}.", "Give at least one, or leave it out.")
        # A spec is parsed later, when the plugins are known, and must remember where its paths start.
        for name in checked.keys() & _SPECS if base != Path() else ():
            value = checked[name]
            checked[name] = tuple(Based(item, base) for item in value) if name in _LISTS else Based(value, base)
        return replace(self, **checked)


@dataclass(frozen=True)
class Based:
    """A spec from an experiment file, with the folder that its paths start from."""

    spec: Any
    base: Path


def unbased(spec: Any) -> tuple[Any, Path]:
    return (spec.spec, spec.base) if isinstance(spec, Based) else (spec, Path())


_SINGULAR = {"dataset": "datasets", "feature": "features", "model": "models", "plugin": "plugins"}
_LISTS = {field.name for field in fields(Options) if get_origin(field.type) is tuple} - {"train_sizes"}
_SPECS = {"datasets", "features", "models", "test_on", "baseline"}


def _convert(key: str, value: Any, kind: Any, base: Path, where: str) -> Any:
    try:
        return convert(value, kind, base)
    except ValueError as expected:
        cause = f"{key.replace('_', '-')} cannot be {spell(value) or 'empty'}{where}."
        raise Error(cause, f"Give {expected}.") from None


def read_experiment(path: Path) -> Options:
    """The options in a TOML file."""
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        hint = "An experiment file is TOML in UTF-8. To run on a file of posts, write -d FILE."
        raise Error(f"{path} cannot be read as an experiment: {error}.", hint) from None
    if (version := settings.pop("version", EXPERIMENT_VERSION)) != EXPERIMENT_VERSION:
        raise Error(f"{path} is an experiment of version {version}, which is not known here.", "Upgrade hsbench.")
    return Options().updated(settings, path.absolute().parent, f" in {path}")
