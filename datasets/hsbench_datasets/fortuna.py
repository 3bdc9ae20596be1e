"""Fortuna et al. (2019)."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import hsbench
from hsbench_datasets.hydration import with_authors
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_BINARY, _HIERARCHICAL = _FILES = pinned("fortuna")


def load(
    ctx: hsbench.LoaderContext, labels: Literal["hierarchical", "binary"] = "hierarchical", tweets: Path | None = None
) -> pd.DataFrame:
    """Portuguese tweets, with the experts' hierarchical labelling or the non-experts' binary one."""
    remote, column = (_HIERARCHICAL, "Hate.speech") if labels == "hierarchical" else (_BINARY, "hatespeech_comb")
    table = ctx.read_table(ctx.fetch(remote), sep=",", quotes=True)
    return with_authors(ctx, table[["text"]].assign(label=table[column]), tweets)


DATASETS = [
    hsbench.Dataset(
        "fortuna",
        load,
        "pt",
        licence="research use only",
        citation="Fortuna, Rocha da Silva, Soler-Company, Wanner and Nunes (2019), A Hierarchically-Labeled Portuguese "
        "Hate Speech Dataset, Third Workshop on Abusive Language Online",
        bibtex=bibtex("fortuna2019"),
        concept="hate",
        label="any class of hate (1), against none (0)",
        faults="No ids or authors, so one author may be on both sides of a split. The two labellings disagree. The "
        "default is the experts' hierarchical one, with 1,228 hateful posts, which Fehn Unsvåg and Gambäck used. "
        "labels=binary is the non-experts', with 1,788, on which the dataset's paper reports its baseline.",
        positive=("1",),
        files=_FILES,
    )
]
