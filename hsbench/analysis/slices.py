"""A cell's errors within each group of a column."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hsbench import demographics
from hsbench.data.columns import plain
from hsbench.data.posts import Posts
from hsbench.demographics import OTHERS, UNKNOWN
from hsbench.errors import Error, unknown
from hsbench.records import Cell, Predictions
from hsbench.stats import metrics, resampling
from hsbench.stats.significance import group_counts, interval, percentiles
from hsbench.storage.runs import Run

TINY_POSTS = 30
TINY_GROUPS = 10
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
                found += _slice_cells(run, [cell for cell in cells if cell.dataset == name], posts, column)
            else:
                notes.append(f"{name} has no {wanted} column.")
    return found, notes


def _slice_cells(run: Run, cells: Sequence[Cell], posts: Posts, column: str) -> list[dict[str, Any]]:
    options, groups = run.record["options"], groups_of(posts, column)
    found = []
    for cell in cells:
        system = run.predictions[cell]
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
        found.append({**cell._asdict(), **about, "groups": rows, "gaps": {rate: _gap(rows, rate) for rate in RATES}})
    return found


def _rates(part: Predictions, metric: str, resamples: int, seed: int) -> dict[str, Any]:
    once = part[np.unique(part.id, return_index=True)[1]]
    hate, other = int(once.label.sum()), int((once.label == 0).sum())
    counts = group_counts(part)
    draws = resampling.bootstrap_sums(counts, resamples, np.random.default_rng(seed))
    row: dict[str, Any] = {
        "size": len(once),
        "positives": hate,
        **{key: None for rate in RATES for key in (rate, f"{rate}_ci")},
    }
    row["tiny"] = len(once) < TINY_POSTS or metrics.effective_groups(once.group) < TINY_GROUPS
    for rate, of, outcomes in (
        ("false_positive_rate", metrics.false_positive_rate, [0, 1]),
        ("recall", metrics.recall, [2, 3]),
    ):
        if counts[:, outcomes].any():
            defined = draws[draws[:, outcomes].any(axis=1)]
            row |= {rate: float(of(counts.sum(0))), f"{rate}_ci": percentiles(of(defined))}
    if (metric == "accuracy" or (hate and other)) and np.isfinite(score := metrics.score(part, metric)):
        bounds = (
            interval(part, metric, resamples, seed)
            if metric == "auc"
            else percentiles(metrics.OF_COUNTS[metric](draws))
        )
        row |= {"score": score, "score_ci": bounds}
    return row | ({f"{rate}_ci": None for rate in RATES} if len(counts) < 2 else {})


def _gap(rows: Sequence[dict[str, Any]], rate: str) -> dict[str, Any] | None:
    sound = [row for row in rows if row[rate] is not None and not row["tiny"] and row["group"] not in (UNKNOWN, OTHERS)]
    if len(sound) < 2:
        return None
    low, *_, high = sorted(sound, key=lambda row: row[rate])
    return {"gap": high[rate] - low[rate], "lowest": low["group"], "highest": high["group"]}
