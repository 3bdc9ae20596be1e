"""Stratified samples of a corpus, as a sheet for raters."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from hsbench import demographics, text
from hsbench.errors import Error
from hsbench.monitor import Monitor
from hsbench.readers import values
from hsbench.readers.files import stem_of
from hsbench.readers.sources import Source
from hsbench.readers.streams import Piece, pieces, writer
from hsbench.storage.dtypes import TEXT

_STRATA = ("gender", "age")
_CELL = ["_pool", "_gender", "_age", "_location"]


def key_of(sheet: Path) -> Path:
    """The file beside a sheet that holds what raters must not see: pools, authors and their attributes."""
    return sheet.with_name(stem_of(sheet) + ".key.jsonl")


def sample(
    source: Source, out: Path, size: int, raters: int, seed: int, force: bool, monitor: Monitor
) -> Counter[tuple[str, str]]:
    """From each pool, `size` posts of each gender and each age group, with countries in proportion to the corpus.

    No text is drawn twice. Returns the number of posts drawn, by pool and group.
    """
    rng = np.random.default_rng(seed)
    with writer(out, force, [source.path]) as write_sheet, writer(key_of(out), force, [source.path]) as write_key:
        kept, countries = pd.DataFrame(), Counter[str]()
        for piece in pieces(source, monitor):
            table = _candidates(piece, source.path.name).assign(_turn=rng.random(len(piece.table)))
            countries.update(demographics.tally(table["_location"]))
            kept = pd.concat([kept, table[table["_text"] != ""]], ignore_index=True).sort_values("_turn")
            # A post is in two strata, so twice the size of a sample is the most that a cell can be asked for.
            kept = kept.drop_duplicates("_text").groupby(_CELL, dropna=False).head(2 * size)
            text_column = piece.found["text"]
        drawn = _draw(kept, countries, size)
        if drawn.empty:
            raise Error(f"No post of {source.path.name} has an age or a gender.", "Run `hsbench corpus enrich` first.")
        # Shuffled, so that a post's place in the sheet says nothing of its pool.
        drawn = drawn.iloc[rng.permutation(len(drawn))].fillna("")
        items = [f"p{number}" for number in range(1, len(drawn) + 1)]
        blanks = {f"vote{number}": "" for number in range(1, raters + 1)}
        write_sheet(pd.DataFrame({"item": items, "text": drawn[text_column].tolist(), **blanks}))
        write_key(drawn.drop(columns=[*_CELL, "_text", "_turn"]).assign(item=items))
    return Counter(zip(drawn["_pool"], drawn["stratum"], strict=True))


def _candidates(piece: Piece, source: str) -> pd.DataFrame:
    typed = {column: values.typed(piece[column].rename(column), source) for column in (*_STRATA, "location")}
    if fault := values.impossible_age(typed["age"], piece.found.get("age", "age"), source):
        raise fault
    groups = {f"_{column}": demographics.group_names(each) for column, each in typed.items()}
    return piece.table.assign(_pool=piece["pool"].replace("", "all"), _text=text.clean(piece["text"]), **groups)


def _draw(kept: pd.DataFrame, countries: Counter[str], size: int) -> pd.DataFrame:
    shares = pd.Series(countries, dtype=float) / max(countries.total(), 1)
    stratum = pd.Series(None, kept.index, dtype=TEXT)
    for column in _STRATA:
        for (_, group), rows in kept.groupby(["_pool", f"_{column}"]):
            free = rows[stratum[rows.index].isna()]
            # Sainte-Laguë's order: any first n posts are as near the shares as can be. Those of no country come last.
            due = (free.groupby("_location").cumcount() + 0.5) / free["_location"].map(shares).astype(float)
            stratum[due.sort_values(kind="stable").index[:size]] = group
    return kept.assign(stratum=stratum).dropna(subset="stratum")
