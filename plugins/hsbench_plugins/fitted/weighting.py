"""TF-IDF of one fold, from counts that were made for all."""

from functools import cache
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from hsbench import Range, bigrams
from hsbench.kernels import kernel
from hsbench.tokens import Tokens
from hsbench_plugins.fitted import ngrams
from hsbench_plugins.fitted.ngrams import Counts, Uncounted


class Tfidf(TransformerMixin, BaseEstimator):
    """What `TfidfVectorizer` gives when it is fitted on the same rows, but for the order of the columns.

    With `nb`, each column is also weighted by its Naive Bayes log-count ratio (Wang and Manning 2012) before the rows
    are normalised. The weight is the ratio's size: its sign would make no difference to a linear model.
    """

    def __init__(self, n: Range, min_df: int, sublinear: bool, idf: bool, nb: bool) -> None:
        self.n, self.min_df, self.sublinear, self.idf, self.nb = n, min_df, sublinear, idf, nb

    def fit(self, posts: Counts, labels: np.ndarray | None = None) -> Self:
        classes = np.zeros(len(posts), np.int64) if labels is None else np.asarray(labels, np.int64)
        by_class = _frequencies(posts.indptr, posts.indices, posts.rows, classes, len(posts.lengths))
        frequency = by_class.sum(axis=1)
        kept = (frequency >= self.min_df) & (posts.lengths >= self.n.low) & (posts.lengths <= self.n.high)
        self.counts_, self.columns_ = posts, np.flatnonzero(kept)
        self.numbers_ = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        self.weights_ = np.log((1 + len(posts)) / (1 + frequency[kept])) + 1 if self.idf else np.ones(kept.sum())
        if self.nb:
            shares = (by_class[kept] + 1) / (by_class[kept] + 1).sum(axis=0)
            self.weights_ *= np.abs(np.log(shares[:, 1] / shares[:, 0]))
        return self

    def transform(self, posts: Counts) -> sparse.csr_matrix:
        room = int((posts.indptr[posts.rows + 1] - posts.indptr[posts.rows]).sum())
        values, indices = np.empty(room), np.empty(room, np.int32)
        matrix = posts.indptr, posts.indices, posts.counts
        indptr = _weigh(
            matrix, posts.rows, self.numbers_, self.weights_, _term_frequencies(self.sublinear), values, indices
        )
        return sparse.csr_matrix(
            (values[: indptr[-1]], indices[: indptr[-1]], indptr), (len(posts), len(self.columns_))
        )

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(self.counts_.names(self.columns_), object)


class BigramTfidf(TransformerMixin, BaseEstimator):
    """TF-IDF under `clean=hovy`, where counting must wait for the bigrams of the training rows."""

    def __init__(self, tfidf: Tfidf) -> None:
        self.tfidf = tfidf

    def fit(self, posts: Uncounted, labels: np.ndarray | None = None) -> Self:
        self.bigrams_, self.labels_ = bigrams.learn([posts.tokens]), labels
        self.training_ = self._texts(posts)
        return self

    def fit_transform(self, posts: Uncounted, labels: np.ndarray | None = None) -> sparse.csr_matrix:
        return self.tfidf.transform(self.fit(posts, labels)._counted([], posts.characters))

    def transform(self, posts: Uncounted) -> sparse.csr_matrix:
        counts = self._counted(self._texts(posts), posts.characters)
        return self.tfidf.transform(counts[np.arange(len(self.training_), len(counts))])

    def _texts(self, posts: Uncounted) -> list[str]:
        return [" ".join(words) for words in bigrams.join(posts.tokens, self.bigrams_).lists()]

    def _counted(self, others: list[str], characters: bool) -> Counts:
        """Count the training rows with others. The training rows alone choose the columns, which keep their order."""
        texts = self.training_ + others
        symbols = ngrams.characters_of(texts) if characters else Tokens.of(texts, str.split)
        counts = ngrams.count(symbols, self.tfidf.n, self.tfidf.min_df, characters)
        self.tfidf.fit(counts[np.arange(len(self.training_))], self.labels_)
        return counts

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return self.tfidf.get_feature_names_out()


@cache
def _term_frequencies(sublinear: bool) -> np.ndarray:
    counts = np.arange(1 << 16, dtype=float)
    return 1 + np.log(np.maximum(counts, 1)) if sublinear else counts


@kernel
def _frequencies(
    indptr: np.ndarray, indices: np.ndarray, rows: np.ndarray, classes: np.ndarray, columns: int
) -> np.ndarray:
    """In how many of the rows of each class each n-gram is."""
    frequencies = np.zeros((columns, 2), np.int32)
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
