"""Invented posts with every column, to try components on."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hsbench.readers.columns import COUNTS, FLAGS

_WORDS = (
    ("the", "Zorblins", "are", "so", "kind", "lovely", "day", "at", "market", "🙂", "@friend", "café", "12"),
    ("the", "Zorblins", "are", "so", "VILE", "awful", "GO", "away", "market", "!!!", "#out", "übel", "12"),
)


def sample_posts(rows: int = 120, seed: int = 0, extra: Iterable[str] = ()) -> pd.DataFrame:
    """A table as a transformer gets it, with labels. Each `extra` column that hsbench does not know holds numbers."""
    rng = np.random.default_rng(seed)
    label, author = np.arange(rows) % 2, rng.integers(rows // 4 + 1, size=rows)
    columns = {
        "id": [f"post-{row}" for row in range(rows)],
        "text": [" ".join(rng.choice(_WORDS[each], rng.integers(3, 15))) for each in label],
        "label": label,
        **{name: [f"{name} {each}" for each in author] for name in ("author", "name", "handle", "bio")},
        "age": 18.0 + 7 * author % 45,
        "gender": np.array(["female", "male"])[author % 2],
        "location": np.array(["Northmere", "Southfen", "Westmoor"])[author % 3],
        **{name: np.round(rng.lognormal(5, 2, rows))[author] for name in COUNTS},
        **{name: rng.integers(2, size=rows).astype(float)[author] for name in FLAGS},
    }
    return pd.DataFrame({**{name: rng.integers(5, size=rows).astype(float) for name in extra}, **columns})
