"""The features `word2vec` and `demographic-embedding`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import hsbench
from hsbench import Bounds
from hsbench.text import Cleaning
from hsbench_plugins.citing import bibtex

if TYPE_CHECKING:
    import pandas as pd

Dimensions = Annotated[int, Bounds(1, 1000)]
Window = Annotated[int, Bounds(1, 100)]
Epochs = Annotated[int, Bounds(1, 1000)] | None
Count = Annotated[int, Bounds(1)]
Pool = Literal["stats", "mean"]


def word2vec(
    ctx: hsbench.Context,
    dim: Dimensions = 100,
    window: Window = 5,
    epochs: Epochs = None,
    min_count: Count | None = None,
    pool: Pool = "stats",
    clean: Cleaning = "tweet",
    corpus: Path | None = None,
    vectors: Path | None = None,
) -> Any:
    """Pooled skip-gram vectors, trained by gensim on the training rows or on `corpus`, or read from `vectors`."""
    return _pooler(ctx, pool, corpus, vectors)


def demographic_embedding(
    ctx: hsbench.Context,
    by: tuple[str, ...] = ("age", "gender", "location"),
    shuffle: bool = False,
    dim: Dimensions = 100,
    window: Window = 5,
    epochs: Epochs = None,
    min_count: Count | None = None,
    age_split: Annotated[int, Bounds(10, 120)] = 35,
    locations: Count = 20,
    l2: Annotated[float, Bounds(0, 10)] = 0.0,
    pool: Pool = "stats",
    clean: Cleaning = "tweet",
    corpus: Path | None = None,
    vectors: Path | None = None,
) -> Any:
    """Pooled skip-gram vectors that differ with the author's `by` columns; by=none and shuffle=true are controls."""
    return _pooler(ctx, pool, corpus, vectors)


def _pooler(ctx: hsbench.Context, pool: Pool, corpus: Path | None, vectors: Path | None) -> Any:
    if corpus and vectors:
        raise hsbench.Error("corpus= and vectors= cannot be combined.", "Give posts to train on, or trained vectors.")
    if ctx.numbered and (corpus or vectors):
        raise hsbench.Skip("its words are replaced by numbers, which no other corpus shares")
    from hsbench_plugins.fitted.pooled import Pooled

    return Pooled(pool == "mean", ctx.seed)


def _columns(by: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(set(by) - {"none"}))


def _prepare(ctx: hsbench.PrepareContext, posts: pd.DataFrame, pool: Pool, **params: Any) -> Any:
    from hsbench_plugins.fitted.pooled import prepare

    return prepare(ctx, posts, on_gensim="by" not in params, **{**params, "by": _columns(params.get("by", ()))})


FEATURES = [
    hsbench.Feature(
        "word2vec",
        word2vec,
        prepare=_prepare,
        requires=("gensim",),
        title="pooled word vectors",
        bibtex=lambda vectors: "" if vectors else bibtex("mikolov2013", "rehurek2010"),
    ),
    hsbench.Feature(
        "demographic-embedding",
        demographic_embedding,
        needs=lambda by: ("text", *_columns(by)),
        wants=("author",),
        prepare=_prepare,
        title="pooled demographic word embeddings",
        bibtex=bibtex("hasanuzzaman2017"),
    ),
]
