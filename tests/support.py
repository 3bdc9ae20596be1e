from pathlib import Path
from textwrap import dedent

import numpy as np

import hsbench
from hsbench.data import loading
from hsbench.plugin.registry import Registry

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"


def load(spec):
    return loading.load(loading.request(spec, Registry()))


def quick(datasets, features="word-tfidf", models="lr", **options):
    return hsbench.run(datasets, features, models, **{"resamples": 200, "jobs": 1, **options})


def scores(board):
    frame = board.to_frame()
    assert (frame["status"] == "ok").all(), frame["reason"].tolist()
    return frame["score"].tolist()


def same_predictions(one, other):
    first, second = (
        each.sort_values(["dataset", "features", "model", "repeat", "id"])[["fold", "score", "prediction"]]
        for each in (one, other)
    )
    return np.array_equal(first, second)


def plugin(source, name="mine.py"):
    """Write a one-file plugin. FEATURES, MODELS and DATASETS in it are registered."""
    head = (
        "import os, time, pathlib\nimport numpy as np\nimport hsbench\n"
        "from sklearn.base import BaseEstimator, TransformerMixin\n"
        "from sklearn.preprocessing import FunctionTransformer\n"
    )
    hooks = "".join(
        f"\n@hsbench.hookimpl\ndef hsbench_{kind}():\n    return globals().get('{kind.upper()}', [])\n"
        for kind in ("features", "models", "datasets")
    )
    Path(name).write_text(head + dedent(source) + hooks)
    return name


def invented(posts, words, seed=0, vocabulary=150):
    """Posts of random words, no two of which are alike."""
    drawn = np.random.default_rng(seed).integers(vocabulary, size=(posts, words)).tolist()
    return [" ".join(f"w{word}ni" for word in post) for post in drawn]


# Features of the `signals` fixture.
SIGNALS = """
def noisy(ctx, size: float = 1):
    rng = np.random.default_rng(ctx.seed)
    return FunctionTransformer(lambda posts: posts.to_numpy() + size * rng.normal(size=posts.shape))

def prepare(ctx, posts):
    make = lambda: posts.to_numpy() + np.random.default_rng(ctx.seed).normal(size=posts.shape)
    return ctx.cached("rows", make, lambda rows, path: np.savetxt(path, rows), lambda path: np.loadtxt(path, ndmin=2))

as_is = lambda ctx: FunctionTransformer()
FEATURES = [
    hsbench.Feature("noisy", noisy, ["good"]),
    hsbench.Feature("prepared", as_is, ["good"], prepare=prepare),
    hsbench.Feature("weak", as_is, ["weak"], steady=True),
    hsbench.Feature("false", noisy, ["followers"], steady=True),
]
"""
