"""Working from Python, with no shell and no file."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression

import hsbench
from support import of_classes, quick, same_predictions, scores


def test_a_dataframe_goes_all_the_way_with_no_file(posts):
    board = quick(posts, ["word-tfidf", "word-tfidf+network"], cache=False)
    (explained,) = board.explain("word-tfidf", terms=["Zorblins"])
    assert [term for term, _ in explained.terms] == ["zorblins"]
    assert explained.flagged == board.predictions().query("features == 'word-tfidf'")["prediction"].sum()
    sliced = board.slices("gender")
    assert sliced.to_frame().groupby("features")["size"].sum().tolist() == [400, 400]
    assert "<table" in sliced._repr_html_()
    assert len(board.fit("word-tfidf+network").predict(posts)) == 400
    checks = hsbench.audit(posts, jobs=1, cache=False)
    assert (
        [check.name for check in checks]
        == checks.to_frame()["name"].tolist()
        == [each["name"] for each in checks.record["checks"]]
    )
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("task", [{"positive": "hate"}, {"classes": "all"}])
def test_loaded_posts_run_as_their_dataset_does(task):
    posts = hsbench.load({"data": of_classes(), **task})
    assert posts["original_label"].tolist() == of_classes()["label"].tolist()
    again = {"data": posts} | (task if "classes" in task else {})
    assert same_predictions(quick(again).predictions(), quick({"data": of_classes(), **task}).predictions())


def test_estimators_and_components_stand_in_a_grid(posts):
    forest, words = RandomForestClassifier(5), TfidfVectorizer(min_df=2)
    counts = make_column_transformer((SimpleImputer(), ["followers", "friends"]))
    mine = hsbench.Model("lr", lambda ctx: LogisticRegression(class_weight={0: 1, 1: 9}))
    grid = [words, [words, counts, "gender"]], [forest, LogisticRegression(tol=0.01), mine, "lr"]
    board = quick(posts, *grid)
    assert board.typed.options.models == [
        "RandomForestClassifier:n_estimators=5",
        "LogisticRegression:tol=0.01",
        "lr",
        "lr #2",
    ]
    assert len(set(scores(board)[:4])) == 4
    assert [result.seeds for result in board.typed.results[:2]] == [5, 0]
    assert same_predictions(board.predictions(), quick(posts, *grid, jobs=2).predictions())
    assert not hasattr(forest, "classes_")
    assert len(board.fit("TfidfVectorizer:min_df=2@LogisticRegression").predict(["a lovely day"])) == 1


def test_an_object_is_never_answered_from_the_cache(posts):
    one, other = (
        scores(quick(posts, models=hsbench.Model("mine", build)))
        for build in (lambda ctx: LogisticRegression(class_weight={0: 1, 1: 9}), lambda ctx: LogisticRegression())
    )
    assert one != other


def test_a_saved_run_is_refitted_with_its_objects_and_its_dataframe(posts):
    model = LogisticRegression(tol=0.01)
    expected = quick(posts, models=model, out="run").fit().decision_function(posts)
    with pytest.raises(hsbench.Error, match="plugins="):
        hsbench.load_run("run", datasets=posts).fit()
    with pytest.raises(hsbench.Error, match="datasets="):
        hsbench.load_run("run", plugins=model).fit()
    assert np.array_equal(
        hsbench.load_run("run", datasets=posts, plugins=model).fit().decision_function(posts), expected
    )


@pytest.mark.parametrize(
    ("features", "model", "said"),
    [
        ("word-tfidf", LogisticRegression, "The class LogisticRegression"),
        ("word-tfidf", LinearRegression(), "regressor"),
        (LogisticRegression(), "lr", "cannot be a feature"),
        ("word-tfidf", hsbench.Feature("mine", print), "cannot be a model"),
    ],
)
def test_an_object_in_the_wrong_place_gets_a_message(posts, features, model, said):
    with pytest.raises(hsbench.Error, match=said):
        quick(posts, features, model)


def test_a_scripts_own_classes_reach_workers_and_another_process():
    of_classes().to_csv("posts.csv", index=False)
    Path("script.py").write_text("""
import os, joblib, hsbench
class Size(int):
    pass
class Sizes:
    def fit(self, posts, labels):
        print(os.getpid() == MAIN, file=open("where", "a"), flush=True)
    def transform(self, posts):
        return [[len(post)] for post in posts["text"]] if hasattr(posts, "columns") else [[each] for each in posts]
MAIN = os.getpid()
plain = hsbench.Feature("plain", lambda ctx: Sizes())
sizes = lambda posts: [Size(len(each)) for each in posts["text"]]
prepared = hsbench.Feature("prepared", lambda ctx: Sizes(), prepare=sizes)
board = hsbench.run("posts.csv:classes=all", [plain, prepared], "lr", jobs=2, resamples=100)
assert board.to_frame()["score"].nunique(dropna=False) == 1, board
print(sorted(open("where").read().split()))
joblib.dump(board.fit("prepared"), "model.joblib")
""")
    assert eval(subprocess.check_output([sys.executable, "script.py"])) == ["False"] * 5 + ["True"] * 5
    script = "import joblib; print(joblib.load('model.joblib').predict(['a post'])[0])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() in ("hate", "rude", "neither")
