"""Cells that depend on the seed."""

import importlib
from pathlib import Path

import pandas as pd
import pytest

import hsbench
from support import SIGNALS, plugin, quick, same_predictions


def fits(board):
    return board.predictions().drop_duplicates(["features", "repeat", "fold"]).groupby("features").size().to_dict()


@pytest.mark.parametrize(
    "options", [{"split": "holdout"}, {"split": "official"}, {"split": "holdout", "metric": "auc"}]
)
def test_what_depends_on_the_seed_is_fitted_five_times_and_nothing_else_is(cli, signals, options):
    board = quick(signals, ["weak", "noisy"], plugins=[plugin(SIGNALS)], out="run", **options)
    assert fits(board) == {"weak": 1, "noisy": 5}
    weak, noisy = board.record["results"]
    assert (weak["seeds"], noisy["seeds"], weak["standing"]) == (0, 5, "worse")
    assert noisy["p_fits"] <= noisy["p_value"] < 0.05
    assert len(set(noisy["fold_scores"])) > 1
    assert hsbench.load_run("run", resamples=200).record["results"] == board.record["results"]
    duel = cli("compare", "run", "noisy", "weak", "--format", "json").json
    assert (duel["p_value"], duel["delta_ci"]) == (noisy["p_value"], noisy["delta_ci"])
    alone = quick(signals, "weak", plugins=["mine.py"], cache=False, **options).predictions()
    assert same_predictions(alone, board.predictions().query("features == 'weak'"))


def test_one_fit_gets_no_star(signals):
    board = quick(signals, ["weak", "noisy"], plugins=[plugin(SIGNALS)], split="holdout", repeats=1)
    assert board.to_frame()[["standing", "p_adjusted"]].fillna(1).to_numpy().tolist() == [
        ["inconclusive", 1],
        ["best", 1],
    ]
    assert "noisy with lr can get no star" in board.render()


def test_two_fits_make_no_tie(signals):
    board = quick(signals, ["noisy:size=4", "noisy:size=4.1"], plugins=[plugin(SIGNALS)], folds=2)
    assert sorted(board.to_frame()["standing"]) == ["best", "inconclusive"]
    assert "Two seeds say little" in board.render()


def test_confusion_matrices_are_on_one_scale(cli, signals):
    board = quick(signals, ["weak", "noisy"], plugins=[plugin(SIGNALS)], split="official", out="run")
    lines = cli("compare", "run", "weak", "noisy").out.partition("Confusion matrices")[2].splitlines()
    hate = [sum(map(float, line.split()[2:])) for line in lines if line.split()[1:2] == ["hate"]]
    assert hate == pytest.approx([100, 100])
    assert "means over repeats or seeds" in board.render("html")


def test_each_fold_has_its_own_seed(signals):
    source = """
        def build(ctx):
            print(ctx.seed, file=(log := open("seeds", "a"))), log.close()
            return FunctionTransformer()
        FEATURES = [hsbench.Feature("logged", build, ["good"], light=True)]
    """
    for seed in (0, 1):
        assert fits(quick(signals, "logged", plugins=[plugin(source)], seed=seed)) == {"logged": 5}
    assert len(set(Path("seeds").read_text().split())) == 10


def test_a_prepare_step_that_uses_the_seed_runs_under_five(signals):
    first = quick(signals, "prepared", plugins=[plugin(SIGNALS)], split="holdout")
    assert len(set(first.record["results"][0]["fold_scores"])) > 1
    again = quick(signals, "prepared", ["svm", "lr"], plugins=["mine.py"], folds=10)
    assert [result["seeds"] for result in again.record["results"]] == [5, 5]
    fresh = quick(signals, "prepared", ["svm", "lr"], plugins=["mine.py"], folds=10, cache=False)
    assert same_predictions(again.predictions(), fresh.predictions())


@pytest.mark.parametrize("split", ["cv", "holdout"])
@pytest.mark.parametrize(("seed", "runs"), [("", 5), ("7", 2)])
def test_a_prepare_step_with_a_generator_of_its_own_is_found_out(signals, split, seed, runs):
    source = f"""
        def make(posts):
            print(file=(log := open("runs", "a"))), log.close()
            return posts.to_numpy() + np.random.default_rng({seed}).normal(size=posts.shape)
        def prepare(ctx, posts):
            save = lambda rows, path: np.savetxt(path, rows)
            return ctx.cached("rows", lambda: make(posts), save, lambda path: np.loadtxt(path, ndmin=2))
        FEATURES = [hsbench.Feature("own", lambda ctx: FunctionTransformer(), ["good"], prepare=prepare)]
    """
    for model in ("lr", "svm"):
        (result,) = quick(signals, "own", model, plugins=[plugin(source)], split=split).record["results"]
        assert (len(set(result["fold_scores"])) > 1) == (split == "cv" or not seed)
        assert len(Path("runs").read_text()) == runs


@pytest.mark.parametrize(
    ("code", "seeds"),
    [
        ("FunctionTransformer(np.abs)", 0),
        ("FunctionTransformer(lambda rows: rows + np.random.rand())", 5),
        ("decomposition.FastICA()", 5),
    ],
)
def test_a_plugin_depends_on_the_seed_unless_it_is_seen_not_to(signals, code, seeds):
    source = f"from sklearn import decomposition\nFEATURES = [hsbench.Feature('mine', lambda ctx: {code}, ['good'])]"
    assert quick(signals, "mine", plugins=[plugin(source)]).record["results"][0]["seeds"] == seeds


def test_a_false_claim_to_be_steady_fails_the_plugin_check():
    with pytest.raises(AssertionError, match="marked steady"):
        importlib.import_module("hsbench.testing").check("false:size=500", [plugin(SIGNALS)])


def test_an_outside_system_with_repeats_must_beat_the_luck_of_its_seeds(cli, signals):
    rows = quick(signals, "weak", plugins=[plugin(SIGNALS)], split="official", out="run").predictions()

    def compared(*right):
        answers = (
            rows.assign(repeat=42 + n, prediction=rows["label" if is_right else "prediction"])
            for n, is_right in enumerate(right)
        )
        pd.concat(answers)[["id", "repeat", "prediction"]].to_csv("outside.csv", index=False)
        return cli("compare", "run", "outside.csv", "weak", "--format", "json").json

    assert compared(1, 1, 1)["winner"] == "outside.csv"
    lucky = compared(1, 0, 0)
    assert lucky["p_bootstrap"] < 0.01 < 0.05 < lucky["p_value"]
    assert lucky["delta_ci"][0] < 0
    assert (compared(1)["winner"], compared(1)["inconclusive"]) == (None, True)


def test_two_equal_repeats_cost_nothing_against_five_seeds(cli, signals):
    board = quick(signals, ["weak", "noisy"], plugins=[plugin(SIGNALS)], split="official", out="run")
    rows = board.predictions().query("features == 'weak'")
    pd.concat([rows, rows.assign(repeat=1)])[["id", "repeat", "prediction"]].astype(float).to_csv(
        "outside.csv", index=False
    )
    own, outside = (cli("compare", "run", name, "noisy", "--format", "json").json for name in ("weak", "outside.csv"))
    assert outside["delta_ci"] == pytest.approx(own["delta_ci"], abs=0.01)


@pytest.mark.parametrize("features", [["weak", "noisy"], ["noisy", "weak"]])
def test_auc_compares_five_fits_with_one(signals, features):
    for seed in range(3):
        rows = quick(signals, features, split="holdout", metric="auc", seed=seed, plugins=[plugin(SIGNALS)]).to_frame()
        assert rows["delta"][1] == pytest.approx(rows["score"][1] - rows["score"][0])
        assert rows["delta_ci"][1][0] < rows["delta"][1] < rows["delta_ci"][1][1]
