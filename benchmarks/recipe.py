"""The scores of the documented recipe, beside the default and Naive Bayes weighting alone."""

import pandas as pd

import hsbench

RECIPE = "char-tfidf:nb=true+word-tfidf:n=1"
SYSTEMS = [
    ("char-tfidf", "lr", False),
    ("char-tfidf:nb=true", "svm", False),
    (RECIPE, "svm:c=0.1", False),
    (RECIPE, "svm", True),
]

if __name__ == "__main__":
    for features, model, tune in SYSTEMS:
        boards = [hsbench.run(["fortuna", "ross"], features, model, tune=tune, seed=seed) for seed in range(5)]
        boards.append(hsbench.run("germeval2018", features, model, tune=tune, split="official"))
        means = pd.concat(board.to_frame() for board in boards).groupby("dataset")["score"].mean()
        print(features, model, "--tune" * tune, means.round(4).to_dict(), flush=True)
