"""Waseem and Hovy (2016)."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.hydration import own_file
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("waseem-hovy")


def load(ctx: hsbench.LoaderContext, tweets: Path | None = None) -> pd.DataFrame:
    """English tweets labelled racism, sexism or none. Only the labels are public: bring the tweets."""
    tweets = tweets or own_file(ctx, "waseem-hovy", "tweets.*")
    if tweets is None:
        raise hsbench.Error(
            "waseem-hovy publishes tweet ids and labels, but no text.",
            f"Give your copy of the tweets as waseem-hovy:tweets=PATH, or save it as tweets.jsonl or tweets.csv in "
            f"{ctx.data_dir / 'waseem-hovy'}. It may be Twitter v1.1 or twarc v2 JSON Lines, "
            "or a table with id and text.",
        )
    labels = ctx.read_table(ctx.fetch(_FILES[0]), header=False, sep=",").set_axis(["id", "label"], axis="columns")
    return join(ctx, labels, ctx.read_posts(tweets, required=("id", "text")))


def join(ctx: hsbench.LoaderContext, labels: pd.DataFrame, tweets: pd.DataFrame) -> pd.DataFrame:
    conflicting = labels.groupby("id")["label"].transform("nunique") > 1
    ctx.drop("conflicting labels", labels["label"][conflicting])
    labels = labels[~conflicting]
    ctx.drop("repeated row", labels["label"][labels.duplicated("id")])
    labels = labels.drop_duplicates("id")

    tweets = tweets[tweets["text"] != ""].drop(columns="label", errors="ignore").drop_duplicates("id")
    found = labels["id"].isin(tweets["id"])
    digits = tweets["id"].str.fullmatch(r"(?:\d{15}0+|.*[eE]\+.*)")
    if not found.any() or digits.mean() > 0.9:
        hint = "If a spreadsheet has rounded the ids, export them again as text."
        raise hsbench.Error("The ids of the tweets are not those that waseem-hovy labels.", hint)
    ctx.drop("tweet missing", labels["label"][~found])
    return labels.merge(tweets, on="id")


DATASETS = [
    hsbench.Dataset(
        "waseem-hovy",
        load,
        "en",
        licence="none stated",
        citation="Waseem and Hovy (2016), Hateful Symbols or Hateful People? Predictive Features for Hate Speech "
        "Detection on Twitter, NAACL Student Research Workshop",
        bibtex=bibtex("waseem2016"),
        concept="hate",
        label="racism or sexism, against none",
        faults="Three authors wrote most of the hate, so a random split rewards recognising them. Many tweets have "
        "been deleted. 58 ids have conflicting labels, and are dropped.",
        positive=("racism", "sexism"),
        files=_FILES,
        bring="the tweets (tweets=PATH)",
        brought="tweets.*",
    )
]
