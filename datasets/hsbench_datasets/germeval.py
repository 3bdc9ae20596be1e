"""GermEval 2018."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("germeval2018")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """German tweets labelled abuse, insult, profanity or other, with an official test set."""
    import pandas as pd

    parts = []
    for split, remote in zip(("train", "test"), _FILES, strict=True):
        table = ctx.read_table(ctx.fetch(remote), sep="\t", header=False, quotes=False)
        parts.append(pd.DataFrame({"text": table["1"].str.replace("|LBR|", "\n"), "label": table["3"], "split": split}))
    return pd.concat(parts)


DATASETS = [
    hsbench.Dataset(
        "germeval2018",
        load,
        "de",
        licence="CC BY 4.0",
        citation="Wiegand, Siegel and Ruppenhofer (2018), Overview of the GermEval 2018 Shared Task on the "
        "Identification of Offensive Language, GermEval workshop",
        label="offensive (abuse, insult or profanity), which is wider than hate, against other",
        faults="No authors are given, so cross-validation may reward recognising them; prefer --split official.",
        positive=("abuse", "insult", "profanity"),
        files=_FILES,
    )
]
