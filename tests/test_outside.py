"""Outside systems as rows."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import hsbench
from support import VIEWS, of_classes, plugin, quick, with_views


@pytest.fixture
def answers(cli):
    """The test rows of a run's exported folds, answered by the column z, which the run did not use."""
    frames = {name: with_views(seed, x=0.5, y=1, z=3) for seed, name in enumerate(("en", "de", "fr"))}
    for name, frame in frames.items():
        frame.assign(id=[f"{name}.{n}" for n in frame.index], side=frame.index % 2).to_csv(f"{name}.csv", index=False)
    quick(
        [f"{name}.csv:language={name}" for name in frames],
        ["x", "y"],
        plugins=[plugin(VIEWS)],
        resamples=1000,
        out="run",
    )
    assert cli("report", "run", "--export-folds", "folds.csv", "--with-text").code == 0
    folds, every = pd.read_csv("folds.csv"), pd.concat(pd.read_csv(f"{name}.csv") for name in frames).set_index("id")
    assert folds[["text", "label"]].to_numpy().tolist() == every.loc[folds["id"], ["text", "label"]].to_numpy().tolist()
    tested = folds[folds["role"] == "test"]
    score = tested["id"].map(every["z"])
    tested = tested.assign(score=score, prediction=(score > 1.5).astype(int))
    pd.concat([folds[folds["role"] == "train"], tested]).sample(frac=1, random_state=0).to_csv("bert.csv", index=False)
    return tested


def test_one_file_gives_a_row_on_each_dataset_everywhere(cli, answers):
    record = cli("report", "run", "--add", "bert=bert.csv", "--out", "added", "--format", "json").json
    rows = [each for each in record["results"] if each["features"] == "outside"]
    for row, (_, own) in zip(rows, answers.groupby("dataset", sort=False), strict=True):
        assert row["score"] == pytest.approx(f1_score(own["label"], own["prediction"], average="macro"))
        assert row["metrics"]["auc"] == pytest.approx(roc_auc_score(own["label"], own["score"]), abs=0.01)
        assert (row["model"], row["standing"], row["baseline"], row["seeds"]) == ("bert", "best", "x", 5)
        assert row["ci"][0] < row["score"] and row["delta_ci"][0] > 0
    Path("bert.csv").rename("gone.csv")
    assert hsbench.load_run("added", metric="macro-f1").record["results"] == record["results"]
    assert "bert beats x@lr" in cli("report", "added").out
    assert "outside@bert" in cli("report", "added", "--by", "side").out
    assert "outside system" in cli("predict", "added", "en@best", "en.csv", "--out", "out.csv").err
    assert hsbench.load_run("added", baseline="outside@bert").to_frame()["delta"].max() < 0
    assert cli("report", "added", "--paper", "paper").code == 0
    assert (
        f"bert & {rows[0]['score']:.3f}".replace("0.", ".")
        in Path("paper/results.tex").read_text().partition("Other systems")[2]
    )
    assert "made outside hsbench" in Path("paper/methods.tex").read_text()
    assert "bert is left out" in Path("paper/experiment.toml").read_text()


def test_compare_takes_such_a_file_whole_or_by_dataset(cli, answers):
    added = hsbench.load_run("run", add={"bert": "bert.csv"})
    whole = cli("compare", "run", "bert.csv", "x", "--format", "json").json
    assert (whole["datasets"], whole["delta"]) == (3, added.overall()[-1].delta)
    for arguments in (["x", "-d", "de"], ["de@x"]):
        one = cli("compare", "run", "bert.csv", *arguments, "--format", "json").json
        assert one["delta"] == pytest.approx(whole["gains"][1]["delta"])


def test_files_of_single_datasets_can_share_a_name(answers):
    for name in ("en", "fr"):
        answers.query("dataset == @name")[["id", "prediction"]].to_csv(f"of-{name}.csv", index=False)
    added = hsbench.load_run("run", add={"bert": ["of-en.csv", "of-fr.csv"]})
    assert added.to_frame().query("model == 'bert'")["status"].tolist() == ["ok", "skipped", "ok"]
    assert added.overall()[-1].left_out == {"de": "not run"}


@pytest.mark.parametrize(
    ("change", "spec", "said"),
    [
        (lambda rows: rows[1:], "bert=bad.csv", "on en, lacks 1 id"),
        (lambda rows: rows.replace({"dataset": {"fr": "french"}}), "bert=bad.csv", "which this run did not test"),
        (lambda rows: rows.assign(fold=rows.index % 5), "bert=bad.csv", "are not this run's"),
        (lambda rows: rows.drop(columns=["dataset", "trained_on"]), "bert=bad.csv", "Add the column `dataset`"),
        (lambda rows: rows, "lr=bad.csv", "already has a model called lr"),
        (lambda rows: rows, "bad.csv", "NAME=FILE"),
    ],
)
def test_a_file_that_does_not_fit_gets_a_message(cli, answers, change, spec, said):
    change(answers).to_csv("bad.csv", index=False)
    done = cli("report", "run", "--add", spec, "--out", "added")
    assert (done.code, said in done.err, Path("added").exists()) == (2, True, False), done.err


def test_classes_are_exported_and_answered_by_name(cli):
    of_classes().to_csv("posts.csv", index=False)
    quick("posts.csv:classes=all", split="holdout", out="run")
    cli("report", "run", "--export-folds", "folds.jsonl", "--with-text")
    folds = pd.read_json("folds.jsonl", lines=True).query("role == 'test'")
    folds[["id"]].assign(prediction=folds["label"].str.upper()).to_csv("oracle.csv", index=False)
    added = hsbench.load_run("run", add={"oracle": "oracle.csv"})
    assert added.to_frame()["score"].iloc[-1] == 1 and "oracle: It is taken as it is" in added.render()


def test_refusals_are_errors_and_confidences_are_no_scores(cli, answers):
    rows = answers.query("dataset == 'en'").reset_index(drop=True)
    rows.assign(
        prediction=rows["label"].astype(str).mask(rows.index < 20, "Refused"), score=(rows["score"] - 1.5).abs()
    ).to_csv("llm.csv", index=False)
    found = hsbench.load_run("run", add={"llm": "llm.csv"}, metric="accuracy").typed.results[-3]
    assert (found.score, sum(found.unanswered.values())) == (1 - 20 / len(rows), 20)
    assert "no score that rises with hate" in found.notes[0]
    assert "gave no answer 20 times" in cli("compare", "run", "llm.csv", "en@x").out
    assert "rises with hate" in cli("report", "run", "--add", "llm=llm.csv", "--metric", "auc").err
