"""Where an embedding feature gets its vectors, and the transformer that pools them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

import hsbench
from hsbench import bigrams, embeddings, text
from hsbench.copies import find_copies
from hsbench.embeddings import STATISTICS, Batch, Donors, Embedding, Settings


@dataclass(frozen=True)
class Prepared:
    """Tokenised posts, with their words' vectors if those come from outside them."""

    batch: Batch
    settings: Settings
    on_gensim: bool
    outside: Embedding | None = None

    def __len__(self) -> int:
        return len(self.batch)

    def __getitem__(self, rows: np.ndarray) -> "Prepared":
        return replace(self, batch=self.batch[rows])


def prepare(
    ctx: hsbench.PrepareContext,
    posts: pd.DataFrame,
    on_gensim: bool,
    corpus: Path | None,
    vectors: Path | None,
    **params: Any,
) -> Prepared:
    # Asking for the seed makes the engine prepare once for each of several.
    settings = Settings(language=ctx.language, seed=ctx.seed if corpus else 0, **params)
    model = None
    if vectors:
        model = ctx.once("vectors", partial(embeddings.read_vectors, vectors, settings))
        if absent := [column for column in settings.by if column not in model.values]:
            cause = f"{vectors.name} has no deviations by {absent[0]}."
            raise hsbench.Error(cause, f"Write by={'/'.join(model.values) or 'none'}, or train one with --by.")
        # Posts must be cleaned as the model's were.
        theirs = model.settings
        settings = replace(settings, clean=theirs.clean, language=theirs.language, word_breaks=theirs.word_breaks)
    elif corpus:
        model = ctx.once("vectors", partial(_pretrained, ctx, posts, corpus, settings, on_gensim))
    batch = Batch.of(posts, settings, ctx.numbered)
    if model:
        model = model.only(bigrams.join(batch.tokens, model.bigrams).words.tolist())
    return Prepared(batch, settings, on_gensim, model)


def _train(batches: Iterable[Batch], settings: Settings, on_gensim: bool, **more: Any) -> Embedding:
    return embeddings.train_word2vec(batches, settings) if on_gensim else embeddings.train(batches, settings, **more)


def _pretrained(
    ctx: hsbench.PrepareContext, posts: pd.DataFrame, path: Path, settings: Settings, on_gensim: bool
) -> Embedding:
    source = hsbench.Source.of(path)
    evaluated = sorted(set(text.clean(posts["text"], "tweet", ctx.language)))

    def make() -> Embedding:
        left_out = 0

        def unseen(table: pd.DataFrame) -> pd.DataFrame:
            nonlocal left_out
            both = evaluated + text.clean(table["text"], "tweet", ctx.language)
            seen = find_copies(both).of(np.arange(len(evaluated)), np.arange(len(evaluated), len(both)))
            left_out += int(seen.sum())
            return table[~seen]

        batches = embeddings.read_batches(source, settings, unseen, ctx.monitor)
        try:
            model = _train(batches, settings, on_gensim, monitor=ctx.monitor)
        except hsbench.Error as error:
            why = f" {left_out:,} of its posts are in the evaluated data, and were left out." * bool(left_out)
            raise hsbench.Error(error.cause + why, error.hint) from None
        return replace(model, left_out=left_out)

    key = source.digest(), asdict(settings), on_gensim, evaluated
    model = ctx.cached(key, make, Embedding.save, Embedding.load)
    ctx.note(f"{model.left_out:,} posts of the corpus are in the evaluated data, and were left out of its training.")
    return model


# The latest trainings, by their posts and settings, for the cells that differ only in their pooling.
_trained: dict[Any, Embedding] = {}
_MOST_KEPT = 3


class Pooled(TransformerMixin, BaseEstimator):
    def __init__(self, mean_only: bool, seed: int) -> None:
        self.mean_only, self.seed = mean_only, seed

    def fit(self, posts: Prepared, labels: np.ndarray | None = None) -> Self:
        settings, batch = posts.settings, posts.batch
        self.by_ = settings.by
        self.donors_ = Donors.among([batch], self.seed) if settings.shuffle and settings.by else None
        if posts.outside:
            if not len((model := posts.outside).words):
                raise hsbench.Skip("none of its words has a vector")
            # Other posts come with the vectors of their own words.
            self.model_ = model.only([])
            if self.donors_ and model.donors:
                self.donors_ = Donors.of_groups(
                    {column: model.donors[column] for column in self.by_}, model.settings.seed
                )
            return self
        settings = replace(settings, seed=self.seed)
        key = settings, posts.on_gensim, batch.content()
        try:
            self.model_ = _trained[key] = _trained.get(key) or _train([batch], settings, posts.on_gensim)
        except hsbench.Error as error:
            raise hsbench.Skip(error.cause) from None
        if len(_trained) > _MOST_KEPT:
            del _trained[next(iter(_trained))]
        return self

    def transform(self, posts: Prepared) -> np.ndarray:
        batch = self.donors_.shuffle(posts.batch) if self.donors_ else posts.batch
        return embeddings.pool(posts.outside or self.model_, batch, self.mean_only)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        statistics, dims = ["mean"] if self.mean_only else STATISTICS, range(self.model_.common.shape[1])
        return np.array(
            [f"{part} {name} {d}" for part in ("common", *self.by_) for name in statistics for d in dims], object
        )
