"""TF-IDF of one fold, from counts that were made for all."""

from dataclasses import replace
from functools import cache, reduce
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from hsbench import Range, bigrams
from hsbench.kernels import kernel
from hsbench.tokens import Tokens
from hsbench_plugins.fitted import ngrams
from hsbench_plugins.fitted.ngrams import Counts, Uncounted
from hsbench_plugins.fitted.vocabulary import Vocabulary


class Tfidf(TransformerMixin, BaseEstimator):
    """What `TfidfVectorizer` gives when it is fitted on the same rows, but for the order of the columns.

    With `nb`, each column is also weighted by its Naive Bayes log-count ratio (Wang and Manning 2012) before the rows
    are normalised. The weight is the ratio's size: its sign would make no difference to a linear model. Among more
    classes, it is that of the largest ratio between any two.
    """

    def __init__(self, n: Range, min_df: int, sublinear: bool, idf: bool, nb: bool) -> None:
        self.n, self.min_df, self.sublinear, self.idf, self.nb = n, min_df, sublinear, idf, nb

    def fit(self, posts: Counts, labels: np.ndarray | None = None) -> Self:
        classes = np.zeros(len(posts), np.int64) if labels is None else np.asarray(labels, np.int64)
        by_class = _frequencies(posts.indptr, posts.indices, posts.rows, classes, len(posts.lengths), classes.max() + 1)
        frequency = by_class.sum(axis=1)
        kept = (frequency >= self.min_df) & (posts.lengths >= self.n.low) & (posts.lengths <= self.n.high)
        self.origin_, self.space_ = posts.origin, "" if posts.characters else " "
        # Most fits never meet other posts, so the n-grams are spelt out only when they are asked for.
        self.grams_: Vocabulary | tuple[Tokens, np.ndarray, np.ndarray] = (
            posts.symbols,
            posts.places[kept],
            posts.lengths[kept],
        )
        self.numbers_ = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        self.weights_ = np.log((1 + len(posts)) / (1 + frequency[kept])) + 1 if self.idf else np.ones(kept.sum())
        if self.nb:
            shares = (by_class[kept] + 1) / (by_class[kept] + 1).sum(axis=0)
            ratios = (shares[:, one] / shares[:, other] for other, one in combinations(range(shares.shape[1]), 2))
            self.weights_ *= reduce(np.maximum, (np.abs(np.log(ratio)) for ratio in ratios), np.zeros(len(shares)))
        return self

    def _vocabulary(self) -> Vocabulary:
        if not isinstance(self.grams_, Vocabulary):
            self.grams_ = Vocabulary.of(*self.grams_)
        return self.grams_

    def __getstate__(self) -> dict[str, Any]:
        """With its n-grams, and without the posts that they were found in."""
        if not hasattr(self, "grams_"):
            return super().__getstate__()
        return {**super().__getstate__(), "grams_": replace(self._vocabulary()), "origin_": None, "numbers_": None}

    def transform(self, posts: Counts) -> sparse.csr_matrix:
        if posts.origin != self.origin_:
            return self.of_symbols(posts.symbols[posts.rows])
        return self._weighed((posts.indptr, posts.indices, posts.counts), posts.rows, self.numbers_)

    def of_symbols(self, posts: Tokens) -> sparse.csr_matrix:
        matrix = ngrams.parts_of(self._vocabulary().count(posts))
        return self._weighed(matrix, np.arange(len(posts)), np.arange(len(self.weights_), dtype=np.int32))

    def _weighed(self, matrix: ngrams.Parts, rows: np.ndarray, numbers: np.ndarray) -> sparse.csr_matrix:
        room = int((matrix[0][rows + 1] - matrix[0][rows]).sum())
        values, indices = np.empty(room), np.empty(room, np.int32)
        indptr = _weigh(matrix, rows, numbers, self.weights_, _term_frequencies(self.sublinear), values, indices)
        return sparse.csr_matrix((values[: indptr[-1]], indices[: indptr[-1]], indptr), (len(rows), len(self.weights_)))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(self._vocabulary().names(self.space_), object)


class BigramTfidf(TransformerMixin, BaseEstimator):
    """TF-IDF under `clean=hovy`, where counting must wait for the bigrams of the training rows."""

    def __init__(self, tfidf: Tfidf) -> None:
        self.tfidf = tfidf

    def fit(self, posts: Uncounted, labels: np.ndarray | None = None) -> Self:
        self.fit_transform(posts, labels)
        return self

    def fit_transform(self, posts: Uncounted, labels: np.ndarray | None = None) -> sparse.csr_matrix:
        self.bigrams_ = bigrams.learn([posts.tokens])
        counts = ngrams.count(self._symbols(posts), self.tfidf.n, self.tfidf.min_df, posts.characters)
        return self.tfidf.fit(counts, labels).transform(counts)

    def transform(self, posts: Uncounted) -> sparse.csr_matrix:
        return self.tfidf.of_symbols(self._symbols(posts))

    def _symbols(self, posts: Uncounted) -> Tokens:
        texts = [" ".join(words) for words in bigrams.join(posts.tokens, self.bigrams_).lists()]
        return ngrams.symbols_of(texts, posts.characters, str.split)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return self.tfidf.get_feature_names_out()


@cache
def _term_frequencies(sublinear: bool) -> np.ndarray:
    counts = np.arange(1 << 16, dtype=float)
    return 1 + np.log(np.maximum(counts, 1)) if sublinear else counts


@kernel
def _frequencies(
    indptr: np.ndarray, indices: np.ndarray, rows: np.ndarray, classes: np.ndarray, columns: int, kinds: int
) -> np.ndarray:
    """In how many of the rows of each class each n-gram is."""
    frequencies = np.zeros((columns, kinds), np.int32)
    for i in range(len(rows)):
        for entry in range(np.uint64(indptr[rows[i]]), np.uint64(indptr[rows[i] + 1])):
            frequencies[indices[entry], np.uint64(classes[i])] += 1
    return frequencies


@kernel
def _weigh(
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: np.ndarray,
    numbers: np.ndarray,
    weights: np.ndarray,
    term_frequencies: np.ndarray,
    values: np.ndarray,
    new_indices: np.ndarray,
) -> np.ndarray:
    """Fill `values` and `new_indices` with the weighted, normalised rows, and return where each starts."""
    indptr, indices, counts = matrix
    starts = np.zeros(len(rows) + 1, np.int64)
    filled = np.uint64(0)
    for i in range(len(rows)):
        first, squares = filled, 0.0
        for entry in range(np.uint64(indptr[rows[i]]), np.uint64(indptr[rows[i] + 1])):
            column = numbers[indices[entry]]
            if column >= 0:
                value = term_frequencies[counts[entry]] * weights[np.uint32(column)]
                values[filled], new_indices[filled] = value, column
                squares += value * value
                filled += np.uint64(1)
        scale = 1 / np.sqrt(squares) if squares else 0.0
        for entry in range(first, filled):
            values[entry] *= scale
        starts[i + 1] = filled
    return starts
