"""Raters' votes of Yes, No or Unsure, and the majorities that they form."""

import re

import pandas as pd

from hsbench.errors import Error

ANSWERS = ("yes", "no", "unsure")
FEWEST = 3
_SPELLINGS = {"y": "yes", "n": "no", "u": "unsure", "?": "unsure", "not sure": "unsure"}
_SPELLINGS |= {"1": "yes", "0": "no", "true": "yes", "false": "no"}
_NAME = re.compile(r"(?:vote|rater|rating|annotator|judge|coder|worker)(?![a-z]{2})", re.IGNORECASE)


def read(posts: pd.DataFrame, source: str) -> pd.DataFrame:
    """The columns of votes: those named so (`vote1`, `rater_b`), or else those of nothing but the three answers.

    A column `votes` may hold them all, as in `Yes;No;Yes`.
    """
    own = posts.select_dtypes("str").drop(columns=["id", "text"], errors="ignore")
    tidy = own.apply(lambda column: column.str.strip().str.lower().replace("", None))
    names = [name for name in tidy if _NAME.match(name) and not name.lower().endswith(("id", "name"))]
    if listed := [name for name in tidy if name.lower() == "votes"]:
        lists = (
            tidy[listed[0]].str.findall(r"not sure|[\w?]+").map(lambda votes: votes if isinstance(votes, list) else [])
        )
        cast = pd.DataFrame(lists.tolist(), posts.index, dtype="str").add_prefix("vote ")
    else:
        answers = [
            name for name in tidy if name != "label" and tidy[name].count() and tidy[name].dropna().isin(ANSWERS).all()
        ]
        cast = tidy[names or answers]
    cast = cast.replace(_SPELLINGS)
    for name, column in cast.items():
        for line, vote in column[column.notna() & ~column.isin(ANSWERS)].items():
            raise Error(
                f"Line {line} of {source}: '{vote[:40]}' under {name} is not a vote.", "Write Yes, No or Unsure."
            )
    return cast


def tallies(cast: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({answer: (cast == answer).sum(axis="columns") for answer in ANSWERS})


def verdicts(cast: pd.DataFrame) -> pd.Series:
    """`yes` or `no` where more than half of a post's raters say so, and otherwise why it has no label."""
    counts = tallies(cast)
    total = counts.sum(axis="columns")
    verdict = pd.Series("no majority of Yes or No", cast.index)
    verdict = verdict.mask(2 * counts["yes"] > total, "yes").mask(2 * counts["no"] > total, "no")
    return verdict.mask(total < FEWEST, f"fewer than {FEWEST} votes")
