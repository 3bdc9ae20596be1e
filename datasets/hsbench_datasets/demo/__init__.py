"""Generated posts in three languages, so that a first run needs no network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import hsbench

if TYPE_CHECKING:
    import pandas as pd


def load(
    ctx: hsbench.LoaderContext, rows: Annotated[int, hsbench.Bounds(50, 10_000_000)] = 1500, seed: int = 0
) -> pd.DataFrame:
    """Synthetic posts, hostile only to invented groups, with authors and every user column."""
    from hsbench_datasets.demo.generator import generate

    return generate(ctx.language, rows, seed)


DATASETS = [
    hsbench.Dataset(
        f"demo-{language}",
        load,
        language,
        licence="MIT",
        concept="hate",
        label="generated as hostile to an invented group (1), or not (0); 4% of labels are flipped",
        faults="Synthetic: its scores show how hsbench works, and nothing about hate speech. Misspellings favour "
        "character n-grams, some words are hostile only from one location or age group, network helps, and gender, "
        "activity and profile are noise.",
        positive=("1",),
        synthetic=True,
    )
    for language in ("en", "pt", "de")
]
