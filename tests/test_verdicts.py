import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from scipy import stats
from statsmodels.stats.multitest import multipletests

import hsbench
from hsbench.reports import formats
from hsbench.reports.views import board
from hsbench.results import runs
from hsbench.stats import pooling
from support import ROOT, VIEWS, plugin, quick, with_views

LANGUAGES = ["en", "pt", "de", "tr", "zh", "ko", "id", "fr", "ar", "ur", "mr"]


def run(strengths, features=("x", "y"), models="lr", **options):
    """A dataset for each mapping of columns to how plainly they show the label."""
    datasets = [
        {"data": with_views(seed, **each), "as": f"set{seed}", "language": LANGUAGES[seed % 11]}
        for seed, each in enumerate(strengths)
    ]
    return quick(datasets, list(features), models, plugins=[plugin(VIEWS)], **{"resamples": 1500, **options})


def test_the_verdict_is_a_t_test_over_datasets_with_holms_counts():
    result = run([{"x": 0.5, "y": strength} for strength in (0.5, 1.5, 2, 3, 4, 2.5)])
    (found,), rows = result.overall(), result.to_frame().query("features == 'y'")
    test = stats.ttest_1samp(rows["delta"], 0)
    assert (found.delta, found.p_value) == pytest.approx((rows["delta"].mean(), test.pvalue))
    assert found.delta_ci == pytest.approx(tuple(test.confidence_interval()))
    significant = multipletests(rows["p_value"], method="holm")[0].sum()
    assert (found.better, found.tied, found.worse, found.verdict) == (significant, 6 - significant, 0, "better")
    assert significant == 5
    low, high = found.delta_ci
    said = f"y beats x by {found.delta:.3f} ({low:.3f} to {high:.3f}): better in 5 of 6 languages, worse in none."
    assert result.render().splitlines()[-1] == said
    assert result.record["overall"][0]["verdict"] == result.overall().to_frame()["verdict"].item() == "better"


@pytest.mark.parametrize(
    ("strengths", "verdict", "said"),
    [
        ([0.2, 0.2, 0.3, 0.1], "worse", "y trails x by 0."),
        ([4, 4, 0, 0], "mixed", "is mixed"),
        ([4, 4, 4, 4, 4, 4, 4, 4, 4, 0.6], "mixed", "better in 9 of 10 languages, worse in 1"),
        ([1.5, 1.5, 1.5], "unclear", "is unclear"),
        ([1.7, 1.7, 5], "unclear", "better in 1 of 3"),
    ],
)
def test_the_sentence_says_what_is_true(strengths, verdict, said):
    result = run([{"x": 1.5, "y": each} for each in strengths])
    assert result.overall()[0].verdict == verdict
    assert said in result.render().splitlines()[-1]


@pytest.mark.parametrize("count", [3, 5, 11])
@pytest.mark.parametrize("spread", [0, 0.01, 0.05])
def test_gains_that_average_zero_give_a_verdict_once_in_twenty_at_most(count, spread):
    rng, trials, claimed = np.random.default_rng([count, int(100 * spread)]), 1500, 0
    for _ in range(trials):
        errors = rng.uniform(0.003, 0.015, count)
        deltas = rng.normal(0, spread, count) + rng.normal(0, errors)
        mean, (low, high), p_value = pooling.mean_gain(deltas, np.c_[deltas - 1.96 * errors, deltas + 1.96 * errors])
        assert (p_value < 0.05) != (low <= 0 <= high)
        claimed += pooling.direction(mean, p_value) != "tied"
    assert claimed / trials <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)


def test_a_seed_that_is_lucky_on_every_dataset_is_no_evidence():
    deltas, intervals = [0.02] * 11, [(0.01, 0.03)] * 11
    luck = np.array([0.1, -0.05, 0.04, -0.03, 0.04])
    assert pooling.mean_gain(deltas, intervals, [np.roll(luck, shift) for shift in range(11)])[2] < 0.001
    assert pooling.mean_gain(deltas, intervals, [luck] * 11)[2] > 0.3
    assert pooling.mean_gain(deltas, intervals, [luck[:1]] * 11)[2] == 1


def test_a_feature_is_measured_against_the_set_that_lacks_only_it():
    strengths = [{"x": 3, "y": 0.5, "z": 1.5}] * 3
    result = run(strengths, ["x", "y", "z+y"])
    found = {(each.features, each.baseline): each for each in result.overall()}
    assert {key: each.added for key, each in found.items()} == {("y", "x"): None, ("z+y", "x"): None, ("z+y", "y"): "z"}
    assert found["z+y", "x"].delta < 0 < found["z+y", "y"].delta
    assert [each.p_adjusted for each in found.values()] == pytest.approx(
        multipletests([each.p_value for each in found.values()], method="holm")[1]
    )
    alone = run(strengths[:1], ["x", "y", "z+y"])
    scores = alone.to_frame().set_index("features")["score"]
    assert alone.record["overall"] == []
    assert alone.typed.effects[0].delta == pytest.approx(scores["z+y"] - scores["y"])
    assert f"{scores['z+y'] - scores['y']:+.3f}**" in alone.render().partition("What each feature adds")[2]


def test_ablation_adds_each_set_without_each_feature(cli):
    result = run([{"x": 2, "y": 0, "z": 1}] * 2, ["z+x+y", "x+z"], ablate=True)
    rows = result.to_frame().query("dataset == 'set0'")
    expected = {"z+x+y": "", "x+z": "", "x+y": "z", "z+y": "x", "z": "x", "x": "z"}
    assert dict(zip(rows["features"], rows["removed"].fillna(""), strict=True)) == expected
    assert "z+y (without x)" in result.render()
    of_whole = {each.added: each.delta for each in result.overall() if each.features == "z+x+y"}
    assert of_whole["x"] > 0.1 > abs(of_whole["y"])
    done = cli("run", "-d", "demo-en:rows=200", "-f", "word-tfidf", "-m", "lr", "--ablate", "--resamples", 100)
    assert "--ablate has no effect" in done.err


def test_copies_of_a_dataset_count_once():
    one, other = (with_views(seed, x=0.5, y=2) for seed in (0, 1))
    shouted = one.sample(frac=0.5, random_state=0).assign(text=lambda posts: posts["text"].str.upper() + "!")
    frames = {"half": shouted, "one": one, "again": one, "other": other, "both": pd.concat([one, other])}
    datasets = [{"data": frame, "as": name} for name, frame in frames.items()]
    (found,) = quick(datasets, ["x", "y"], plugins=[plugin(VIEWS)]).overall()
    assert sorted(gain.dataset for gain in found.gains) == ["one", "other"]
    assert found.left_out["half"] == "shares posts with one"
    copies = quick(datasets[:3], ["x", "y"], plugins=["mine.py"])
    assert [(each.datasets, each.delta_ci, each.verdict) for each in copies.overall()] == [(1, None, "unclear")]
    assert "There is no verdict over datasets" in copies.render()


def test_copies_count_once_in_merged_runs_too():
    for seed, name in enumerate("ab"):
        with_views(seed, x=0.5, y=2).to_csv(f"{name}.csv", index=False)
    for out, more in (("first", "b.csv"), ("second", "b.csv:sample=200,as=part")):
        quick(["a.csv", more], ["x", "y"], plugins=[plugin(VIEWS)], out=out)
    assert hsbench.load_run("first", "second").overall()[0].left_out == {"part": "shares posts with b"}


def test_synthetic_data_is_never_pooled_with_real():
    real = [{"data": with_views(seed, x=1), "as": f"set{seed}"} for seed in range(2)]
    demos, features = ["demo-en:rows=200", "demo-de:rows=200"], ["word-tfidf", "word-tfidf:n=1"]
    (found,) = quick(real + demos, features).overall()
    assert (found.datasets, found.synthetic, set(found.left_out.values())) == (2, False, {"synthetic"})
    assert "2 synthetic datasets" in quick(demos, features).render()


def test_transfers_have_a_verdict_for_each_source():
    datasets = [{"data": with_views(seed, x=0.5, y=2), "as": f"set{seed}"} for seed in range(3)]
    result = quick(datasets[:2], ["x", "y"], test_on=datasets, plugins=[plugin(VIEWS)])
    pooled = {each.trained_on: [gain.dataset for gain in each.gains] for each in result.overall()}
    assert pooled == {None: ["set0", "set1"], "set0": ["set1", "set2"], "set1": ["set0", "set2"]}


def test_compare_with_no_dataset_gives_the_runs_verdict(cli):
    saved = run([{"x": 0.5, "y": 2, "z": 1}] * 4, "xyz", ["lr", "svm"], out="run").record["overall"]
    found = cli("compare", "run", "y@svm", "x@svm", "--format", "json").json
    (own,) = (each for each in saved if (each["features"], each["model"]) == ("y", "svm"))
    assert {key: found[key] for key in own} == own
    turned = cli("compare", "run", "x", "y", "--format", "json").json
    assert (turned["others"][0]["delta"], turned["others"][0]["verdict"]) == (-own["delta"], "worse")
    assert turned["others"][0]["delta_ci"] == [-bound for bound in own["delta_ci"][::-1]]
    scores = hsbench.load_run("run").to_frame().groupby(["features", "model"])["auc"].mean()
    other = cli("compare", "run", "y@svm", "z@lr", "--metric", "auc", "--format", "json").json
    assert other["delta"] == pytest.approx(scores["y", "svm"] - scores["z", "lr"])
    assert other["sentence"].startswith("y@svm beats z@lr")
    assert len(cli("compare", "run", "svm", "lr", "--format", "json").json["others"]) == 2
    assert "The winner is" in cli("compare", "run", "y@svm", "x@svm", "-d", "set1").out
    assert "same system" in cli("compare", "run", "x", "x").err


def test_a_run_saved_without_verdicts_gains_them():
    expected = run([{"x": 0.5, "y": 2}] * 3, out="run").record
    Path("run/run.json").write_text(json.dumps({key: expected[key] for key in expected if key != "overall"}))
    assert hsbench.load_run("run").record["overall"] == expected["overall"]
    assert hsbench.load_run(ROOT / "tests" / "formats" / "1" / "run").record["overall"] is not None


def test_a_large_run_ends_on_the_verdict_at_80_columns(cli):
    features = ["x", "y", "z", "x+y", "x+z", "y+z", "x+y+z", "word-tfidf"]
    run([{"x": 0.5, "y": 1, "z": 2, "rows": 150}] * 14, features, ["lr", "svm"], folds=2, resamples=100, out="run")
    saved = runs.load(Path("run"))
    lines = formats.render(board.view(saved, full=False), "table", 80).splitlines()
    assert max(map(cell_len, lines)) <= 80
    screen = "\n".join(lines[-24:])
    assert all(f"set{number} (" in screen for number in range(14))
    assert "◆" in screen and " beats " in screen
    short, full = (cli("report", "run", *more).out for more in ([], ["--full"]))
    assert (short.count("more rows: `hsbench report RUN --full`"), full.count("more rows")) == (14, 0)
    assert max(map(cell_len, short.partition("Feature sets × datasets")[2].partition("Gain is")[0].splitlines())) <= 120
    assert cli("report", "run", "--format", "markdown").out.startswith("**With lr, ")


def test_no_difference_at_all_gets_no_star():
    (found,) = run([{"x": 1}] * 3, ["x", "x+word-tfidf:min-df=1000"]).overall()
    assert (found.delta, found.p_value, found.verdict) == (0, 1, "unclear")


def test_a_language_can_be_added_by_merging_but_not_a_relabelled_copy():
    frames = {"a": with_views(0, x=0.5, y=2), "b": with_views(1, x=0.5, y=2)}
    frames["relabelled"] = frames["b"][:300].assign(label=lambda posts: 1 - posts["label"])
    for name, frame in frames.items():
        quick({"data": frame, "as": name}, ["x", "y"], plugins=[plugin(VIEWS)], out=name)
    (found,) = hsbench.load_run(*frames).overall()
    assert (found.datasets, found.left_out) == (2, {"relabelled": "shares posts with b"})
