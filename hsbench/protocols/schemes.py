"""The folds of a dataset under the run's options."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hsbench.copies import find_copies
from hsbench.data.classes import Classes
from hsbench.data.posts import Posts
from hsbench.errors import Error
from hsbench.protocols import splits
from hsbench.protocols.protocol import Grouping, Protocol
from hsbench.protocols.splits import Fold
from hsbench.readers.columns import listing
from hsbench.specs.options import Options

SAME_TEXT = "same text as a test post"
SAME_AUTHOR = "same author as a test post"
_TRAINING_NAMES = {"train", "training", "val", "valid", "validation", "dev", "development"}
_TEST_NAMES = {"test", "testing"}


def protocols(sources: Sequence[Posts], tests: Sequence[Posts], options: Options) -> Iterator[Protocol]:
    for source in sources:
        if source.card.test_only:
            hint = f"Train on another dataset and add --test-on {source.card.name}."
            raise Error(f"{source.name} is a test suite, and may not be trained on.", hint)
        for tested in tests or [source]:
            yield within(source, options) if tested is source else across(source, tested, options)


def _grouping(posts: Posts, options: Options) -> tuple[Grouping, np.ndarray]:
    if options.group_by == "author" and not posts.has("author"):
        raise Error(
            f"{posts.name} has no authors to group by.", "Name the column with author=, or use --group-by auto."
        )
    if options.group_by == "none":
        return "none", np.arange(len(posts.table))
    if options.group_by == "text" or not posts.has("author"):
        return "text", posts.units(by_author=False)
    return "author", posts.groups


def within(posts: Posts, options: Options) -> Protocol:
    """Cross-validation, a holdout or the dataset's own split."""
    labels = posts.labels
    _require_classes(posts)
    grouped_by, groups = _grouping(posts, options)
    copies = None if grouped_by == "none" else posts.copies
    if options.split == "official":
        parts, tests = _official(posts)
        folds = [fold for repeat in range(options.repeats or 1) for fold in splits.folds_of(parts, tests, repeat)]
        splits.check(folds, labels, posts.classes, posts.name, "Mend its split column, or use --split cv.")
        return Protocol(
            posts, posts, "official", "none", groups, copies, _curve(folds, labels, options), _shared(posts, folds)
        )

    rarest, fewest = posts.classes.rarest(labels)
    if options.split == "cv" and fewest < options.folds:
        hint = f"Use --folds {fewest} or fewer, or label more posts." if fewest > 1 else "Label more posts."
        cause = f"By its column {posts.target.column}, {posts.name} has {fewest} {posts.classes.spoken(rarest)} posts"
        raise Error(f"{cause}, too few for {options.folds} folds.", hint + _without(posts, rarest))
    is_cv = options.split == "cv"
    shares = [1.0] * options.folds if is_cv else [options.test_size, 1 - options.test_size]
    folds = []
    for repeat in range(options.repeats or 1):
        parts = splits.deal(labels, groups, shares, [options.seed, repeat])
        dealt = splits.folds_of(parts, range(options.folds if is_cv else 1), repeat)
        dealt = [fold.without(copies.of(fold.test, fold.train), SAME_TEXT) if copies else fold for fold in dealt]
        splits.check(dealt, labels, posts.classes, posts.name, _way_out(posts, groups, grouped_by, options))
        folds += dealt
    shared = None if grouped_by == "author" else _shared(posts, folds)
    return Protocol(posts, posts, options.split, grouped_by, groups, copies, _curve(folds, labels, options), shared)


def whole(posts: Posts, options: Options) -> Protocol:
    """Train on every post, as for a test on another dataset."""
    _require_classes(posts)
    grouped_by, groups = _grouping(posts, options)
    rows, copies = np.arange(len(posts.table), dtype=np.int32), None if grouped_by == "none" else posts.copies
    return Protocol(posts, posts, "transfer", grouped_by, groups, copies, [Fold(rows, rows[:0])])


def _shared(posts: Posts, folds: Sequence[Fold]) -> dict[str, int]:
    first, authors = [fold for fold in folds if fold.repeat == 0], posts.authors
    return {
        "tested": sum(len(fold.test) for fold in first),
        "text": sum(int(posts.copies.of(fold.train, fold.test).sum()) for fold in first),
        "author": sum(
            int((np.isin(authors[fold.test], authors[fold.train]) & (authors[fold.test] >= 0)).sum()) for fold in first
        ),
    }


def across(source: Posts, tested: Posts, options: Options) -> Protocol:
    """Train on all of one dataset, less what it shares with another, and test on all of that."""
    for posts in (source, tested) if tested.classes.is_plain else [source]:
        _require_classes(posts)
    if source.classes != tested.classes:
        told = [f"{each.name} has {_described(each.classes)}" for each in (source, tested)]
        classes, hint = source.classes, f"Leave classes= out for {tested.name} too, or give it to both."
        same = f"classes={'/'.join(classes.names)}" + f",positive={'/'.join(classes.hate)}" * bool(classes.hate)
        raise Error(f"{told[0]}, but {told[1]}.", hint if classes.is_plain else f"Give {tested.name} {same}")
    grouped_by, groups = _grouping(source, options)
    rows = np.arange(len(source.table) + len(tested.table), dtype=np.int32)
    fold = Fold(rows[: len(source.table)], rows[len(source.table) :])
    copies = find_copies(source.cleaned + tested.cleaned, source.card.numbered)
    if grouped_by != "none":
        fold = fold.without(copies.of(fold.test, fold.train), SAME_TEXT)
        for column in source.ties.columns.intersection(tested.ties.columns):
            fold = fold.without(
                source.ties[column].isin(tested.ties[column].dropna()).to_numpy()[fold.train],
                f"same {column} as a test post",
            )
    if grouped_by == "author":
        fold = fold.without(_among(source.names, tested.names, source.authors)[fold.train], SAME_AUTHOR)
    labels = np.r_[source.labels, tested.labels]
    way_out = (
        f"What it shares with {tested.name}, by text or by author, is left out of training. "
        "If their author ids only happen to agree, use --group-by text."
    )
    if not len(fold.train):
        how = (
            "is also a test post"
            if list(fold.left_out) == [SAME_TEXT]
            else "shares its text, author or group with a test post"
        )
        raise Error(
            f"Every training post of {source.name} {how} in {tested.name}, so none is left to train on.", way_out
        )
    splits.check([fold], labels, source.classes, source.name, way_out, tests_all=False)
    folds = [replace(fold, repeat=repeat) for repeat in range(options.repeats or 1)]
    shared = {
        "tested": len(fold.test),
        "text": int(copies.of(fold.train, fold.test).sum()),
        "author": int(_among(tested.names, source.names.iloc[fold.train], tested.authors).sum()),
    }
    apart = None if grouped_by == "none" else copies
    return Protocol(source, tested, "transfer", grouped_by, groups, apart, _curve(folds, labels, options), shared)


def _among(names: pd.DataFrame, others: pd.DataFrame, authors: np.ndarray) -> np.ndarray:
    """Which posts have an author who goes by one of the other names, in whatever column."""
    known = {name for _, column in others.items() for name in column.dropna().tolist()}
    return np.isin(authors, authors[names.isin(known).any(axis="columns").to_numpy()])


def _described(classes: Classes) -> str:
    if classes.is_plain:
        return "hate against the rest"
    return f"the classes {listing(classes.names)}" + f" (hate: {listing(classes.hate)})" * bool(classes.hate)


def _require_classes(posts: Posts) -> None:
    rarest, size = posts.classes.rarest(posts.labels)
    # A class's name is published, and a label that is seen once may be a post that slipped a column.
    if size < (1 if posts.classes.is_plain else 2):
        cause = f"{posts.name} has {('no', 'only one')[size]} {posts.classes.spoken(rarest)} post"
        hint = "Check label= and positive=." if posts.classes.is_plain else "Check classes=, or label more posts."
        raise Error(f"{cause}, by its column {posts.target.column}.", hint + _without(posts, rarest))


def _without(posts: Posts, label: int) -> str:
    rest = [name for name in posts.classes.names if name != posts.classes.names[label]]
    return f" Or leave that class out, with classes={'/'.join(rest)}." if len(rest) > 1 else ""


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
    if (is_test := values.isin(_TEST_NAMES)).all() or not is_test.any():
        lacking, held = "training" if is_test.any() else "test", listing(sorted(values.unique()))
        cause = f"{posts.name} has no {lacking} rows: its split column holds only {held}."
        raise Error(cause, "Give the folder that holds all its parts, or use --split cv.")
    return is_test.to_numpy(int), [1]


def _way_out(posts: Posts, groups: np.ndarray, grouped_by: str, options: Options) -> str:
    other = "fewer --folds" if options.split == "cv" else "another --test-size or --seed"
    if grouped_by == "none":
        return f"Use {other}, or label more posts."
    units = [len(np.unique(groups[posts.labels == label])) for label in range(len(posts.classes))]
    label = 1 if posts.classes.is_plain else int(np.argmin(units))
    own, rest = units[label], len(np.unique(groups[posts.labels != label]))
    unit = "author" if grouped_by == "author" else "distinct text"
    joined = f"Posts that agree in any of {listing(list(posts.names))} have one author; author=COLUMN takes one alone. "
    return (
        joined
        * (grouped_by == "author" and posts.names.shape[1] > 1)
        + f"Its {posts.classes.spoken(label)} posts come from {own:,} {unit}{'s' * (own != 1)} and the rest from "
        f"{rest:,}, and each {unit} stays on one side of a split. Add posts by others"
        + (f", use {other}" if min(own, rest) > 1 else "")
        + f", or use --group-by none and accept that the score then rewards recognising the {unit}."
        + _without(posts, label)
    )
