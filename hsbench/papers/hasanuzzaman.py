"""Hasanuzzaman, Dias and Way (2017): demographic word embeddings for racism detection."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hsbench import demographics
from hsbench.data.posts import Posts
from hsbench.papers.recipe import Bench, Reproduction
from hsbench.stats import metrics

DATASETS = ("racism-gold",)
_SVM = "svm:c=1,balanced=false"
_METRIC = "weighted-f1"
_COUNTING = "min-df=1,sublinear=false,idf=false,clean=hovy"
_PEOPLE = "+age+gender+location"
_CHARACTERS = f"char-tfidf:n=1-4,{_COUNTING}"
_BASELINE, _FULL = "word2vec + demographics", "by age, gender, location"
_TEST_SHARE = 0.3
_SIZES = (0.2, 0.4, 0.6, 0.8, 1.0)
_DRAWS = 20

# Each representation, with its published F1 on the test set (Table 4) and in 10 folds (Table 5).
_ROWS = {
    "unigrams": (f"word-tfidf:n=1,{_COUNTING}", 0.561, 0.633),
    "unigrams + demographics": (f"word-tfidf:n=1,{_COUNTING}{_PEOPLE}", 0.590, 0.644),
    "unigrams and bigrams": (f"word-tfidf:n=1-2,{_COUNTING}", 0.580, 0.631),
    "unigrams and bigrams + demographics": (f"word-tfidf:n=1-2,{_COUNTING}{_PEOPLE}", 0.609, 0.641),
    "character 1-4-grams": (_CHARACTERS, 0.613, 0.648),
    "character 1-4-grams + demographics": (_CHARACTERS + _PEOPLE, 0.610, 0.660),
    "word2vec": ("word2vec:{vectors}", 0.668, 0.703),
    _BASELINE: ("word2vec:{vectors}" + _PEOPLE, 0.705, 0.731),
    "by age": ("demographic-embedding:by=age,{vectors}", 0.719, 0.748),
    "by gender": ("demographic-embedding:by=gender,{vectors}", 0.680, 0.717),
    "by location": ("demographic-embedding:by=location,{vectors}", 0.734, 0.758),
    "by age, gender": ("demographic-embedding:by=age/gender,{vectors}", 0.724, 0.747),
    "by age, location": ("demographic-embedding:by=age/location,{vectors}", 0.758, 0.785),
    "by gender, location": ("demographic-embedding:by=gender/location,{vectors}", 0.737, 0.758),
    _FULL: ("demographic-embedding:by=age/gender/location,{vectors}", 0.763, 0.771),
}
_CURVES = {_BASELINE: (0.634, 0.652, 0.685, 0.699, 0.705), _FULL: (0.683, 0.702, 0.738, 0.755, 0.763)}
_TESTS = f"Tests are against {_BASELINE}."
_TABLES: dict[Any, dict[str, Any]] = {
    4: {
        "title": "The balanced 70/30 split",
        "quantity": "class-weighted F1 on the test part",
        "assumptions": [
            "The paper does not say how it averages; Weka, which it used, reports the class-weighted mean.",
            "clean=hovy; n-grams are normalised counts; the SVM is liblinear's with C = 1, where the paper had Weka's.",
            "The test part takes equal numbers from each gender × age group, as far as they last, and countries and "
            "classes in proportion within each. The column with authors apart uses a stratified 70/30 split by author.",
            "Embeddings are trained on --corpus, as in the paper, or else on each training part. " + _TESTS,
        ],
    },
    5: {
        "title": "10-fold cross-validation",
        "quantity": "class-weighted F1 over the pooled folds",
        "assumptions": ["The last published F1 disagrees with its own precision and recall, which give .782.", _TESTS],
    },
    "text": {
        "title": "The logistic-regression check",
        "quantity": "class-weighted F1 on the test part",
        "assumptions": [],
    },
    6: {
        "title": "The learning curve",
        "quantity": f"class-weighted F1 on the test part, pooled over {_DRAWS} draws of the training rows",
        "assumptions": ["Each draw keeps the shares of the classes. Tests are between the two at one size."],
    },
}


def start() -> Reproduction:
    citation = "Hasanuzzaman, Dias and Way (2017), Demographic Word Embeddings for Racism Detection on Twitter, IJCNLP"
    return Reproduction("hasanuzzaman2017", citation, _TABLES)


def balanced_split(posts: Posts, seed: int) -> Posts:
    """The posts with a `split` column whose test part is as balanced over gender and age as they allow."""
    rng = np.random.default_rng(seed)
    names = {
        name: demographics.group_names(posts.table[name]) for name in ("gender", "age", "location") if posts.has(name)
    }
    table = pd.DataFrame({**names, "label": posts.labels}).reindex(columns=["gender", "age", "location", "label"])
    table = table.iloc[rng.permutation(len(table))]

    def position(columns: list[str]) -> tuple[pd.Series, pd.Series]:
        groups = table.groupby(columns, dropna=False)
        return groups.cumcount() + 0.5, groups["label"].transform("size")

    # In this order, any first rows of a gender × age group hold its countries and classes in proportion.
    turn, size = position(list(table.columns))
    table = table.loc[(turn / size).sort_values(kind="stable").index]
    turn, size = position(["gender", "age"])
    # No group gives more than half of its posts, and unknown authors come after the known.
    order = pd.DataFrame(
        {
            "spent": turn > size / 2,
            "unknown": table[[name for name in ("gender", "age") if name in names]].isna().any(axis=1),
            "turn": turn,
        }
    )
    test = order.sort_values(list(order.columns), kind="stable").index[: round(_TEST_SHARE * len(table))]
    return replace(posts, table=posts.table.assign(split=np.where(posts.table.index.isin(test), "test", "train")))


def add(found: Reproduction, bench: Bench, corpus: Path | None = None) -> None:
    vectors = "clean=hovy" + (f",corpus={corpus}" if corpus else "")
    features = {name: spec.replace("{vectors}", vectors) for name, (spec, *_) in _ROWS.items()}
    split = balanced_split(bench.posts, bench.options.seed)
    f1 = metrics.OF_COUNTS[_METRIC]
    beside = {"precision": metrics.weighted(metrics.precision), "recall": metrics.weighted(metrics.recall)}
    beside["macro_f1"] = metrics.OF_COUNTS["macro-f1"]

    every = list(features.values())
    tables = {4: bench.measure(every, _SVM, split, split="official"), 5: bench.measure(every, _SVM, folds=10)}
    for position, (table, results) in enumerate(tables.items()):
        for name, (_, *printed) in _ROWS.items():
            pair = results[features[name], 1], results[features[_BASELINE], 1]
            found.rows.append(bench.row(table, name, _METRIC, f1, printed[position], pair[0], pair[1], **beside))

    (check,) = bench.measure([_CHARACTERS + "+gender"], "lr:c=1,balanced=false", split, split="official").values()
    found.rows.append(bench.row("text", "character 1-4-grams + gender", _METRIC, f1, 0.607, check, None, **beside))

    curves = bench.measure(
        [features[name] for name in _CURVES], _SVM, split, split="official", train_sizes=_SIZES, repeats=_DRAWS
    )
    for name, figures in _CURVES.items():
        for size, published in zip(_SIZES, figures, strict=True):
            pair = curves[features[name], size], curves[features[_BASELINE], size]
            found.rows.append(bench.row(6, f"{name}, {size:.0%}", _METRIC, f1, published, *pair))
