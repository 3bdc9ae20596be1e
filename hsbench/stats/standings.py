"""Scoring the cells of a leaderboard, and comparing those of each table."""

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from hsbench import limits
from hsbench.stats import metrics
from hsbench.stats.predictions import STANDALONE, Cell, Predictions
from hsbench.stats.scores import Figures
from hsbench.stats.significance import (
    ALPHA,
    Comparison,
    among,
    difference,
    holm,
    interval,
    too_few,
    weakness,
)

# The standing of every row of a table with no winner, and what none of them beats.
NO_WINNER = {"no better than majority": "the majority class", "no better than chance": "guessing"}
# Draws as extreme as the observed difference, from which its p-value is known well enough.
_ENOUGH = 10


@dataclass(frozen=True)
class Scoring:
    """`baselines` are feature sets in order of preference: a table takes the first that ran in it.

    A row is compared with the baseline under its own model or, if it has no features, under the first of `models`
    that ran. With a `baseline_model`, all are compared with that one cell.
    """

    metric: str
    baselines: Sequence[str]
    resamples: int
    seed: int
    models: Sequence[str] = ()
    baseline_model: str | None = None

    def bases(self, table: Collection[Cell]) -> dict[Cell, Cell]:
        """The baseline of each cell that has one."""
        ran = {cell.features for cell in table}
        ordered = sorted(self.baselines, key=lambda features: features in STANDALONE)
        baseline = next((features for features in ordered if features in ran), None)
        own = {cell.model: cell for cell in table if cell.features == baseline}
        first = self.baseline_model or next((model for model in self.models if model in own), None)
        wanted = {
            cell: first if self.baseline_model or {cell.features, baseline} & set(STANDALONE) else cell.model
            for cell in table
        }
        return {cell: own[model] for cell, model in wanted.items() if model in own}


def score_cells(systems: Mapping[Cell, Predictions], scoring: Scoring, jobs: int | None) -> dict[Cell, Figures]:
    with threadpool_limits(1), ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        figures = dict(zip(systems, pool.map(lambda system: _own(system, scoring), systems.values()), strict=True))
        for _, table in groupby(sorted(systems, key=lambda cell: cell.table), key=lambda cell: cell.table):
            _compare({cell: systems[cell] for cell in table}, figures, scoring, pool)
    return figures


def _own(system: Predictions, scoring: Scoring) -> Figures:
    scores = {metric: metrics.score(system, metric) for metric in metrics.METRICS}
    part = system.part
    edges = [0, *(np.flatnonzero(np.diff(part)) + 1), len(part)]
    return Figures(
        score=scores[scoring.metric],
        ci=interval(system, scoring.metric, scoring.resamples, scoring.seed),
        metrics=dict(scores),
        confusion=metrics.of_hate(system),
        matrix=metrics.matrix(system),
        per_class=metrics.per_class(metrics.matrix(system), system.classes),
        fold_scores=[metrics.score(system[np.arange(*edge)], scoring.metric) for edge in pairwise(edges)],
        seeds=system.seeds,
    )


def _compare(
    table: Mapping[Cell, Predictions], figures: dict[Cell, Figures], scoring: Scoring, pool: ThreadPoolExecutor
) -> None:
    def add(cell: Cell, **found: Any) -> None:
        figures[cell] = structs.replace(figures[cell], **found)

    @cache
    def test(pair: tuple[Cell, Cell], resamples: int) -> Comparison:
        return difference(table[pair[0]], table[pair[1]], scoring.metric, resamples, scoring.seed)

    bases = scoring.bases(table)
    for cell, base in bases.items():
        add(cell, baseline=base.features, baseline_model=base.model)
    pairs = [(cell, base) for cell, base in bases.items() if base != cell]
    # With fewer, Holm's correction of the smallest possible p-value would leave no second star.
    resamples = max(scoring.resamples, 100 * len(pairs))
    tests = list(pool.map(lambda pair: test(pair, resamples), pairs))
    for (cell, _), found, adjusted in zip(pairs, tests, holm([each.p_value for each in tests]), strict=True):
        add(
            cell,
            delta=found.delta,
            delta_ci=found.ci,
            p_bootstrap=found.p_bootstrap,
            p_permutation=found.p_permutation,
            p_fits=found.p_fits,
            p_value=found.p_value,
            p_adjusted=adjusted,
        )

    best, *rest = sorted(table, key=lambda cell: (figures[cell].rank, cell))
    is_thin = too_few(table[best])
    if standing := _no_winner([table[cell] for cell in (best, *rest)], scoring, is_thin):
        for cell in table:
            add(cell, standing=standing)
        return

    def p_value(cell: Cell) -> float:
        """Against the best row, from as many draws as it takes to tell."""
        draws = resamples
        while True:
            found = test((cell, best), draws)
            drawn = max(found.p_bootstrap, found.p_permutation)
            is_known = drawn * draws > _ENOUGH or (found.p_fits or 0) > _ENOUGH / draws or draws >= limits.RESAMPLES
            if is_known or among(min(_ENOUGH / draws, found.p_bound), len(table)) < ALPHA:
                return max(min(drawn, found.p_bound), found.p_fits or 0)
            draws = min(5 * draws, limits.RESAMPLES)

    # A model confidence set: the row that is most surely worse leaves, until those that remain could all be equal.
    p_values = dict(zip(rest, pool.map(p_value, rest), strict=True))
    remaining = sorted(rest, key=p_values.__getitem__, reverse=True)
    while remaining and among(p_values[remaining[-1]], len(remaining) + 1) < ALPHA:
        add(remaining.pop(), standing="worse")
    add(best, standing="best")
    first_worse = min((figures[cell].rank for cell in rest if cell not in remaining), default=np.inf)
    for cell in remaining:
        # A row below one that is worse has escaped only since a few fits say little of its luck.
        has_escaped = bool(table[cell].seeds) and figures[cell].rank > first_worse
        add(
            cell,
            standing="inconclusive" if has_escaped or weakness(scoring.metric, table[best], table[cell]) else "tied",
        )


def _no_winner(ranked: Sequence[Predictions], scoring: Scoring, is_thin: bool) -> str | None:
    """Why there is none, if so. Beating is doing significantly better, where there are groups enough for a test."""

    def over_majority(system: Predictions, metric: str | metrics.OfCounts) -> Comparison:
        system = replace(system, seeds=0, training=None)
        return difference(system, metrics.majority(system), metric, max(2000, 100 * len(ranked)), scoring.seed)

    found = over_majority(ranked[0], scoring.metric)
    if found.delta <= 0 or (found.p_value >= ALPHA and not is_thin):
        return "no better than majority"
    # By most metrics a coin beats the majority class. Any row had its chance to look better than one.
    tests = (over_majority(system, metrics.informedness) for system in ranked)
    if scoring.metric == "auc" or any(
        each.delta > 0 and (is_thin or each.p_bootstrap / 2 < ALPHA / len(ranked)) for each in tests
    ):
        return None
    return "no better than chance"
