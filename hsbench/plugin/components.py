"""What a plugin provides, and the three hooks through which it does."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Literal

import pluggy

hookspec = pluggy.HookspecMarker("hsbench")
hookimpl = pluggy.HookimplMarker("hsbench")
# What a model predicts for a post that it gives no answer to.
NO_ANSWER = -1


@dataclass(frozen=True)
class Feature:
    """A named factory, `build(ctx, **params)`, of a scikit-learn transformer.

    needs: the columns that the transformer is given, or a function of the parameters that returns them.
    wants: further columns, given where the dataset has them.
    prepare: `prepare(ctx, posts, **params)`, a step on single rows that runs once for all folds, with no labels.
        It names only the parameters that it uses. The transformer then gets rows of its output.
    widen: `Range` parameters for which one `prepare` of the widest range serves all narrower ones.
    space: the values that `--tune` tries, by parameter.
    requires: modules without which the feature is skipped.
    quick: fitting takes little time, so each of several workers may repeat it, and a small run needs none.
    sparse: its output is sparse or narrow, so no memory is set aside for a wide dense block.
    light: short for `quick` and `sparse`.
    steady: its output does not depend on the seed, so it needs no further fits to average its luck out.
    depends: all that its results depend on beside its code, parameters and input, or a function of the parameters that
        returns that: paths, which count by content, and strings. Needed for caching where hsbench cannot see it.
    pretrained: it has learned from other text, which may have held the posts.
    title: what a paper's methods call it, as in "TF-IDF of word n-grams".
    bibtex: the entries that a paper cites for it, or a function of the parameters that returns them.
    """

    name: str
    build: Callable[..., Any]
    needs: Sequence[str] | Callable[..., Sequence[str]] = ("text",)
    _: KW_ONLY
    wants: Sequence[str] = ()
    prepare: Callable[..., Any] | None = None
    widen: Sequence[str] = ()
    space: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    requires: Sequence[str] = ()
    quick: bool = False
    sparse: bool = False
    light: bool = False
    steady: bool = False
    depends: Sequence[Any] | Callable[..., Sequence[Any]] | None = None
    pretrained: bool = False
    title: str = ""
    bibtex: str | Callable[..., str] = ""

    def __post_init__(self) -> None:
        vars(self).update(dict.fromkeys(("quick", "sparse") if self.light else (), True))


@dataclass(frozen=True)
class Model:
    """A named factory, `build(ctx, **params)`, of a scikit-learn classifier. Other options are those of `Feature`.

    needs: columns, as for a feature. It is then given those as a DataFrame, in place of any features' matrix.
    heavy: it runs by itself in the main process, with every core or the GPU.
    trains: false if it learns nothing from the training rows, or a function of the parameters that says. It is then
        never fitted, answers each post once, and is taken to be steady.
    revision: a function of the parameters that names its weights. That is recorded, and is part of the cache's key.
    read_only: it leaves the matrices that it is given untouched, so they need not be copied.
    light: short for `quick` and `read_only`.
    """

    name: str
    build: Callable[..., Any]
    needs: Sequence[str] | Callable[..., Sequence[str]] = ()
    _: KW_ONLY
    heavy: bool = False
    trains: bool | Callable[..., bool] = True
    revision: Callable[..., str] | None = None
    space: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    requires: Sequence[str] = ()
    quick: bool = False
    read_only: bool = False
    light: bool = False
    steady: bool = False
    depends: Sequence[Any] | Callable[..., Sequence[Any]] | None = None
    pretrained: bool = False
    title: str = ""
    bibtex: str | Callable[..., str] = ""

    # So that a model of raw text is fed as a plain feature is.
    wants: ClassVar[Sequence[str]] = ()
    prepare: ClassVar[None] = None

    def __post_init__(self) -> None:
        vars(self).update(dict.fromkeys(("quick", "read_only") if self.light else (), True))
        if self.trains is not True and not self.needs:
            raise ValueError(f"{self.name} does not train, so it cannot take features: give it needs=('text',)")


@dataclass(frozen=True)
class Remote:
    """A file to download: its path under the data folder, its address and its SHA-256."""

    path: str
    url: str
    sha256: str


@dataclass(frozen=True)
class Dataset:
    """A named loader, `load(ctx, **params)`, of a table with `text` and `label`, and its card.

    concept: what its label is about: hate, sexism, racism, or mere offence.
    group: columns whose values stay on one side of a split.
    positive: the original labels that count as hate, unless the user gives `positive=`.
    files: what `hsbench fetch` downloads.
    bring: what users must supply themselves, and `brought`, a pattern that finds it in the dataset's folder.
    inferred: the columns that a program guessed.
    numbered: the words are replaced by numbers, so only word features apply.
    test_only: a test suite, which may not be trained on.
    """

    name: str
    load: Callable[..., Any]
    language: str = "und"
    _: KW_ONLY
    licence: str = ""
    citation: str = ""
    bibtex: str = ""
    concept: Literal["hate", "sexism", "racism", "offence"] | None = None
    label: str = ""
    faults: str = ""
    positive: Sequence[str] = ()
    group: Sequence[str] = ()
    files: Sequence[Remote] = ()
    bring: str = ""
    brought: str = ""
    requires: Sequence[str] = ()
    inferred: Sequence[str] = ()
    synthetic: bool = False
    numbered: bool = False
    test_only: bool = False


@dataclass(frozen=True)
class Suite:
    """One name for several datasets, each a spec such as `fortuna:labels=binary`."""

    name: str
    datasets: Sequence[str]


Component = Dataset | Feature | Model
KINDS: dict[str, type[Component]] = {"dataset": Dataset, "feature": Feature, "model": Model}


def factory(component: Component) -> Callable[..., Any]:
    """The function whose signature and docstring describe a component."""
    return component.load if isinstance(component, Dataset) else component.build


@hookspec
def hsbench_datasets() -> Iterable[Dataset | Suite]:
    """Return the plugin's datasets and suites."""
    return ()


@hookspec
def hsbench_features() -> Iterable[Feature]:
    """Return the plugin's features."""
    return ()


@hookspec
def hsbench_models() -> Iterable[Model]:
    """Return the plugin's models."""
    return ()
