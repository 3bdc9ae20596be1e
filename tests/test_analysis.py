from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu
from sklearn.metrics import f1_score, recall_score

from hsbench.papers import hasanuzzaman, unsvag
from support import load, quick

CELL = "char-tfidf@lr"


def answers(folder):
    return pd.read_parquet(f"{folder}/predictions.parquet").query("features == 'char-tfidf' and model == 'lr'")


def audited(cli, table):
    table.to_csv("audit.csv", index=False)
    done = cli("audit", "audit.csv", "--format", "json", "--jobs", 1)
    return done.code, {check["name"]: check["status"] for check in done.json["checks"]}


def test_a_sound_dataset_fails_no_check(cli, posts):
    code, statuses = audited(cli, posts)
    assert (
        " ".join(statuses)
        == "duplicates label-conflicts split-overlap author-concentration author-leakage shortcut-terms missing power"
    )
    assert (code, "fail" in statuses.values()) == (0, False)


def by_few_authors(posts):
    author = posts.index % 10
    return posts.assign(
        author=author, label=(author < 3).astype(int), text=posts["text"] + [f" sign{n}{n}{n}" for n in author]
    )


FAULTS = {
    "duplicates": lambda posts: pd.concat([posts, posts[:200]]),
    "label-conflicts": lambda posts: pd.concat([posts, posts[:20].assign(label=1 - posts["label"])]),
    "split-overlap": lambda posts: pd.concat([posts.assign(split="train"), posts[:20].assign(split="test")]),
    "author-concentration": by_few_authors,
    "author-leakage": by_few_authors,
    "shortcut-terms": lambda posts: posts.assign(text=posts["text"] + np.where(posts["label"], " giveaway", "")),
    "missing": lambda posts: posts.assign(followers=posts["followers"].where(posts["label"] == 0)),
    "power": lambda posts: posts[:40],
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_check_finds_its_fault(cli, posts, name):
    code, statuses = audited(cli, FAULTS[name](posts))
    assert (code, statuses[name]) == (1, "fail")


def test_slices_match_scikit_learn_and_mark_tiny_groups(cli, posts):
    posts.loc[:5, "gender"], posts.loc[6:50, "gender"] = "other", None
    posts.to_csv("posts.csv", index=False)
    quick("posts.csv", "char-tfidf", out="run")
    (found,) = cli("report", "run", "--by", "Gender", "--format", "json").json["slices"]
    groups = {group["group"]: group for group in found["groups"]}
    assert {name: group["tiny"] for name, group in groups.items()} == {
        "female": False,
        "male": False,
        "other": True,
        "(unknown)": False,
    }
    rows = answers("run")
    women = rows[(posts["gender"] == "female").to_numpy()[rows["id"].astype(int) - 1]]
    pair = women["label"], women["prediction"]
    expected = [len(women), f1_score(*pair, average="macro"), recall_score(*pair), 1 - recall_score(*pair, pos_label=0)]
    assert [groups["female"][key] for key in ("size", "score", "recall", "false_positive_rate")] == pytest.approx(
        expected
    )
    assert not any(found["gaps"].values())


def test_slicing_needs_the_very_data_of_the_run(cli, saved, posts):
    assert "Did you mean 'gender'" in cli("report", saved, "--by", "gendr").err
    Path("posts.csv").rename("moved.csv")
    assert "-d" in cli("report", saved, "--by", "age").err
    assert "under 35" in cli("report", saved, "--by", "age", "-d", "moved.csv").out
    posts.assign(label=1 - posts["label"]).to_csv("posts.csv", index=False)
    assert "has changed" in cli("explain", saved).err


def test_compare_names_the_winner_or_says_there_is_none(cli, saved):
    assert "The winner is posts@char-tfidf@lr" in cli("compare", saved, "word-tfidf@lr", CELL).out
    assert "There is no winner" in cli("compare", saved, CELL, "posts@char-tfidf@lr").out
    assert "could mean 2 cells" in cli("compare", saved, "char-tfidf", CELL).err
    assert "has no cell" in cli("compare", saved, "char-tfdf@lr", CELL).err


def test_an_outside_system_trains_on_exported_folds_and_is_compared(cli, saved, posts):
    cli("report", saved, "--export-folds", "folds.csv")
    folds, rows = pd.read_csv("folds.csv", dtype={"id": str}), answers(saved)
    assert folds.query("role == 'test'").set_index("id")["fold"].to_dict() == rows.set_index("id")["fold"].to_dict()
    assert (
        folds.assign(author=posts["author"].to_numpy()[folds["id"].astype(int) - 1])
        .groupby(["fold", "author"])["role"]
        .nunique()
        .eq(1)
        .all()
    )

    perfect = rows[["id", "label"]].rename(columns={"label": "prediction"}).sample(frac=1, random_state=0)
    perfect.to_csv("bert.csv", index=False)
    found = cli("compare", saved, CELL, "bert.csv", "--format", "json").json
    assert (found["winner"], found["b"]["score"], found["b"]["confusion"]["fp"]) == ("bert.csv", 1, 0)
    assert found["delta"] == pytest.approx(f1_score(rows["label"], rows["prediction"], average="macro") - 1)
    faults = {
        "lacks 1 id ": perfect[1:],
        "has unknown 1 id ": pd.concat([perfect, perfect[:1].assign(id="x")]),
        "repeats 1 id ": pd.concat([perfect, perfect[:1]]),
        "which column": perfect.rename(columns={"prediction": "label"}).assign(guess=0),
        "1 for hate": perfect.assign(prediction=0.7),
    }
    for said, table in faults.items():
        table.to_csv("bert.csv", index=False)
        done = cli("compare", saved, "bert.csv", CELL)
        assert (done.code, said in done.err) == (2, True)


def test_describe_counts_authors_once_and_shows_none_of_them(cli, posts):
    posts.loc[posts["author"] == posts["author"][0], "location"] = "My own street"
    posts.to_csv("posts.csv", index=False)
    found = cli("describe", "posts.csv", "--format", "json").json
    authors = posts.groupby("author").agg({"label": "max", "followers": "first", "geo_enabled": "first"})
    hate, other = (authors[authors["label"] == label] for label in (1, 0))
    assert found["authors"] == {"hate": len(hate), "other": len(other)}
    wins = mannwhitneyu(hate["followers"], other["followers"]).statistic / len(hate) / len(other)
    assert found["counts"]["followers"]["cliffs_delta"] == pytest.approx(2 * wins - 1)
    assert found["flags"]["geo_enabled"]["shares"]["hate"] == pytest.approx(hate["geo_enabled"].mean())
    shown = cli("describe", "posts.csv").out
    assert shown.count("logarithmic grid") == 2
    assert "My own street" not in shown


def test_explain_shows_errors_weights_and_listed_terms(cli, posts):
    posts["text"] += np.where(posts["label"] & (posts.index % 2), " giveaway", "")
    posts.to_csv("posts.csv", index=False)
    quick("posts.csv", "char-tfidf", out="run")
    Path("terms.txt").write_text("Giveaway\nsend them away\n")
    (found,) = cli("explain", "run", CELL, "--terms", "terms.txt", "--format", "json").json["cells"]
    rows = answers("run")
    assert found["false_positives"][0]["score"] == rows.query("label == 0")["score"].max()
    assert found["weights"]["hate"][0][0].strip("'") in " giveaway"
    assert [term for term, _ in found["terms"]] == ["giveaway", "send them away"]
    assert sum(group["share"] for group in found["groups"] if group["by"] == "age") == pytest.approx(1)


def test_the_papers_average_is_worked_out_as_it_was():
    # Precision .75 and 2/3, recall .6 and .8, on classes of equal size.
    assert unsvag.average_f1(np.array([3, 2, 1, 4])) == pytest.approx(2 * (17 / 24) * 0.7 / (17 / 24 + 0.7))


def test_the_test_part_is_balanced_over_gender_and_age(posts):
    posts["gender"] = np.where(posts.index % 3, "male", "female")
    test = hasanuzzaman.balanced_split(load(posts), 0).table.query("split == 'test'")
    assert test.groupby(["gender", test["age"] < 35]).size().between(29, 31).all()
    assert len(test) == 120


def test_a_recipe_fills_what_the_data_allows_and_nothing_else(cli, posts):
    posts.drop(columns="lists").to_csv("posts.csv", index=False)
    rows = cli(
        "reproduce", "unsvag2018", "-d", "posts.csv:language=en", "--format", "json", "--resamples", 200, "--jobs", 1
    ).json["rows"]
    assert [sum(row["table"] == table for row in rows) for table in (3, 4, 5, "figure 4")] == [12, 3, 6, 10]
    assert {row["row"]: row["measured"] for row in rows if row["status"] != "ok"} == dict.fromkeys(
        ["n-grams + profile", "n-grams + all", "n-grams + lists"]
    )
    assert {row["published_on"] for row in rows} == {"other data"}
    assert all(row["authors_apart"] for row in rows if row["status"] == "ok")
    assert "no lists column" in cli("reproduce", "unsvag2018", "-d", "posts.csv:language=en", "--resamples", 200).out


def test_the_embedding_paper_fills_all_its_rows_on_the_demo(cli, posts):
    pytest.importorskip("gensim")
    posts[200:].to_csv("corpus.csv", index=False)
    arguments = [
        "-d",
        "demo-en:rows=120",
        "--corpus",
        "corpus.csv",
        "--format",
        "json",
        "--resamples",
        100,
        "--jobs",
        1,
    ]
    rows = cli("reproduce", "hasanuzzaman2017", *arguments).json["rows"]
    assert [sum(row["table"] == table and row["status"] == "ok" for row in rows) for table in (4, 5, "text", 6)] == [
        15,
        15,
        1,
        10,
    ]
    assert sum("p_rows" in row and "p_value" in row for row in rows if row["table"] == 4) == 14
