"""A cell of a leaderboard as a scikit-learn classifier of posts."""

import pickle
from collections.abc import Iterator, Mapping
from typing import Any, Self

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from hsbench.analysis.refitting import Blueprint
from hsbench.data import loading
from hsbench.data.classes import Classes
from hsbench.data.posts import Posts
from hsbench.data.requests import request
from hsbench.errors import Error
from hsbench.execution.tasks import threads_for
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin import registry
from hsbench.plugin.components import NO_ANSWER
from hsbench.readers import labels, tweets
from hsbench.readers.headers import CHUNK
from hsbench.systems.fitted import Answers, Questions
from hsbench.version import __version__

_SOURCE = "the DataFrame"


class Classifier(ClassifierMixin, BaseEstimator):
    """What `Leaderboard.fit` returns. `X` is a DataFrame of posts, or a list of their texts.

    Labels are 1 for hate and 0 for the rest or, under `classes=`, the classes' names. `threshold_` is the score above
    which a tuned cell says hate, and `chosen_` all that its tuning chose. A pickle is for the same version of hsbench.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the same cell on other posts. It then answers in the values of `y`."""
        blueprint, table = self.blueprint, _table(X)
        if len(y := column_or_1d(y)) != len(table):
            raise Error(f"There are {len(table):,} posts and {len(y):,} labels.")
        values, codes = np.unique(y, return_inverse=True)
        classes, places = blueprint.classes, _positions(values, blueprint.classes)
        given: dict[str, Any] = {ours: theirs for ours, theirs in blueprint.headings.items() if theirs in table}
        given |= {"label": "label", "votes": "", "language": blueprint.language}
        task = {"classes": classes.names} | ({"positive": classes.hate} if classes.hate else {})
        given |= {"data": table.assign(label=classes.named(places[codes])), **({} if classes.is_plain else task)}
        self.fit_posts(loading.load(request(given, registry.Registry())))
        self.classes_, self.labels_ = values, values[np.argsort(places)]
        return self

    def fit_posts(self, posts: Posts, monitor: Monitor = SILENT) -> Self:
        self.intake_ = self.blueprint.intake(posts)
        self.system_ = self.blueprint.fit(posts, monitor)
        # In the system's order, and in scikit-learn's.
        self.labels_ = posts.classes.named(np.arange(len(posts.classes)))
        self.classes_ = np.sort(self.labels_)
        self.threshold_, self.chosen_ = self.system_.threshold, self.system_.chosen
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, whatever the case of the labels."""
        given, found = (labels.tidy(pd.Series(each)).to_numpy(object) for each in (column_or_1d(y), self.predict(X)))
        if not set(given) & set(labels.tidy(pd.Series(self.classes_))):
            raise Error(f"The labels are not among its classes: {', '.join(map(str, self.classes_))}.")
        return float(np.average(given == found, weights=sample_weight))

    def answer(self, X: Any) -> pd.DataFrame:
        """The `score` and the `prediction` of each post, as `hsbench predict` writes them, or else empty."""
        answers = list(self._answers(X))
        score, prediction = (
            np.concatenate([getattr(each, name) for each in answers]) for name in ("score", "prediction")
        )
        index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        found = pd.DataFrame({"score": score, "prediction": self.labels_[prediction]}, index)
        return found.mask(np.tile((prediction == NO_ANSWER)[:, None], 2))

    def predict(self, X: Any) -> np.ndarray:
        prediction = np.concatenate([each.prediction for each in self._answers(X)])
        if silent := np.count_nonzero(prediction == NO_ANSWER):
            raise Error(
                f"The model gave no answer to {silent:,} of the posts.", "Use `answer`, which leaves those empty."
            )
        return self.labels_[prediction]

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each of `classes_` or, where there are two, for the second: for hate, if that is 1."""
        answers, order = list(self._answers(X)), np.argsort(self.labels_)
        if self.blueprint.classes.is_plain:
            return np.concatenate([each.score for each in answers]) * (1 if order[1] else -1)
        scores = np.concatenate([each.by_class for each in answers])[:, order]
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @available_if(lambda self: not hasattr(self, "system_") or hasattr(self.system_.model.classifier, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        with threads_for(self.blueprint.system.model):
            matrices = (posts.given(self.system_) for posts in self._questions(X))
            return np.concatenate([self.system_.model.probabilities(matrix) for matrix in matrices])[
                :, np.argsort(self.labels_)
            ]

    def _questions(self, X: Any) -> Iterator[Questions]:
        check_is_fitted(self)
        table = tweets.from_twarc_csv(loading.numbered(_table(X)))
        if not len(table):
            raise Error("There is no post to answer.")
        posts = self.intake_.arrange(table, self.intake_.find(table, {}, _SOURCE), _SOURCE)
        return (Questions.of(posts.iloc[start : start + CHUNK]) for start in range(0, len(posts), CHUNK))

    def _answers(self, X: Any) -> Iterator[Answers]:
        with threads_for(self.blueprint.system.model):
            yield from (self.system_.answer(posts) for posts in self._questions(X))

    def __getstate__(self) -> dict[str, Any]:
        # By value where need be: plugins hold lambdas, and a notebook's classes are in no module.
        files = [choice.entry.plugin.file for choice in self.blueprint.system.choices]
        return {"version": __version__, "files": list(filter(None, files)), "content": cloudpickle.dumps(vars(self))}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        if state["version"] != __version__:
            cause = f"This estimator was pickled by hsbench {state['version']}, and this is {__version__}."
            raise Error(cause, "Fit it again from its saved run: hsbench.load_run(RUN).fit(CELL).")
        for file in state["files"]:
            registry.loaded(file, file.reading)
        self.__dict__.update(pickle.loads(state["content"]))


def _positions(values: np.ndarray, classes: Classes) -> np.ndarray:
    """The class of each of some sorted labels: by its name, or else by its place, as scikit-learn encodes them."""
    if len(values) != len(classes):
        raise Error(f"The cell tells {len(classes)} classes apart, and these labels have {len(values)}.")
    names = labels.tidy(pd.Series(values)).fillna("none").tolist()
    if classes.is_plain:
        hate = labels.plainly_hate(names) or labels.likely_hate(names)
        return np.array([name in hate for name in names], int) if len(hate) == 1 else np.arange(2)
    if set(names) == set(classes.names):
        return np.array([classes.names.index(name) for name in names])
    return np.argsort(classes.named(np.arange(len(classes))))


def _table(posts: Any) -> pd.DataFrame:
    if isinstance(posts, pd.DataFrame):
        return posts
    texts = [] if isinstance(posts, str | bytes | Mapping) or not hasattr(posts, "__iter__") else list(posts)
    if not all(isinstance(text, str) or pd.isna(text) is True for text in texts) or not (
        texts or isinstance(posts, list)
    ):
        raise Error("Posts are a DataFrame, or a list of texts.", "For one post, write [text].")
    return pd.DataFrame({"text": pd.Series(texts, dtype=object)})
