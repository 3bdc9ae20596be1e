"""Logistic regression with solver settings that suit text of any size."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from hsbench_plugins.fitted.products import QuickRows

_LARGE = 200_000


class Logistic(LogisticRegression):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        # The tolerance bounds the gradient of the mean loss, in which a rare term's part shrinks with the rows.
        self.tol = min(1e-4, 2.5 / len(y))
        if sparse.issparse(X) and X.format == "csr" and X.nnz > _LARGE:
            # The solver waits on memory, so single precision is quicker.
            X = QuickRows((X.data.astype(np.float32), X.indices, X.indptr), X.shape)
        return super().fit(X, y, sample_weight)
