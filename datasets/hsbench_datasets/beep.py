"""BEEP! (Moon, Cho and Lee 2020)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("beep")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """Korean comments on entertainment news, labelled hate, offensive or none."""
    posts = ctx.read_dataset(map(ctx.fetch, _FILES), text="comments", label="hate")
    return posts[["text", "label"]].assign(split=posts["split"].replace("dev", "test"))


DATASETS = [
    hsbench.Dataset(
        "beep",
        load,
        "ko",
        licence="CC BY-SA 4.0",
        citation="Moon, Cho and Lee (2020), BEEP! Korean Corpus of Online News Comments for Toxic Speech Detection, "
        "SocialNLP",
        bibtex=bibtex("moon2020"),
        concept="hate",
        label="hate, against offensive and none",
        faults="The test labels are not public, so the development part of 471 posts is the test part here. No "
        "authors.",
        positive=("hate",),
        files=_FILES,
    )
]
