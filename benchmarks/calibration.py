"""How often whole runs on simulated datasets claim a difference that is not there, and how often intervals cover.

Every row of a table is the same method on another draw of the same noise, so no two truly differ. The true score is
that of all the simulated datasets' predictions together. Power is measured on a pair that does differ.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import hsbench

PLUGIN = Path(__file__).with_name("calibration_plugin.py")
SCENARIOS = ("independent", "unequal-authors", "rare-positives", "author-noise", "seed-dependent", "rare-in-text")
SCENARIOS += ("three-classes", "three-rare", "three-by-author", "three-unnamed")
POSTS, VIEWS, WORDS = 1000, 16, 200


def dataset(scenario, seed):
    """Posts with sixteen equally good views of the label, of four columns each, and a weaker one."""
    rng = np.random.default_rng([SCENARIOS.index(scenario), seed])
    if scenario.startswith("three"):
        return _of_three(scenario, rng)
    author = np.arange(POSTS)
    if scenario == "unequal-authors":
        weights = rng.lognormal(0, 1.5, 400)
        author = rng.choice(400, POSTS, p=weights / weights.sum())
    elif scenario == "author-noise":
        author = rng.integers(125, size=POSTS)
    has_authors = scenario in ("unequal-authors", "author-noise")
    rate = rng.beta(1, 2.5, POSTS)[author] if has_authors else 0.03 if scenario.startswith("rare") else 0.3
    label = (rng.random(POSTS) < rate).astype(int)

    def noise(by_author):
        own = rng.normal(size=(POSTS, 4))
        return np.sqrt(1 - by_author) * own + np.sqrt(by_author) * rng.normal(size=(POSTS, 4))[author]

    strength, common = 1.1 if scenario == "rare-positives" else 0.6, noise(0.3 * has_authors)
    views = {}
    for view in [*range(VIEWS), "weak"]:
        signal = label[:, None] * strength * (0.75 if view == "weak" else 1)
        if scenario == "author-noise":
            views[view] = np.c_[signal + common, noise(1)]
        else:
            views[view] = signal + np.sqrt(0.5) * (common + noise(0.3 * has_authors))
    columns = {f"v{view}_{place}": column for view, block in views.items() for place, column in enumerate(block.T)}
    # Hateful posts lean to the first twenty words.
    words = np.where(
        rng.random((POSTS, 12)) < 0.25 * label[:, None],
        rng.integers(20, size=(POSTS, 12)),
        rng.integers(WORDS, size=(POSTS, 12)),
    )
    texts = [" ".join(f"w{word}" for word in post) for post in words.tolist()]
    if scenario == "rare-in-text":
        columns = _in_words(label, rng)
    return pd.DataFrame({"text": texts, "label": label, **columns, **({"author": author} if has_authors else {})})


def _of_three(scenario, rng):
    """The same, with two columns that lean to each of the two smaller classes."""
    is_rare = scenario in ("three-rare", "three-unnamed")
    author, shares = np.arange(POSTS), np.array([0.04, 0.3, 0.66] if is_rare else [0.15, 0.3, 0.55])
    own = np.tile(shares, (POSTS, 1))
    if has_authors := scenario == "three-by-author":
        weights = rng.lognormal(0, 1.5, 400)
        author, own = rng.choice(400, POSTS, p=weights / weights.sum()), rng.dirichlet(3.5 * shares, POSTS)
    label = (rng.random((POSTS, 1)) > own[author].cumsum(axis=1)[:, :2]).sum(axis=1)

    def noise():
        by_author = 0.3 * has_authors
        return (
            np.sqrt(1 - by_author) * rng.normal(size=(POSTS, 4))
            + np.sqrt(by_author) * rng.normal(size=(POSTS, 4))[author]
        )

    signal, common, columns = 1.2 * (label[:, None] == [0, 0, 1, 1]), noise(), {}
    for view in [*range(VIEWS), "weak"]:
        block = signal * (0.75 if view == "weak" else 1) + np.sqrt(0.5) * (common + noise())
        columns |= {f"v{view}_{place}": column for place, column in enumerate(block.T)}
    names = np.array(["crude" if scenario == "three-unnamed" else "hate", "rude", "neither"])[label]
    texts = [" ".join(f"w{word}" for word in post) for post in rng.integers(WORDS, size=(POSTS, 12)).tolist()]
    return pd.DataFrame({"text": texts, "label": names, **columns, **({"author": author} if has_authors else {})})


def _in_words(label, rng):
    """Each view is fourteen words, half of them common to all views. Thirty of 3,000 words lean to hate."""
    frequency = 1 / (np.arange(3000) + 10)

    def words(share):
        is_loaded = rng.random((POSTS, 7)) < share * label[:, None] + 0.004
        usual = rng.choice(3000, (POSTS, 7), p=frequency / frequency.sum())
        return np.where(is_loaded, 3000 + rng.integers(30, size=(POSTS, 7)), usual)

    common = words(0.25)
    views = {view: np.c_[common, words(0 if view == "weak" else 0.25)] for view in [*range(VIEWS), "weak"]}
    return {f"v{view}": [" ".join(map(str, post)) for post in each.tolist()] for view, each in views.items()}


def board(scenario, split, seed, views, **options):
    if scenario == "seed-dependent":
        features = [f"projection:salt={view}" if view != "weak" else "projection:salt=99,size=8" for view in views]
    elif scenario == "rare-in-text":
        features = [f"words:name={view}" for view in views]
    else:
        features = [f"view:name={view},size={8 if scenario == 'author-noise' else 4}" for view in views]
    options = {"resamples": 2000, "jobs": 1, "cache": False, "plugins": [PLUGIN], **options}
    used = "" if scenario == "seed-dependent" else "|".join(map(str, views))
    posts = dataset(scenario, seed).filter(regex=rf"^(text|label|author|v({used})(_\d)?)$")
    posts = {"data": posts, "classes": "all"} if scenario.startswith("three") else posts
    return hsbench.run(posts, features, "lr", split=split, seed=seed, **options).record


def by_resampling(result):
    """Whether the two resampling tests, which are blind to the luck of fits, find a difference."""
    return max(result["p_bootstrap"], result["p_permutation"]) < 0.05


def trial(scenario, split, seed, rows, **options):
    record = board(scenario, split, seed, range(rows), **options)
    results = record["results"]
    weak = board(scenario, split, seed, [0, "weak"], **options)["results"][1]
    return {
        "is_told": any(result["standing"] not in ("best", "tied", "worse") for result in results),
        "false test": np.mean([result["p_value"] < 0.05 for result in results[1:]]),
        "false star": any(result["p_adjusted"] < 0.05 for result in results[1:]),
        "false worse": any(result["standing"] == "worse" for result in results),
        "delta_ci": np.mean([low <= 0 <= high for low, high in (result["delta_ci"] for result in results[1:])]),
        "power": weak["p_adjusted"] < 0.05 and weak["delta"] < 0,
        "false test by resampling": np.mean([by_resampling(result) for result in results[1:]]),
        "power by resampling": by_resampling(weak) and weak["delta"] < 0,
        "intervals": [result["ci"] for result in results],
        "counts": np.mean([shares(result) for result in results], axis=0),
    }


def shares(result):
    # The first release has no matrix, and its power is measured with this script too.
    counts = np.array(result.get("matrix") or np.reshape(list(result["confusion"].values()), (2, 2)))
    return counts / counts.sum()


def summary(trials):
    """False alarms and power over all tables; coverage over those that do not say that they cannot tell, and in all."""
    table = pd.DataFrame(trials)
    matrix = np.mean(table["counts"].tolist(), axis=0)
    truth = np.mean(2 * matrix.diagonal() / (matrix.sum(axis=0) + matrix.sum(axis=1)))
    table["ci"] = [np.mean([low <= truth <= high for low, high in each]) for each in table["intervals"]]
    rates = table.filter(regex="^false|^power").mean()
    covered = table[~table["is_told"]][["ci", "delta_ci"]].mean()
    everywhere = table[["ci", "delta_ci"]].mean().add_suffix(" in all")
    return {**rates, **covered, **everywhere, "inconclusive": table["is_told"].mean()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS)
    parser.add_argument("--splits", nargs="*", default=["cv", "holdout"])
    parser.add_argument("--datasets", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first dataset")
    parser.add_argument("--rows", type=int, default=8, help=f"equal rows in a table, up to {VIEWS}")
    parser.add_argument("--tune", action="store_true")
    given = parser.parse_args()
    for scenario in given.scenarios:
        for split in given.splits:
            seeds = range(given.first, given.first + given.datasets)
            trials = Parallel(os.cpu_count())(
                delayed(trial)(scenario, split, seed, given.rows, tune=given.tune) for seed in seeds
            )
            print(scenario, split, *(f"| {name} {rate:.3f}" for name, rate in summary(trials).items()), flush=True)
