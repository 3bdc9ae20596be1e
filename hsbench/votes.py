"""Raters' votes of Yes, No or Unsure, and the majorities that they form."""

import re
from collections.abc import Sequence

import pandas as pd

from hsbench.errors import Error, unknown
from hsbench.storage.dtypes import TEXT

ANSWERS = ("yes", "no", "unsure")
FEWEST = 3
_SPELLINGS = {"y": "yes", "n": "no", "u": "unsure", "?": "unsure", "not sure": "unsure"}
_SPELLINGS |= {"1": "yes", "0": "no", "true": "yes", "false": "no"}
_NAMED = re.compile(r"(?:vote|rater|rating|annotator|judge|coder|worker|label(?=.?\d))(?![a-z]{2})", re.IGNORECASE)
_ABOUT_A_VOTE = re.compile(r"(?:id|name|count|total|comment|note|time|date|confidence)s?$", re.IGNORECASE)
_OUTCOME = re.compile(r"final|majorit|gold|consensus|verdict|decision|adjudic|result|agree", re.IGNORECASE)
_NO_VOTE = ["", "na", "n/a", "nan", "null", "-"]


def read(posts: pd.DataFrame, source: str, columns: Sequence[str] = (), all_raters: bool = False) -> pd.DataFrame:
    """The given columns of votes, or else those named so (`vote1`, `rater_b`), or three that hold little else.

    A column `votes` may hold them all, as in `Yes;No;Yes`. With `all_raters`, every column that looks like votes is.
    """
    own = posts.loc[:, posts.dtypes == TEXT].drop(columns=["id", "text"], errors="ignore")
    tidy = pd.DataFrame({name: column.str.strip().str.lower() for name, column in own.items()}, posts.index)
    tidy = tidy.mask(tidy.isin(_NO_VOTE))
    if absent := [name for name in columns if name not in tidy]:
        raise unknown("column", absent[0], tidy.columns, f" in {source}")
    listed = [name for name in tidy if name.lower() == "votes" and tidy[name].str.contains(r"\w\W+\w", na=False).any()]
    if listed and not columns:
        lists = [re.findall(r"not sure|[\w?]+", votes) for votes in tidy[listed[0]].fillna("")]
        cast = pd.DataFrame(lists, posts.index, dtype=TEXT).add_prefix("vote ")
    else:
        cast = tidy[list(dict.fromkeys(columns)) or _columns(tidy, source, all_raters)]
    cast = cast.replace(_SPELLINGS)
    for name, column in cast.items():
        for line, vote in column[column.notna() & ~column.isin(ANSWERS)].items():
            cause = f"Line {line} of {source}: '{vote[:40]}' under {name} is not a vote."
            raise Error(cause, "Write Yes, No or Unsure.")
    return cast


def is_named_so(heading: str) -> bool:
    """Whether a heading is that of a rater's votes."""
    return bool(_NAMED.match(heading) and not _ABOUT_A_VOTE.search(heading))


def _columns(tidy: pd.DataFrame, source: str, all_raters: bool) -> list[str]:
    tidy = tidy[[name for name in tidy if not _OUTCOME.search(name)]]
    named = list(filter(is_named_so, tidy))
    worded = [*ANSWERS, "y", "n", "u", "not sure"]
    alike = [name for name in tidy if name not in (*named, "label") and tidy[name].dropna().isin(worded).mean() > 0.5]
    if all_raters or (not named and len(alike) <= FEWEST):
        return named + alike
    # Yes and No alone may be any flag, but only a rater is unsure.
    if not named or any(tidy[name].eq("unsure").any() for name in alike):
        cause = f"It is not plain which columns of {source} are raters' votes."
        raise Error(cause, f"List them, as in votes={'/'.join(named + alike)}.")
    return named


def tallies(cast: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({answer: (cast == answer).sum(axis="columns") for answer in ANSWERS})


def verdicts(cast: pd.DataFrame) -> pd.Series:
    """`yes` or `no` where more than half of a post's raters say so, and otherwise why it has no label."""
    counts = tallies(cast)
    total = counts.sum(axis="columns")
    verdict = pd.Series("no majority of Yes or No", cast.index)
    verdict = verdict.mask(2 * counts["yes"] > total, "yes").mask(2 * counts["no"] > total, "no")
    return verdict.mask(total < FEWEST, f"fewer than {FEWEST} votes")
