"""Whether a feature answers posts that arrive later as it would have, had they been there from the start."""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import sparse

from hsbench.errors import Error, Skip, summarise
from hsbench.plugin.contexts import FactoryContext
from hsbench.plugin.registry import Choice
from hsbench.systems.fitted import FittedFeature
from hsbench.systems.preparing import Feed, Workload, take
from hsbench.systems.scaling import Matrix

_FITTED, _ANSWERED = 200, 20
ADVICE = (
    "`prepare` must give a post the same row whatever other posts it gets, and `transform` too. "
    "Learn a vocabulary in `fit`, or keep it with ctx.once."
)


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def alike(one: Matrix, other: Matrix) -> bool:
    if one.shape != other.shape:
        return False
    if sparse.issparse(one) and sparse.issparse(other):
        filled = np.union1d(one.indices, other.indices)
        one, other = one[:, filled], other[:, filled]
    return np.allclose(dense(one), dense(other), rtol=1e-3, atol=1e-4)


def answers_apart(feature: FittedFeature, posts: pd.DataFrame, expected: Matrix) -> bool:
    """Whether posts that are prepared by themselves, together and some alone, get the `expected` rows."""
    every = np.arange(len(posts))
    return all(
        alike(feature.output(feature.feed(posts.iloc[rows])), expected[rows])
        for rows in (every, every[::-2], every[:1], every[-1:])
    )


def fits_apart(choice: Choice, feed: Feed, posts: pd.DataFrame, labels: np.ndarray, ctx: FactoryContext) -> bool:
    """Whether the posts past those with `labels` get the same rows, with or without being prepared beside those."""
    first, later, together = np.arange(len(labels)), np.arange(len(labels), len(posts)), feed(posts)
    beside = FittedFeature.fit(choice, feed, take(together, first), labels, ctx)[0]
    apart = FittedFeature.fit(choice, feed, take(feed(posts.iloc[first]), first), labels, ctx)[0]
    return answers_apart(apart, posts.iloc[later], beside.output(take(together, later)))


def require(feature: FittedFeature, posts: pd.DataFrame, work: Workload) -> None:
    """Refuse a feature, fitted on all of `posts`, that would give new posts wrong scores."""
    rows = np.random.default_rng(0).permutation(len(posts))[: _FITTED + _ANSWERED]
    choice, why = feature.choice, "its rows depend on which posts come together"
    try:
        few = rows[:_ANSWERED]
        is_sound = answers_apart(feature, posts.iloc[few], feature.output(work.input_of(choice, few, 0)))
        # That cannot show what it does with a word that it has never met.
        if is_sound and choice.component.prepare and len(rows) > 2 * _ANSWERED:
            with suppress(Skip):
                is_sound = fits_apart(choice, feature.feed, posts.iloc[rows], work.labels[rows[:-_ANSWERED]], work.ctx)
    except Exception as error:
        is_sound, why = False, summarise(error).removesuffix(".")
    if not is_sound:
        raise Error(f"The feature {choice.name} cannot answer new posts: {why}.", f"In its plugin, {ADVICE}")
