"""The checks of a feature and of a model."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from scipy import sparse

from hsbench.plugin.contexts import FactoryContext
from hsbench.plugin.registry import Choice
from hsbench.systems import grid, portability
from hsbench.systems.fitted import FittedFeature, FittedModel
from hsbench.systems.portability import alike, dense
from hsbench.systems.preparing import Feed, context_for, take
from hsbench.testing.sample import sample_posts

_TRAIN = np.arange(100)


def checks(choice: Choice) -> dict[str, Callable[[], None]]:
    of_model = _TextModelChecks if choice.component.needs else _ModelChecks
    return (_FeatureChecks if choice.entry.kind == "feature" else of_model)(choice).checks()


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise AssertionError(otherwise)


def _unguarded(model: Choice) -> Choice:
    """The model, to be given its input itself and not a copy, so that a change shows."""
    return replace(model, entry=replace(model.entry, component=replace(model.component, read_only=True)))


class _Subject:
    """A component, and the rows to try it on. The first hundred rows of any input are for training."""

    def __init__(self, choice: Choice) -> None:
        self.choice, self.component, self.ctx = choice, choice.component, context_for(choice, FactoryContext(0, "en"))
        choice.build(self.ctx)

    def checks(self) -> dict[str, Callable[[], None]]:
        return {
            "row-counts": self.row_counts,
            "finite-values": self.finite,
            "same-seed": self.same_seed,
            **({"steady": self.steady} if self.choice.is_steady else {}),
            "input-untouched": self.untouched,
            "batch-independent": self.independent,
            "sends-to-worker": self.sendable,
        }

    def output(self, rows: np.ndarray | None = None) -> np.ndarray:
        """The output for the test rows, or for those of them that are given."""
        raise NotImplementedError

    def untouched(self) -> None:
        raise NotImplementedError

    def sendable(self) -> None:
        pickle.dumps(self.choice.params)

    def row_counts(self) -> None:
        for rows in (np.arange(100, 120), np.arange(100, 101)):
            found = len(self.output(rows))
            expect(found == len(rows), f"it returned {found} rows for {len(rows)}")

    def finite(self) -> None:
        expect(np.isfinite(self.output()).all(), "it returned NaN or infinite values")

    def same_seed(self) -> None:
        first, second = self.output(), self.output()
        expect(np.array_equal(first, second, equal_nan=True), "two fits under one seed differ; pass ctx.seed on")

    def steady(self) -> None:
        first, ctx = self.output(), self.ctx
        try:
            self.ctx = replace(ctx, seed=ctx.seed + 1)
            second = self.output()
        finally:
            self.ctx = ctx
        expect(
            np.allclose(first, second, 0.01, 0.01 * np.abs(first).max()),
            "it is marked steady, but another seed changes its output",
        )

    def independent(self) -> None:
        together = self.output()
        for rows in ([100], [107], [119, 103, 111]):
            alone = self.output(np.array(rows))
            expect(
                alike(alone, together[np.array(rows) - 100]),
                "a row's output depends on the other test rows; learn in fit alone",
            )


class _OfPosts(_Subject):
    """What is given posts: a feature, or a model of raw text."""

    def __init__(self, choice: Choice) -> None:
        super().__init__(choice)
        self.posts = sample_posts(extra=grid.needs(choice))
        self.labels = self.posts.pop("label").to_numpy()

    def checks(self) -> dict[str, Callable[[], None]]:
        more = {"empty-text": self.empty_text, "missing-values": self.missing_values, "unseen-authors": self.unseen}
        return {**super().checks(), **more}

    def through(self, posts: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError

    def output(self, rows: np.ndarray | None = None) -> np.ndarray:
        return self.through(self.posts if rows is None else take(self.posts, np.r_[_TRAIN, rows]))

    def _copes(self, change: Callable[[pd.DataFrame], pd.DataFrame], rows: list[int], what: str) -> None:
        posts = self.posts.copy()
        posts.loc[rows] = change(posts.loc[rows])
        output = self.through(posts)
        expect(len(output) == 20 and np.isfinite(output).all(), f"{what} must give a row of finite values")

    def empty_text(self) -> None:
        self._copes(lambda rows: rows.assign(text=["", "@friend", "", " "]), [3, 4, 105, 106], "empty text")

    def missing_values(self) -> None:
        kept = self.posts.columns.isin(["id", "text"])
        self._copes(lambda rows: rows.where(np.tile(kept, (len(rows), 1))), [3, 4, 105, 106], "a missing value")

    def unseen(self) -> None:
        strange = dict.fromkeys(("author", "name", "handle", "bio", "gender", "location"), "never seen")
        self._copes(
            lambda rows: rows.assign(**strange, text="wholly unfamiliar 言葉"), [105, 106], "an unseen author or word"
        )


class _TextModelChecks(_OfPosts):
    """A fit may be costly, so one serves all the checks that train on the same posts."""

    def __init__(self, choice: Choice) -> None:
        super().__init__(choice)
        self._fitted: dict[tuple[int, str], FittedModel] = {}

    def through(self, posts: pd.DataFrame) -> np.ndarray:
        posts = posts[grid.needs(self.choice)]
        if (key := (self.ctx.seed, posts.iloc[_TRAIN].to_csv())) not in self._fitted:
            self._fitted[key] = FittedModel.fit(self.choice, take(posts, _TRAIN), self.labels[_TRAIN], self.ctx)
        answers = self._fitted[key].answer(take(posts, np.arange(100, len(posts))))
        return np.column_stack([answers.score, answers.prediction])

    def same_seed(self) -> None:
        first = self.output()
        self._fitted.clear()
        expect(np.array_equal(first, self.output()), "two fits under one seed differ; pass ctx.seed on")

    def untouched(self) -> None:
        given = self.posts[grid.needs(self.choice)].copy()
        FittedModel.fit(_unguarded(self.choice), given, self.labels, self.ctx).answer(given)
        expect(given.equals(self.posts[list(given)]), "it changed the posts that it was given")


class _FeatureChecks(_OfPosts):
    def __init__(self, choice: Choice) -> None:
        super().__init__(choice)
        self._feeds: dict[int, Feed] = {}

    def checks(self) -> dict[str, Callable[[], None]]:
        return {**super().checks(), "new-posts": self.new_posts}

    @property
    def feed(self) -> Feed:
        feed = Feed(self.choice, grid.given_columns(self.choice, list(self.posts)), self.ctx)
        return self._feeds.setdefault(self.ctx.seed, feed)

    def through(self, posts: pd.DataFrame, prepared: Any = None) -> np.ndarray:
        prepared = self.feed(posts) if prepared is None else prepared
        feature = FittedFeature.fit(self.choice, self.feed, take(prepared, _TRAIN), self.labels[_TRAIN], self.ctx)[0]
        return dense(feature.output(take(prepared, np.arange(100, len(posts)))))

    def new_posts(self) -> None:
        posts = self.posts.copy()
        # Words that sort before and after all others, in one post and in two.
        posts.loc[[100, 101, 119], "text"] += [" aardvark zebra", " aardvark", " zyzzyva"]
        expect(
            portability.fits_apart(self.choice, self.feed, posts, self.labels[_TRAIN], self.ctx),
            f"posts that are prepared after the fit get other rows. {portability.ADVICE}",
        )

    def untouched(self) -> None:
        given = take(self.feed(self.posts), np.arange(len(self.posts)))
        before = cloudpickle.loads(cloudpickle.dumps(given))
        FittedFeature.fit(self.choice, self.feed, given, self.labels, self.ctx)[0].output(given)
        expect(_equal(given, before), "the transformer changed the rows that it was given")

    def sendable(self) -> None:
        # A worker builds its own transformer, so only parameters and prepared rows travel.
        prepared = pickle.loads(pickle.dumps((self.choice.params, self.feed(self.posts))))[1]
        expect(alike(self.through(self.posts, prepared), self.output()), "its output changes once its input is pickled")


def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, pd.DataFrame | pd.Series):
        return bool(one.equals(other))
    if sparse.issparse(one):
        return not (one != other).nnz
    if isinstance(one, np.ndarray):
        return pd.DataFrame(one.ravel()).equals(pd.DataFrame(other.ravel()))
    if hasattr(one, "__dict__"):
        return all(_equal(value, vars(other)[name]) for name, value in vars(one).items() if name in vars(other))
    return pickle.dumps(one) == pickle.dumps(other) or bool(one == other)


class _ModelChecks(_Subject):
    def __init__(self, choice: Choice) -> None:
        super().__init__(choice)
        rng = np.random.default_rng(0)
        self.labels = np.arange(120) % 2
        self.matrix = rng.random((120, 12)) * (
            rng.random((120, 12)) < 0.3 + 0.4 * np.equal.outer(self.labels, np.arange(12) % 2)
        )

    def checks(self) -> dict[str, Callable[[], None]]:
        return {**super().checks(), "empty-rows": self.empty_rows, "dense-input": self.dense}

    def through(self, train: Any, test: Any) -> np.ndarray:
        answers = FittedModel.fit(_unguarded(self.choice), train, self.labels[_TRAIN], self.ctx).answer(test)
        return np.column_stack([answers.score, answers.prediction])

    def output(self, rows: np.ndarray | None = None) -> np.ndarray:
        test = self.matrix[100:] if rows is None else self.matrix[rows]
        return self.through(sparse.csr_matrix(self.matrix[_TRAIN]), sparse.csr_matrix(test))

    def untouched(self) -> None:
        given = sparse.csr_matrix(self.matrix[_TRAIN]), sparse.csr_matrix(self.matrix[100:])
        self.through(*given)
        expect(np.array_equal(sparse.vstack(given).toarray(), self.matrix), "it changed the matrix that it was given")

    def empty_rows(self) -> None:
        self.through(sparse.csr_matrix(self.matrix[_TRAIN] * (_TRAIN > 3)[:, None]), sparse.csr_matrix((2, 12)))

    def dense(self) -> None:
        self.through(self.matrix[_TRAIN].copy(), self.matrix[100:].copy())
