"""GAHD (Goldzycher, Röttger and Schneider 2024)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("gahd")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """German posts that were written or picked to mislead a model, with votes and an official split."""
    columns = {"id": "gahd_id", "label": "label", "author": "", "votes": "annotator_labels"}
    posts = ctx.read_dataset(ctx.fetch(_FILES[0]), **columns)
    return posts[["id", "text", "label", "votes", "split", "round", "source", "contrastive_gahd_id"]]


DATASETS = [
    hsbench.Dataset(
        "gahd",
        load,
        "de",
        licence="CC BY 4.0",
        citation="Goldzycher, Röttger and Schneider (2024), Improving Adversarial Data Collection by Supporting "
        "Annotators: Lessons from GAHD, a German Hate Speech Dataset, NAACL",
        bibtex=bibtex("goldzycher2024"),
        concept="hate",
        label="hate (1), against the rest (0)",
        faults="Adversarial, so its scores are below those on natural posts. 1,300 posts name a contrasting twin, "
        "which cross-validation keeps on their side. Most posts have one vote, and one is empty.",
        positive=("1",),
        files=_FILES,
        group=("contrastive_gahd_id",),
    )
]
