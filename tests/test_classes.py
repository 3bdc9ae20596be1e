"""Tasks of more than two classes."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle
from sklearn.preprocessing import FunctionTransformer

import hsbench
from hsbench.data.classes import Classes
from hsbench.protocols import splits
from hsbench.stats import metrics
from hsbench.stats.predictions import Predictions
from support import of_classes, plugin, quick, same_predictions, scores

NAMES = ["hate", "rude", "neither"]


@pytest.fixture
def three():
    of_classes().to_csv("posts.csv", index=False)
    return "posts.csv:classes=all"


def expected(rows, hate):
    label, said = rows["label"], rows["prediction"]
    is_hate, flagged = label.isin(hate), said.isin(hate)
    return {
        "macro-f1": oracle.f1_score(label, said, average="macro"),
        "weighted-f1": oracle.f1_score(label, said, average="weighted"),
        "accuracy": oracle.accuracy_score(label, said),
        "hate-f1": oracle.f1_score(is_hate, flagged, zero_division=0),
        "precision": oracle.precision_score(is_hate, flagged, zero_division=0),
        "recall": oracle.recall_score(is_hate, flagged, zero_division=0),
    }


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_metrics_of_any_answers_are_scikit_learns(pairs):
    label, said = np.array(pairs, np.int8).T
    system = Predictions(
        label * 0, label * 0, label, label, label, said, said, classes=Classes(tuple("abcd"), ("b", "d"))
    )
    for metric, value in expected(pd.DataFrame({"label": label, "prediction": said}), [1, 3]).items():
        assert metrics.score(system, metric) == pytest.approx(value)


@pytest.mark.parametrize(("options", "hate"), [("", [0]), (",positive=hate/rude", [0, 1])])
@pytest.mark.parametrize("more", [{}, {"tune": True, "folds": 2}, {"split": "holdout", "train_sizes": [0.5, 1]}])
def test_scores_are_scikit_learns_on_the_saved_predictions(three, options, hate, more):
    features = ["word-tfidf:nb=true,n=1", "char-tfidf:n=1-3", "word2vec:dim=8,epochs=2"]
    quick(three + options, features, ["lr", "svm", "majority"], out="run", **more)
    record, saved = json.loads(Path("run/run.json").read_text()), pd.read_parquet("run/predictions.parquet")
    assert list(record["datasets"][0]["classes"].items()) == [
        (name, (of_classes()["label"] == name).sum()) for name in NAMES
    ]
    assert np.array_equal(np.array(NAMES)[saved["label"]], of_classes()["label"][saved["id"].astype(int) - 1])
    for result in record["results"]:
        rows = saved[
            (
                saved[["features", "model", "train_size"]]
                == [result[key] for key in ("features", "model", "train_size")]
            ).all(axis=1)
        ]
        assert result["metrics"] == pytest.approx(result["metrics"] | expected(rows, hate))
        assert result["matrix"] == oracle.confusion_matrix(rows["label"], rows["prediction"]).tolist()
        by_class = oracle.precision_recall_fscore_support(
            rows["label"], rows["prediction"], average=None, zero_division=0
        )[:3]
        np.testing.assert_allclose([list(result["per_class"][name].values()) for name in NAMES], np.transpose(by_class))
        if "split" in more and result["features"] == features[0]:
            assert result["metrics"]["auc"] == pytest.approx(
                oracle.roc_auc_score(rows["label"].isin(hate), rows["score"])
            )
    assert max(result["score"] for result in record["results"]) > 0.7


def test_every_command_and_format_takes_them(cli, three):
    assert cli("run", "-d", three, "-f", "word-tfidf", "-f", "char-tfidf", "--resamples", 200, "--out", "run").code == 0
    for format in ("table", "markdown", "latex", "html"):
        report = cli("report", "run", "--format", format).out
        assert "By class" in report and "first row" in report
    assert "f1 of rude" in cli("report", "run", "--format", "csv").out
    assert "predicted rude" in cli("compare", "run", "word-tfidf@lr", "char-tfidf@lr").out
    (explained,) = cli("explain", "run", "word-tfidf@lr", "--format", "json").json["cells"]
    assert [explained["weights"][name][0][0][1] for name in NAMES] == ["x", "y", "z"]
    assert {(each["label"], each["prediction"]) for each in explained["mixed_up"]} <= {
        ("rude", "neither"),
        ("neither", "rude"),
    }
    assert "towards rude" in cli("explain", "run").out
    assert cli("describe", three, "--format", "json").json["classes"].keys() == set(NAMES)
    assert "fail" not in [check.status for check in hsbench.audit(three, jobs=1) if check.name != "power"]
    assert "tells hate from the rest" in cli("reproduce", "unsvag2018", "-d", three).err


def test_slices_are_scikit_learns(three):
    board = quick(three)
    rows = board.predictions().merge(of_classes()[["id", "side"]].astype(str))
    (sliced,) = board.slices("side")
    for group in sliced.groups:
        own = expected(rows[rows["side"] == group.group], [0])
        assert [group.rates[rate].value for rate in ("score", "recall")] == pytest.approx(
            [own["macro-f1"], own["recall"]]
        )


@pytest.mark.parametrize("by", ["label", "Verdict", "class", "original_label"])
def test_a_binary_run_is_sliced_by_the_original_label(cli, by):
    of_classes().rename(columns={"label": "Verdict"}).to_csv("posts.csv", index=False)
    rows = quick("posts.csv:label=Verdict,positive=hate/rude", out="run").predictions()
    right = (
        (rows["label"] == rows["prediction"])
        .groupby(of_classes()["label"][rows["id"].astype(int) - 1].to_numpy())
        .mean()
    )
    (sliced,) = cli("report", "run", "--by", by, "--format", "json").json["slices"]
    assert {group["group"]: group["score"] for group in sliced["groups"]} == pytest.approx(right.to_dict())


def test_listed_classes_keep_their_order_and_the_rest_are_counted(three):
    board = quick("posts.csv:classes=Neither/HATE", out="run")
    dataset, rows = board.typed.datasets[0], board.predictions()
    assert (list(dataset.classes), dataset.positive) == (["neither", "hate"], ["hate"])
    assert dataset.dropped == {"label not listed": {"rude": (of_classes()["label"] == "rude").sum()}}
    turned = quick("posts.csv:classes=hate/neither").predictions()
    # The score is for hate, wherever that stands.
    np.testing.assert_allclose(rows["score"], turned["score"], atol=0.02)


def test_with_no_class_known_as_hate_only_the_figures_about_hate_are_missing(cli):
    of_classes(names=("2", "10", "1")).to_csv("posts.csv", index=False)
    board = quick("posts.csv:classes=all", tune=True, folds=2, out="run")
    result = board.record["results"][0]
    assert list(board.typed.datasets[0].classes) == ["1", "2", "10"]
    assert (result["score"] > 0.7, result["metrics"]["recall"], result["confusion"]) == (True, None, None)
    for command in (["explain", "run"], ["report", "run", "--by", "side"], ["describe", "posts.csv:classes=all"]):
        assert cli(*command).code == 0
    assert len(hsbench.audit("posts.csv:classes=all", jobs=1)) == 8
    assert "positive=" in cli("report", "run", "--metric", "recall").err
    assert "positive=" in cli("run", "-d", "posts.csv:classes=all", "--metric", "auc").err


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("classes=all", r"3 'spam' posts, too few for 5 folds.*classes=hate/rude/neither"),
        ("classes=hate/nice", "No post has the label 'nice'"),
        ("classes=hate/rude/nice", "no 'nice' post"),
        ("classes=hate", "2 to 20 classes"),
        ("classes=all,label=author", "2 to 20 classes"),
        ("classes=hate/rude,positive=neither", "some of the classes"),
        ("classes=all,threshold=1", "cannot go with"),
        ("language=en", "classes=all"),
    ],
)
def test_classes_that_cannot_work_get_a_reason(spec, said):
    posts = of_classes()
    posts.assign(label=posts["label"].mask(posts.index < 3, "spam")).to_csv("posts.csv", index=False)
    with pytest.raises(hsbench.Error, match=said):
        quick(f"posts.csv:{spec}")


def test_datasets_with_other_classes_are_neither_crossed_nor_merged(cli, three):
    of_classes(seed=1).drop(columns="author").to_csv("other.csv", index=False)
    assert scores(quick(three, test_on="other.csv:classes=all"))[0] > 0.7
    with pytest.raises(hsbench.Error, match="but other has hate against the rest"):
        quick(three, test_on="other.csv:positive=hate")
    quick(three, out="one"), quick(three + ",positive=rude", out="two")
    assert "different classes" in cli("report", "one", "two").err


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_binary_model_is_skipped_with_the_reason(three, jobs):
    source = """
        from sklearn.naive_bayes import BernoulliNB
        class Rule:
            def fit(self, X, y):
                self.direction = np.asarray(X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)).ravel()
            def predict(self, X):
                return (X @ self.direction > 0).astype(int)
        class Margin(Rule):
            def decision_function(self, X):
                return X @ self.direction
        class Strict(Rule):
            def fit(self, X, y):
                assert y.max() == 1
        class Broken(Rule):
            def fit(self, X, y):
                1 / 0
        model = lambda kind: hsbench.Model(kind.__name__, lambda ctx: kind())
        MODELS = list(map(model, (Rule, Margin, Strict, Broken, BernoulliNB)))
    """
    frame = quick(
        three, models=["Rule", "Margin", "Strict", "Broken", "BernoulliNB"], plugins=[plugin(source)], jobs=jobs
    ).to_frame()
    assert frame["status"].tolist() == ["skipped"] * 3 + ["failed", "ok"]
    assert frame["reason"][:3].str.contains("only two classes").all()


def test_each_fold_has_its_share_of_each_class():
    labels = np.repeat([0, 1, 2, 3], [10, 500, 35, 100])
    parts = splits.deal(labels, np.arange(len(labels)), [1.0] * 5, [0])
    assert pd.crosstab(parts, labels).to_numpy().tolist() == [[2, 100, 7, 20]] * 5


def test_the_cache_tells_tasks_apart(three):
    first, _, again = (quick(three + more).predictions() for more in ("", ",positive=rude", ""))
    assert same_predictions(first, again)
    assert same_predictions(
        quick(three + ",positive=rude").predictions(), quick(three + ",positive=rude", cache=False).predictions()
    )


@pytest.mark.parametrize("by_name", [True, False])
def test_an_outside_system_answers_by_name_or_position(cli, three, by_name):
    rows = quick(three, out="run").predictions()
    rows[["id"]].assign(prediction=np.array(NAMES)[rows["prediction"]] if by_name else rows["prediction"]).to_csv(
        "a.csv", index=False
    )
    assert cli("compare", "run", "lr", "a.csv", "--format", "json").json["delta"] == 0
    Path("a.csv").write_text(Path("a.csv").read_text().replace(",rude" if by_name else ",1\n", ",spam\n"))
    assert "not a class" in cli("compare", "run", "lr", "a.csv").err


@pytest.mark.parametrize("column", ["vote2", "original_label", "label"])
@pytest.mark.parametrize("how", ["needs", "wants"])
def test_no_feature_reads_votes_or_original_labels(column, how):
    posts = of_classes()
    posts = posts.assign(
        vote1=posts["label"], vote2=posts["label"], original_label=posts["label"], label=posts["label"] == "hate"
    )
    seen = []

    def spy(ctx, posts):
        seen.extend(posts)
        return np.ones((len(posts), 1))

    feature = hsbench.Feature("spy", lambda ctx: FunctionTransformer(), prepare=spy, **{how: [column]})
    with suppress(hsbench.Error):
        quick(posts, feature)
    assert column not in seen
    assert {"votes", "agreement", "original_label"} <= set(hsbench.load(posts))


def test_a_test_set_may_lack_a_class(cli, three):
    of_classes(seed=1).drop(columns="author").query("label != 'rude'").to_csv("other.csv", index=False)
    with pytest.raises(hsbench.Error) as raised:
        quick(three, test_on="other.csv:classes=all")
    board = quick(three, test_on="other.csv:" + raised.value.hint.rpartition(" ")[2], out="run")
    assert scores(board) == pytest.approx([expected(board.predictions(), [0])["macro-f1"]])
    assert cli("explain", "run").code == cli("report", "run", "--by", "side").code == 0


def test_numbers_that_could_be_classes_or_positions_are_not_guessed(cli):
    of_classes(names=(1, 2, 3)).to_csv("posts.csv", index=False)
    rows = quick("posts.csv:classes=all", out="run").predictions()
    for heading, right in (("prediction", None), ("predicted_position", 1), ("predicted_label", 0)):
        rows[["id"]].assign(**{heading: 1}).to_csv("a.csv", index=False)
        done = cli("compare", "run", "a.csv", "lr", "--format", "json", "--metric", "accuracy")
        assert (
            "could be classes" in done.err
            if right is None
            else done.json["a"]["score"] == pytest.approx((rows["label"] == right).mean())
        )


def test_two_arrays_of_names_are_compared():
    truth, a, b = (of_classes(seed=seed)["label"] for seed in range(3))
    a = a.mask(a.index < 300, truth)
    found = hsbench.compare(truth, a, b, resamples=500)
    assert found.delta == pytest.approx(
        oracle.f1_score(truth, a, average="macro") - oracle.f1_score(truth, b, average="macro")
    )
    assert found.p_value < 0.01
