"""The feature `sentence`: each post as one vector from a pretrained sentence-transformers model."""

from contextlib import suppress
from functools import lru_cache
from importlib.metadata import version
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


def embed(ctx: hsbench.PrepareContext, posts: Any, model: str, clean: Literal["tweet", "none"]) -> Any:
    """A post's vector depends on no other post and on no label, so one pass serves every fold."""
    import numpy as np

    cleaned, weights = text.clean(posts["text"], clean, ctx.language), _weights(model)

    def encode() -> Any:
        known = _vectors(weights)
        # `predict` may stream any number of posts through here.
        if len(known) > 200_000:
            known.clear()
        # Posts of like length together, so that little of a batch is padding.
        new = sorted(set(cleaned) - known.keys(), key=lambda post: (len(post), post))
        for start in range(0, len(new), 256):
            batch = new[start : start + 256]
            # Half precision hides the last digits, which vary with a post's neighbours in its batch.
            vectors = _encoder(model, weights).encode(batch, batch_size=64, show_progress_bar=False).astype(np.float16)
            known.update(zip(batch, vectors, strict=True))
            ctx.monitor.progress("Embedding posts", start + len(batch), len(new))
        return np.stack([known[post] for post in cleaned])

    def save(vectors: Any, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, vectors=vectors)

    def load(path: Path) -> Any:
        with path.open("rb") as file, np.load(file) as saved:
            return saved["vectors"]

    return ctx.cached([weights, cleaned], encode, save, load).astype(np.float32)


def _weights(model: str) -> str:
    """What a name stands for now: a folder's files, or a commit on the Hub (offline, the last one downloaded)."""
    if (folder := Path(model).absolute()).is_dir():
        stamps = {file: file.stat() for file in sorted(folder.rglob("*")) if file.is_file()}
        return repr([(file, at.st_size, at.st_mtime_ns, at.st_ctime_ns) for file, at in stamps.items()])
    from huggingface_hub import hf_hub_download

    # The library looks for a bare name among its own models too.
    for name in [f"sentence-transformers/{model}"] * ("/" not in model):
        with suppress(OSError):
            return hf_hub_download(name, "config.json")
    # The path holds the commit.
    return hf_hub_download(model, "config.json")


def _depends(model: str) -> list[str]:
    return [_weights(model), version("torch"), version("transformers")]


@lru_cache(maxsize=1)
def _vectors(weights: str) -> dict[str, Any]:
    """What this process has embedded: under --test-on, a dataset comes back once for each of its partners."""
    return {}


@lru_cache(maxsize=1)
def _encoder(model: str, weights: str = "") -> Any:
    from sentence_transformers import SentenceTransformer

    # With no device named, the library takes a GPU where there is one.
    return SentenceTransformer(model)


@hsbench.hookimpl
def hsbench_features() -> list[hsbench.Feature]:
    return [
        hsbench.Feature(
            "sentence",
            sentence,
            prepare=embed,
            steady=True,
            pretrained=True,
            title="pretrained sentence embeddings",
            depends=_depends,
            requires=("sentence_transformers",),
        )
    ]
