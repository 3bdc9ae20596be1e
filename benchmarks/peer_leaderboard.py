"""The peer: word, character and joined TF-IDF × lr and svm, as a careful scikit-learn user would script it.

    python benchmarks/peer_leaderboard.py POSTS.csv [--converged]

POSTS.csv has `text`, `label` and `fold`. Each fold is vectorised once for all its cells, and folds run on all cores.
With --converged, the tokens are hsbench's and the solvers run to a tight tolerance, which gives the reference for
agreement and not for speed. The predictions go to POSTS.csv.predictions.
"""

import argparse
import re

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC


def classifiers(converged: bool) -> dict:
    penalty = {"alpha": 0.1} if "alpha" in LogisticRegression().get_params() else {"C": 10}
    tight = {"tol": 1e-8} if converged else {}
    return {
        "lr": LogisticRegression(**penalty, **tight, class_weight="balanced", max_iter=10_000),
        "svm": LinearSVC(C=0.3, **tight, class_weight="balanced", max_iter=10_000),
    }


def one_fold(train: pd.DataFrame, test: pd.DataFrame, tokens: dict, converged: bool) -> pd.DataFrame:
    shared = {"min_df": 2, "sublinear_tf": True}
    vectorisers = {
        "word-tfidf": TfidfVectorizer(ngram_range=(1, 2), **tokens, **shared),
        "char-tfidf": TfidfVectorizer(analyzer="char", ngram_range=(1, 5), **shared),
    }
    pairs = {
        name: (each.fit_transform(train["text"]), each.transform(test["text"])) for name, each in vectorisers.items()
    }
    pairs["+".join(vectorisers)] = [sparse.hstack(side, format="csr") for side in zip(*pairs.values(), strict=True)]
    answers = {
        f"{features}@{name}": model.fit(seen, train["label"]).predict(unseen)
        for features, (seen, unseen) in pairs.items()
        for name, model in classifiers(converged).items()
    }
    return pd.DataFrame(answers, test.index)


def report(labels: pd.Series, answers: pd.DataFrame) -> None:
    """Each cell's interval and its test against the first, drawing rows with the same outcome together."""
    for cell, predicted in answers.items():
        outcomes = np.bincount(4 * labels + 2 * predicted + answers.iloc[:, 0], minlength=8)
        draws = np.random.default_rng(0).multinomial(len(labels), outcomes / len(labels), 10_000)
        cube = np.r_[[outcomes], draws].reshape(-1, 2, 2, 2)
        ours, first = (
            sum(table[:, k, k] / (table[:, k].sum(1) + table[:, :, k].sum(1)) for k in (0, 1))
            for table in (cube.sum(3), cube.sum(2))
        )
        gain = ours - first
        print(cell, ours[0], np.percentile(ours[1:], [2.5, 97.5]), np.mean(abs(gain[1:] - gain[0]) >= abs(gain[0])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts")
    parser.add_argument("--converged", action="store_true")
    args = parser.parse_args()
    posts, tokens = pd.read_csv(args.posts, dtype={"text": str}, keep_default_na=False), {}
    if args.converged:
        from hsbench import text

        posts["text"], tokens = text.clean(posts["text"]), {"tokenizer": text.words, "token_pattern": None}
    else:
        posts["text"] = [
            " ".join(re.sub(r"#|@\w+|\brt\b|https?://\S+", " ", post.lower()).split()) for post in posts["text"]
        ]
    tests = [posts["fold"] == fold for fold in posts["fold"].unique()]
    folds = Parallel(-1)(delayed(one_fold)(posts[~test], posts[test], tokens, args.converged) for test in tests)
    answers = pd.concat(folds).sort_index()
    report(posts["label"], answers)
    answers.to_csv(f"{args.posts}.predictions", index=False)


if __name__ == "__main__":
    main()
