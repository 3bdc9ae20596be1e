"""Which columns are taken unasked."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hsbench
from support import CASES, invented, load, quick, scores

TRUTH = np.repeat(np.arange(40), 5)
NAMES = pd.Series([f"zorb{n}" for n in TRUTH])


def table(**columns):
    return pd.DataFrame({"text": invented(200, 9), "label": np.arange(200) % 2, **columns})


@pytest.mark.parametrize("name", ["uid-beside-username", "author-case", "author-heading"])
def test_authors_are_kept_apart_however_they_are_given(name):
    found, clean = (quick(CASES / f"leaks/{each}.csv", models="svm") for each in (name, "author-clean"))
    assert scores(found) == scores(clean) == pytest.approx([0.41], abs=0.01)
    assert found.record["datasets"][0]["authors"] == clean.record["datasets"][0]["authors"]


half = np.arange(200) % 2 == 0
AUTHORS = {
    **{
        heading: {heading: NAMES}
        for heading in ("PostedBy", "commenter_name", "author.hash", "Usuário", "用户ID", "name")
    },
    "addresses of profiles": {"user": NAMES.where(half, "\u200ehttps://x.com/" + NAMES + "/")},
    "addresses of posts": {"url": "https://twitter.com/" + NAMES + "/status/" + pd.Series(range(200)).astype(str)},
    "a moderator": {"poster": NAMES, "reported_by_user": np.arange(200) % 17, "user_agent": np.arange(200) % 13},
    "an unknown word": {"forum_user_ref": NAMES},
    "a leading @": {"user": NAMES.where(half, "@" + NAMES.str.upper())},
    "a mostly empty id": {"user_id": pd.Series(TRUTH + 900).where(np.arange(200) < 9), "screen_name": NAMES},
    "an id that is 0 for unknown": {"user_id": pd.Series(TRUTH + 900).where(half, 0), "screen_name": NAMES},
    "a row number": {"user_id": range(200), "poster": NAMES},
    "a row number and a display name": {"user_id": range(200), "display_name": NAMES},
    "a renamed account": {"author_id": TRUTH + 900, "username": NAMES.where(half, NAMES + "_new")},
    "two files joined": {"author": NAMES.where(half), "username": NAMES.where(~half)},
    "ids that equal other numbers": {"author_id": TRUTH, "account_no": (TRUTH + 1) % 40},
    "rounded ids beside names": {"user_id": [f"{1 + n % 3}.17E+18" for n in TRUTH], "username": NAMES},
    "strangers of one name": {"author.username": NAMES, "author.name": [f"Sam {n % 12}" for n in TRUTH]},
    "other people": {"user": NAMES, "in_reply_to_user_id": np.arange(200) % 17, "annotator_name": np.arange(200) % 13},
    "facts about authors": {"user": NAMES, "user_lang": np.arange(200) % 11, "account": ["free", "paid"] * 100},
}


@pytest.mark.parametrize("form", AUTHORS)
def test_the_author_is_found_by_heading_and_content(form):
    table(**AUTHORS[form]).to_csv("a.csv", index=False)
    assert load("a.csv").groups.tolist() == load(table(**AUTHORS[form])).groups.tolist() == TRUTH.tolist()


@pytest.mark.parametrize(
    "nobody", ["[deleted]", "Anonymous", "-1", "<unknown>", "Deleted User", "@", "[gelöscht]", "-999", "Facebook User"]
)
def test_a_placeholder_is_no_author(nobody):
    posts = load(table(user=NAMES.where(TRUTH >= 10, nobody)))
    assert (posts.table["author"].nunique(), posts.groups.max() + 1) == (30, 80)
    assert "50 posts have no author." in posts.notes


def test_the_table_says_what_it_knows_of_authors():
    assert "155 posts have no author" in quick(CASES / "leaks/deleted-author.csv").render()
    report = quick(table(uid=range(200), origin=NAMES, like_count=TRUTH)).render()
    assert "No author column was found" in report
    assert "repeats as authors do: origin." in report
    assert "authors kept apart" not in report


def test_a_named_author_column_is_the_only_one():
    posts = load({"data": table(user=np.arange(200) % 20, poster=NAMES), "author": "poster"})
    assert posts.groups.tolist() == TRUTH.tolist()


def test_a_test_author_is_left_out_under_any_of_their_names():
    source = table(user_id=TRUTH + 900, screen_name=NAMES)
    target = pd.DataFrame({"text": invented(4, 9, 1), "label": [0, 1] * 2, "handle": ["@ZORB3", "zorb4", "a", "b"]})
    fold = quick(source, test_on=[{"data": target, "as": "other"}]).record["datasets"][1]["folds"][0]
    assert sum(fold["left_out"]["same author as a test post"].values()) == 10


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("leaks/rounded-authors", "rounded the author id .* column author_id"),
        ("columns/target-beside-label", "could be the label: target, hate_label.*label=hate_label"),
        ("columns/comment-beside-text", "could be the text: comment, tweet_content.*text=tweet_content"),
        ("columns/target-taken", "could be the label: target, sentiment.*label=sentiment"),
        ("columns/hint-names-target", "label=label_gold"),
    ],
)
def test_a_doubtful_guess_is_refused_with_a_hint_that_the_file_supports(name, said):
    with pytest.raises(hsbench.Error, match=said):
        load(CASES / f"{name}.csv")


@pytest.mark.parametrize(
    "spec",
    [
        "header-as-post.tsv:text=comments,positive=hate",
        "header-as-post.tsv:text=1,label=4,positive=hate",
        "usual-names.csv",
    ],
)
def test_files_that_leave_no_doubt_load(spec):
    posts = load(f"{CASES}/columns/{spec}")
    assert (len(posts.table), posts.labels.sum()) == (60, 20)


IDS, TEXTS, LABELS = [str(10**17 + 7 * n) for n in range(200)], invented(200, 9), np.arange(200) % 2


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"tweet": IDS, "label": LABELS}, "column tweet holds ids.*text.{4}COLUMN"),
        ({"post": [f"https://example.invalid/{n}" for n in IDS], "Beitrag": TEXTS, "label": LABELS}, "text.{4}Beitrag"),
        ({"comment": ["fine", "slur used"] * 100, "Beitrag": TEXTS, "label": LABELS}, "comment, Beitrag"),
        ({"text": TEXTS, "label": LABELS, "is_hate": np.roll(LABELS, 1)}, "could be the label: label, is_hate"),
        ({"text": TEXTS, "label_id": LABELS, "label_name": ["abusive", "fine"] * 100}, "label_id, label_name"),
        ({"text": TEXTS, "label": LABELS, "label_text": ["hate", "fine"] * 100}, "label, label_text"),
        ({"text": TEXTS, "spam_label": LABELS, "verdict": LABELS}, "no label column"),
        ({"text": [f"texts/{n}.txt" for n in IDS], "label": LABELS}, "column text holds ids"),
        ({"post": [f"t3_{n:x}" for n in range(200)], "label": LABELS}, "column post holds ids"),
        ({"content": ["photo", "shared link"] * 100, "label": LABELS}, "column content holds ids"),
        ({"text": TEXTS, "Urteil": ["hate", "none"] * 100}, "no label column.*label.{4}Urteil"),
        ({"text": TEXTS, "category": ["sport", "news"] * 100}, "column category .*positive.{4}LABEL"),
    ],
)
def test_a_guess_is_checked_against_its_content_and_its_rivals(columns, said):
    with pytest.raises(hsbench.Error, match=said):
        load(pd.DataFrame(columns))


@pytest.mark.parametrize(
    "columns",
    [
        {"tweet": IDS, "tweet_body": TEXTS, "label": LABELS},
        {"post_id": IDS, "post_type": "reply", "PostContent": TEXTS, "hate_speech_label": LABELS},
        {"text": TEXTS, "context": invented(200, 60), "label": LABELS, "target": ["zorblins", "none"] * 100},
        {"tweet": TEXTS, "class": LABELS, "class_name": ["normal", "hateful"] * 100, "label_confidence": 0.9},
    ],
)
def test_a_column_with_no_real_rival_is_taken(columns):
    posts = load(pd.DataFrame(columns))
    assert (posts.table["text"].tolist(), posts.labels.tolist()) == (TEXTS, LABELS.tolist())


@pytest.mark.parametrize(
    ("labels", "options"),
    [(0, {}), ([1] * 2 + [0] * 198, {}), (LABELS, {"positive": "2"}), ("x", {"threshold": 1}), (None, {})],
)
def test_every_refusal_about_labels_names_the_column(labels, options):
    with pytest.raises(hsbench.Error, match="column annotation"):
        quick({"data": pd.DataFrame({"text": TEXTS, "annotation": labels}), **options})


def test_birth_years_are_refused_wherever_age_is_used(cli):
    file = CASES / "columns/birth-years.csv"
    assert "column age holds birth years" in quick(file, out="run").render()
    for command in (
        ["run", "-d", file, "-f", "age"],
        ["report", "run", "--by", "age"],
        ["corpus", "sample", file, "--out", "s.csv"],
        ["embed", "train", file, "--by", "age", "--out", "m"],
    ):
        done = cli(*command)
        assert (done.code, "'1976' in the column age" in done.err) == (2, True)


@pytest.mark.parametrize("age", ["999", "0", "1976-04-02", "250.5"])
def test_an_impossible_age_is_refused(age):
    with pytest.raises(hsbench.Error, match=f"Line 8 .*'{age}' in the column User Age"):
        quick(table(**{"User Age": ["30"] * 7 + [age] + ["41"] * 192}), "age")


def test_removed_posts_are_dropped_and_counted():
    posts = load(CASES / "text/removed.csv")
    assert (len(posts.table), sum(posts.dropped["removed or deleted"].values())) == (50, 10)
    Path("a.csv").write_text("text,label\n[DELETED],0\n[ Removed by Reddit ],1\nremoved,0\n[removed] them all,1\n")
    assert load("a.csv").table["text"].tolist() == ["removed", "[removed] them all"]
