"""What a whole table may claim."""

import importlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hsbench
from hsbench.engine.tuning import best_threshold
from hsbench.reports import formats
from hsbench.reports.views import board as board_view
from support import ROOT, invented, plugin, quick, same_predictions, scores


@pytest.fixture
def calibration(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("calibration")


@pytest.mark.parametrize(
    ("scenario", "split"),
    [("seed-dependent", "cv"), ("seed-dependent", "holdout"), ("rare-positives", "cv"), ("unequal-authors", "holdout")],
)
def test_equal_methods_seldom_seem_to_differ(calibration, scenario, split):
    """Of 40 tables at 5%, over five raise a false alarm once in seventy times. With luck ignored, most would."""
    found = calibration.summary([calibration.trial(scenario, split, seed, 5, resamples=500) for seed in range(40)])
    assert max(found["false star"], found["false worse"]) <= 5 / 40
    assert min(found["ci"], found["delta_ci"]) >= 0.88
    assert found["power"] >= 0.15


FEATURES = """
def noisy(ctx, size: float = 1):
    rng = np.random.default_rng(ctx.seed)
    return FunctionTransformer(lambda posts: posts.to_numpy() + size * rng.normal(size=posts.shape))

def prepare(ctx, posts):
    make = lambda: posts.to_numpy() + np.random.default_rng(ctx.seed).normal(size=posts.shape)
    return ctx.cached("rows", make, lambda rows, path: np.savetxt(path, rows), lambda path: np.loadtxt(path, ndmin=2))

as_is = lambda ctx: FunctionTransformer()
FEATURES = [
    hsbench.Feature("noisy", noisy, ["good"]),
    hsbench.Feature("prepared", as_is, ["good"], prepare=prepare),
    hsbench.Feature("weak", as_is, ["weak"], steady=True),
    hsbench.Feature("false", noisy, ["followers"], steady=True),
]
"""


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    label = (np.arange(600) % 3 == 0).astype(int)
    columns = {name: size * label + rng.normal(size=600) for name, size in (("good", 5), ("weak", 1))}
    return pd.DataFrame({"text": invented(600, 8), "label": label, **columns, "split": ["train", "test"] * 300})


def fits(board):
    return board.predictions().drop_duplicates(["features", "repeat", "fold"]).groupby("features").size().to_dict()


@pytest.mark.parametrize(
    "options", [{"split": "holdout"}, {"split": "official"}, {"split": "holdout", "metric": "auc"}]
)
def test_what_depends_on_the_seed_is_fitted_five_times_and_nothing_else_is(cli, table, options):
    board = quick(table, ["weak", "noisy"], plugins=[plugin(FEATURES)], out="run", **options)
    assert fits(board) == {"weak": 1, "noisy": 5}
    weak, noisy = board.record["results"]
    assert (weak["seeds"], noisy["seeds"], weak["standing"]) == (0, 5, "worse")
    assert noisy["p_fits"] <= noisy["p_value"] < 0.05
    assert len(set(noisy["fold_scores"])) > 1
    assert hsbench.load_run("run", resamples=200).record["results"] == board.record["results"]
    duel = cli("compare", "run", "noisy", "weak", "--format", "json").json
    assert (duel["p_value"], duel["delta_ci"]) == (noisy["p_value"], noisy["delta_ci"])
    alone = quick(table, "weak", plugins=["mine.py"], cache=False, **options).predictions()
    assert same_predictions(alone, board.predictions().query("features == 'weak'"))


def test_one_fit_gets_no_star(table):
    board = quick(table, ["weak", "noisy"], plugins=[plugin(FEATURES)], split="holdout", repeats=1)
    assert board.to_frame()[["standing", "p_adjusted"]].fillna(1).to_numpy().tolist() == [
        ["inconclusive", 1],
        ["best", 1],
    ]
    assert "noisy with lr can get no star" in board.render()


def test_two_fits_make_no_tie(table):
    board = quick(table, ["noisy:size=4", "noisy:size=4.1"], plugins=[plugin(FEATURES)], folds=2)
    assert sorted(board.to_frame()["standing"]) == ["best", "inconclusive"]
    assert "Two seeds say little" in board.render()


def test_confusion_matrices_are_on_one_scale(cli, table):
    board = quick(table, ["weak", "noisy"], plugins=[plugin(FEATURES)], split="official", out="run")
    lines = cli("compare", "run", "weak", "noisy").out.partition("Confusion matrices")[2].splitlines()
    hate = [sum(map(float, line.split()[2:])) for line in lines if line.split()[1:2] == ["hate"]]
    assert hate == pytest.approx([100, 100])
    assert "means over repeats or seeds" in board.render("html")


def test_each_fold_has_its_own_seed(table):
    source = """
        def build(ctx):
            print(ctx.seed, file=(log := open("seeds", "a"))), log.close()
            return FunctionTransformer()
        FEATURES = [hsbench.Feature("logged", build, ["good"], light=True)]
    """
    for seed in (0, 1):
        assert fits(quick(table, "logged", plugins=[plugin(source)], seed=seed)) == {"logged": 5}
    assert len(set(Path("seeds").read_text().split())) == 10


def test_a_prepare_step_that_uses_the_seed_runs_under_five(table):
    first = quick(table, "prepared", plugins=[plugin(FEATURES)], split="holdout")
    assert len(set(first.record["results"][0]["fold_scores"])) > 1
    again = quick(table, "prepared", ["svm", "lr"], plugins=["mine.py"], folds=10)
    assert [result["seeds"] for result in again.record["results"]] == [5, 5]
    fresh = quick(table, "prepared", ["svm", "lr"], plugins=["mine.py"], folds=10, cache=False)
    assert same_predictions(again.predictions(), fresh.predictions())


@pytest.mark.parametrize("split", ["cv", "holdout"])
@pytest.mark.parametrize(("seed", "runs"), [("", 5), ("7", 2)])
def test_a_prepare_step_with_a_generator_of_its_own_is_found_out(table, split, seed, runs):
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
        (result,) = quick(table, "own", model, plugins=[plugin(source)], split=split).record["results"]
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
def test_a_plugin_depends_on_the_seed_unless_it_is_seen_not_to(table, code, seeds):
    source = f"from sklearn import decomposition\nFEATURES = [hsbench.Feature('mine', lambda ctx: {code}, ['good'])]"
    assert quick(table, "mine", plugins=[plugin(source)]).record["results"][0]["seeds"] == seeds


def test_a_false_claim_to_be_steady_fails_the_plugin_check():
    with pytest.raises(AssertionError, match="marked steady"):
        importlib.import_module("hsbench.testing").check("false:size=500", [plugin(FEATURES)])


def test_an_outside_system_with_repeats_must_beat_the_luck_of_its_seeds(cli, table):
    rows = quick(table, "weak", plugins=[plugin(FEATURES)], split="official", out="run").predictions()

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


def test_two_equal_repeats_cost_nothing_against_five_seeds(cli, table):
    board = quick(table, ["weak", "noisy"], plugins=[plugin(FEATURES)], split="official", out="run")
    rows = board.predictions().query("features == 'weak'")
    pd.concat([rows, rows.assign(repeat=1)])[["id", "repeat", "prediction"]].to_csv("outside.csv", index=False)
    own, outside = (cli("compare", "run", name, "noisy", "--format", "json").json for name in ("weak", "outside.csv"))
    assert outside["delta_ci"] == pytest.approx(own["delta_ci"], abs=0.01)


def test_few_resamples_do_not_make_everything_a_tie(posts):
    features = ["char-tfidf", "char-tfidf+network", "word-tfidf", "activity"]
    frame = quick(posts, features, ["lr", "majority"], resamples=100).to_frame()
    assert frame.query("model == 'majority'")["standing"].tolist() == ["worse"] * 4
    assert frame.query("features == 'activity'")["p_adjusted"].min() < 0.05


@pytest.mark.parametrize("metric", ["macro-f1", "accuracy", "hate-f1"])
def test_where_nothing_was_found_nobody_wins(cli, metric):
    pd.DataFrame({"text": invented(800, 8), "label": np.arange(800) < 25}).to_csv("posts.csv", index=False)
    board = quick("posts.csv", ["word-tfidf", "word-tfidf:n=1"], "lr:c=0.1,balanced=false", metric=metric, out="run")
    assert board.to_frame()["standing"].tolist() == ["no better than majority"] * 2
    assert "no row is shown to beat the majority class" in board.render()
    assert cli("explain", "run").code == 0


@pytest.mark.parametrize("metric", ["macro-f1", "hate-f1", "recall"])
def test_guessing_wins_nothing(metric):
    noise = pd.DataFrame({"text": invented(900, 8), "label": np.random.default_rng(1).random(900) < 0.3})
    board = quick(noise, ["word-tfidf", "char-tfidf"], ["lr", "svm", "majority"], metric=metric)
    assert set(board.to_frame()["standing"]) == {"no better than chance"}
    assert "no row is shown to beat guessing" in board.render()


def test_precision_and_recall_are_shown_where_there_is_room(posts):
    record = quick(posts, "char-tfidf+network").record
    both = "{precision:.2f}  {recall:.2f}".format(**record["results"][0]["metrics"])
    assert [both in formats.render(board_view.view(record), "table", width) for width in (70, 120)] == [False, True]


def test_rows_that_ran_everywhere_are_ranked_over_all_datasets(posts):
    datasets = [posts, {"data": posts.drop(columns="friends"), "as": "other"}]
    report = quick(datasets, ["word-tfidf", "char-tfidf", "char-tfidf+network"]).render()
    caption, _, _, *rows = report.partition("Feature sets × datasets\n")[2].splitlines()[:6]
    assert "mean rank over all datasets" in caption
    assert [(row.split()[0], row.split()[-1]) for row in rows] == [
        ("char-tfidf", "1.0"),
        ("word-tfidf", "2.0"),
        ("char-tfidf+network", "–"),
    ]


def sliced(cli, table):
    table.to_csv("posts.csv", index=False)
    quick("posts.csv", "noisy:size=0", plugins=[plugin(FEATURES)], out="run")
    (found,) = cli("report", "run", "--by", "kind", "--format", "json").json["slices"]
    return {group["group"]: group for group in found["groups"]}, found["gaps"]


def test_three_missed_posts_make_no_headline(cli, table):
    table["kind"] = np.where((table.index < 9) | ((table.index < 100) & (table["label"] == 0)), "few", "rest")
    table.loc[table["kind"] == "few", "good"] = 0
    groups, gaps = sliced(cli, table)
    few = groups["few"]
    assert (few["positives"], few["recall"], few["tiny"], few["recall_tiny"], few["false_positive_rate_tiny"]) == (
        3,
        0,
        True,
        True,
        False,
    )
    assert few["recall_ci"] == pytest.approx([0, 1 - 0.025 ** (1 / 3)])
    assert not any(gaps.values())
    assert "few (tiny in hateful posts)" in cli("report", "run", "--by", "kind").out


def test_several_cells_can_be_sliced(cli, table):
    table.to_csv("posts.csv", index=False)
    quick("posts.csv", "weak", ["lr", "svm", "majority"], plugins=[plugin(FEATURES)], out="run")
    found = cli("report", "run", "--by", "split", "--cell", "svm", "--cell", "lr", "--format", "json").json
    assert [each["model"] for each in found["slices"]] == ["svm", "lr"]


def test_a_real_gap_is_named(cli, table):
    table["kind"] = table.index // 100
    table.loc[:99, "good"] = table["weak"][:100]
    gap = sliced(cli, table)[1]["recall"]
    assert (gap["lowest"], gap["p_adjusted"] < 0.001) == ("0", True)
    assert "Largest significant gap in recall" in cli("report", "run", "--by", "kind").out


def test_a_rule_of_a_few_words_that_beats_the_model_is_not_passed(cli):
    rng = np.random.default_rng(0)
    label = np.arange(1200) % 8 == 0
    marks = np.where(label & (rng.random(1200) < 0.13), " zq", "")
    pd.DataFrame({"text": np.char.add(invented(1200, 60, vocabulary=12), marks), "label": label}).to_csv(
        "a.csv", index=False
    )
    checks = json.loads(cli("audit", "a.csv", "--format", "json", "--jobs", 1).out)["checks"]
    (found,) = (check for check in checks if check["name"] == "shortcut-terms")
    assert found["model"] < found["score"] < 0.6
    assert found["status"] != "pass"


def test_the_tuner_picks_the_best_value(table):
    frame = quick(table, "noisy", plugins=[plugin(FEATURES)], tune=True, space="noisy:size=30/0.1/9").record["results"]
    assert {fold["noisy:size"] for fold in frame[0]["tuned"]} == {"0.1"}


def test_the_tuner_picks_the_best_threshold(table):
    rng, label = np.random.default_rng(0), (np.arange(40_000) % 10 == 0).astype(int)
    # Accuracy is highest where the two classes' densities cross.
    assert best_threshold(label, 2 * label + rng.normal(size=40_000), "accuracy")[1] == pytest.approx(
        1 + np.log(9) / 2, abs=0.15
    )
    source = """
        from sklearn.linear_model import LogisticRegression
        class Shifted(LogisticRegression):
            def decision_function(self, rows):
                return super().decision_function(rows) + 40
        MODELS = [hsbench.Model("shifted", lambda ctx: Shifted())]
    """
    plugins = [plugin(FEATURES), plugin(source, "model.py")]
    untuned, tuned = (
        scores(quick(table, "noisy:size=0", "shifted", plugins=plugins, tune=tune))[0] for tune in (False, True)
    )
    assert untuned < 0.4 < 0.95 < tuned
