from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd

import hsbench
from hsbench.data import loading
from hsbench.data.requests import request
from hsbench.plugin.registry import Registry

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"


def load(spec):
    return loading.load(request(spec, Registry()))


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

# Its columns are the words of whichever posts were prepared together.
BY_POSITION = """
def prepare(posts):
    words = sorted({word for post in posts["text"] for word in post.split()})
    return [[words.index(word) % 64 for word in post.split()] for post in posts["text"]]
count = lambda rows: np.array([np.bincount(np.array(row, int), minlength=64) for row in rows])
FEATURES = [hsbench.Feature("mine", lambda ctx: FunctionTransformer(count), prepare=prepare)]
"""

# It keeps values for the words that were prepared with its training posts, and so has none for a new word.
OF_ITS_BATCH = """
def prepare(posts):
    sizes = {word: len(word) for post in posts["text"] for word in post.split()}
    return [(post.split(), sizes) for post in posts["text"]]
class Sizes:
    def fit(self, rows, labels):
        self.sizes = rows[0][1]
    def transform(self, rows):
        return [[sum(self.sizes.get(word, 0) for word in words)] for words, _ in rows]
FEATURES = [hsbench.Feature("mine", lambda ctx: Sizes(), prepare=prepare)]
"""


def of_classes(rows=600, names=("hate", "rude", "neither"), shares=(0.15, 0.3, 0.55), seed=0):
    """Posts in which about one word in four is of their class's own."""
    rng = np.random.default_rng(seed)
    label = rng.choice(len(names), rows, p=shares)
    own = [" ".join(f"{'xyzqvk'[each]}{n}an" for n in rng.integers(12, size=rng.integers(3))) for each in label]
    texts = [f"{post} {more}".strip() for post, more in zip(invented(rows, 7, seed), own, strict=True)]
    columns = {
        "author": [f"user{n}" for n in rng.integers(150, size=rows)],
        "side": rng.choice(["north", "south"], rows),
    }
    return pd.DataFrame({"id": np.arange(rows) + 1, "text": texts, "label": np.array(names)[label], **columns})


# Features of `with_views`.
VIEWS = """
FEATURES = [hsbench.Feature(name, lambda ctx: FunctionTransformer(), [name], light=True, steady=True) for name in "xyz"]
"""


def with_views(seed, rows=400, **strengths):
    """Posts whose label shows in each named column, by so many standard deviations."""
    rng, label = np.random.default_rng(seed), (np.arange(rows) % 3 == 0).astype(int)
    columns = {name: strength * label + rng.normal(size=rows) for name, strength in strengths.items()}
    return pd.DataFrame({"text": invented(rows, 8, seed), "label": label, **columns})
