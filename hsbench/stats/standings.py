"""Scoring the cells of a leaderboard, and comparing those of each table."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hsbench.records import Cell, Predictions
from hsbench.stats import metrics
from hsbench.stats.significance import ALPHA, FEW_GROUPS, Comparison, difference, holm, interval

FIELDS = (
    *("score", "ci", "metrics", "confusion", "fold_scores", "baseline", "delta", "delta_ci"),
    *("p_bootstrap", "p_permutation", "p_value", "p_adjusted", "standing"),
)


@dataclass(frozen=True)
class Scoring:
    """`baselines` are feature sets in order of preference: a table takes the first that ran in it."""

    metric: str
    baselines: Sequence[str]
    resamples: int
    seed: int


def score_cells(systems: Mapping[Cell, Predictions], scoring: Scoring, jobs: int | None) -> dict[Cell, dict[str, Any]]:
    """The figures of each cell, under the names in FIELDS."""
    figures: dict[Cell, dict[str, Any]] = {}
    with threadpool_limits(1), ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        for cell, own in zip(systems, pool.map(lambda system: _own(system, scoring), systems.values()), strict=True):
            figures[cell] = dict.fromkeys(FIELDS) | own
        for _, table in groupby(sorted(systems, key=lambda cell: cell.table), key=lambda cell: cell.table):
            _compare({cell: systems[cell] for cell in table}, figures, scoring, pool)
    return figures


def _own(system: Predictions, scoring: Scoring) -> dict[str, Any]:
    scores = {metric: metrics.score(system, metric) for metric in metrics.METRICS}
    part = system.part
    edges = [0, *(np.flatnonzero(np.diff(part)) + 1), len(part)]
    return {
        "score": scores[scoring.metric],
        "ci": list(interval(system, scoring.metric, scoring.resamples, scoring.seed)),
        "metrics": scores,
        "confusion": metrics.named_confusion(system),
        "fold_scores": [metrics.score(system[np.arange(*edge)], scoring.metric) for edge in pairwise(edges)],
    }


def _compare(
    table: Mapping[Cell, Predictions], figures: dict[Cell, dict[str, Any]], scoring: Scoring, pool: ThreadPoolExecutor
) -> None:
    @cache
    def test(pair: tuple[Cell, Cell]) -> Comparison:
        return difference(table[pair[0]], table[pair[1]], scoring.metric, scoring.resamples, scoring.seed)

    def family(pairs: list[tuple[Cell, Cell]]) -> list[tuple[Cell, Comparison, float]]:
        tests = list(pool.map(test, pairs))
        return list(zip([cell for cell, _ in pairs], tests, holm([each.p_value for each in tests]), strict=True))

    ran = {cell.features for cell in table}
    baseline = next((features for features in scoring.baselines if features in ran), None)
    bases = {cell: cell._replace(features=baseline) for cell in table if baseline}
    for cell, base in bases.items():
        figures[cell]["baseline"] = baseline if base in table else None
    for cell, found, adjusted in family(
        [(cell, base) for cell, base in bases.items() if base in table and base != cell]
    ):
        figures[cell] |= {
            "delta": found.delta,
            "delta_ci": list(found.ci),
            "p_bootstrap": found.p_bootstrap,
            "p_permutation": found.p_permutation,
            "p_value": found.p_value,
            "p_adjusted": adjusted,
        }

    best = min(table, key=lambda cell: (-figures[cell]["score"], cell))
    figures[best]["standing"] = "best"
    tie = "inconclusive" if metrics.effective_groups(table[best].group) < FEW_GROUPS else "tied"
    for cell, _, adjusted in family([(cell, best) for cell in table if cell != best]):
        figures[cell]["standing"] = "worse" if adjusted < ALPHA else tie
