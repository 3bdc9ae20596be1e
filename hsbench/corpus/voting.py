"""Raters' sheets back in: their agreement, and a file that `racism-gold` loads."""

import filecmp
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hsbench import votes
from hsbench.corpus.sampling import key_of
from hsbench.errors import Error
from hsbench.readers import columns
from hsbench.readers.files import stem_of
from hsbench.readers.recognising import recognise
from hsbench.readers.sources import Source
from hsbench.readers.streams import writer
from hsbench.stats.agreement import Agreement

# Two people seldom agree on so many posts.
_TELLING = 20


@dataclass(frozen=True)
class Tally:
    verdicts: Counter[str]
    agreement: Agreement


def vote(sheets: Sequence[Source], key: Path | None, out: Path, force: bool) -> Tally:
    """Join the votes of one sheet, or of a copy from each rater, to the key that `sample` wrote."""
    if len({sheet.path.resolve() for sheet in sheets}) < len(sheets):
        raise Error("One sheet is given twice, so its raters would vote twice.", "Give each once.")
    key = key or next((found for sheet in sheets if (found := key_of(sheet.path)).exists()), None)
    if key is None:
        cause = f"There is no {key_of(sheets[0].path)}, which holds the posts' authors and attributes."
        raise Error(cause, "Give --key the file that `hsbench corpus sample` wrote beside the sheet.")
    posts = _by_item(Source(key))
    cast = _raters({sheet.path: _votes(sheet, posts, key) for sheet in sheets}, posts.index)
    if len(cast.columns) < votes.FEWEST:
        raise Error(f"Only {len(cast.columns)} raters have voted.", f"A label needs {votes.FEWEST} or more.")
    cast.columns = [f"vote{number}" for number in range(1, len(cast.columns) + 1)]
    with writer(out, force, [key, *(sheet.path for sheet in sheets)]) as write:
        # Votes of an earlier round, which came along in the key, would be counted with these.
        earlier = {name: f"earlier_{name}" for name in posts if votes.is_named_so(name)}
        write(posts.drop(columns="_line").rename(columns=earlier).join(cast.fillna("")))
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
    cast = votes.read(table.set_axis(table["_line"]), name, all_raters=True)
    return cast.set_axis(table.index).dropna(axis="columns", how="all")


def _raters(sheets: Mapping[Path, pd.DataFrame], items: pd.Index) -> pd.DataFrame:
    """A column for each rater, however often their sheet was saved or passed on."""
    raters: list[tuple[Path, pd.Series]] = []
    for path, sheet in sheets.items():
        earlier = list(enumerate(raters))
        for _, column in sheet.items():
            same = [place for place, rater in earlier if _is_same_rater(sheets, items, rater, (path, column))]
            if same:
                raters[same[0]] = path, column.combine_first(raters[same[0]][1])
            else:
                raters.append((path, column))
    return pd.DataFrame({place: column.reindex(items) for place, (_, column) in enumerate(raters)}, items)


def _is_same_rater(sheets: Mapping[Path, pd.DataFrame], items: pd.Index, *two: tuple[Path, pd.Series]) -> bool:
    (first, one), (second, other) = two
    both = one.dropna().index.intersection(other.dropna().index)
    alike = (one[both] == other[both]).mean()
    agree, is_named_alike = not alike < 1, columns.plain(str(one.name)) == columns.plain(str(other.name))
    # In a sheet with several raters, a heading stands for a person. In copies for one rater each, it does not.
    if len(sheets[first].columns) + len(sheets[second].columns) > 2:
        if is_named_alike and agree:
            return True
        is_doubtful = is_named_alike or (agree and len(both) >= _TELLING)
    else:
        # Copies that were each shuffled were handed to different people.
        is_one_order = any(
            each.index.equals(order) for each, order in ((one, other.index), (one, items), (other, items))
        )
        is_copy = agree and is_one_order and (len(both) >= _TELLING or filecmp.cmp(first, second, shallow=False))
        shorter, longer = sorted((stem_of(first), stem_of(second)), key=len)
        is_version = alike >= 0.9 and bool(re.fullmatch(re.escape(shorter) + r"(?:[ _.(-].*)?", longer))
        is_doubtful = is_named_alike and (is_copy or (is_version and first.parent == second.parent))
    if is_doubtful and len(both):
        how = "agree on every post" if agree else "differ on some posts"
        raise Error(
            f"{one.name} in {first.name} and {other.name} in {second.name} {how}, and may be one rater twice.",
            "If they are, give only the latest sheet. If they are two people, put their columns in one sheet.",
        )
    return False


def _gist(table: pd.DataFrame, source: Source) -> pd.Series:
    column = recognise(table.drop(columns="_line"), source.mapped, source.path.name, ["text"])["text"]
    return table[column].map(columns.plain)


def _agreement(cast: pd.DataFrame) -> Tally:
    return Tally(Counter(votes.verdicts(cast).tolist()), Agreement.of(votes.tallies(cast).to_numpy()))
