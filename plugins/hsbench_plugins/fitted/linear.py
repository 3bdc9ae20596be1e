"""scikit-learn's linear models, with solver settings that follow the size of the data."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from hsbench_plugins.fitted.products import QuickRows

# Stored values from which a quicker route is worth taking.
_LARGE_FOR_NEWTON = 200_000
_LARGE_FOR_SVM = 1_000_000


class Logistic(LogisticRegression):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        # The tolerance bounds the gradient of the mean loss, in which a rare term's part shrinks with the rows.
        self.tol = min(1e-4, 2.5 / len(y))
        if sparse.issparse(X) and X.format == "csr" and X.nnz > _LARGE_FOR_NEWTON:
            # The solver waits on memory, so single precision is quicker.
            X = QuickRows((X.data.astype(np.float32), X.indices, X.indptr), X.shape)
        return super().fit(X, y, sample_weight)


class Svm(LinearSVC):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        # The dual solver's tolerance is in units of the margin. The loose one changes about one prediction in a
        # thousand on large data, but more on small data, where scores crowd round zero and precision is cheap.
        self.tol = 0.3 if X.size > _LARGE_FOR_SVM else 0.001
        return super().fit(X, y, sample_weight)
