"""What is said of one cell."""

import math
from typing import Literal

from msgspec import Struct

Number = float | None
Span = tuple[Number, Number]
Standing = Literal["best", "tied", "worse", "inconclusive", "no better than majority", "no better than chance"]


class Confusion(Struct, frozen=True):
    """Hate against the rest."""

    tn: int
    fp: int
    fn: int
    tp: int

    @property
    def matrix(self) -> list[list[int]]:
        return [[self.tn, self.fp], [self.fn, self.tp]]


class ClassScores(Struct, frozen=True):
    precision: float
    recall: float
    f1: float


class Figures(Struct, frozen=True, kw_only=True):
    """A cell's figures under one metric and baseline; none unless it ran. `matrix` has a row for each true class."""

    score: Number = None
    ci: Span | None = None
    metrics: dict[str, Number] | None = None
    confusion: Confusion | None = None
    matrix: list[list[int]] | None = None
    per_class: dict[str, ClassScores] | None = None
    fold_scores: list[Number] | None = None
    seeds: int | None = None
    baseline: str | None = None
    baseline_model: str | None = None
    delta: Number = None
    delta_ci: Span | None = None
    p_bootstrap: Number = None
    p_permutation: Number = None
    p_fits: Number = None
    p_value: Number = None
    p_adjusted: Number = None
    standing: Standing | None = None

    @property
    def rank(self) -> float:
        """Sorts the best first."""
        return math.inf if self.score is None else -self.score
