"""What a whole table may claim."""

import importlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hsbench.reports import formats
from hsbench.reports.views import board as board_view
from hsbench.results import runs
from hsbench.stats.predictions import Cell, Predictions
from hsbench.stats.standings import Scoring, score_cells
from support import ROOT, SIGNALS, invented, plugin, quick


@pytest.fixture
def calibration(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("calibration")


@pytest.mark.parametrize(
    ("scenario", "split"),
    [
        ("seed-dependent", "cv"),
        ("seed-dependent", "holdout"),
        ("rare-positives", "cv"),
        ("unequal-authors", "holdout"),
        ("three-rare", "cv"),
    ],
)
def test_equal_methods_seldom_seem_to_differ(calibration, scenario, split):
    """Of 40 tables at 5%, over five raise a false alarm once in seventy times. With luck ignored, most would."""
    found = calibration.summary([calibration.trial(scenario, split, seed, 5, resamples=500) for seed in range(40)])
    assert max(found["false star"], found["false worse"]) <= 5 / 40
    assert min(found["ci"], found["delta_ci"]) >= 0.88
    assert found["power"] >= 0.15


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


def test_a_tie_on_a_few_hateful_posts_is_inconclusive(cli, signals):
    few = signals[(signals["label"] == 0) | (signals.index < 45)]
    board = quick(few, "noisy:size=0", ["lr", "svm"], plugins=[plugin(SIGNALS)], out="run")
    assert sorted(board.to_frame()["standing"]) == ["best", "inconclusive"]
    assert "only 15 test posts" in board.render()
    assert "under 20 test posts" in cli("compare", "run", "lr", "svm").out


def test_precision_and_recall_are_shown_where_there_is_room(posts):
    record = quick(posts, "char-tfidf+network", out="run").record
    both = "{precision:.2f}  {recall:.2f}".format(**record["results"][0]["metrics"])
    assert [both in formats.render(board_view.view(runs.load(Path("run"))), "table", width) for width in (70, 120)] == [
        False,
        True,
    ]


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


def test_a_lucky_row_below_a_worse_one_is_never_called_tied():
    rng, label = np.random.default_rng(0), np.arange(3000) % 2
    folds = np.arange(3000) // 600

    def system(errors, seeds=0):
        answers = Predictions.plain(label, label ^ (rng.random(3000) < errors))
        return replace(answers, fold=folds, seeds=seeds)

    systems = {
        "best": system(0.1),
        "steady": system(0.16),
        "lucky": system(np.array([0.1, 0.4, 0.1, 0.1, 0.4])[folds], 5),
    }
    cells = {Cell("d", name, "m", "d"): each for name, each in systems.items()}
    figures = score_cells(cells, Scoring("macro-f1", ["best"], 1000, 0), 1)
    assert [each.standing for each in figures.values()] == ["best", "worse", "inconclusive"]
