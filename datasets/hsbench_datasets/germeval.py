"""GermEval 2018."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("germeval2018")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """German tweets labelled abuse, insult, profanity or other, with an official test set."""
    posts = ctx.read_dataset(map(ctx.fetch, _FILES), sep="tab", header=False, quotes=False, text=1, label=3)
    return posts[["text", "label", "split"]].assign(text=posts["text"].str.replace("|LBR|", "\n"))


DATASETS = [
    hsbench.Dataset(
        "germeval2018",
        load,
        "de",
        licence="CC BY 4.0",
        citation="Wiegand, Siegel and Ruppenhofer (2018), Overview of the GermEval 2018 Shared Task on the "
        "Identification of Offensive Language, GermEval workshop",
        bibtex=bibtex("wiegand2018"),
        concept="offence",
        label="offensive (abuse, insult or profanity), which is wider than hate, against other",
        faults="No authors are given, so cross-validation may reward recognising them; prefer --split official.",
        positive=("abuse", "insult", "profanity"),
        files=_FILES,
    )
]
