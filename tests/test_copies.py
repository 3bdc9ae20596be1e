from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hsbench import text
from hsbench.copies import find_copies
from hsbench.protocols import schemes
from hsbench.specs.options import Options
from support import CASES, invented, load, quick, scores

POST = "the zorblins of the harbour came back again last night and nobody on our street could sleep at all, I swear"
CHINESE = "昨天晚上卓布族又回到了港口，我们街上没有一个人能够睡觉，大家都非常生气"


def groups(*posts, language="und"):
    return find_copies(text.clean(posts, "tweet", language)).groups


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("go home, zorblins", "GO HOME ZORBLINS!!! 😡"),
        ("don't be so well-meaning", "dont be so wellmeaning"),
        ("😡😡", "@friend 😡😡"),
        (POST, POST.replace("harbour", "market").replace("street", "road")),
        (POST, POST.replace("zorblins", "quenniks")),
        (POST, f"so true RT @first: {POST}"),
        (POST, f"RT @first: {POST[:52]}…"),
        (POST, f"RT @first: {POST[:75]} _"),
        (POST, POST[:45] + "... https://example.invalid/a"),
        (POST + " " + invented(1, 2000)[0], POST[:80] + "…"),
        (POST, POST.partition(" and ")[2] + " and " + POST.partition(" and ")[0]),
        ("a short one https://example.invalid/a", "RT @first: a short one htt…"),
        ("não há lugar para você", "<p>nao ha lugar<br>para voce</p> :joy: via @first bit.ly/a1"),
        ("go home zorblins", "RT USER USER go home zorblins \\xf0\\x9f\\x98\\x82 ðŸ˜‚ URL"),
        ("the zorblins are back at last", "the zorblins are back at last #harbour #today"),
        (CHINESE, CHINESE.replace("港口", "市场")),
        (CHINESE, f"RT @first: {CHINESE[:24]}…"),
    ],
)
def test_copies_are_one_text(one, other):
    found = groups(one, other, *invented(50, 12, 1))
    assert found.tolist() == [0, *range(51)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I hate all zorblins", "I hate all quenniks"),
        ("have a nice day, everyone", "have a nice day, zorblins"),
        ("I do not know...", "I do not know why the zorblins came back"),
        ("at the end of the day they are kind people", "at the end of the day we just want some sleep"),
        (POST, " ".join(sorted(POST.split()))),
        ("😡", "🙂"),
    ],
)
def test_posts_that_share_a_phrase_are_not(one, other):
    assert groups(one, other).tolist() == [0, 1]


@pytest.mark.parametrize(("words", "changed"), [(8, 1), (14, 2), (40, 5)])
def test_every_copy_is_found_among_posts_of_few_distinct_words(words, changed):
    rng, posts = np.random.default_rng(0), invented(3000, words, vocabulary=60)
    copies = [post.split() for post in posts]
    for copy in copies:
        for place in rng.choice(range(0, words, 3), changed, replace=False):
            copy[place] = "other"
    found = groups(*posts, *map(" ".join, copies))
    assert (found[:3000] == found[3000:]).all()
    assert found.max() == 2999


def test_a_chain_of_small_changes_is_cut_and_still_kept_out_of_training():
    words = invented(1, 320, vocabulary=10_000)[0].split()
    table = pd.DataFrame({"text": [" ".join(words[n : n + 20]) for n in range(300)], "label": np.arange(300) % 2})
    posts = load(table)
    assert np.bincount(posts.groups).max() <= 15
    for fold in schemes.within(posts, Options()).folds:
        assert np.abs(fold.train[:, None] - fold.test).min() > 2


def test_templates_stay_whole_and_apart():
    names = ["zorblins", "quenniks", "vashtoks", "sea folk", "murplets"]
    found = groups(*(f"{start} {name} are out" for start in invented(40, 10) for name in names)).reshape(40, 5)
    assert (found == np.arange(40)[:, None]).all()


def test_a_dataset_that_is_one_template_still_runs_and_says_so():
    texts = [f"the zorblins of street {n // 2} are really very {('kind', 'vile')[n % 2]} people" for n in range(100)]
    board = quick(pd.DataFrame({"text": texts, "label": np.arange(100) % 2}))
    assert "100 posts fill one template" in board.render()


def test_a_flood_of_one_message_is_one_group_however_large():
    assert groups(*(f"{POST} {n}" for n in range(5000)), "hello").max() == 1


def test_retweets_cut_off_teach_nothing(cli):
    assert scores(quick(CASES / "leaks/cut-retweets.csv", models="svm")) < [0.6]
    found = cli("audit", CASES / "leaks/cut-retweets.csv", "--format", "json", "--jobs", 1).json["checks"][0]
    assert (found["status"], found["rows"]) == ("fail", 150)


def test_those_who_only_retweet_are_resampled_with_the_text():
    assert load(CASES / "leaks/cut-retweets.csv").groups.tolist() == np.repeat(range(150), 2).tolist()


@pytest.mark.parametrize("option", ["", ":group=pair"])
def test_contrast_pairs_stay_together(option):
    board = quick(f"{CASES}/leaks/contrast-pairs.csv{option}", models="svm", folds=3)
    assert board.predictions().groupby((board.predictions()["id"].astype(int) - 1) // 2)["fold"].nunique().eq(1).all()
    assert scores(board) == pytest.approx([0.72], abs=0.06)


def test_a_group_column_ties_posts_as_well_as_their_authors(posts):
    posts["thread"] = pd.Series(posts.index // 2).where(posts.index < 40)
    fold = quick({"data": posts, "group": "Thread"}).predictions().set_index("id")["fold"]
    posts["fold"] = fold[(posts.index + 1).astype(str)].to_numpy()
    assert all(posts.groupby(column)["fold"].nunique().eq(1).all() for column in ("thread", "author"))


def test_sameness_does_not_depend_on_the_language():
    table = pd.DataFrame({"text": [f"IŞIK İLE {post}".upper() for post in invented(60, 3)], "label": [0, 1] * 30})
    board = quick({"data": table, "language": "tr"}, "char-tfidf", test_on=[{"data": table[:20], "as": "other"}])
    assert sum(board.record["datasets"][1]["folds"][0]["left_out"]["same text as a test post"].values()) == 20


def test_a_split_that_allows_overlap_counts_it(posts):
    official = quick(CASES / "leaks/official-overlap.csv", split="official")
    tested = len(official.predictions())
    assert f"{tested} of {tested} test posts repeat a training post." in official.render()

    posts["text"] = invented(390, 12) + [f"{post}!" for post in invented(10, 12)]
    board = quick(posts, group_by="none")
    posts["fold"] = board.predictions().set_index("id")["fold"][(posts.index + 1).astype(str)].to_numpy()
    spread = {
        key: posts.groupby(by)["fold"].transform("nunique").gt(1).sum()
        for key, by in (("text", posts["text"].str.strip("!")), ("author", "author"))
    }
    assert board.record["protocols"][0]["shared"] == {"tested": 400, **spread}
    assert f"and {spread['author']} have an author who is in training" in board.render()


def test_a_corpus_loses_its_copies_of_the_evaluated_posts(posts):
    Path("corpus.txt").write_text(
        "\n".join([*invented(50, 9), *("RT @a: " + posts["text"][:7] + " wow")]) + "\nzorblins zorblins"
    )
    assert " 7 posts of the corpus" in quick(posts, "demographic-embedding:dim=4,by=none,corpus=corpus.txt").render()
