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

    def encode() -> Any:
        known = _vectors(model)
        # Posts of like length together, so that little of a batch is padding.
        new = sorted(set(cleaned) - known.keys(), key=lambda post: (len(post), post))
        for start in range(0, len(new), 256):
            batch = new[start : start + 256]
            # Half precision hides the last digits, which vary with a post's neighbours in its batch.
            vectors = _encoder(model).encode(batch, batch_size=64, show_progress_bar=False).astype(np.float16)
            known.update(zip(batch, vectors, strict=True))
            ctx.monitor.progress("Embedding posts", start + len(batch), len(new))
        return np.stack([known[post] for post in cleaned])

    def save(vectors: Any, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, vectors=vectors)

    def load(path: Path) -> Any:
        with path.open("rb") as file, np.load(file) as saved:
            return saved["vectors"]

    return ctx.cached([model, cleaned], encode, save, load).astype(np.float32)


@lru_cache(maxsize=1)
def _vectors(model: str) -> dict[str, Any]:
    """What this process has embedded: under --test-on, a dataset comes back once for each of its partners."""
    return {}


@lru_cache(maxsize=1)
def _encoder(model: str) -> Any:
    from sentence_transformers import SentenceTransformer

    # With no device named, the library takes a GPU where there is one.
    return SentenceTransformer(model)


@hsbench.hookimpl
def hsbench_features() -> list[hsbench.Feature]:
    return [hsbench.Feature("sentence", sentence, prepare=embed, requires=("sentence_transformers",))]
