"""A cell's errors within each group of a column."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from hsbench import demographics
from hsbench.data.posts import Posts
from hsbench.demographics import OTHERS, UNKNOWN
from hsbench.errors import Error, unknown
from hsbench.readers.columns import plain
from hsbench.results.predictions import Cell, Predictions
from hsbench.results.runs import Run
from hsbench.stats import metrics, spread
from hsbench.stats.significance import ALPHA, Interval, among, interval, proportion

# The fewest posts and effective authors: of a group, and of the class that a rate is about.
TINY_SCORE = (30, 10)
TINY_RATE = (10, 5)
_MOST_GROUPS = 50
RATES = ("score", "false_positive_rate", "recall")


def _column_of(posts: Posts, wanted: str) -> tuple[Posts, str | None]:
    """The posts, with gender inferred if it is wanted, and their name for the column if they have it."""
    posts = posts.providing([wanted.lower()])
    wanted = "location" if plain(wanted) == "country" and not posts.has(wanted) else wanted
    return posts, next(
        (name for name in (wanted, *posts.table) if posts.has(name) and plain(name) == plain(wanted)), None
    )


def groups_of(posts: Posts, column: str) -> pd.Series:
    """The group of each saved id."""
    if column in ("id", "text"):
        raise Error(f"Every post has its own {column}, so it forms no groups.", "Slice by a column such as gender.")
    names = demographics.group_names(posts.table[column]).set_axis(posts.saved_ids)
    common = demographics.commonest(demographics.tally(names), _MOST_GROUPS)
    return demographics.pooled(names, common)


def slice_run(
    run: Run, cells: Sequence[Cell], columns: Sequence[str], load: Callable[[str], Posts]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The cells sliced by each column, and a note for each dataset that lacks one. `load` gives a dataset's posts."""
    found, notes = [], []
    datasets = {name: load(name) for name in dict.fromkeys(cell.dataset for cell in cells)}
    for wanted in columns:
        having = {name: _column_of(posts, wanted) for name, posts in datasets.items()}
        if not any(column for _, column in having.values()):
            present = dict.fromkeys(column for posts in datasets.values() for column in posts.table)
            raise unknown("column", wanted, [column for column in present if column not in ("id", "text")])
        for name, (posts, column) in having.items():
            if column:
                found += _slice_cells(
                    run, [cell for cell in cells if cell.dataset == name], posts, column, len(columns) * len(datasets)
                )
            else:
                notes.append(f"{name} has no {wanted} column.")
    return found, notes


def _slice_cells(run: Run, cells: Sequence[Cell], posts: Posts, column: str, looks: int) -> list[dict[str, Any]]:
    """`looks` is the number of datasets and columns in which gaps are looked for."""
    options, groups = run.record["options"], groups_of(posts, column)
    found = []
    for cell in cells:
        system = replace(run.predictions[cell], training=None)
        members = pd.Series(range(len(system))).groupby(groups.loc[system.id].to_numpy()).indices
        parts = {name: system[rows] for name, rows in members.items()}
        # F1 says nothing of a slice with one class, and a test suite is made of such slices.
        one_class = all(part.label.min() == part.label.max() for part in parts.values())
        metric = "accuracy" if posts.card.test_only or one_class else options["metric"]
        rows = [
            {"group": name, **_rates(part, metric, options["resamples"], options["seed"])}
            for name, part in parts.items()
        ]
        rows.sort(key=lambda row: (row["score"] is None, row["score"], row["group"]))
        about = {
            "by": column,
            "inferred": column in posts.card.inferred,
            "synthetic": posts.card.synthetic,
            "metric": metric,
        }
        gaps = {rate: _gap(rows, rate, looks * len(RATES)) for rate in RATES}
        found.append({**cell._asdict(), **about, "groups": rows, "gaps": gaps})
    return found


def _rates(part: Predictions, metric: str, resamples: int, seed: int) -> dict[str, Any]:
    once = part[np.unique(part.id, return_index=True)[1]]
    other, hate = (once.group[once.label == label] for label in (0, 1))
    row: dict[str, Any] = {"size": len(once), "positives": len(hate)}
    row |= {key: None for rate in RATES for key in (rate, f"{rate}_ci", f"{rate}_tiny")}

    def add(rate: str, value: float, bounds: Interval, is_tiny: bool) -> None:
        row.update({rate: value, f"{rate}_ci": None if np.isnan(bounds).any() else bounds, f"{rate}_tiny": is_tiny})

    for rate, label, groups in (("false_positive_rate", 0, other), ("recall", 1, hate)):
        if len(groups):
            of_class = part[part.label == label]
            add(rate, *proportion(of_class, of_class.prediction == 1), _is_tiny(groups, TINY_RATE))
    row["tiny"] = _is_tiny(once.group, TINY_SCORE)
    if metric == "accuracy":
        add("score", *proportion(part, part.label == part.prediction), row["tiny"])
    elif len(hate) and len(other) and np.isfinite(score := metrics.score(part, metric)):
        row["tiny"] |= row["recall_tiny"] or row["false_positive_rate_tiny"]
        add("score", score, interval(part, metric, resamples, seed), row["tiny"])
    return row


def _is_tiny(groups: np.ndarray, least: tuple[int, int]) -> bool:
    return len(groups) < least[0] or metrics.effective_groups(groups) < least[1]


def _gap(rows: Sequence[dict[str, Any]], rate: str, looks: int) -> dict[str, Any] | None:
    """The largest gap that is significant among all pairs of groups, in all the `looks`."""
    sound = [
        row for row in rows if row[f"{rate}_ci"] and not row[f"{rate}_tiny"] and row["group"] not in (UNKNOWN, OTHERS)
    ]
    pairs = combinations(sorted(sound, key=lambda row: row[rate]), 2)
    for low, high in sorted(pairs, key=lambda pair: pair[0][rate] - pair[1][rate]):
        # Each interval's side towards the other, since those of rates are lopsided (Newcombe 1998).
        reach = math.hypot(low[f"{rate}_ci"][1] - low[rate], high[rate] - high[f"{rate}_ci"][0])
        p_value = math.erfc((high[rate] - low[rate]) * spread.Z / max(reach, 1e-12) / math.sqrt(2))
        if p_value < ALPHA / looks and (adjusted := looks * among(p_value, len(sound))) < ALPHA:
            gap = high[rate] - low[rate]
            return {"gap": gap, "lowest": low["group"], "highest": high["group"], "p_adjusted": adjusted}
    return None
