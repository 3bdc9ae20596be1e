"""COLD (Deng et al. 2022)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("cold")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """Chinese posts on race, gender and region, labelled offensive or safe, with an official split."""
    posts = ctx.read_dataset(map(ctx.fetch, _FILES), text="TEXT", label="label")
    return posts[["text", "split", "topic"]].assign(label=posts["label"].map({"1": "offensive", "0": "safe"}))


DATASETS = [
    hsbench.Dataset(
        "cold",
        load,
        "zh",
        licence="Apache-2.0",
        citation="Deng, Zhou, Sun, Zheng, Mi, Meng and Huang (2022), COLD: A Benchmark for Chinese Offensive "
        "Language Detection, EMNLP",
        bibtex=bibtex("deng2022"),
        concept="offence",
        label="offensive, against safe",
        faults="No authors. Posts were picked on three topics, and nearly half are offensive, which no forum is.",
        positive=("offensive",),
        files=_FILES,
    )
]
