"""The scores of the documented recipe, beside the default and Naive Bayes weighting alone."""

import pandas as pd

import hsbench

SYSTEMS = [("char-tfidf", "lr"), ("char-tfidf:nb=true", "svm"), ("char-tfidf:nb=true+word-tfidf:n=1", "svm:c=0.1")]

if __name__ == "__main__":
    frames = []
    for system in SYSTEMS:
        frames += [hsbench.run(["fortuna", "ross"], *system, seed=seed).to_frame() for seed in range(5)]
        frames.append(hsbench.run("germeval2018", *system, split="official").to_frame())
    print(pd.concat(frames).pivot_table("score", ["features", "model"], "dataset").round(4).to_string())
