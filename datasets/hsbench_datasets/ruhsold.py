"""RUHSOLD (Rizwan, Shakeel and Karim 2020)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("ruhsold")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """Tweets in Roman Urdu, labelled abusive or normal, with an official split."""
    posts = ctx.read_dataset(map(ctx.fetch, _FILES), sep="tab", header=False, text=1, label=2)
    return posts.assign(label=posts["label"].map({"0": "abusive", "1": "normal"}))


DATASETS = [
    hsbench.Dataset(
        "ruhsold",
        load,
        "ur",
        licence="MIT",
        citation="Rizwan, Shakeel and Karim (2020), Hate-Speech and Offensive Language Detection in Roman Urdu, EMNLP",
        bibtex=bibtex("rizwan2020"),
        concept="offence",
        label="abusive or offensive (0 in the files), against normal (1)",
        faults="Urdu in Latin letters, mixed with English, so a list of Urdu stop words finds nothing. No authors.",
        positive=("abusive",),
        files=_FILES,
    )
]
