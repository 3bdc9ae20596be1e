"""MLMA (Ousidhoum et al. 2019), in three languages."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("mlma")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """Tweets that each have a set of labels, to slice by `target` and `group`."""
    posts = ctx.read_dataset(ctx.fetch(_FILES[0]), files=f"{ctx.language}_dataset.csv", text="tweet", label="sentiment")
    return posts[["text", "label", "target", "group"]].assign(id=posts["HITId"])


DATASETS = [
    hsbench.Dataset(
        f"mlma-{language}",
        load,
        language,
        licence="MIT",
        citation="Ousidhoum, Lin, Zhang, Song and Yeung (2019), Multilingual and Multi-Aspect Hate Speech Analysis, "
        "EMNLP-IJCNLP",
        bibtex=bibtex("ousidhoum2019"),
        concept="hate",
        label="any set of labels that holds hateful, against the other sets of abusive, offensive, disrespectful, "
        "fearful and normal",
        faults="Most posts that are not hate are offensive or abusive, and the English and French labels can "
        "hardly be learned. The texts were published cleaned, the English ones without stop words. No "
        "authors, and no official split.",
        positive=("hateful",),
        files=_FILES,
    )
    for language in ("en", "fr", "ar")
]
