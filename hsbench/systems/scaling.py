"""Bringing features' matrices to one scale, and joining them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

Matrix = Any  # a two-dimensional array, or a CSR matrix


def as_matrix(output: Any, rows: int) -> Matrix:
    """A transformer's output, checked."""
    if sparse.issparse(output):
        matrix = sparse.csr_matrix(output, dtype=np.float64)
        values = matrix.data
    else:
        matrix = np.asarray(output)
        matrix = values = matrix if matrix.dtype == np.float32 else matrix.astype(np.float64, copy=False)
        if matrix.ndim == 1:
            matrix = matrix[:, None]
    if matrix.ndim != 2 or matrix.shape[0] != rows:
        raise ValueError(f"the transformer returned shape {matrix.shape} for {rows} posts")
    if values.size and not np.isfinite([values.min(), values.max()]).all():
        raise ValueError("the transformer returned NaN or infinite values")
    return matrix


@dataclass(frozen=True)
class Scaler:
    """It gives a training row a mean squared length of 1, as a row of TF-IDF has.

    The columns of a dense block are standardised first. A sparse block has no `mean`: it is scaled as a whole, and
    stays sparse.
    """

    width: int
    factor: Any
    mean: np.ndarray | None = None

    @classmethod
    def fit(cls, train: Matrix) -> tuple["Scaler", Matrix]:
        """The scaler, and the training rows scaled."""
        if sparse.issparse(train):
            filled = np.count_nonzero(np.diff(train.indptr))
            length = np.sqrt(train.data @ train.data / filled) if train.data.any() else 1.0
            scaler = cls(train.shape[1], 1 if abs(length - 1) < 1e-9 else 1 / length)
            return scaler, scaler.apply(train)
        varies = train.min(axis=0) < train.max(axis=0)
        mean = train.mean(axis=0, dtype=np.float64).astype(train.dtype)
        train = train - mean
        spread = np.sqrt(np.einsum("ij,ij->j", train, train) * (varies.sum() / len(train)))
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=varies & (spread > 0))
        train *= factor
        return cls(train.shape[1], factor, mean), train

    def apply(self, matrix: Matrix) -> Matrix:
        if self.mean is None:
            matrix = sparse.csr_matrix(matrix)
            return matrix if self.factor == 1 else matrix * self.factor
        matrix = (matrix.toarray() if sparse.issparse(matrix) else matrix) - self.mean
        matrix *= self.factor
        return matrix


def join(blocks: Sequence[Matrix]) -> Matrix:
    if len(blocks) == 1:
        return blocks[0]
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_matrix(block, dtype=np.float64) for block in blocks], format="csr")
    return np.hstack(blocks)
