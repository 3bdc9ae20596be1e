"""Labels as they are published: sets, several columns, and votes."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import fleiss_kappa

import hsbench
from support import CASES, invented, load, quick

TEXTS = invented(60, 8)
VOTES = np.random.default_rng(0).integers(2, size=(60, 3))
MAJORITY = (VOTES.sum(axis=1) > 1).astype(int).tolist()


def labelled(values, **options):
    return load({"data": pd.DataFrame({"text": TEXTS[: len(values)], "label": values}), **options})


@pytest.mark.parametrize(
    ("spec", "posts", "hateful"),
    [
        ("sets.csv:positive=hate", 60, 30),
        ("row-a-vote.csv", 300, 87),
        ("hidden.csv:positive=1,negative=0", 40, 14),
        ("slash.csv:positive=zorblings/quenks", 60, 47),
        ("slash.csv:negative=none", 60, 47),
        ("clean-column.tsv:label=clean,positive=0", 60, 20),
    ],
)
def test_the_cases_load(spec, posts, hateful):
    found = load(f"{CASES}/labels/{spec}")
    assert (len(found.table), found.labels.sum()) == (posts, hateful)


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("vote-counts.csv", r"look like counts.*:threshold=2$"),
        ("hidden.csv:positive=1", r"'-1'.*:positive=1,negative=0$"),
        ("clean-column.tsv:label=clean", r":label=clean,positive=LABEL$"),
        ("hint-picks-harmless.csv", r":positive=LABEL$"),
        ("sets.csv", r"hate \(30\).*:positive=hate$"),
    ],
)
def test_the_cases_ask(spec, said):
    with pytest.raises(hsbench.Error, match=said):
        load(f"{CASES}/labels/{spec}")


@pytest.mark.parametrize(
    ("values", "positive", "expected"),
    [
        (["abusive", "hateful", "abusive_hateful", "normal"], "hateful", [0, 1, 1, 0]),
        (["hate", "not", "not_hate", "hate"], "hate", [1, 0, 0, 1]),
        (["hate", "counter_hate", "none"], "hate", [1, 0, 0]),
        (["2", "3", "2,3", "0"], "3", [0, 1, 1, 0]),
        (["Hate; Rude", "rude", "hate"], "hate", [1, 0, 1]),
        (['["hate", "spam"]', "[]", "['rude']"], "hate", [1, 0, 0]),
        ([["hate", "spam"], [], np.array(["rude", "hate"])], "hate", [1, 0, 1]),
        (["abusive/offensive", "normal"], "abusive/offensive", [1, 0]),
    ],
)
def test_positive_matches_any_member_of_a_set(values, positive, expected):
    assert labelled(values, positive=positive).labels.tolist() == expected


def test_scores_with_a_decimal_comma_stay_scores():
    assert labelled(["2", "5", "2,5", "1"], threshold=2.3).labels.tolist() == [0, 1, 1, 0]


def test_rows_in_neither_list_are_counted_by_their_label():
    posts = labelled(["hate", "rude", "none", "spam"] * 5, positive="hate", negative="none")
    assert (posts.labels.tolist(), posts.dropped) == ([1, 0] * 5, {"label not listed": {"rude": 5, "spam": 5}})
    with pytest.raises(hsbench.Error, match="in both"):
        labelled(["hate", "none"], positive="hate", negative="hate")


def test_a_post_is_sliced_under_each_member_of_its_set():
    (sliced,) = quick(f"{CASES}/labels/sets.csv:positive=hate").slices("label")
    labels = pd.read_csv(CASES / "labels/sets.csv")["label"].str.split(",").explode()
    assert {group.group: group.size for group in sliced.groups} == labels.value_counts().to_dict()


def test_a_post_of_several_classes_is_dropped_and_counted():
    posts = labelled(["a", "b", "c", "a,b", "b,c"] * 3, classes="a/b")
    assert posts.labels.tolist() == [0, 1, 1] * 3
    assert posts.dropped == {"label not listed": {"c": 3}, "in several classes": {"a,b": 3}}


def test_several_columns_make_one_label():
    table = pd.DataFrame({"text": TEXTS, "toxic": VOTES[:, 0], "Threat": VOTES[:, 1] == 1, "a/b": VOTES[:, 2]})
    table.to_csv("a.csv", index=False)
    posts = load("a.csv:label=toxic/threat")
    assert posts.labels.tolist() == VOTES[:, :2].max(axis=1).tolist()
    assert not posts.has("toxic")
    assert load("a.csv:label=toxic/threat,positive=threat").labels.tolist() == VOTES[:, 1].tolist()
    assert load("a.csv:label=a/b").labels.tolist() == VOTES[:, 2].tolist()
    with pytest.raises(hsbench.Error, match="in the column text is not 0 or 1"):
        load("a.csv:label=toxic/text")


def by_rows(**more):
    return pd.concat(
        pd.DataFrame(
            {
                "id": range(60),
                "text": TEXTS,
                "label": VOTES[:, n],
                **{key: f"{value}{n}" for key, value in more.items()},
            }
        )
        for n in range(3)
    )


FORMS = {
    "a column a rater": (pd.DataFrame({"text": TEXTS, **{name: VOTES[:, n] for n, name in enumerate("abc")}}), "a/b/c"),
    "by a glob": (pd.DataFrame({"text": TEXTS, **{f"r_{n}": VOTES[:, n] for n in range(3)}}), "r_*"),
    "a list": (pd.DataFrame({"text": TEXTS, "said": VOTES.tolist()}), "said"),
    "NumPy's list": (pd.DataFrame({"text": TEXTS, "said": list(VOTES)}), "said"),
    "joined": (pd.DataFrame({"text": TEXTS, "said": ["/".join(map(str, row)) for row in VOTES]}), "said"),
    "objects": (pd.DataFrame({"text": TEXTS, "said": [[{"is": int(n)} for n in row] for row in VOTES]}), "said.is"),
    "by rater": (
        pd.DataFrame({"text": TEXTS, "said": [dict(zip("xyz", row, strict=True)) for row in VOTES.tolist()]}),
        "said",
    ),
    "rows": (by_rows(), "label"),
    "rows beside an annotator": (by_rows(annotator_id="rater"), None),
    "rows with no id": (by_rows(Worker="w").drop(columns="id"), None),
    "rows with ids of their own": (by_rows(rater="r").assign(id=range(180)), None),
}


@pytest.mark.parametrize("form", FORMS)
def test_votes_in_any_form_give_the_majority_and_the_agreement(form):
    table, votes = FORMS[form]
    table.to_csv("a.csv", index=False)
    for given in ({"file": "a.csv"}, {"data": table}):
        posts = hsbench.load(given | ({"votes": votes} if votes else {}))
        assert (posts["text"].tolist(), posts["label"].tolist()) == (TEXTS, MAJORITY)
        assert posts["agreement"].tolist() == pytest.approx(np.maximum(VOTES.mean(axis=1), 1 - VOTES.mean(axis=1)))
        assert list(posts) == ["id", "text", "label", "original_label", "votes", "agreement"]


def test_a_raters_own_traits_are_not_the_authors():
    assert "gender" not in hsbench.load(by_rows(annotator="a", gender="g"))


def test_repeated_posts_with_no_annotator_are_asked_about():
    by_rows().to_csv("a.csv", index=False)
    with pytest.raises(hsbench.Error, match=r"several rows with differing labels.*a.csv:votes=label$"):
        load("a.csv")
    assert "conflicting labels" in load("a.csv:votes=").dropped


def test_ties_are_dropped_and_counted_but_still_describe_the_raters(cli):
    pd.DataFrame({"text": TEXTS, "a": VOTES[:, 0], "b": VOTES[:, 1]}).to_csv("a.csv", index=False)
    found, differ = cli("describe", "a.csv:votes=a/b", "--format", "json").json, VOTES[:, 0] != VOTES[:, 1]
    assert (found["dropped"]["tied votes"]["unlabelled"], sum(found["posts"].values())) == (
        differ.sum(),
        60 - differ.sum(),
    )
    counts = np.c_[2 - VOTES[:, :2].sum(axis=1), VOTES[:, :2].sum(axis=1)]
    assert found["agreement"]["kappa"] == pytest.approx(fleiss_kappa(counts))
    assert "Raters' agreement" in cli("describe", "a.csv:votes=a/b").out


def test_ratings_are_decided_by_their_side_of_a_threshold():
    table = pd.DataFrame({"text": TEXTS[:4], "said": ["1 4 5", "1 2 5", "1 5", "3 4"]})
    posts = load({"data": table, "votes": "said", "threshold": 3})
    assert (posts.labels.tolist(), list(posts.dropped)) == ([1, 0, 1], ["tied votes"])


def test_a_run_is_sliced_by_agreement_which_no_feature_can_read(cli):
    quick(spec := CASES / "labels/row-a-vote.csv", out="run")
    (sliced,) = cli("report", "run", "--by", "agreement", "--format", "json").json["slices"]
    assert {group["group"]: group["size"] for group in sliced["groups"]} == {"1": 190, "0.67": 110}
    assert "ann0" not in Path("run/run.json").read_text()
    with pytest.raises(hsbench.Error, match="gives the label away"):
        quick(spec, hsbench.Feature("spy", print, ["agreement"]))


def test_one_message_holds_all_that_is_unsettled():
    table = pd.DataFrame({"Beitrag": TEXTS, "Urteil": ["böse", "lieb", "lieb"] * 20, "Thema": ["x", "y"] * 30})
    table.to_csv("a.csv", index=False, encoding="cp1252")
    with pytest.raises(hsbench.Error) as raised:
        load("a.csv:encoding=cp1252")
    assert "Urteil holds lieb (40), böse (20). Thema holds x (30), y (30)." in raised.value.cause
    spec = raised.value.hint.rpartition(" ")[2]
    assert spec == "a.csv:encoding=cp1252,text=Beitrag,label=COLUMN,positive=LABEL"
    assert load(spec.replace("COLUMN", "Urteil").replace("LABEL", "böse")).labels.sum() == 20
    with pytest.raises(hsbench.Error, match='"data": frame, "label": "Urteil", "text": "Beitrag", "positive": "LABEL"'):
        load({"data": table, "label": "Urteil"})


def test_describe_counts_the_labels_that_it_leaves_out(cli):
    names = [f"kind{n}" for n in range(30)]
    pd.DataFrame({"text": invented(100, 8), "label": names * 2 + ["hate"] * 40}).to_csv("a.csv", index=False)
    out = cli("describe", "a.csv:positive=hate").out
    assert re.search(r"\(11 more labels\) +22", out)
    assert "and 22 more." in out
    assert len(json.loads(cli("describe", "a.csv:positive=hate", "--format", "json").out)["labels"]) == 31


def test_bytes_that_python_escaped_are_decoded():
    posts = load({"data": pd.DataFrame({"text": [r"so \xf0\x9f\x99\x82 kind\nday", r"a\nb"], "label": [0, 1]})})
    assert posts.table["text"].tolist() == ["so 🙂 kind\nday", "a\nb"]
    assert load({"data": pd.DataFrame({"text": [r"C:\new", "b"], "label": [0, 1]})}).table["text"][0] == r"C:\new"


@pytest.mark.parametrize("heading", ["labels", "annotations"])
def test_a_list_of_votes_is_not_taken_for_a_set(heading):
    with pytest.raises(hsbench.Error, match=f'"votes": "{heading}"'):
        load(pd.DataFrame({"text": TEXTS, heading: VOTES.tolist()}))


@pytest.mark.parametrize("options", [{"positive": "1"}, {"negative": "0"}, {"threshold": 0.5}])
def test_hidden_labels_are_asked_about_on_every_route(options):
    with pytest.raises(hsbench.Error, match="may stand for no label"):
        labelled([1, 0, -1] * 5, **options)


def test_a_tie_between_kinds_of_hate_is_hate():
    said = [["racist", "sexist", "other"], ["racist", "none", "sexist"], ["none"] * 3, ["racist"] * 3]
    posts = load({"data": pd.DataFrame({"text": TEXTS[:4], "said": said}), "votes": "said", "negative": "none"})
    assert (posts.labels.tolist(), list(posts.dropped)) == ([1, 0, 1], ["tied votes"])


def test_several_columns_take_scores_hidden_labels_and_raters():
    table = pd.DataFrame({"text": TEXTS[:3], "a": [0.2, 0.7, 0.1], "b": [0.6, 0.1, 0.3]})
    assert load({"data": table, "label": "a/b", "threshold": 0.5}).labels.tolist() == [1, 1, 0]
    assert load({"data": table.assign(a=[1, 0, -1], b=[0, 0, -1]), "label": "a/b"}).labels.tolist() == [1, 0]
    rows = pd.DataFrame({"text": np.repeat(TEXTS[:3], 3), "rater": list("xyz") * 3})
    rows = rows.assign(a=[1, 0, 0, 0, 0, 1, 1, 1, 0], b=[0, 1, 0, 0, 0, 0, 0, 0, 0])
    assert load({"data": rows, "label": "a/b"}).labels.tolist() == [1, 0, 1]


def test_one_post_that_was_rated_twice_costs_no_column():
    table = by_rows(annotator="a", author="user").iloc[:61].assign(author=[f"user{n // 2}" for n in range(61)])
    assert hsbench.load(table)["author"].nunique() == 30


def test_loaded_votes_are_still_votes_after_a_trip_through_a_file():
    posts = hsbench.load(by_rows(annotator="a"))
    posts.to_csv("a.csv", index=False)
    assert load("a.csv").target.votes.tolist() == posts["votes"].tolist()
