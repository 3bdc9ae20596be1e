import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hsbench
from hsbench.stats.significance import holm
from hsbench.systems import scaling
from hsbench_plugins.fitted.authors import Numbers
from support import plugin, quick, same_predictions, scores
from test_stats import ORACLES

SPY = """
class Spy(TransformerMixin, BaseEstimator):
    def fit(self, posts, labels):
        assert list(posts) == ["id", "author"] and len(labels) == len(posts)
        self.seen_ = posts
        return self

    def fit_transform(self, posts, labels):
        return np.random.rand(len(self.fit(posts, labels).seen_), 1)

    def transform(self, posts):
        with open(os.environ["SPY"], "a") as log:
            print(" ".join(self.seen_["id"]), " ".join(posts["id"]), sep="|", file=log)
        assert not set(posts["author"]) & set(self.seen_["author"])
        return np.random.rand(len(posts), 1)

FEATURES = [hsbench.Feature("spy", lambda ctx: Spy(), needs=("id", "author"))]
"""


@pytest.mark.parametrize("tune", [False, True])
def test_a_spy_never_sees_a_test_row_in_fit_or_in_tuning(posts, monkeypatch, tune):
    monkeypatch.setenv("SPY", "log")
    board = quick(posts, "spy", plugins=[plugin(SPY)], tune=tune, split="holdout", repeats=1)
    assert scores(board)
    tested = set(board.predictions()["id"])
    *inner, outer = ([set(side.split()) for side in line.split("|")] for line in Path("log").read_text().splitlines())
    assert outer[1] == tested
    assert len(inner) == 3 * tune
    assert not tested & outer[0].union(*(side for fit in inner for side in fit))


@pytest.mark.parametrize(
    "features", ["char-tfidf:nb=true+network+location", "word-tfidf:clean=hovy", "word2vec", "demographic-embedding"]
)
def test_changing_some_test_rows_changes_no_other_rows_score(posts, features):
    if features == "word2vec":
        pytest.importorskip("gensim")
    posts["split"] = np.where(posts.index < 300, "train", "test")
    changed = posts.copy()
    changed.loc[350:, ["text", "followers", "location"]] = ["all Zorblins new words", 10**9, "Elsewhere"]
    changed.loc[350:, "label"] = 1 - changed["label"]
    before, after = (quick(each, features, ["lr", "svm"], split="official").predictions() for each in (posts, changed))
    kept = before["id"].astype(int) <= 350
    assert same_predictions(before[kept], after[kept])


@pytest.mark.parametrize("tune", [False, True])
def test_shuffled_labels_score_at_chance(posts, tune):
    shuffles = [
        {"data": posts.assign(label=np.random.default_rng(n).permutation(posts["label"])), "as": f"s{n}"}
        for n in range(8)
    ]
    frame = quick(shuffles, "word-tfidf:nb=true+author-id", "svm", tune=tune).to_frame()
    assert frame["score"].mean() < 0.52
    assert frame["auc"].mean() == pytest.approx(0.5, abs=0.04)


def test_every_figure_follows_from_the_saved_predictions(saved):
    record, predictions = json.loads((saved / "run.json").read_text()), pd.read_parquet(saved / "predictions.parquet")
    assert (
        " ".join(predictions)
        == "dataset features model trained_on train_size repeat fold id group label score prediction"
    )
    assert predictions.groupby("id")["fold"].nunique().eq(1).all()
    cells = dict(list(predictions.groupby(["features", "model"])))
    for result in record["results"]:
        rows = cells[result["features"], result["model"]]
        for metric, oracle in ORACLES.items():
            assert result["metrics"][metric] == pytest.approx(oracle(rows["label"], rows["prediction"]))
        folds = [fold for _, fold in rows.groupby("fold")]
        aucs, pairs = zip(
            *((roc_auc_score(f["label"], f["score"]), f["label"].value_counts().prod()) for f in folds), strict=True
        )
        assert result["metrics"]["auc"] == pytest.approx(np.average(aucs, weights=pairs))
        assert result["fold_scores"] == pytest.approx([ORACLES["macro-f1"](f["label"], f["prediction"]) for f in folds])
        if result["features"] != "word-tfidf":
            base = cells["word-tfidf", result["model"]]
            test = hsbench.compare(rows["label"], rows["prediction"], base["prediction"], rows["group"], resamples=500)
            assert result["delta"] == pytest.approx(test.delta)
            assert (
                result["p_value"]
                == max(result["p_bootstrap"], result["p_permutation"])
                == pytest.approx(test.p_value, abs=0.05)
            )
    tested = [result for result in record["results"] if result["p_value"]]
    assert [result["p_adjusted"] for result in tested] == holm([result["p_value"] for result in tested])
    assert record["datasets"][0]["majority"] == pytest.approx(ORACLES["macro-f1"](rows["label"], 0 * rows["label"]))


def test_standing_and_few_authors(posts):
    def standings(table):
        board = quick(table, ["char-tfidf", "char-tfidf+gender", "activity"], resamples=2000, group_by="none")
        return sorted(board.to_frame()["standing"]), board.render()

    assert standings(posts)[0] == ["best", "tied", "worse"]
    few, report = standings(posts.assign(author=posts.index % 15))
    assert few == ["best", "inconclusive", "worse"]
    assert "too few independent authors" in report
    assert "--max-per-author" in report


def test_nothing_vanishes(cli, posts):
    broken = plugin("""
        def build(ctx):
            return FunctionTransformer(lambda posts: [[float(text)] for text in posts["text"]])
        FEATURES = [hsbench.Feature("broken", build)]
    """)
    posts.loc[0, ["text", "label"]], posts.loc[1, "label"] = ["", 1], None
    posts.drop(columns="friends").to_csv("posts.csv", index=False)
    done = cli(
        "run",
        "-d",
        "posts.csv",
        "-f",
        "broken",
        "-f",
        "network",
        "-f",
        "word-tfidf",
        "-m",
        "lr",
        "--plugin",
        broken,
        "--format",
        "json",
    )
    assert done.code == 1
    failed, skipped, ran = done.json["results"]
    assert (failed["status"], skipped["status"], ran["status"]) == ("failed", "skipped", "ok")
    assert failed["reason"] == "ValueError: could not convert string to float: …"
    assert "friends" in skipped["reason"]
    assert done.json["datasets"][0]["dropped"] == {
        "no text": {"hate": 1, "other": 0},
        "no label": {"hate": 0, "other": 0, "unlabelled": 1},
    }
    assert cli("run", "-d", "posts.csv", "-f", "network").code == 2


def test_predictions_depend_on_neither_jobs_nor_order_nor_the_cache(posts):
    features, models = (
        ["char-tfidf:n=1-3", "char-tfidf", "demographic-embedding:dim=16", "word2vec:dim=8+age"],
        ["lr", "svm"],
    )
    alone = quick(posts, features[0], "svm", cache=False).predictions()
    first = quick(posts, features, models).predictions()
    assert same_predictions(first, quick(posts, features[::-1], models[::-1], jobs=2, cache=False).predictions())
    assert same_predictions(first, quick(posts, features, models).predictions())
    assert same_predictions(first.query("features == @features[0] and model == 'svm'"), alone)
    assert not same_predictions(alone, quick(posts, features[0], "svm", seed=1).predictions())


def test_a_plugins_scale_does_not_matter(posts):
    source = """
        def build(ctx, unit: float = 1):
            return FunctionTransformer(lambda posts: np.log1p(posts.to_numpy()) * unit)
        FEATURES = [hsbench.Feature("raw", build, needs=("followers",))]
    """
    board = quick(
        posts, ["word-tfidf", "word-tfidf+raw:unit=1e-6", "word-tfidf+raw:unit=1e9"], plugins=[plugin(source)]
    )
    text, tiny, huge = scores(board)
    assert tiny == huge > text


def test_blocks_are_scaled_on_training_rows():
    rng = np.random.default_rng(0)
    scaler, train = scaling.Scaler.fit(np.c_[rng.normal(5, 100, (50, 3)), np.ones(50)])
    test = scaler.apply(np.full((2, 4), 1e6))
    assert (train**2).sum(axis=1).mean() == pytest.approx(1)
    assert (test[:, :3] > 1000).all()
    assert (test[:, 3] == 0).all()


def test_a_missing_count_is_imputed_and_flagged():
    fitted = Numbers().fit(pd.DataFrame({"followers": [0, 9, 99]}))
    np.testing.assert_allclose(fitted.transform(pd.DataFrame({"followers": [np.nan, 0]})), [[np.log(10), 1], [0, 0]])


def test_a_saved_run_holds_no_post_no_author_and_no_absolute_path(saved, posts, tmp_path):
    content = (saved / "run.json").read_text() + "".join(
        pd.read_parquet(file).to_csv() for file in saved.glob("*.parquet")
    )
    assert {file.name for file in saved.iterdir()} == {"run.json", "predictions.parquet", "folds.parquet"}
    assert not any(secret in content for secret in [*posts["text"], *posts["author"], "Zorblins", str(tmp_path)])


def test_a_run_is_never_overwritten(cli, saved):
    before = (saved / "run.json").read_bytes()
    done = cli("run", "-d", "posts.csv", "--out", saved)
    assert (done.code, (saved / "run.json").read_bytes()) == (2, before)


def test_tuning_reports_its_choices_and_keeps_what_the_user_set(cli, posts):
    posts.to_csv("posts.csv", index=False)
    arguments = [
        "-f",
        "char-tfidf",
        "-f",
        "word-tfidf:n=1",
        "-m",
        "svm",
        "--tune",
        "--space",
        "svm:c=0.05/2",
        "--jobs",
        1,
    ]
    characters, words = cli("run", "-d", "posts.csv", *arguments, "--out", "run", "--format", "json").json["results"]
    assert [set(fold) for fold in characters["tuned"]] == [{"char-tfidf:n", "svm:c", "threshold"}] * 5
    assert [set(fold) for fold in words["tuned"]] == [{"svm:c", "threshold"}] * 5
    assert {fold["svm:c"] for fold in words["tuned"]} <= {"0.05", "2"}
    assert "char-tfidf:n=1-" in cli("report", "run").out
    assert "Heaviest features" in cli("explain", "run").out


def test_the_demo_has_the_structure_that_its_card_claims():
    board = quick("demo-pt", ["char-tfidf", "word-tfidf", "char-tfidf+network", "char-tfidf+activity"], resamples=2000)
    _, words, network, activity = board.to_frame().itertuples()
    assert words.delta < 0 < network.delta
    assert max(words.p_adjusted, network.p_adjusted) < 0.05 < activity.p_adjusted


def test_tuning_keeps_a_constant_answer_of_hate_and_passes_over_empty_candidates(posts):
    posts["label"] = 1 - posts["label"]
    tuned = quick(posts, models="majority", metric="accuracy", tune=True, space="word-tfidf:min-df=2/5000")
    assert scores(tuned) == [posts["label"].mean()]


def test_neither_messages_nor_stray_labels_carry_posts_or_names_into_a_run(posts):
    source = """
        def fail(posts):
            raise ValueError(f"bad input at /users/{posts['author'][0]}.json in " + posts["text"][0].replace(" ", "_"))
        FEATURES = [hsbench.Feature("leaky", lambda ctx: FunctionTransformer(fail), needs=("text", "author"))]
    """
    posts["label"] = ["my private post", *map(str, posts["label"][1:])]
    record = quick({"data": posts, "positive": "1"}, ["leaky", "age"], plugins=[plugin(source)]).record
    assert record["results"][0]["reason"].startswith("ValueError: bad input at ….json in …")
    assert len(record["results"][0]["reason"]) < 48
    assert "private" not in json.dumps(record)
