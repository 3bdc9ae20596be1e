"""A cell's errors within each group of a column."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct, structs

from hsbench import demographics
from hsbench.data.posts import Posts
from hsbench.demographics import OTHERS, UNKNOWN
from hsbench.errors import Error, unknown
from hsbench.readers import labels
from hsbench.readers.columns import KNOWN, plain
from hsbench.results.runs import Run
from hsbench.stats import metrics, spread
from hsbench.stats.predictions import Cell, Predictions
from hsbench.stats.significance import ALPHA, Interval, among, interval, proportion
from hsbench.storage.dtypes import TEXT

# The fewest posts and effective authors: of a group, and of the class that a rate is about.
TINY_SCORE = (30, 10)
TINY_RATE = (10, 5)
_MOST_GROUPS = 50
RATES = ("score", "false_positive_rate", "recall")


class Rate(Struct, frozen=True):
    value: float
    ci: Interval | None
    tiny: bool


class Slice(Struct, frozen=True):
    """`rates` has those of RATES that are defined in the group."""

    group: str
    size: int
    positives: int
    tiny: bool
    rates: dict[str, Rate]

    def as_json(self) -> dict[str, Any]:
        flat: dict[str, Any] = {"group": self.group, "size": self.size, "positives": self.positives}
        for name, rate in ((name, self.rates.get(name)) for name in RATES):
            flat |= {name: rate and rate.value, f"{name}_ci": rate and rate.ci, f"{name}_tiny": rate and rate.tiny}
        return flat | {"tiny": self.tiny}


class Gap(Struct, frozen=True):
    gap: float
    lowest: str
    highest: str
    p_adjusted: float


class Sliced(Struct, frozen=True):
    """One cell by one column. `gaps` are by rate."""

    cell: Cell
    by: str
    inferred: bool
    synthetic: bool
    metric: str
    groups: list[Slice]
    gaps: dict[str, Gap | None]

    def as_json(self) -> dict[str, Any]:
        fields = structs.asdict(self)
        return {**fields.pop("cell")._asdict(), **fields}


def _column_of(posts: Posts, wanted: str) -> tuple[Posts, pd.Series | None]:
    """The posts, with gender inferred if it is wanted, and that column of their table or target if they have it."""
    wanted = "location" if plain(wanted) == "country" and not posts.has(wanted) else wanted
    if (of_target := posts.target.find(wanted)) is None:
        posts = posts.providing([wanted.lower()])
    name = next((name for name in (wanted, *posts.table) if posts.has(name) and plain(name) == plain(wanted)), None)
    return posts, of_target if name is None else posts.table[name]


def groups_of(column: pd.Series, posts: Posts) -> pd.Series:
    """The group of each saved id. In a column of sets, which age, gender and location never are, each member is one."""
    if column.name in ("id", "text"):
        cause = f"Every post has its own {column.name}, so it forms no groups."
        raise Error(cause, "Slice by a column such as gender.")
    names = demographics.group_names(column).set_axis(posts.saved_ids)
    names = names if column.name in KNOWN and column.name != "label" else labels.exploded(names)
    common = demographics.commonest(demographics.tally(names), _MOST_GROUPS)
    return demographics.pooled(names, common)


def slice_run(
    run: Run, cells: Sequence[Cell], columns: Sequence[str], load: Callable[[str], Posts]
) -> tuple[list[Sliced], list[str]]:
    """The cells sliced by each column, and a note for each dataset that lacks one. `load` gives a dataset's posts."""
    found, notes = [], []
    datasets = {name: load(name) for name in dict.fromkeys(cell.dataset for cell in cells)}
    for wanted in columns:
        having = {name: _column_of(posts, wanted) for name, posts in datasets.items()}
        if all(column is None for _, column in having.values()):
            present = dict.fromkeys(column for posts in datasets.values() for column in (*posts.table, "label"))
            raise unknown("column", wanted, [column for column in present if column not in ("id", "text")])
        for name, (posts, column) in having.items():
            if column is not None:
                found += _slice_cells(
                    run, [cell for cell in cells if cell.dataset == name], posts, column, len(columns) * len(datasets)
                )
            else:
                notes.append(f"{name} has no {wanted} column.")
    return found, notes


def _slice_cells(run: Run, cells: Sequence[Cell], posts: Posts, column: pd.Series, looks: int) -> list[Sliced]:
    """`looks` is the number of datasets and columns in which gaps are looked for."""
    options, groups, by = run.record.options, groups_of(column, posts), str(column.name)
    found = []
    for cell in cells:
        system = replace(run.predictions[cell], training=None)
        members = pd.DataFrame({"id": pd.array(system.id, TEXT)}).join(groups.rename("group"), on="id")
        parts = {name: system[rows.unique().to_numpy()] for name, rows in members.groupby("group").groups.items()}
        # F1 says nothing of a slice with one class, and a test suite is made of such slices.
        one_class = by == "label" or all(part.label.min() == part.label.max() for part in parts.values())
        metric = "accuracy" if posts.card.test_only or one_class else options.metric
        rows = [_slice(name, part, metric, options.resamples, options.seed) for name, part in parts.items()]
        rows.sort(key=lambda row: (row.rates["score"].value if "score" in row.rates else math.inf, row.group))
        gaps = {rate: _gap(rows, rate, looks * len(RATES)) for rate in RATES}
        found.append(Sliced(cell, by, by in posts.card.inferred, posts.card.synthetic, metric, rows, gaps))
    return found


def _slice(name: str, part: Predictions, metric: str, resamples: int, seed: int) -> Slice:
    firsts, rates = np.unique(part.id, return_index=True)[1], {}

    def add(rate: str, value: float, bounds: Interval, is_tiny: bool) -> None:
        rates[rate] = Rate(value, None if np.isnan(bounds).any() else bounds, bool(is_tiny))

    def groups_by_class(system: Predictions) -> dict[int, np.ndarray]:
        once = system[firsts]
        return {label: once.group[once.label == label] for label in np.unique(once.label).tolist()}

    hate, is_tiny = part.of_hate(), _is_tiny(part.group[firsts], TINY_SCORE)
    for label, groups in groups_by_class(hate).items() if part.classes.hate else ():
        of_class = hate[hate.label == label]
        add(RATES[1 + label], *proportion(of_class, of_class.prediction == 1), _is_tiny(groups, TINY_RATE))
    present = groups_by_class(seen := metrics.as_seen(part, metric))
    if metric == "accuracy":
        add("score", *proportion(part, part.label == part.prediction), is_tiny)
    elif len(present) > 1 and np.isfinite(score := metrics.score(part, metric)):
        # A score over fewer classes is not on the others' scale.
        is_tiny = (
            is_tiny or len(present) < len(seen.classes) or any(_is_tiny(each, TINY_RATE) for each in present.values())
        )
        add("score", score, interval(part, metric, resamples, seed), is_tiny)
    return Slice(name, len(firsts), int(hate.label[firsts].sum()), bool(is_tiny), rates)


def _is_tiny(groups: np.ndarray, least: tuple[int, int]) -> bool:
    return len(groups) < least[0] or metrics.effective_groups(groups) < least[1]


def _gap(rows: Sequence[Slice], name: str, looks: int) -> Gap | None:
    """The largest gap that is significant among all pairs of groups, in all the `looks`."""
    rates = ((row.group, row.rates.get(name)) for row in rows if row.group not in (UNKNOWN, OTHERS))
    sound = [(rate.value, rate.ci, group) for group, rate in rates if rate and rate.ci and not rate.tiny]
    pairs = combinations(sorted(sound, key=lambda each: each[0]), 2)
    for (low, (_, up), lowest), (high, (down, _), highest) in sorted(pairs, key=lambda pair: pair[0][0] - pair[1][0]):
        # Each interval's side towards the other, since those of rates are lopsided (Newcombe 1998).
        reach = math.hypot(up - low, high - down)
        p_value = math.erfc((high - low) * spread.Z / max(reach, 1e-12) / math.sqrt(2))
        if p_value < ALPHA / looks and (adjusted := looks * among(p_value, len(sound))) < ALPHA:
            return Gap(high - low, lowest, highest, adjusted)
    return None
