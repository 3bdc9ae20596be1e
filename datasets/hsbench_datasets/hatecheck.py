"""HateCheck and Multilingual HateCheck."""

from __future__ import annotations

from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_CITATIONS = {
    "en": "Röttger, Vidgen, Nguyen, Waseem, Margetts and Pierrehumbert (2021), HateCheck: Functional Tests for Hate "
    "Speech Detection Models, ACL",
    **dict.fromkeys(
        ("de", "pt"),
        "Röttger, Seelawi, Nozza, Talat and Vidgen (2022), Multilingual HateCheck: Functional Tests for Multilingual "
        "Hate Speech Detection Models, Sixth Workshop on Online Abuse and Harms",
    ),
}


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """A test suite of written cases, to slice by `functionality` and `target_ident`."""
    table = ctx.read_table(ctx.fetch(pinned(f"hatecheck-{ctx.language}")[0]), sep=",", quotes=True)
    names = {"case_id": "id", "mhc_case_id": "id", "test_case": "text", "label_gold": "label"}
    return table.rename(columns=names)[["id", "text", "label", "functionality", "target_ident"]]


DATASETS = [
    hsbench.Dataset(
        f"hatecheck-{language}",
        load,
        language,
        licence="CC BY 4.0",
        citation=citation,
        bibtex=bibtex("rottger2021" if language == "en" else "rottger2022"),
        concept="hate",
        label="hateful, against non-hateful",
        faults="Cases are filled-in templates, not posts: they expose weaknesses, and estimate no real-world score. "
        "Cases of one template are alike, so intervals are too narrow.",
        positive=("hateful",),
        files=pinned(f"hatecheck-{language}"),
        test_only=True,
    )
    for language, citation in _CITATIONS.items()
]
