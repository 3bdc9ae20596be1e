"""Fehn Unsvåg and Gambäck (2018): user features on Twitter, in three languages."""

from dataclasses import replace
from typing import Any

import numpy as np

from hsbench.papers.recipe import Bench, Measured, Reproduction
from hsbench.protocols import schemes
from hsbench.stats import metrics
from hsbench.storage.jsontext import plain

DATASETS = ("waseem-hovy", "fortuna", "ross")
_LANGUAGES = ("en", "pt", "de")
_MODEL = "lr:c=1,balanced=false"
_METRIC = "f1 of weighted precision and recall"

# Published figures, each for English, Portuguese and German.
_CHOSEN = (("char", 5), ("word", 1), ("char", 2))
_TEST_SHARE = (0.3, 423 / 3059, 0.3)
_GRID = {
    "word": (
        (0.8166, 0.8168, 0.8147, 0.8119, 0.8117, 0.8110),
        (0.7769, 0.7718, 0.7688, 0.7667, 0.7637, 0.7612),
        (0.7227, 0.7185, 0.7227, 0.7227, 0.7227, 0.7227),
    ),
    "char": (
        (0.7399, 0.8020, 0.8201, 0.8226, 0.8248, 0.8237),
        (0.6927, 0.7383, 0.7525, 0.7657, 0.7698, 0.7759),
        (0.7185, 0.7269, 0.7101, 0.7101, 0.7143, 0.7143),
    ),
}
_CLASSES = {"none": (0.88, 0.87, 0.81), "hate": (0.68, 0.54, 0.06), "average": (0.83, 0.79, 0.65)}
_SETS = {
    "n-grams": ("", (0.83, 0.79, 0.65)),
    "n-grams + gender": ("+gender", (0.83, 0.79, 0.69)),
    "n-grams + network": ("+network", (0.84, 0.81, 0.65)),
    "n-grams + activity": ("+activity", (0.83, 0.79, 0.68)),
    "n-grams + profile": ("+profile", (0.83, 0.80, 0.71)),
    "n-grams + all": ("+gender+network+activity+profile", (0.86, 0.79, 0.65)),
}
_COLUMNS = {
    "gender": ("male", "female"),
    "network": ("followers", "friends"),
    "activity": ("statuses", "favourites"),
    "profile": ("geo-enabled", "default-profile", "default-image", "lists"),
}
_CONFUSION = {
    "en": ({"tn": 3111, "fp": 164, "fn": 821, "tp": 623}, {"tn": 3000, "fp": 275, "fn": 396, "tp": 1048}),
    "pt": ({"tn": 285, "fp": 12, "fn": 56, "tp": 60}, {"tn": 286, "fp": 11, "fn": 60, "tp": 56}),
}
_AVERAGE = (
    'The paper calls its average "macro", but its figures match the harmonic mean of class-weighted precision and '
    "recall, which is compared here. Macro-F1 stands beside it."
)
_SETUP = (
    "clean=unsvag, TfidfVectorizer's and LogisticRegression's default settings, a random stratified split of the "
    "paper's proportions, and the paper's n-grams for the language (English for any other). User counts are logged "
    "and scaled."
)
_TABLES: dict[Any, dict[str, Any]] = {
    3: {
        "title": "The n-gram grid",
        "quantity": "accuracy in 10 folds of the training part",
        "assumptions": [
            "The paper does not name the quantity; every German entry is a count over 238, so it is read as accuracy."
        ],
    },
    4: {"title": "Text alone, by class", "quantity": "F1 on the test part", "assumptions": [_SETUP, _AVERAGE]},
    5: {
        "title": "User features",
        "quantity": _METRIC + ", on the test part",
        "assumptions": ["Tests are against n-grams alone."],
    },
    "figure 4": {
        "title": "Each user column alone",
        "quantity": _METRIC + ", on the test part",
        "assumptions": ["The paper draws these values but does not print them."],
    },
}

_precision, _recall = metrics.weighted(metrics.precision), metrics.weighted(metrics.recall)


def average_f1(counts: np.ndarray) -> np.ndarray:
    precision, recall = _precision(counts), _recall(counts)
    return 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def start() -> Reproduction:
    citation = "Fehn Unsvåg and Gambäck (2018), The Effects of User Features on Twitter Hate Speech Detection, ALW2"
    return Reproduction("unsvag2018", citation, _TABLES)


def _ngrams(unit: str, upper: int) -> str:
    return f"{unit}-tfidf:n=1-{upper},min-df=1,sublinear=false,clean=unsvag"


def add(found: Reproduction, bench: Bench, corpus: object = None) -> None:
    card = bench.posts.card
    column = _LANGUAGES.index(card.language) if card.language in _LANGUAGES else 0
    holdout: dict[str, Any] = {"split": "holdout", "test_size": _TEST_SHARE[column] if bench.original else 0.3}

    training = schemes.within(bench.posts, replace(bench.options, group_by="none", **holdout)).folds[0].train
    part = bench.posts.rows(np.isin(np.arange(len(bench.posts.table)), training), "test part")
    grid = bench.measure([_ngrams(unit, upper) for unit in _GRID for upper in range(1, 7)], _MODEL, part, folds=10)
    for unit, figures in _GRID.items():
        for upper, published in enumerate(figures[column], 1):
            measured = grid[_ngrams(unit, upper), 1]
            found.rows.append(bench.row(3, f"{unit} 1-{upper}", "accuracy", metrics.accuracy, published, measured))

    words = _ngrams(*(("word", 1) if card.numbered else _CHOSEN[column]))
    singles = {f"n-grams + {only}": f"+{feature}:only={only}" for feature, each in _COLUMNS.items() for only in each}
    joined = {
        name: words + more for name, more in ({name: more for name, (more, _) in _SETS.items()} | singles).items()
    }
    results = bench.measure(list(joined.values()), _MODEL, **holdout)
    sets = {name: results[features, 1] for name, features in joined.items()}
    text, macro = sets["n-grams"], metrics.OF_COUNTS["macro-f1"]

    def of_none(of: metrics.OfCounts) -> metrics.OfCounts:
        return lambda counts: of(metrics.other_class(counts))

    quantities: dict[str, tuple[Any, ...]] = {
        "none": ("f1 of none", *map(of_none, (metrics.f1, metrics.precision, metrics.recall))),
        "hate": ("hate-f1", metrics.f1, metrics.precision, metrics.recall),
        "average": (_METRIC, average_f1, _precision, _recall),
    }
    for name, (metric, f1, precision, recall) in quantities.items():
        beside = {"precision": precision, "recall": recall} | ({"macro_f1": macro} if name == "average" else {})
        found.rows.append(bench.row(4, name, metric, f1, _CLASSES[name][column], text, None, **beside))
    for name, measured in sets.items():
        table, figure = (5, _SETS[name][1][column]) if name in _SETS else ("figure 4", None)
        found.rows.append(bench.row(table, name, _METRIC, average_f1, figure, measured, text, macro_f1=macro))
    _add_confusion(found, bench, {name: sets[name] for name in _SETS})


def _add_confusion(found: Reproduction, bench: Bench, sets: dict[str, Measured]) -> None:
    """Figures 5 and 6: the text alone, then the best set of user features."""
    scores = {name: average_f1(each.counts) for name, each in sets.items() if each.counts is not None}
    names = [name for name in scores if name == "n-grams"] + sorted(
        set(scores) - {"n-grams"}, key=lambda name: (-scores[name], name)
    )[:1]
    for name, published in zip(names, _CONFUSION.get(bench.posts.card.language, (None, None)), strict=False):
        answers = sets[name].answers
        assert answers is not None
        about = {"dataset": bench.posts.name, "row": name, "published": published}
        found.confusion.append({**about, "measured": plain(metrics.of_hate(answers))})
