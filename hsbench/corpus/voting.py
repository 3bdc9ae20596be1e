"""Raters' sheets back in: their agreement, and a file that `racism-gold` loads."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hsbench import votes
from hsbench.corpus.sampling import key_of
from hsbench.corpus.streams import writer
from hsbench.data import columns
from hsbench.data.sources import Source
from hsbench.errors import Error


@dataclass(frozen=True)
class Agreement:
    """Fleiss' kappa needs as many votes on each post, so it is over the `posts` with the usual number, `raters`."""

    verdicts: Counter[str]
    kappa: float
    raters: int
    posts: int


def vote(sheets: Sequence[Source], key: Path | None, out: Path, force: bool) -> Agreement:
    """Join the votes of one sheet, or of a copy from each rater, to the key that `sample` wrote."""
    if len({sheet.path.resolve() for sheet in sheets}) < len(sheets):
        raise Error("One sheet is given twice, so its raters would vote twice.", "Give each once.")
    key = key or next((found for sheet in sheets if (found := key_of(sheet.path)).exists()), None)
    if key is None:
        cause = f"There is no {key_of(sheets[0].path)}, which holds the posts' authors and attributes."
        raise Error(cause, "Give --key the file that `hsbench corpus sample` wrote beside the sheet.")
    posts = _by_item(Source(key))
    cast = pd.concat([_votes(sheet, posts, key) for sheet in sheets], axis="columns").dropna(axis="columns", how="all")
    if len(cast.columns) < votes.FEWEST:
        raise Error(f"Only {len(cast.columns)} raters have voted.", f"A label needs {votes.FEWEST} or more.")
    cast.columns = [f"vote{number}" for number in range(1, len(cast.columns) + 1)]
    with writer(out, force, [key, *(sheet.path for sheet in sheets)]) as write:
        write(posts.drop(columns=["_line", *cast.columns], errors="ignore").join(cast.fillna("")))
    return _agreement(cast)


def _by_item(source: Source) -> pd.DataFrame:
    table = source.raw()
    items = table[columns.locate("item", list(table.columns), source.path.name)].str.strip().str.lower()
    for line, item in items[items.duplicated()].items():
        raise Error(f"Line {line} of {source.path.name} repeats the item '{item[:40]}'.", "Keep one row an item.")
    return table.drop(columns=items.name).assign(_line=table.index).set_axis(items).rename_axis(None)


def _votes(sheet: Source, posts: pd.DataFrame, key: Path) -> pd.DataFrame:
    table, name = _by_item(sheet), sheet.path.name
    hint = "The sheet must come from the same `sample` as the key, with its rows kept whole."
    for item, line in table["_line"][~table.index.isin(posts.index)].items():
        raise Error(f"Line {line} of {name}: the item '{item[:40]}' is not in {key.name}.", hint)
    differs = _gist(table, sheet) != _gist(posts, Source(key))[table.index]
    # A spreadsheet may spoil a few texts, but not most.
    if differs.mean() > 0.5:
        raise Error(f"Line {table['_line'][differs].iloc[0]} of {name} has another text than {key.name}.", hint)
    return votes.read(table.set_axis(table["_line"]), name, all_raters=True).set_axis(table.index).reindex(posts.index)


def _gist(table: pd.DataFrame, source: Source) -> pd.Series:
    column = columns.recognise(table.drop(columns="_line"), source.mapped, source.path.name, ["text"])["text"]
    return table[column].map(columns.plain)


def _agreement(cast: pd.DataFrame) -> Agreement:
    from statsmodels.stats.inter_rater import fleiss_kappa

    counts = votes.tallies(cast)
    totals = counts.sum(axis="columns")
    raters = int(max(totals[totals > 1].mode(), default=0))
    rated = counts[totals == raters].to_numpy()
    # It is 0 / 0 when every vote is the same.
    with np.errstate(invalid="ignore"):
        kappa = float(fleiss_kappa(rated)) if raters else float("nan")
    return Agreement(Counter(votes.verdicts(cast).tolist()), kappa, raters, len(rated))
