"""Raters' votes in the forms in which they are published, as a tuple for each post; and the labels that they decide."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from hsbench.errors import Error
from hsbench.readers import labels, lists
from hsbench.readers.cells import cell_as_text, column_as_text
from hsbench.readers.columns import heading_words, listing, locate, plain, sample_of
from hsbench.storage.dtypes import TEXT
from hsbench.votes import is_named_so

_RATER = re.compile(
    r"(?:annotator|rater|worker|coder|judge|labell?er|turker|reviewer|ann)(?: ?(?:id|name|no|number|code))?"
)
_BETWEEN = re.compile(r"\s*[/,;|]\s*")
# A column that differs between the rows of this share of the posts is about the rater.
_VARYING = 0.1


def names_raters(heading: str) -> bool:
    return bool(_RATER.fullmatch(heading_words(heading)))


def tidied(votes: Sequence[Sequence[Any]], index: pd.Index) -> pd.Series:
    """Each post's votes in the spelling of labels, without the empty ones."""
    flat = pd.Series(["" if vote is None else cell_as_text(vote) for each in votes for vote in each], dtype=object)
    flat = labels.tidy(flat)
    # Beside 0 and 1 alone, it is a rater's silence.
    spelt = iter((flat.mask(flat == "-1") if set(flat.dropna().unique()) == {"-1", "0", "1"} else flat).tolist())
    return pd.Series(
        [tuple(vote for vote in islice(spelt, len(each)) if isinstance(vote, str)) for each in votes],
        index,
        dtype=object,
    )


def columns_of(table: pd.DataFrame, wanted: Sequence[str], source: str) -> tuple[list[str], str]:
    """The columns that `votes=` names, and the key of the vote if one of them is a list of objects."""
    if len(wanted) == 1 and plain(wanted[0]) not in map(plain, table):
        column, _, key = wanted[0].rpartition(".")
        if column and plain(column) in map(plain, table):
            return [locate(column, list(table), source)], key
    globbed = {
        name: [
            each
            for each in table
            if name not in table and fnmatchcase(each.lower(), name.lower() + ".*" * ("*" not in name))
        ]
        for name in wanted
    }
    return list(
        dict.fromkeys(each for name in wanted for each in globbed[name] or [locate(name, list(table), source)])
    ), ""


def in_columns(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    return tidied(list(zip(*(column_as_text(table[name]).tolist() for name in columns), strict=True)), table.index)


def in_lists(column: pd.Series, key: str, source: str) -> pd.Series | None:
    """None if no cell holds more than one vote."""
    cells = column_as_text(column).tolist()
    parsed = {cell: lists.values(cell) or lists.items(cell) for cell in set(cells)}
    is_spaced = all(re.fullmatch(r"[-\d. ]*", cell) for cell in parsed)
    found = {
        cell: items if items is not None else cell.split() if is_spaced else _BETWEEN.split(cell)
        for cell, items in parsed.items()
    }
    if not key and all(items is None for items in parsed.values()) and max(map(len, found.values())) < 2:
        return None
    for cell, items in found.items():
        for item in (item for item in items if isinstance(item, dict | list) or (key and item)):
            if not isinstance(item, dict) or key not in item:
                keys = f" Its objects have: {listing(list(item))}." if isinstance(item, dict) else ""
                line, under = column.index[cells.index(cell)], f" under {key}" * bool(key)
                cause = f"Line {line} of {source}: the column {column.name} does not hold votes{under}.{keys}"
                raise Error(cause, f"For a list of objects, write votes={column.name}.KEY.")
    return tidied(
        [[item[key] if isinstance(item, dict) else item for item in found[cell]] for cell in cells], column.index
    )


def posts_of(table: pd.DataFrame, found: Mapping[str, str]) -> tuple[np.ndarray, bool]:
    """A code for each row's post, and whether ids tell that. Ids that never repeat may be those of the rows."""
    texts = pd.factorize(column_as_text(table[found["text"]]).str.strip())[0]
    if "id" in found:
        ids, distinct = pd.factorize(column_as_text(table[found["id"]]))
        if len(distinct) < len(table):
            return pd.factorize(ids * np.int64(len(table)) + texts)[0], True
    return texts, False


def are_rows(table: pd.DataFrame, found: Mapping[str, str]) -> bool:
    """Whether a post has a row for each of its raters."""
    if not (raters := [name for name in table if names_raters(name)]):
        return False
    posts, by_id = posts_of(table, found)
    several = pd.Series(column_as_text(table[raters[0]]).array).groupby(posts).transform("nunique") > 1
    return bool(several.any() if by_id else several.mean() >= 0.5)


def mostly_repeat(posts: np.ndarray) -> bool:
    return bool((np.bincount(posts) > 1)[posts].mean() >= 0.5)


def disputed(table: pd.DataFrame, found: Mapping[str, str]) -> int:
    """The number of posts whose rows differ in their labels, if those are too many for chance; otherwise 0."""
    posts = posts_of(table, found)[0]
    if not mostly_repeat(posts):
        return 0
    differ = pd.Series(labels.tidy(table[found["label"]]).array).groupby(posts).nunique() > 1
    return int(differ.sum()) if differ.sum() >= max(5, 0.05 * len(differ)) else 0


def in_rows(table: pd.DataFrame, found: Mapping[str, str], column: str, source: str) -> tuple[pd.DataFrame, pd.Series]:
    """A row for each post, without the columns that are about its raters; and its votes, of which a rater has one."""
    posts, raters = posts_of(table, found)[0], [name for name in table if names_raters(name)]
    if posts.max() + 1 == len(table):
        cause = f"The column {column} of {source} has one vote a row, and no post has a second row."
        raise Error(cause, "List a column for each rater, as in votes=a/b/c, or give this one as label=.")
    cast = pd.DataFrame({"post": posts, "vote": column_as_text(table[column]).array})
    if raters:
        rater = column_as_text(table[raters[0]]).array
        cast = cast[~cast.assign(rater=rater).duplicated(["post", "rater"], keep="last") | (rater == "")]
    votes: list[list[str]] = [[] for _ in range(posts.max() + 1)]
    for post, vote in zip(cast["post"].tolist(), cast["vote"].tolist(), strict=True):
        votes[post].append(vote)
    firsts = np.unique(posts, return_index=True)[1]

    def varies(name: str) -> bool:
        codes = pd.factorize(column_as_text(table[name]))[0]
        return len(np.unique(posts[codes != codes[firsts][posts]])) > _VARYING * len(firsts)

    kept = table.iloc[firsts].drop(
        columns=[name for name in table if name != found["text"] and (name in raters or name == column or varies(name))]
    )
    return kept, tidied(votes, kept.index)


def majorities(votes: pd.Series, threshold: float | None = None) -> pd.Series:
    """The commonest vote or, under a threshold, the middle one. None where two votes, or the sides, are level."""

    def decide(cast: tuple[str, ...]) -> str | None:
        if threshold is not None and cast and all(map(labels.is_number, cast)):
            scores = sorted(cast, key=labels.as_number)
            low, high = scores[(len(cast) - 1) // 2], scores[len(cast) // 2]
            return low if (labels.as_number(low) < threshold) == (labels.as_number(high) < threshold) else None
        top = Counter(cast).most_common(2)
        return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None

    decided = {cast: decide(cast) for cast in set(votes.tolist())}
    return pd.Series([decided[cast] for cast in votes.tolist()], votes.index, dtype=TEXT)


def are_lists(column: pd.Series) -> bool:
    """Whether a column's cells are lists of a few values that repeat within them, which no set does."""
    cells = [lists.items(cell) or _BETWEEN.split(cell) for cell in sample_of(column)[0]]
    every = [list(map(str, each)) for each in cells]
    is_few = len({item for each in every for item in each}) <= 20 and not any(
        isinstance(item, dict | list) for each in cells for item in each
    )
    return is_few and sum(len(set(each)) < len(each) for each in every) > 0.3 * len(every)


def suggested(table: pd.DataFrame, rivals: Sequence[str]) -> str | None:
    """A value for `votes=`, if the table shows one and none of the `rivals` for the label is something else."""
    values = {name: set(sample_of(table[name])[0]) for name in table if is_named_so(name)}
    named = [name for name, own in values.items() if 1 < len(own) <= 10]
    found = ["/".join(named)] if len(named) > 1 and set.intersection(*(values[name] for name in named)) else []
    for name in list(table)[:200]:
        first = next(iter(lists.items(next(iter(sample_of(table[name])[0]), "")) or ()), None)
        found += [f"{name}.label"] if isinstance(first, dict) and "label" in first else [name] * are_lists(table[name])
    return found[0] if found and all(name in found or name in named for name in rivals) else None
