"""The features of the calibration scripts."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import hsbench

WORDS = 200


def view(ctx, name: str = "0", size: int = 4):
    """Some columns as they are."""
    return FunctionTransformer(lambda posts: posts.to_numpy())


def columns(name, size):
    return [f"v{name}_{place}" for place in range(size)]


def words(ctx, name: str = "0"):
    """The TF-IDF of a column of words."""
    return make_pipeline(
        FunctionTransformer(lambda posts: posts.iloc[:, 0].tolist()), TfidfVectorizer(analyzer=str.split)
    )


def counts(posts):
    words = np.array([post.replace("w", "").split() for post in posts["text"].tolist()], int)
    found = np.zeros((len(words), WORDS))
    np.add.at(found, (np.arange(len(words))[:, None], words), 1)
    return found


def projection(ctx, salt: int = 0, size: int = 24):
    """A random projection of word counts."""
    matrix = np.random.default_rng([ctx.seed, salt]).normal(size=(WORDS, size))
    return FunctionTransformer(lambda rows: rows @ matrix)


def pick(ctx, name: str = "0", size: int = 4):
    """Two of a view's columns, which the seed chooses."""
    chosen = np.random.default_rng([ctx.seed, int(name)]).permutation(size)[:2]
    return FunctionTransformer(lambda posts: posts.to_numpy()[:, chosen])


@hsbench.hookimpl
def hsbench_features():
    # The first release has no such option, and its power is measured with this plugin too.
    steady = {"steady": True} if hasattr(hsbench.Feature, "steady") else {}
    return [
        hsbench.Feature("view", view, columns, light=True, **steady),
        hsbench.Feature("words", words, lambda name: [f"v{name}"], light=True, **steady),
        hsbench.Feature("pick", pick, columns, light=True),
        hsbench.Feature("projection", projection, prepare=counts, light=True),
    ]
