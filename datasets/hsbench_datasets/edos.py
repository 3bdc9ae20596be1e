"""EDOS (Kirk et al. 2023)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("edos")
_CLASSES = {"1": "threats", "2": "derogation", "3": "animosity", "4": "prejudice"}


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """English posts, labelled with one of four kinds of sexism or none, with an official split."""
    posts = ctx.read_dataset(ctx.fetch(_FILES[0]), label="label_category")
    label = posts["label"].str.slice(0, 1).map(_CLASSES).fillna(posts["label"])
    return posts[["text", "split"]].assign(id=posts["rewire_id"].str.replace("sexism2022_english-", ""), label=label)


DATASETS = [
    hsbench.Dataset(
        "edos",
        load,
        "en",
        licence="CC0 1.0",
        citation="Kirk, Yin, Vidgen and Röttger (2023), SemEval-2023 Task 10: Explainable Detection of Online "
        "Sexism, SemEval",
        bibtex=bibtex("kirk2023"),
        concept="sexism",
        label="threats, derogation, animosity or prejudice, against none",
        faults="Sexism alone: other hate is labelled none. No authors.",
        positive=tuple(_CLASSES.values()),
        files=_FILES,
    )
]
