from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.multitest import multipletests

import hsbench
from hsbench.stats import metrics, resampling, significance
from hsbench.stats.predictions import Predictions

ORACLES = {
    "macro-f1": lambda y, p: sk.f1_score(y, p, average="macro", zero_division=0),
    "weighted-f1": lambda y, p: sk.f1_score(y, p, average="weighted", zero_division=0),
    "hate-f1": lambda y, p: sk.f1_score(y, p, zero_division=0),
    "precision": lambda y, p: sk.precision_score(y, p, zero_division=0),
    "recall": lambda y, p: sk.recall_score(y, p, zero_division=0),
    "accuracy": sk.accuracy_score,
}
bit = st.integers(0, 1)
answers = st.lists(st.tuples(bit, bit, bit, st.integers(0, 5)), max_size=30).map(
    lambda rows: np.array([(0, 0, 1, 0), (1, 1, 1, 1), *rows]).T
)


@given(answers, st.sampled_from(list(ORACLES)))
def test_each_metric_is_scikit_learns(rows, metric):
    assert metrics.score(Predictions.plain(rows[0], rows[1]), metric) == pytest.approx(
        ORACLES[metric](rows[0], rows[1])
    )


def test_auc_is_averaged_within_folds_by_their_pairs():
    rng = np.random.default_rng(0)
    fold, label = rng.integers(3, size=300), rng.integers(2, size=300)
    label[fold == 2] = 0
    score = np.round(label + rng.normal(size=300) + 5 * fold)
    system = Predictions(0 * fold, fold, np.arange(300), np.arange(300), label, score, label)
    pairs = [np.prod(np.bincount(label[fold == k])) for k in (0, 1)]
    expected = np.average([sk.roc_auc_score(label[fold == k], score[fold == k]) for k in (0, 1)], weights=pairs)
    assert metrics.auc(system) == pytest.approx(expected)
    low, high = significance.interval(system, "auc", 500, 0)
    assert expected - 0.1 < low < expected < high < expected + 0.1


@given(answers, st.sampled_from(metrics.METRICS))
def test_swapping_two_systems_flips_the_sign_and_nothing_else(rows, metric):
    label, a, b, group = rows
    one, other = (hsbench.compare(label, *pair, group, metric, resamples=100) for pair in ((a, b), (b, a)))
    assert (one.delta, one.p_value) == (-other.delta, other.p_value)
    np.testing.assert_array_equal(one.ci, [-other.ci[1], -other.ci[0]])
    assert 1 / 101 <= one.p_value <= 1
    assert hsbench.compare(label, a, a, group, metric, resamples=100).p_value == 1


def test_mending_ten_errors_in_a_thousand_is_significant():
    label = np.arange(1000) % 2
    worse = np.where(np.arange(1000) < 100, 1 - label, label)
    better = np.where(np.arange(1000) < 10, label, worse)
    found = hsbench.compare(label, better, worse)
    assert found.delta == pytest.approx(0.01)
    assert found.p_value < 0.05
    assert found.ci[0] > 0


@pytest.mark.parametrize("authors", [False, True])
def test_with_no_true_difference_at_most_7_percent_are_significant(authors):
    rng, found = np.random.default_rng(1), 0
    for trial in range(1000):
        sizes = np.minimum(rng.zipf(1.6, 60), 300) if authors else np.ones(500, int)
        group = np.repeat(np.arange(len(sizes)), sizes)
        label = (rng.random(len(group)) < rng.beta(1, 2, len(sizes))[group]).astype(int)
        a, b = (label ^ (rng.random(len(group)) < rng.beta(1, 4, len(sizes))[group]) for _ in range(2))
        found += hsbench.compare(label, a, b, group if authors else None, resamples=400, seed=trial).p_value < 0.05
    assert found <= 70


@pytest.mark.parametrize("metric", ["macro-f1", "auc"])
def test_the_permutation_test_is_that_of_all_swaps_of_groups(metric):
    rng = np.random.default_rng(3)
    group, label = np.arange(48) // 6, rng.integers(2, size=48)
    a, b = (label + rng.normal(0, noise, 48) for noise in (0.5, 0.9))
    a, b = (np.argsort(np.argsort(each)) if metric == "auc" else (each > 0.5).astype(int) for each in (a, b))
    of = ORACLES.get(metric, sk.roc_auc_score)
    swaps = [np.array(swap, bool)[group] for swap in product((0, 1), repeat=8)]
    deltas = np.abs([of(label, np.where(swap, b, a)) - of(label, np.where(swap, a, b)) for swap in swaps])
    exact = (deltas >= deltas[0] - 1e-12).mean()
    assert hsbench.compare(label, a, b, group, metric).p_permutation == pytest.approx(exact, abs=0.015)


def test_groups_drawn_together_have_the_moments_of_groups_drawn_singly():
    rng = np.random.default_rng(0)
    counts = np.r_[rng.integers(2, size=(300, 3)), rng.integers(40, size=(25, 3))]
    sums = resampling.bootstrap_sums(counts, 40_000, rng)
    np.testing.assert_allclose(sums.mean(0), counts.sum(0), rtol=0.005)
    np.testing.assert_allclose(np.cov(sums.T), len(counts) * np.cov(counts.T, bias=True), rtol=0.05)


def test_intervals_and_the_bootstrap_test_are_scipys_on_many_independent_rows():
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=4000)
    a, b = (label ^ (rng.random(4000) < share) for share in (0.2, 0.21))
    gains, right = (a == label) * 1.0 - (b == label), (a == label) * 1.0
    expected = [
        stats.bootstrap([each], np.mean, method="percentile", rng=0).confidence_interval for each in (gains, right)
    ]
    found = hsbench.compare(label, a, b, metric="accuracy")
    assert found.ci == pytest.approx(expected[0], abs=0.001)
    assert significance.interval(Predictions.plain(label, a), "accuracy", 10_000, 0) == pytest.approx(
        expected[1], abs=0.001
    )
    assert 0.02 < found.p_bootstrap == pytest.approx(stats.ttest_1samp(gains, 0).pvalue, abs=0.02)
    assert hsbench.compare(label, label, b, metric="accuracy").p_bootstrap == 1 / 10_001


@pytest.mark.parametrize("count", [2, 3, 16, 100])
def test_a_p_value_among_many_rows_is_bonferronis_over_their_pairs(count):
    pairs = [1e-4 for _ in combinations(range(count), 2)]
    assert significance.among(1e-4, count) == pytest.approx(multipletests(pairs, method="bonferroni")[1][0])


def test_over_folds_the_test_of_seeds_is_students():
    rng, fold, rows = np.random.default_rng(0), np.arange(5000) % 5, np.arange(5000)
    label = rng.integers(2, size=5000)
    a, b = (label ^ (rng.random(5000) < share) for share in (np.array([0.1, 0.3, 0.15, 0.2, 0.25])[fold], 0.3))
    one, other = (Predictions(0 * fold, fold, rows, rows, label, each, each, seeds) for each, seeds in ((a, 5), (b, 0)))
    gains = np.bincount(fold, (a == label) * 1.0 - (b == label)) / 1000
    found, expected = significance.difference(one, other, "accuracy", 2000, 0), stats.ttest_1samp(gains, 0)
    assert found.p_value == found.p_fits == pytest.approx(expected.pvalue, rel=0.01)
    assert found.ci == pytest.approx(expected.confidence_interval(), abs=0.001)


@pytest.mark.parametrize("metric", metrics.METRICS)
def test_an_entrys_influence_is_what_the_score_loses_without_it(metric):
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=2000)
    score = np.round(label + rng.normal(size=2000), 1)
    system = Predictions.plain(label, (score > 0.5).astype(int), score)
    lost = [metrics.score(system, metric) - metrics.score(system[np.arange(2000) != row], metric) for row in range(20)]
    np.testing.assert_allclose(metrics.influence(system, metric)[:20], lost, rtol=0.01, atol=1e-7)


@pytest.mark.parametrize(("hits", "posts"), [(0, 3), (3, 3), (1, 12), (40, 100)])
def test_a_rate_of_independent_posts_has_clopper_and_pearsons_interval(hits, posts):
    flagged = np.arange(posts) < hits
    share, bounds = significance.proportion(Predictions.plain(np.ones(posts, int), flagged.astype(int)), flagged)
    assert (share, *bounds) == pytest.approx((hits / posts, *stats.binomtest(hits, posts).proportion_ci()))


@pytest.mark.parametrize("rate", [0.03, 0.5, 0.9])
def test_a_rate_of_a_few_unequal_authors_is_covered(rate):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        group = np.repeat(np.arange(12), np.minimum(rng.zipf(1.8, 12), 30))
        flagged = rng.random(len(group)) < rng.beta(3 * rate, 3 - 3 * rate, 12)[group]
        system = Predictions.plain(np.ones(len(group), int), flagged.astype(int), group=group)
        low, high = significance.proportion(system, flagged)[1]
        covered += low <= rate <= high
    assert covered >= 0.93 * 400


def test_repeating_rows_adds_no_evidence():
    rng = np.random.default_rng(0)
    label, a, b = rng.integers(2, size=(3, 200))
    once = hsbench.compare(label, a, b)
    again = hsbench.compare(*(np.tile(each, 20) for each in (label, a, b, np.arange(200))))
    assert again.p_value == pytest.approx(once.p_value, abs=0.03)
    assert again.ci == pytest.approx(once.ci, abs=0.01)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holms_correction(p_values):
    assert significance.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize(("a", "said"), [([0, 1], "length"), ([0, 2, 1], "0 and 1"), (["a", "b", "c"], "numbers")])
def test_compare_refuses_what_is_not_predictions(a, said):
    with pytest.raises(hsbench.Error, match=said):
        hsbench.compare([0, 1, 1], a, [0, 1, 0])
