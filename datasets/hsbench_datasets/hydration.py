"""Joining published labels to tweets that the user has."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import hsbench
from hsbench import text

if TYPE_CHECKING:
    import pandas as pd

# What the published dataset says is never replaced by the user's file.
_PUBLISHED = ["id", "text", "label", "split", "fold"]


def own_file(ctx: hsbench.LoaderContext, dataset: str, pattern: str) -> Path | None:
    """The one file of the user's that matches in a dataset's folder."""
    found = sorted((ctx.data_dir / dataset).glob(pattern))
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise hsbench.Error(
            f"{found[0].parent} holds several files that could be meant: {names}.", "Keep one, or name it."
        )
    return found[0] if found else None


def with_authors(ctx: hsbench.LoaderContext, posts: pd.DataFrame, tweets: Path | None) -> pd.DataFrame:
    """The posts with the columns of the tweet that has the same cleaned text, where one author alone wrote it."""
    if tweets is None:
        return posts
    theirs = ctx.read_posts(tweets)
    theirs.index = text.clean(theirs["text"], "tweet", ctx.language)
    if "author" in theirs:
        theirs = theirs[theirs.groupby(level=0)["author"].transform("nunique") <= 1]
    theirs = theirs[~theirs.index.duplicated() & (theirs.index != "")]
    keys = text.clean(posts["text"], "tweet", ctx.language)
    matched = sum(key in theirs.index for key in keys)
    if not matched:
        raise hsbench.Error(f"No tweet in {tweets.name} has the text of a post of this dataset.", "Check tweets=.")
    ctx.note(f"{matched:,} of {len(posts):,} posts were matched by text to a tweet of one author.")
    columns = theirs.drop(columns=[*_PUBLISHED, *posts], errors="ignore")
    return posts.join(columns.reindex(keys).set_axis(posts.index))
