"""The feature `sentence`: each post as one vector from a pretrained sentence-transformers model."""

from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import hsbench
from hsbench import text

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def sentence(ctx: hsbench.Context, model: str = DEFAULT_MODEL, clean: Literal["tweet", "none"] = "tweet") -> Any:
    """A pretrained sentence embedding; `model` is a name on the Hugging Face Hub, or a folder."""
    if not ctx.readable:
        raise hsbench.Skip("its words are replaced by numbers, which a pretrained model cannot read")
    from sklearn.preprocessing import FunctionTransformer

    # Nothing is left to learn: `embed` has done the work, and the engine scales the block.
    return FunctionTransformer()


def embed(ctx: hsbench.Context, posts: Any, model: str, clean: Literal["tweet", "none"]) -> Any:
    """A post's vector depends on no other post and on no label, so one pass serves every fold."""
    import numpy as np

    cleaned = text.clean(posts["text"], clean, ctx.language)
    rows = {post: row for row, post in enumerate(dict.fromkeys(cleaned))}

    def encode() -> Any:
        encoder, parts = _encoder(model), []
        # Posts of like length together, so that little of a batch is padding.
        order = sorted(rows, key=len)
        for start in range(0, len(order), 256):
            parts.append(encoder.encode(order[start : start + 256], batch_size=64, show_progress_bar=False))
            ctx.monitor.progress("Embedding posts", min(start + 256, len(order)), len(order))
        return np.concatenate(parts)[np.argsort([rows[post] for post in order])]

    def save(vectors: Any, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, vectors=vectors)

    def load(path: Path) -> Any:
        with path.open("rb") as file, np.load(file) as saved:
            return saved["vectors"]

    return ctx.cached([model, list(rows)], encode, save, load)[[rows[post] for post in cleaned]]


@lru_cache(maxsize=1)
def _encoder(model: str) -> Any:
    from sentence_transformers import SentenceTransformer

    # With no device named, the library takes a GPU where there is one.
    return SentenceTransformer(model)


@hsbench.hookimpl
def hsbench_features() -> list[hsbench.Feature]:
    return [hsbench.Feature("sentence", sentence, prepare=embed, requires=("sentence_transformers",))]
