"""Ibrohim and Budi (2019)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("ibrohim")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """Indonesian tweets, labelled hate, abusive without hate, or neither."""
    posts = ctx.read_dataset(ctx.fetch(_FILES[0]), encoding="cp1252", text="Tweet", label="HS")
    label = posts["Abusive"].map({"1": "abusive", "0": "neither"}).mask(posts["label"] == "1", "hate")
    return posts[["text"]].assign(label=label)


DATASETS = [
    hsbench.Dataset(
        "ibrohim",
        load,
        "id",
        licence="CC BY-NC-SA 4.0",
        citation="Ibrohim and Budi (2019), Multi-label Hate Speech and Abusive Language Detection in Indonesian "
        "Twitter, Third Workshop on Abusive Language Online",
        bibtex=bibtex("ibrohim2019"),
        concept="hate",
        label="hate (the column HS), against abusive and neither",
        faults="Mentions are written USER. Emoji and line breaks were saved as escapes, which are decoded. Half of "
        "the posts end in a stray apostrophe. No authors, and no official split.",
        positive=("hate",),
        files=_FILES,
    )
]
