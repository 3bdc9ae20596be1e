import csv
import html
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from rich.cells import cell_len

import hsbench
from hsbench.reports import formats
from hsbench.reports.views import board
from hsbench.results import runs
from support import ROOT, quick

HOSTILE = "=[red]a_b%&\x1b[31m<img src=x onerror=document.title='run'>$|\\input{x}"


@pytest.fixture
def hostile(posts):
    posts["gender"] = posts["gender"].replace("male", HOSTILE)
    posts.to_csv("posts.csv", index=False)
    datasets = [{"file": "posts.csv", "as": HOSTILE}, "demo-de:rows=200"]
    quick(datasets, ["word-tfidf", "word-tfidf:n=1+age"], train_sizes="0.5/1", out="run")


@pytest.mark.parametrize("width", [60, 80, 120])
def test_no_name_or_number_is_cut_off_in_a_terminal(posts, width):
    datasets = [{"data": posts, "as": f"a-long-dataset-name-{n}", "language": "pt"} for n in range(7)]
    record = quick(datasets, ["word-tfidf", "word-tfidf:n=1+network"], ["svm"], out="run").record
    text = formats.render(board.view(runs.load(Path("run"))), "table", width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert "…" not in text
    for result in record["results"]:
        assert f"{result['ci'][0]:.3f}–{result['ci'][1]:.3f}" in text
    assert text.partition("Feature sets × datasets")[2].count(f"{result['score']:.3f}") >= 7
    assert width < 80 or text.count("word-tfidf:n=1+network") >= 8


def test_the_demo_is_marked_and_ends_with_the_command_for_real_data(cli):
    done = cli("run", "-f", "word-tfidf", "-f", "network:only=friends", "-m", "svm", "--resamples", 200)
    assert all(f"demo-{language} ({language}, synthetic)" in done.out for language in ("en", "pt", "de"))
    assert all(
        part in done.out
        for part in ("macro-f1, 5-fold cross-validation, authors kept apart", "majority class", "●", "mean rank")
    )
    assert done.out.splitlines()[-1].startswith("hsbench run -d fortuna")
    assert "\x1b" not in done.out
    assert len(list(Path("hsbench-runs").glob("*/run.json"))) == 1


def test_a_report_repeats_the_run_and_can_change_metric_and_baseline(cli, saved):
    Path("posts.csv").unlink()
    assert cli("report", saved, "--format", "json").out == (saved / "run.json").read_text()
    record = cli("report", saved, "--metric", "auc", "--baseline", "network+word-tfidf", "--format", "json").json
    assert all(
        result["score"] == result["metrics"]["auc"] and result["baseline"] == "word-tfidf+network"
        for result in record["results"]
    )
    rows = pd.read_csv(io.StringIO(cli("report", saved, "--format", "csv").out))
    assert rows["score"].tolist() == pytest.approx(hsbench.load_run(saved).to_frame()["score"].tolist())
    assert (rows["ci_low"] < rows["score"]).all()


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("run.json", "{", "damaged"),
        ("run.json", '{"format": 99}', "Upgrade"),
        ("predictions.parquet", "", "incomplete"),
    ],
)
def test_a_damaged_run_gets_a_message(cli, saved, file, content, said):
    (saved / file).write_text(content)
    assert said in cli("report", saved).err


def test_files_of_format_1_open_whole(cli):
    stored = ROOT / "tests" / "formats" / "1"
    saved = json.loads((stored / "run" / "run.json").read_text())
    opened = cli("report", stored / "run", "--format", "json").json
    assert (opened["format"], opened["options"]) == (2, {**saved["options"], "ablate": False, "baseline_model": None})
    for key in ("results", "datasets", "protocols"):
        for old, new in zip(saved[key], opened[key], strict=True):
            assert {name: new[name] for name in old if name != "source"} == {
                name: old[name] for name in old if name != "source"
            }
    assert opened["results"][0]["per_class"]["hate"]["f1"] == pytest.approx(saved["results"][0]["metrics"]["hate-f1"])
    assert opened["datasets"][0]["classes"]["hate"] == saved["datasets"][0]["positives"]
    assert cli("predict", stored / "run", "best", stored / "posts.csv", "--out", "labelled.csv").code == 0
    rescored = cli("report", stored / "run", "--metric", "macro-f1", "--format", "json").json
    assert [each["score"] for each in rescored["results"]] == pytest.approx(
        [each["score"] for each in saved["results"]]
    )
    assert cli("report", stored / "run", "--by", "gender", "--export-folds", "folds.csv").code == 0
    assert "gender=female" in cli("embed", "neighbours", stored / "embedding.npz", "zorblins").out
    assert cli("run", stored / "experiment.toml").json["datasets"][0]["hash"] == saved["datasets"][0]["hash"]


def test_users_text_stays_text(cli, hostile):
    for arguments in (["report", "run"], ["report", "run", "--by", "gender"]):
        table = cli(*arguments).out
        assert "=[red]a_b%&\\x1b[31m<img" in table
        assert "\x1b" not in table
        cells = [cell for row in csv.reader(io.StringIO(cli(*arguments, "--format", "csv").out)) for cell in row]
        assert any(cell.startswith("'=[red]") for cell in cells)
        assert not any(re.match(r"[=+@]|-\D", cell) for cell in cells)
        assert not re.search(r"<img|(?<!\\)\[red", cli(*arguments, "--format", "markdown").out)
    assert "\x1b" not in cli("run", "-d", "no\x1b[31m.csv").err
    assert "<img" not in hsbench.load_run("run")._repr_html_()


def test_markdown_rows_have_their_headings_columns(cli, hostile):
    for table in re.findall(r"(?:^\|.*\n)+", cli("report", "run", "--format", "markdown").out, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1
        assert "**" in table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(cli, hostile):
    tables = cli("report", "run", "--format", "latex").out
    assert all(
        part in tables for part in (r"\toprule", r"\textbf{", "macro-f1", "cross-validation", "permutation test")
    )
    Path("t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{chr(10)}{tables}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False
    )
    assert done.returncode == 0, done.stdout


PROBE = """<script>addEventListener("load", () => {
  const table = document.querySelector("table");
  const column = () => [...table.tBodies[0].rows].map(row => row.cells[3].textContent);
  const orders = [1, 2].map(() => (table.tHead.rows[0].cells[3].click(), column()));
  const drawn = [...document.images].map(image => image.naturalWidth > 0);
  const overflow = document.documentElement.scrollWidth - innerWidth;
  const found = {orders, drawn, overflow, title: document.title, text: document.body.innerText};
  document.body.textContent = "FOUND" + JSON.stringify(found) + "END";
});</script></body>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_works_offline_in_a_browser(cli, hostile):
    page = cli("report", "run", "--by", "gender", "--format", "html").out
    assert not re.search(r'(src|href)="(?!data:)', page)
    Path("page.html").write_text(page.replace("</body>", PROBE), encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--user-data-dir=profile",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, "--window-size=500,800", "--dump-dom", Path("page.html").absolute().as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    found = json.loads(html.unescape(re.search("FOUND(.*)END", dom)[1]))
    assert found["orders"][0] == sorted(found["orders"][0]) == found["orders"][1][::-1]
    # Two plots of intervals, two curves and a heat map; the name made no image and ran no script.
    assert (found["drawn"], found["title"]) == ([True] * 5, "hsbench leaderboard")
    assert found["overflow"] <= 0
    assert all(part in found["text"] for part in ("<img src=x", "by gender", "Confusion matrices"))


def test_merged_runs_equal_one_run_of_all_their_cells(cli, saved):
    hsbench.run("posts.csv", ["word-tfidf:n=1-2", "gender"], resamples=500, out="theirs")
    whole = hsbench.run(
        "posts.csv", ["word-tfidf", "char-tfidf", "word-tfidf+network", "gender"], resamples=500
    ).to_frame()
    assert cli("report", saved, "theirs", "--out", "merged").code == 0
    pd.testing.assert_frame_equal(
        *(each.drop(columns="seconds") for each in (hsbench.load_run("merged").to_frame(), whole))
    )


def test_runs_on_other_data_or_folds_are_not_merged(cli, saved, posts):
    quick("posts.csv", seed=3, out="seeded")
    quick({"data": posts[1:], "as": "posts"}, out="shorter")
    quick({"data": posts, "as": "other"}, folds=3, out="other")
    for folder, said in {
        "seeded": "--seed 0 against 3",
        "shorter": "different data for posts",
        "other": "--folds 5 against 3",
    }.items():
        done = cli("report", saved, folder)
        assert (done.code, said in done.err) == (2, True)


def test_a_learning_curve_is_drawn_and_repeats_narrow_no_interval(posts):
    once, repeated = (quick(posts, train_sizes="0.2/1", repeats=count, resamples=2000) for count in (1, 8))
    assert "Learning curve" in repeated.render()
    assert repeated.predictions().groupby("id").size().eq(16).all()
    small, whole = repeated.to_frame().sort_values("train_size").itertuples()
    assert small.score < whole.score
    first = once.to_frame().query("train_size == 1")["ci"].item()
    assert whole.ci[1] - whole.ci[0] > 0.6 * (first[1] - first[0])


def test_transfer_is_shown_as_a_matrix_with_cross_validation_on_its_diagonal():
    names = ["demo-en:rows=200", "demo-de:rows=200"]
    both = quick(names, test_on=names)
    assert "Training set × test set" in both.render()
    assert both.predictions().groupby(["trained_on", "dataset"])["fold"].nunique().tolist() == [5, 1, 1, 5]


def test_a_tuned_run_is_merged_beside_an_untuned_one_with_its_own_baseline(posts):
    quick(posts, out="plain")
    tuned = quick(posts, ["word-tfidf", "word-tfidf+network"], tune=True, out="tuned").to_frame()
    merged = hsbench.load_run("plain", "tuned").to_frame()
    assert merged["model"].tolist() == ["lr", "lr (tuned)", "lr (tuned)"]
    assert merged["delta"][2] == tuned["delta"][1]


def test_runs_on_other_samples_of_the_same_size_are_not_merged():
    for seed in (0, 1):
        quick(
            "demo-en:rows=200", test_on="demo-pt:rows=200", max_per_author=2, group_by="none", seed=seed, out=str(seed)
        )
    with pytest.raises(hsbench.Error, match="different folds"):
        hsbench.load_run("0", "1")


def test_one_test_author_gives_no_interval(cli, posts):
    posts.assign(author=posts.index % 3).to_csv("posts.csv", index=False)
    results = quick("posts.csv", ["word-tfidf", "network"], split="holdout", out="run").record["results"]
    assert [results[0]["ci"], results[1]["delta_ci"], results[1]["p_value"]] == [[None, None], [None, None], 1]
    assert "inconclusive" in cli("compare", "run", "word-tfidf", "network").out
    assert cli("report", "run", "--by", "gender", "--format", "html").code == 0
