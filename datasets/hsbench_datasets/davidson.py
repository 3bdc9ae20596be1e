"""Davidson et al. (2017)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("davidson")
_CLASSES = {"0": "hate", "1": "offensive", "2": "neither"}


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """English tweets with words from a hate lexicon, labelled hate, offensive or neither."""
    table = ctx.read_table(ctx.fetch(_FILES[0]), sep=",", quotes=True)
    # The file counts each class's votes, and does not say whose they were.
    counts = table[["hate_speech", "offensive_language", "neither"]].astype(int).to_numpy().tolist()
    votes = [
        ("hate",) * hate + ("offensive",) * offensive + ("neither",) * neither for hate, offensive, neither in counts
    ]
    posts = table.assign(id=table.iloc[:, 0], text=table["tweet"], label=table["class"].map(_CLASSES), votes=votes)
    return posts[["id", "text", "label", "votes"]]


DATASETS = [
    hsbench.Dataset(
        "davidson",
        load,
        "en",
        licence="MIT",
        citation="Davidson, Warmsley, Macy and Weber (2017), Automated Hate Speech Detection and the Problem of "
        "Offensive Language, ICWSM",
        bibtex=bibtex("davidson2017"),
        concept="hate",
        label="hate, against offensive and neither",
        faults="Sampled by keyword, so a few words nearly give the label. Under 6% is hate. No authors.",
        positive=("hate",),
        files=_FILES,
    )
]
