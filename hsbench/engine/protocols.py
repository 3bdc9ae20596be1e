"""The folds of a dataset under the run's options."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hsbench import splits
from hsbench.data.posts import Posts, equal_texts
from hsbench.errors import Error
from hsbench.options import Options
from hsbench.splits import Fold

SAME_TEXT = "same text as a test post"
SAME_AUTHOR = "same author as a test post"
_TRAINING_NAMES = {"train", "training", "val", "valid", "validation", "dev", "development"}
_TEST_NAMES = {"test", "testing"}


@dataclass(frozen=True, eq=False)
class Protocol:
    """Folds over the rows of `source` or, where `target` is another dataset, over those of both in turn.

    `groups` and `texts` code the rows that a split inside a training part must keep together, and keep apart.
    """

    source: Posts
    target: Posts
    split: str
    grouped_by: str
    groups: np.ndarray
    texts: np.ndarray | None
    folds: Sequence[Fold]

    @property
    def datasets(self) -> list[Posts]:
        return [self.source] if self.source is self.target else [self.source, self.target]

    @cached_property
    def table(self) -> pd.DataFrame:
        """All rows, with the columns that both datasets have."""
        return pd.concat([posts.table for posts in self.datasets], join="inner", ignore_index=True)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.table["label"].to_numpy(np.int8)

    @property
    def first_target_row(self) -> int:
        return len(self.table) - len(self.target.table)

    @cached_property
    def fold_hashes(self) -> list[str]:
        return [hashlib.sha256(fold.train.tobytes() + b"|" + fold.test.tobytes()).hexdigest() for fold in self.folds]


def protocols(sources: Sequence[Posts], targets: Sequence[Posts], options: Options) -> Iterator[Protocol]:
    for source in sources:
        if source.card.test_only:
            hint = f"Train on another dataset and add --test-on {source.card.name}."
            raise Error(f"{source.name} is a test suite, and may not be trained on.", hint)
        for target in targets or [source]:
            yield within(source, options) if target is source else across(source, target, options)


def _grouping(posts: Posts, options: Options) -> tuple[str, np.ndarray]:
    if options.group_by == "author" and not posts.has("author"):
        raise Error(
            f"{posts.name} has no authors to group by.", "Name the column with author=, or use --group-by auto."
        )
    if options.group_by == "none":
        return "none", np.arange(len(posts.table))
    if options.group_by == "text" or not posts.has("author"):
        return "text", posts.text_groups
    return "author", posts.groups


def within(posts: Posts, options: Options) -> Protocol:
    """Cross-validation, a holdout or the dataset's own split."""
    labels = posts.labels
    _require_both_classes(posts)
    grouped_by, groups = _grouping(posts, options)
    texts = None if grouped_by == "none" else posts.text_groups
    if options.split == "official":
        parts, tested = _official(posts)
        folds = [fold for repeat in range(options.repeats) for fold in splits.folds_of(parts, tested, repeat)]
        splits.check(folds, labels, posts.name, "Mend its split column, or use --split cv.")
        return Protocol(posts, posts, "official", "none", groups, texts, _curve(folds, labels, options))

    fewest = min(labels.sum(), len(labels) - labels.sum())
    if options.split == "cv" and fewest < options.folds:
        kind = "hateful" if fewest == labels.sum() else "non-hateful"
        hint = f"Use --folds {fewest} or fewer, or label more posts." if fewest > 1 else "Label more posts."
        raise Error(f"{posts.name} has {fewest} {kind} posts, too few for {options.folds} folds.", hint)
    is_cv = options.split == "cv"
    shares = [1.0] * options.folds if is_cv else [options.test_size, 1 - options.test_size]
    folds = []
    for repeat in range(options.repeats):
        parts = splits.deal(labels, groups, shares, [options.seed, repeat])
        dealt = splits.folds_of(parts, range(options.folds if is_cv else 1), repeat)
        dealt = [fold if texts is None else fold.without_shared(texts, SAME_TEXT) for fold in dealt]
        splits.check(dealt, labels, posts.name, _way_out(labels, groups, grouped_by, options))
        folds += dealt
    return Protocol(posts, posts, options.split, grouped_by, groups, texts, _curve(folds, labels, options))


def across(source: Posts, target: Posts, options: Options) -> Protocol:
    """Train on all of one dataset, less what it shares with another, and test on all of that."""
    for posts in (source, target):
        _require_both_classes(posts)
    grouped_by, groups = _grouping(source, options)
    rows = np.arange(len(source.table) + len(target.table), dtype=np.int32)
    fold = Fold(rows[: len(source.table)], rows[len(source.table) :])
    texts = None if grouped_by == "none" else equal_texts(source.cleaned + target.cleaned)
    if texts is not None:
        fold = fold.without_shared(texts, SAME_TEXT)
    if grouped_by == "author" and target.has("author"):
        authors = pd.factorize(pd.concat([source.table["author"], target.table["author"]]))[0]
        fold = fold.without_shared(np.where(authors < 0, -1 - rows, authors), SAME_AUTHOR)
    labels = np.r_[source.labels, target.labels]
    way_out = (
        f"What it shares with {target.name}, by text or by author, is left out of training. "
        "If their author ids only happen to agree, use --group-by text."
    )
    splits.check([fold], labels, source.name, way_out)
    folds = [replace(fold, repeat=repeat) for repeat in range(options.repeats)]
    return Protocol(source, target, "transfer", grouped_by, groups, texts, _curve(folds, labels, options))


def _require_both_classes(posts: Posts) -> None:
    if missing := splits.missing_class(posts.labels):
        raise Error(f"{posts.name} has no {missing} post.", "Check label= and positive=.")


def _curve(folds: Sequence[Fold], labels: np.ndarray, options: Options) -> list[Fold]:
    sizes = sorted(set(options.train_sizes), reverse=True)
    return [fold.shrunk(size, labels, [options.seed, fold.repeat, fold.index, 1]) for size in sizes for fold in folds]


def _official(posts: Posts) -> tuple[np.ndarray, Sequence[int]]:
    column = next((name for name in ("split", "fold") if posts.has(name)), None)
    if column is None:
        raise Error(f"{posts.name} has no official split.", "Use --split cv, or give it a `split` or `fold` column.")
    values = posts.table[column]
    if values.isna().any():
        raise Error(
            f"{values.isna().sum():,} posts of {posts.name} have no {column}.", "Fill it in, or use --split cv."
        )
    if column == "fold":
        names = sorted(values.unique(), key=lambda name: (len(name), name))
        return pd.Index(names).get_indexer(values), range(len(names))
    if strange := sorted(set(values.unique()) - _TRAINING_NAMES - _TEST_NAMES):
        raise Error(
            f"The split column of {posts.name} holds '{strange[0][:40]}'.", "Use train, valid (or dev) and test."
        )
    return values.isin(_TEST_NAMES).to_numpy(int), [1]


def _way_out(labels: np.ndarray, groups: np.ndarray, grouped_by: str, options: Options) -> str:
    other = "fewer --folds" if options.split == "cv" else "another --test-size or --seed"
    if grouped_by == "none":
        return f"Use {other}, or label more posts."
    hateful, rest = (len(np.unique(groups[labels == label])) for label in (1, 0))
    unit = "author" if grouped_by == "author" else "distinct text"
    return (
        f"Its hateful posts come from {hateful:,} {unit}{'s' * (hateful != 1)} and the rest from {rest:,}, and each "
        f"{unit} stays on one side of a split. Add posts by others"
        + (f", use {other}" if min(hateful, rest) > 1 else "")
        + f", or use --group-by none and accept that the score then rewards recognising the {unit}."
    )
