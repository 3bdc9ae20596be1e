"""Authors' columns as numbers."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from hsbench import demographics

_FLAGS = ("geo_enabled", "default_profile", "default_image")


class Indicators(TransformerMixin, BaseEstimator):
    """A column for each value in the training rows, and one that flags a missing value."""

    def __init__(
        self, top: int | None = None, age_split: int = demographics.AGE_SPLIT, only: tuple[str, ...] = ()
    ) -> None:
        self.top, self.age_split, self.only = top, age_split, only

    def _names(self, posts: pd.DataFrame) -> pd.Series:
        return demographics.group_names(posts.iloc[:, 0], self.age_split)

    def fit(self, posts: pd.DataFrame, labels: np.ndarray | None = None) -> Self:
        values = self.only or demographics.commonest(demographics.tally(self._names(posts)), self.top)
        self.column_, self.values_ = posts.columns[0], pd.Index(dict.fromkeys(values), dtype=object)
        return self

    def transform(self, posts: pd.DataFrame) -> sparse.csr_matrix:
        names = self._names(posts)
        columns = self.values_.get_indexer(names)
        if not self.only:
            columns[names.isna().to_numpy()] = len(self.values_)
        rows = np.flatnonzero(columns >= 0)
        return sparse.csr_matrix((np.ones(len(rows)), (rows, columns[rows])), (len(posts), len(self.values_) + 1))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array([f"{self.column_}={value}" for value in [*self.values_, "unknown"]], object)


class Numbers(TransformerMixin, BaseEstimator):
    """Flags and logged counts. A missing value takes the training median, and is flagged."""

    def _logged(self, posts: pd.DataFrame) -> pd.DataFrame:
        return posts.astype(float).apply(lambda column: column if column.name in _FLAGS else np.log1p(column))

    def fit(self, posts: pd.DataFrame, labels: np.ndarray | None = None) -> Self:
        self.medians_ = self._logged(posts).median().fillna(0)
        return self

    def transform(self, posts: pd.DataFrame) -> np.ndarray:
        return np.hstack([self._logged(posts).fillna(self.medians_), posts.isna()]).astype(float)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array([*self.medians_.index, *(f"{column} unknown" for column in self.medians_.index)], object)
