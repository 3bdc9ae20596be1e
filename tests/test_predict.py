"""Fitted systems on new posts."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import hsbench
from hsbench.plugin.registry import Registry
from hsbench.readers import headers
from hsbench_datasets.demo.generator import generate
from support import BY_POSITION, OF_ITS_BATCH, invented, of_classes, plugin, quick

EMBEDDING = "dim=8,epochs=2"
BUILT_IN = [entry.component.name for entry in Registry().entries("feature") if entry.plugin.is_built_in]
FEATURES = [
    *(f"{name}:{EMBEDDING}" if name in ("word2vec", "demographic-embedding") else name for name in BUILT_IN),
    "word-tfidf:clean=hovy,nb=true",
    "char-tfidf:clean=hovy,n=2-4",
    "char-tfidf:clean=unsvag,min-df=1+network+gender",
    f"word2vec:{EMBEDDING},corpus=corpus.csv",
    f"demographic-embedding:{EMBEDDING},shuffle=true",
    f"demographic-embedding:{EMBEDDING},corpus=corpus.csv,clean=hovy,shuffle=true",
    "word2vec:vectors=vectors.txt",
]


@pytest.fixture
def files(posts):
    """Training posts and new ones, which share no author and no text, and of which only the new have some words."""
    new = generate("en", 120, 7)
    new = new.assign(
        text=new["text"] + " zebra " + invented(120, 9, 1), author="new" + new["author"], handle=None, name=None
    )
    posts.assign(text=posts["text"] + " " + invented(400, 9, 2)).to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    corpus = generate("en", 400, 9)
    corpus.assign(text=corpus["text"] + " zebra " + invented(400, 9, 3)).to_csv("corpus.csv", index=False)
    words = ["zebra", *sorted({word for post in posts["text"] for word in post.lower().split()})]
    vectors = np.random.default_rng(0).normal(size=(len(words), 4))
    Path("vectors.txt").write_text(
        f"{len(words)} 4\n"
        + "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, vectors, strict=True))
    )


def transferred(train, new, features, model, **options):
    board = quick(train, features, model, test_on=new, repeats=1, **options)
    assert not any(fold.left_out for dataset in board.typed.datasets for fold in dataset.folds)
    return board.predictions()


@pytest.mark.parametrize("features", FEATURES)
def test_predict_gives_what_a_test_on_the_same_posts_gives(cli, files, features, monkeypatch):
    board = quick("train.csv", features, "svm", split="holdout", repeats=1, out="run")
    expected = transferred("train.csv", "new.csv", features, "svm")
    monkeypatch.setattr(headers, "CHUNK", 50)
    assert cli("predict", "run", "svm", "new.csv", "--out", "out.csv").code == 0
    for found in (pd.read_csv("out.csv"), board.fit("svm").answer(pd.read_csv("new.csv"))):
        np.testing.assert_allclose(found["score"], expected["score"], atol=1e-6)
        assert found["prediction"].tolist() == expected["prediction"].tolist()


@pytest.mark.parametrize("task", ["classes=all", "positive=hate/rude"])
@pytest.mark.parametrize("features", ["word-tfidf", "word-tfidf:n=1-2"])
def test_a_tuned_cell_has_one_threshold(cli, task, features):
    of_classes().to_csv("train.csv", index=False)
    of_classes(200, seed=1).drop(columns="author").to_csv("new.csv", index=False)
    options = {"tune": True, "space": "lr:c=0.01/1", "seed": 3}
    board = quick(f"train.csv:{task}", features, folds=2, out="run", **options)
    expected = transferred(f"train.csv:{task}", f"new.csv:{task}", features, "lr", **options)
    threshold = cli("predict", "run", "lr", "new.csv", "--out", "out.csv", "--format", "json").json["threshold"]
    found, fitted = pd.read_csv("out.csv"), board.fit()
    np.testing.assert_allclose(found["score"], expected["score"], atol=1e-9)
    assert found["prediction"].tolist() == fitted.labels_[expected["prediction"]].tolist()
    assert threshold == fitted.threshold_
    assert found["prediction"].isin(["hate", 1]).tolist() == (found["score"] > threshold).tolist()
    assert ("word-tfidf:n" in fitted.chosen_) == (features == "word-tfidf")


def test_a_word_that_training_never_met_has_no_column():
    posts = pd.DataFrame(
        {
            "text": [f"{'awful' if n % 2 else 'kind'} {post}" for n, post in enumerate(invented(60, 5))],
            "label": [0, 1] * 30,
        }
    )
    zebra, awful, nothing = quick(posts, "word-tfidf:min-df=1").fit().decision_function(["zebra", "awful", ""])
    assert zebra == nothing < awful


@pytest.mark.parametrize("source", [BY_POSITION, OF_ITS_BATCH])
def test_a_feature_that_would_give_wrong_scores_is_refused(cli, posts, source):
    posts.assign(text=posts["text"] + " " + invented(400, 2, vocabulary=5000)).to_csv("posts.csv", index=False)
    board = quick("posts.csv", "mine", plugins=[plugin(source)], out="run")
    with pytest.raises(hsbench.Error, match="mine cannot answer new posts"):
        board.fit()
    done = cli("predict", "run", "lr", "posts.csv", "--out", "out.csv", "--plugin", "mine.py")
    assert (done.code, list(Path().glob("*out.csv"))) == (2, [])
    assert cli("explain", "run", "--plugin", "mine.py").code == 0


def test_every_row_and_column_comes_back(cli, saved):
    Path("new.csv").write_text("score;Comment;n\n7;=vile zorblins;01\n8;;02\n9;[removed];03\n;a lovely day;04\n")
    told = cli("predict", saved, "char-tfidf@lr", "new.csv", "--out", "out.jsonl", "--format", "json").json
    rows = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert [(row["score_original"], row["n"], row["prediction"] is None) for row in rows] == [
        ("7", "01", False),
        ("8", "02", True),
        ("9", "03", True),
        ("", "04", False),
    ]
    assert (told["unanswered"], sum(told["predicted"].values())) == (2, 2)
    assert cli("predict", saved, "char-tfidf@lr", "new.csv", "--out", "out.csv").code == 0
    found = pd.read_csv("out.csv")
    assert (found["Comment"][0], found["score"][0]) == ("'=vile zorblins", pytest.approx(rows[0]["score"]))
    Path("new.txt").write_text("=vile zorblins\n\na lovely day\n")
    assert cli("predict", saved, "char-tfidf@lr", "new.txt", "--out", "lines.tsv").code == 0
    assert pd.read_csv("lines.tsv", sep="\t")["score"].tolist() == found["score"].dropna().tolist()


@pytest.mark.parametrize(
    ("cell", "out", "said"),
    [
        ("word-tfidf+network@lr", "out.csv", "no followers or friends column"),
        ("lr", "out.csv", "could mean 3 cells"),
        ("best", "new.csv", "never overwritten"),
        ("best", "posts.csv", "never overwritten"),
        ("best", "out.xlsx", "cannot write"),
    ],
)
def test_bad_input_gets_a_message_and_loses_nothing(cli, saved, cell, out, said):
    Path("new.csv").write_text("text\na lovely day\n")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert said in cli("predict", saved, cell, "new.csv", "--out", out, "--force").err
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_the_estimator_survives_joblib_in_a_new_process(files):
    Path("helper.py").write_text(
        "import numpy\nclass Logged:\n    fit = lambda *_: 0\n"
        "    transform = lambda _, posts: numpy.log1p(posts.fillna(0))"
    )
    source = """
        import helper
        FEATURES = [
            hsbench.Feature("logged", lambda ctx: helper.Logged(), ["lists"]),
            hsbench.Feature("size", lambda ctx: FunctionTransformer(lambda posts: posts["text"].str.len())),
        ]
    """
    features = f"char-tfidf+logged+size+word2vec:{EMBEDDING},corpus=corpus.csv"
    fitted = quick("train.csv", features, plugins=[plugin(source)], split="holdout", repeats=1).fit()
    expected = fitted.decision_function(pd.read_csv("new.csv"))
    joblib.dump(fitted, "model.joblib")
    for name in ("train.csv", "corpus.csv", "mine.py", "helper.py"):
        Path(name).unlink()
    script = "import joblib, pandas; model = joblib.load('model.joblib')\n"
    script += "print(model.decision_function(pandas.read_csv('new.csv')).tolist())"
    np.testing.assert_allclose(json.loads(subprocess.check_output([sys.executable, "-c", script])), expected, atol=1e-9)


def test_a_pickle_holds_no_training_post():
    posts = of_classes()
    posts.loc[0, "text"] += " unrepeatable"
    joblib.dump(quick({"data": posts, "positive": "hate"}).fit(), "model.joblib")
    assert b"unrepeatable" not in Path("model.joblib").read_bytes()


@pytest.mark.parametrize("task", [{"classes": "all"}, {"positive": "hate"}])
def test_it_is_a_scikit_learn_estimator(task):
    from sklearn.base import clone, is_classifier
    from sklearn.model_selection import cross_val_score

    posts = hsbench.load({"data": of_classes(), **task})
    board = quick({"data": of_classes(), **task}, models=["lr", "svm"])
    fitted, texts = board.fit("lr"), posts["text"].tolist()
    assert (is_classifier(fitted), hasattr(board.fit("svm"), "predict_proba")) == (True, False)
    assert fitted.classes_[fitted.predict_proba(texts).argmax(axis=1)].tolist() == fitted.predict(posts).tolist()
    assert np.array_equal(
        clone(fitted).fit(texts, posts["label"]).decision_function(texts), fitted.decision_function(texts)
    )
    assert cross_val_score(fitted, posts, posts["label"], cv=2).min() > 0.65
    with pytest.raises(hsbench.Error, match="list of texts"):
        fitted.predict("one post")


@pytest.mark.parametrize(
    ("names", "task", "scoring"),
    [
        (("Threat", "Insult", "None"), {"classes": "all", "positive": "threat"}, "roc_auc_ovr"),
        ((3, 10, 1), {"classes": "all"}, "roc_auc_ovr"),
        (("hate", "none", "none"), {}, "roc_auc"),
        (("yes", "no", "no"), {}, "roc_auc"),
    ],
)
def test_scikit_learns_scorers_read_it_rightly(names, task, scoring):
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import cross_val_predict, cross_val_score

    posts = of_classes(names=names).rename(columns={"text": "Nachricht"}).assign(text=invented(600, 6, 5))
    fitted, y = quick({"data": posts, "text": "Nachricht", **task}).fit(), posts["label"]
    assert cross_val_score(fitted, posts, y, cv=2, scoring=scoring).min() > 0.75
    assert cross_val_score(fitted, posts, y, cv=2, scoring="accuracy").min() > 0.65
    chances = cross_val_predict(fitted, posts, y, cv=2, method="predict_proba")
    assert roc_auc_score(y, chances if task else chances[:, 1], multi_class="ovr") > 0.75
    assert not task or fitted.score(posts, y) > 0.8


def test_new_posts_may_be_a_zip_and_no_training_file_is_overwritten(cli, posts):
    Path("data").mkdir()
    for name, part in (("a", posts[:200]), ("b", posts[200:])):
        part.to_csv(f"data/{name}.csv", index=False)
    shutil.make_archive("new", "zip", "data")
    expected = quick("data", out="run").fit().decision_function(posts)
    assert cli("predict", "run", "best", "new.zip", "--out", "out.csv").code == 0
    np.testing.assert_allclose(pd.read_csv("out.csv")["score"], expected)
    assert "never overwritten" in cli("predict", "run", "best", "new.zip", "--out", "data/a.csv", "--force").err
