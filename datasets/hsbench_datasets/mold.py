"""MOLD 1.0 (Gaikwad et al. 2021)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("mold")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """Marathi tweets, labelled offensive or not, with an official split."""
    return ctx.read_dataset(map(ctx.fetch, _FILES), text="Tweet", label="Class")


DATASETS = [
    hsbench.Dataset(
        "mold",
        load,
        "mr",
        licence="CC BY 4.0",
        citation="Gaikwad, Ranasinghe, Zampieri and Homan (2021), Cross-lingual Offensive Language Identification "
        "for Low Resource Languages: The Case of Marathi, RANLP",
        bibtex=bibtex("gaikwad2021"),
        concept="offence",
        label="offensive, against not offensive",
        faults="Only 2,499 posts. No authors.",
        positive=("offensive",),
        files=_FILES,
    )
]
