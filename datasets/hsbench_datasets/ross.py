"""Ross et al. (2016)."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.hydration import with_authors
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("ross")


def load(ctx: hsbench.LoaderContext, tweets: Path | None = None) -> pd.DataFrame:
    """German tweets on refugees, each judged by two annotators."""
    table = ctx.read_table(ctx.fetch(_FILES[0]), sep=",", quotes=True)
    cast = table.filter(like="HatespeechOrNot")
    label = (cast == "YES").sum(axis="columns").map({0: "none", 1: "one", 2: "both"})
    posts = table.assign(text=table["Tweet"], label=label, votes=list(cast.itertuples(index=False, name=None)))
    posts = posts[["text", "label", "votes"]]
    return with_authors(ctx, posts, tweets)


DATASETS = [
    hsbench.Dataset(
        "ross",
        load,
        "de",
        licence="CC BY-SA 3.0",
        citation="Ross, Rist, Carbonell, Cabrera, Kurowsky and Wojatzki (2016), Measuring the Reliability of Hate "
        "Speech Annotations: The Case of the European Refugee Crisis, NLP4CMC III",
        bibtex=bibtex("ross2016"),
        concept="hate",
        label="hate to one annotator or both, against none",
        faults="Only 469 posts, and the annotators agree on 54 of the 154 hateful ones. No ids or authors.",
        positive=("one", "both"),
        files=_FILES,
    )
]
