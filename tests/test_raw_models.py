"""Models that read the posts themselves, and one cell as the baseline."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info

import hsbench
import hsbench.testing
from support import of_classes, plugin, quick, same_predictions

MODELS = """
import json
import os
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB
from threadpoolctl import threadpool_info

def log(**entry):
    with open("log", "a") as file:
        print(json.dumps(entry), file=file)

class Bayes:
    def __init__(self, ctx, stop=0):
        self.ctx, self.stop = ctx, stop
    def fit(self, posts, labels):
        if self.stop and os.path.exists("stop") and pathlib.Path("log").read_text().count("\\n") >= self.stop:
            raise KeyboardInterrupt
        threads = max(pool["num_threads"] for pool in threadpool_info())
        log(columns=list(posts), train=posts["text"].tolist(), pid=os.getpid(), threads=threads)
        self.ctx.monitor.notice("An epoch has ended.")
        self.words = CountVectorizer().fit(posts["text"])
        self.model = ComplementNB().fit(self.words.transform(posts["text"]), labels)
    def predict(self, posts):
        return self.model.predict(self.words.transform(posts["text"]))
    def predict_proba(self, posts):
        return self.model.predict_proba(self.words.transform(posts["text"]))

class Rule:
    def __init__(self, shy):
        self.shy = shy
    def predict(self, posts):
        log(asked=posts["text"].tolist())
        is_hate = posts["text"].str.contains(r"x\\d+an").to_numpy()
        return np.where(posts["text"].str.startswith("w1") & self.shy, hsbench.NO_ANSWER, is_hate)

def bayes(ctx, stop: int = 0):
    return Bayes(ctx, stop)

def rule(ctx, shy: bool = False):
    return Rule(shy)

common = {"needs": ("text",), "depends": ()}
MODELS = [
    hsbench.Model("bayes", bayes, steady=True, **common),
    hsbench.Model("heavy", bayes, steady=True, heavy=True, **common),
    hsbench.Model("rule", rule, trains=False, pretrained=True, revision=lambda: os.getenv("WEIGHTS", "v1"), **common),
    hsbench.Model("needy", bayes, ("text", "gender")),
]
"""


@pytest.fixture
def data():
    plugin(MODELS)
    posts = of_classes(300, ("hate", "none"), (0.4, 0.6))
    posts.to_csv("posts.csv", index=False)
    return posts


def run(models, features="word-tfidf", datasets="posts.csv", **options):
    return quick(datasets, features, models, plugins=["mine.py"], **options)


def logged():
    entries = [json.loads(line) for line in Path("log").read_text().splitlines()] if Path("log").exists() else []
    Path("log").unlink(missing_ok=True)
    return entries


def test_it_makes_one_row_on_the_same_folds_against_the_first_model(data):
    result = run(["bayes", "svm", "lr", "needy"], ["word-tfidf", "char-tfidf"], out="run")
    rows = result.to_frame().set_index(["features", "model"])
    assert len(rows) == 6 and "no gender column" in rows.loc[("raw-text", "needy"), "reason"]
    own = rows.loc["raw-text", "bayes"]
    assert own["delta"] == pytest.approx(own["score"] - rows.loc[("word-tfidf", "svm"), "score"])
    assert "over word-tfidf@svm for a row with no features" in result.render()
    folds = result.predictions().groupby("id")["fold"]
    assert folds.nunique().eq(1).all()
    for fold, entry in enumerate(logged()):
        tested = data["id"].astype(str).map(folds.first()) == fold
        assert (entry["columns"], set(entry["train"])) == (["text"], set(data["text"][~tested]))
    assert same_predictions(run("bayes", jobs=2).predictions(), result.predictions().query("model == 'bayes'"))
    assert logged() == []
    assert hsbench.load_run("run").explain("bayes")[0].weights is None


def test_predict_gives_what_a_test_on_those_posts_would(cli, data):
    of_classes(100, ("hate", "none"), (0.4, 0.6), seed=1).drop(columns="author").to_csv("new.csv", index=False)
    run("bayes", out="run")
    assert cli("predict", "run", "bayes", "new.csv", "--out", "out.csv", "--plugin", "mine.py").code == 0
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx(
        run("bayes", test_on="new.csv").predictions()["score"]
    )


def test_a_pipeline_of_texts_is_such_a_model_and_can_tell_three_classes():
    posts, pipeline = of_classes(), make_pipeline(CountVectorizer(), ComplementNB())
    result = quick({"data": posts, "classes": "all"}, models=pipeline, tune=True)
    assert result.to_frame()["features"].tolist() == ["raw-text"]
    untuned = quick({"data": posts, "classes": "all"}, models=pipeline).fit()
    assert (
        untuned.predict(posts["text"]).tolist()
        == pipeline.fit(posts["text"], posts["label"]).predict(posts["text"]).tolist()
    )


def test_a_heavy_model_runs_here_with_every_core_and_keeps_each_fit(cli, data):
    arguments = ["run", "-d", "posts.csv", "-f", "word-tfidf", "-m", "lr", "-m", "heavy:stop=2", "--plugin", "mine.py"]
    Path("stop").touch(), Path("log").touch()
    assert cli(*arguments, "--jobs", 2).code == 130
    most = max(pool["num_threads"] for pool in threadpool_info())
    assert [(entry["pid"], entry["threads"]) for entry in logged()] == [(os.getpid(), most)] * 2
    Path("stop").unlink()
    done = cli(*arguments, "--jobs", 2)
    assert (len(logged()), "7 of 10 fits come from the cache" in done.err, "An epoch has ended" in done.err) == (
        3,
        True,
        True,
    )


def test_a_model_that_does_not_train_answers_each_post_once(data, monkeypatch):
    other = {"data": of_classes(200, ("hate", "none"), (0.4, 0.6), seed=1).drop(columns="author"), "as": "other"}
    options = {"datasets": ["posts.csv", other], "test_on": "posts.csv", "repeats": 2, "train_sizes": "0.5/1"}
    result = run("rule", tune=True, **options, out="run")
    assert sorted(post for entry in logged() for post in entry["asked"]) == sorted(data["text"])
    answers = result.predictions()
    expected = data["text"].str.contains(r"x\d+an").set_axis(data["id"].astype(str))
    assert (answers["prediction"] == answers["id"].map(expected)).all()
    assert set(result.to_frame()["seeds"]) == {0} and "may have met" in result.render()
    assert result.record["components"]["models"]["rule"][0]["revision"] == "v1"
    run("rule", **options)
    assert logged() == []
    monkeypatch.setenv("WEIGHTS", "v2")
    run("rule", **options)
    assert logged() != []
    with pytest.raises(hsbench.Error, match="at v1, and it is now at v2"):
        hsbench.load_run("run", plugins="mine.py").fit("from=posts")


def test_no_answer_is_counted_and_scored_as_an_error(cli, data):
    result = run(["rule", "rule:shy=true"], metric="accuracy", out="run")
    silent = data["text"].str.startswith("w1")
    is_right = data["text"].str.contains(r"x\d+an") == (data["label"] == "hate")
    plain, shy = result.typed.results
    assert (plain.unanswered, shy.unanswered) == (
        None,
        data["label"][silent].replace("none", "other").value_counts().to_dict(),
    )
    assert shy.score == pytest.approx((is_right & ~silent).mean())
    assert f"{silent.sum()} times" in result.render()
    cli("predict", "run", "rule:shy=true", "posts.csv", "--out", "out.csv", "--plugin", "mine.py")
    assert pd.read_csv("out.csv")["prediction"].isna().tolist() == silent.tolist()
    fitted = result.fit("rule:shy=true")
    assert fitted.answer(data)["prediction"].isna().tolist() == silent.tolist()
    with pytest.raises(hsbench.Error, match="gave no answer"):
        fitted.predict(data)


@pytest.mark.parametrize("baseline", ["char-tfidf@svm", "raw-text@bayes"])
def test_one_cell_can_be_the_baseline_of_every_row(cli, data, baseline):
    rows = run(["lr", "bayes"], baseline=baseline, out="first").to_frame()
    own = rows[rows["features"] + "@" + rows["model"] == baseline]
    rest = rows.drop(own.index)
    assert rest["delta"].tolist() == pytest.approx((rest["score"] - own["score"].item()).tolist())
    again = (
        hsbench.load_run("first", baseline="word-tfidf@lr", metric="auc").to_frame().set_index(["features", "model"])
    )
    assert (again["score"] - again["delta"].fillna(0)).tolist() == pytest.approx(
        [again.loc[("word-tfidf", "lr"), "score"]] * len(again)
    )
    assert cli("report", "first", "--paper", "paper").code == 0
    Path("posts.csv").rename("paper/posts.csv")
    repeated = cli("run", "paper/experiment.toml", "--format", "json").json["results"]
    assert [each["delta"] for each in repeated] == pytest.approx(
        [each.delta for each in hsbench.load_run("first").typed.results]
    )


@pytest.mark.parametrize(
    ("baseline", "said"),
    [
        ("word-tfidf@svn", "Did you mean 'svm'"),
        ("word-tfidf@bayes", "do not go together"),
        ("raw-text@lr", "do not go"),
    ],
)
def test_a_baseline_that_cannot_be_gets_a_message(data, baseline, said):
    with pytest.raises(hsbench.Error, match=said):
        run("lr", baseline=baseline)


def test_the_checks_and_the_scaffold_know_such_models(cli, data):
    for name in ("bayes", "rule"):
        hsbench.testing.check(name, ["mine.py"])
    assert cli("plugin", "new", "counts", "--kind", "text-model").code == 0
    source = "hsbench-counts/src/hsbench_counts/__init__.py"
    hsbench.testing.check("counts", [source])
    assert quick("posts.csv", models="counts", plugins=[source]).to_frame()["score"].item() > 0.6

    class Peeking:
        def fit(self, posts, labels):
            posts["text"] = ""

        def predict(self, posts):
            return posts.index.to_numpy() % 2

    found = hsbench.testing.run_checks(hsbench.Model("peeking", lambda ctx: Peeking(), ("text",)))
    assert {each.name for each in found if each.status == "fail"} == {"input-untouched", "batch-independent"}


def test_a_bare_name_in_the_baseline_is_the_runs_own_model(data):
    rows = run(["lr", "bayes:stop=9"], baseline="raw-text@bayes").to_frame()
    assert (rows["model"].tolist(), set(rows["baseline_model"])) == (["lr", "bayes:stop=9"], {"bayes:stop=9"})
    with pytest.raises(hsbench.Error, match="could have 2 models"):
        run(["lr:c=1", "lr:c=2"], baseline="word-tfidf@lr")


def test_a_paper_names_no_servers_address(data):
    plugin(MODELS.replace("shy: bool = False", "shy: bool = False, url: str = ''"))
    other = {"data": of_classes(200, ("hate", "none"), (0.4, 0.6), seed=1), "as": "other"}
    run(["lr", "rule:url=http://127.0.0.1:9/v1,shy=true"], datasets=["posts.csv", other]).paper("paper")
    written = "".join(path.read_text() for path in Path("paper").glob("*.tex"))
    assert "rule:shy=true" in written and "127.0" not in written
