"""The hate task of TweetEval."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("tweeteval-hate")


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """English tweets on immigrants and women (HatEval), with an official split."""
    import pandas as pd

    # Texts and labels align by line, blank lines included.
    lines = {
        Path(each.path).stem: ctx.fetch(each).read_bytes().decode().removesuffix("\n").split("\n") for each in _FILES
    }
    return pd.concat(
        pd.DataFrame({"text": lines[f"{split}_text"], "label": lines[f"{split}_labels"], "split": split})
        for split in ("train", "val", "test")
    )


DATASETS = [
    hsbench.Dataset(
        "tweeteval-hate",
        load,
        "en",
        licence="CC BY-NC 4.0",
        citation="Basile et al. (2019), SemEval-2019 Task 5: Multilingual Detection of Hate Speech Against Immigrants "
        "and Women in Twitter; Barbieri, Camacho-Collados, Espinosa Anke and Neves (2020), TweetEval, "
        "Findings of EMNLP",
        bibtex=bibtex("basile2019", "barbieri2020"),
        concept="hate",
        label="hate against immigrants or women (1), against the rest (0)",
        faults="231 test posts stand word for word in the training part, 90 of them with the opposite label. Eight "
        "posts are blank. No authors.",
        positive=("1",),
        files=_FILES,
    )
]
