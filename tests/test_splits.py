import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import hsbench
from hsbench.protocols import schemes, splits
from hsbench.specs.options import Options
from support import invented, load, quick

rows = st.tuples(st.integers(0, 40), st.integers(0, 1), st.none() | st.integers(0, 15).map("user{}".format))


@given(st.lists(rows, min_size=30, max_size=60), st.integers(2, 4), st.integers(0, 99))
def test_folds_keep_authors_and_texts_apart_or_are_refused(drawn, folds, seed):
    table = pd.DataFrame(
        [(f"post {text}", label, author) for text, label, author in drawn], columns=["text", "label", "author"]
    )
    posts = load({"data": table, "votes": ""})
    try:
        made = schemes.within(posts, Options(folds=folds, seed=seed)).folds
    except hsbench.Error as error:
        assert error.hint
        return
    assert sorted(np.concatenate([fold.test for fold in made])) == list(range(len(table)))
    for fold in made:
        train, test = table.iloc[fold.train], table.iloc[fold.test]
        assert not set(train["author"].dropna()) & set(test["author"].dropna())
        assert not set(train["text"]) & set(test["text"])
        assert set(train["label"]) == {0, 1}
        assert len(train) + len(test) + sum(map(len, fold.left_out.values())) == len(table)


@given(st.integers(5, 80), st.integers(5, 80), st.integers(0, 99))
def test_single_rows_are_stratified(hate, other, seed):
    labels = np.r_[np.ones(hate, int), np.zeros(other, int)]
    parts = splits.deal(labels, np.arange(len(labels)), [1] * 5, [seed])
    assert all(np.ptp(np.bincount(parts[labels == label], minlength=5)) <= 1 for label in (0, 1))
    test = splits.deal(labels, np.arange(len(labels)), [0.3, 0.7], [seed]) == 0
    assert abs(labels[test].sum() - 0.3 * hate) <= 1


def test_repeats_really_differ_even_with_a_few_huge_authors():
    groups = np.r_[np.repeat([0, 1, 2], 300), 3 + np.arange(1200) // 3]
    labels = (np.random.default_rng(0).random(len(groups)) < 0.3).astype(int)
    parts = [splits.deal(labels, groups, [1] * 5, [0, repeat]) for repeat in range(6)]
    assert np.mean([(parts[0] == other).mean() for other in parts[1:]]) < 0.45
    assert max(adjusted_rand_score(parts[0][900:], other[900:]) for other in parts[1:]) < 0.1


def test_posts_that_clean_to_nothing_are_kept_and_equal_no_other():
    posts = load(pd.DataFrame({"text": ["@a", "@a", "Hi THERE", "RT @b: hi there http://x.y"], "label": [0, 1, 0, 1]}))
    assert posts.copies.groups.tolist() == [0, 1, 2, 2]


def test_too_few_positives_are_refused_with_the_way_out(posts):
    posts["label"] = (posts.index < 3).astype(int)
    with pytest.raises(hsbench.Error, match=r"3 hateful posts, too few for 10 folds.*--folds 3"):
        quick(posts, folds=10)


def test_all_positives_from_one_author_are_refused_with_the_way_out(posts):
    posts.loc[posts["label"] == 1, "author"] = "one"
    with pytest.raises(hsbench.Error, match=r"come from 1 author .*--group-by none"):
        quick(posts)
    assert quick(posts, group_by="none").to_frame()["standing"].tolist() == ["best"]


@pytest.mark.parametrize(
    ("column", "values", "tested"), [("split", ["Train", "dev", "TEST", "train"], 100), ("fold", [1, 2, 10, 3], 400)]
)
def test_the_official_split_is_followed_and_leaves_nothing_out(posts, column, values, tested):
    posts[column], posts.loc[2, "text"] = values * 100, posts.loc[0, "text"]
    board = quick(posts, split="official")
    assert len(board.predictions()) == tested
    assert all(sum(fold["train"].values()) == 300 for fold in board.record["datasets"][0]["folds"])


def test_a_cap_on_authors_is_counted_by_class(posts):
    dataset = quick(posts, max_per_author=2).record["datasets"][0]
    assert dataset["rows"] == posts.groupby("author").size().clip(upper=2).sum()
    assert dataset["dropped"]["over 2 an author"]["hate"] == posts["label"].sum() - dataset["positives"]


def test_a_learning_curve_trains_on_nested_shares_and_tests_on_the_same_rows(posts):
    made = schemes.within(load(posts), Options(train_sizes=(0.25, 0.5, 1.0), split="holdout")).folds
    whole, half, quarter = made
    assert set(quarter.train) < set(half.train) < set(whole.train)
    assert len(quarter.train) == pytest.approx(len(whole.train) / 4, abs=1)
    assert np.array_equal(quarter.test, whole.test)


def test_transfer_leaves_out_shared_texts_and_authors(posts):
    posts["text"] = invented(400, 12)
    source, target = posts[:300].assign(author=range(300)), posts[290:].assign(author=[0, 1, *range(1000, 1108)])
    board = quick({"data": source, "as": "a"}, test_on=[{"data": target, "as": "b"}])
    (fold,) = board.record["datasets"][1]["folds"]
    assert [sum(counts.values()) for counts in fold["left_out"].values()] == [10, 2]
    assert board.predictions().groupby(["dataset", "trained_on"]).size().to_dict() == {("b", "a"): 110}
