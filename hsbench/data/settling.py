"""From posts as they were read to posts that can be split: who wrote them, what ties them, and which are gone."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hsbench.data.posts import REMOVED, Posts
from hsbench.errors import Error
from hsbench.readers import authorship, values
from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import ABSENT, listing, locate
from hsbench.readers.joining import id_columns
from hsbench.storage.dtypes import matches

_GONE = (
    r"\\?[\[<(] ?(?:(?:comment|post|message|tweet) )?"
    r"(?:removed|deleted|unavailable|gelöscht|entfernt|supprimé|eliminad[oa]|removid[oa]|excluíd[oa]|silindi|已删除)"
    r"(?: by [a-z ]{1,20})? ?\\?[\]>)]"
    r"|this (?:tweet|post|comment|message) (?:is unavailable|(?:has been|was) (?:deleted|removed))"
    r"(?: by [a-z ]{1,20})?\.?(?: learn more\.?)?"
)
# Numbers and hashes, bare or after a word for a post. Any other id could be, or hold, a user's name.
_OPAQUE = (
    r"(?:(?:row|id|post|tweet|tw|comment|item|doc|msg|case|train|dev|test|[ptc])[-_]?)?-?\d+(?:[-_]\d+)*|[\da-f-]{16,}"
)
_LOOKED_AT = 100


def are_gone(texts: pd.Series) -> pd.Series:
    return matches(texts, _GONE, case=False)


def settle(posts: Posts, read: pd.DataFrame, params: Mapping[str, Any], shown: str) -> Posts:
    """`read` is the table under its own headings."""
    found = posts.headings
    posts = posts.rows(~are_gone(posts.table["text"]).to_numpy(), REMOVED)
    if posts.table.empty:
        raise Error(f"Every post of {shown} was removed or deleted.")
    read = read.iloc[posts.places]
    free = [name for name in read if name not in (found["text"], found["label"], *posts.faults)]
    guessed = [] if "author" in params else authorship.columns_of(read, free)
    names = authorship.table_of(read, list(dict.fromkeys(filter(None, [found.get("author"), *guessed]))), shown)
    names = names.reset_index(drop=True).dropna(axis="columns", how="all")
    table = (
        pd.DataFrame({**posts.table, "author": authorship.one_name_each(names)})
        if names.shape[1]
        else posts.table.drop(columns="author", errors="ignore")
    )
    grouped = [locate(name, list(read), shown) for name in dict.fromkeys(params["group"])]
    ties = pd.DataFrame({name: _ties(read, name, found.get("id")).array for name in grouped}, table.index)
    posts = replace(posts, table=table, names=names, ties=ties, own_ids=_are_opaque(posts, read, found, names))

    def called(name: str) -> str:
        # Where a column had to be given by number, the headings may be a post.
        by_number = any(str(params.get(column, "")).isdecimal() for column in found)
        return str(list(read).index(name) + 1) if by_number else name

    notes = [] if posts.card.test_only else [_on_authors(posts, list(map(called, names)), params.get("author") == "")]
    notes += [f"Also kept together: posts with the same {listing(list(map(called, grouped)))}."] * bool(grouped)
    if posts.is_users_own:
        used = [name for column, name in found.items() if column not in ("id", "name")] + [*names, *grouped]
        others = [name for name in free if name not in used][:_LOOKED_AT]
        if repeating := authorship.unused(read, others, posts.authors):
            notes.append(
                f"Not used, though it repeats as authors do: {listing(list(map(called, repeating)), 5)}. "
                "author= or group= keeps such posts on one side of a split."
            )
    if posts.has("age") and (fault := values.impossible_age(table["age"].set_axis(read.index), found["age"], shown)):
        notes.append(f"The column {called(found['age'])} holds birth years or impossible ages, and is not used.")
        posts = replace(posts, table=table.drop(columns="age"), faults={**posts.faults, "age": fault})
    return replace(posts, notes=(*posts.notes, *filter(None, notes)))


def _ties(read: pd.DataFrame, name: str, key: str | None) -> pd.Series:
    """A column's values. If those are other posts' ids, as a parent's or a twin's is, they tie those posts too."""
    values = authorship.names_in(read[name])
    for column in (column for column in id_columns(read, key) if column != name and values.count()):
        ids = authorship.names_in(read[column])
        # Small numbers may well be both threads and rows.
        is_reference = re.search("parent|reply", name.lower()) or not matches(values.dropna(), r"\d{1,7}").all()
        if is_reference and ids.nunique() > 0.9 * len(ids) and values.dropna().isin(ids).mean() > 0.5:
            linked = authorship.joined([values, ids], len(read))
            return values.groupby(linked).transform("first").where(linked >= 0)
    return values


def _on_authors(posts: Posts, columns: list[str], turned_off: bool) -> str:
    if not columns:
        why = "The author column is turned off" if turned_off else "No author column was found"
        return f"{why}, so one author may be on both sides of a split."
    told = [f"Posts that agree in any of {listing(columns)} have one author."] * (len(columns) > 1)
    if nameless := int((posts.authors < 0).sum()):
        told.append(f"{nameless:,} {'post has' if nameless == 1 else 'posts have'} no author.")
    return " ".join(told)


def _are_opaque(posts: Posts, read: pd.DataFrame, found: Mapping[str, str], names: pd.DataFrame) -> bool:
    """Whether the ids may be published: they name posts, and say nothing of who wrote them."""
    if "id" not in found:
        return True
    given = column_as_text(read[found["id"]]).str.strip()
    # An id that recurs with other texts is not a post's. It may well be its author's.
    clashes = (given.duplicated() & ~values.rounded(given) & ~given.str.lower().isin(ABSENT)).mean()
    leading = given.str.replace(r"[-_]\d+$", "", regex=True).str.lower().to_numpy()
    # In a user's file, 884412_7 may be the seventh post of a user. Loaders number sheets and rows so.
    if posts.is_users_own:
        clashes = max(clashes, matches(given, r"\d{4,}[-_]\d+").mean())
    authored = max((np.mean(leading == column.to_numpy()) for _, column in names.items()), default=0)
    return bool(matches(posts.table["id"], _OPAQUE, case=False).all()) and bool(clashes < 0.1 and authored < 0.5)
