"""A sparse matrix on which scikit-learn's Newton solver runs in half the time.

Each Newton step writes out `H = diag(h) @ X`, and then asks dozens of times for `X.T @ (H @ v)`. Here `H` is never
written out, and the two products take one pass over the rows. Every other operation is scipy's own, so a solver
that asks in another way gets the same numbers at the usual speed.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hsbench.kernels import kernel


class QuickRows(sparse.csr_array, sparse.dia_array):
    """A CSR matrix. `dia_array` is a base only because Python then lets this side answer `diagonal @ rows` first."""

    # The last `H @ v`, and `X.T` times it.
    pending: tuple[Any, Any] = (None, None)

    def __rmatmul__(self, other: Any) -> Any:
        if (
            isinstance(other, sparse.dia_array)
            and other.offsets.tolist() == [0]
            and other.shape == (self.shape[0],) * 2
        ):
            return _Scaled(self, other.diagonal().astype(self.dtype))
        return other @ sparse.csr_array(self)

    @property
    def T(self) -> Any:
        transposed = _Transposed((self.data, self.indices, self.indptr), self.shape[::-1])
        transposed.rows = self
        return transposed


class _Transposed(sparse.csc_array):
    rows: QuickRows | None = None

    def __matmul__(self, other: Any) -> Any:
        return (
            self.rows.pending[1]
            if self.rows is not None and other is self.rows.pending[0]
            else super().__matmul__(other)
        )


@dataclass(frozen=True)
class _Scaled:
    rows: QuickRows
    scale: np.ndarray

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        rows = self.rows
        rows.pending = _there_and_back(rows.indptr, rows.indices, rows.data, self.scale, vector.astype(rows.dtype))
        return rows.pending[0]

    def sum(self, axis: int) -> np.ndarray:
        return self.rows.T @ self.scale if axis == 0 else self.scale * self.rows.sum(axis)


@kernel
def _there_and_back(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, scale: np.ndarray, vector: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    there = np.zeros_like(scale)
    # A column's input and output lie side by side, so the way back finds it in the cache.
    both = np.zeros((len(vector), 2), vector.dtype).ravel()
    both[::2] = vector
    for row in range(len(scale)):
        first, end, total = np.uint64(indptr[row]), np.uint64(indptr[row + 1]), there[row]
        for entry in range(first, end):
            total += values[entry] * both[np.uint32(2 * indices[entry])]
        there[row] = total = total * scale[row]
        for entry in range(first, end):
            both[np.uint32(2 * indices[entry] + 1)] += values[entry] * total
    return there, both[1::2].copy()
