"""The peer for embedding cells: gensim, five-statistic pooling and a dense SVM, with folds on all cores.

python benchmarks/peer_embeddings.py POSTS.csv DIM

gensim has no demographic embedding. With DIM 400 the SVM gets as many columns as hsbench's, 2,000.
"""

import sys

import numpy as np
import pandas as pd
from gensim.models import Word2Vec
from joblib import Parallel, delayed
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC


def pooled(model: Word2Vec, posts: list[list[str]]) -> np.ndarray:
    numbers, rows = model.wv.key_to_index, np.zeros((len(posts), 5, model.vector_size), np.float32)
    for row, post in zip(rows, posts, strict=True):
        vectors = model.wv.vectors[[numbers[word] for word in post if word in numbers]]
        if len(vectors):
            mean, spread = vectors.mean(0), vectors.std(0)
            row[:] = vectors.min(0), vectors.max(0), mean, mean + spread, mean - spread
    return rows.reshape(len(posts), -1)


def one_fold(train: pd.DataFrame, test: pd.DataFrame, dim: int) -> pd.Series:
    words = [[post.split() for post in part["text"]] for part in (train, test)]
    model = Word2Vec(words[0], vector_size=dim, window=5, min_count=2, epochs=5, sg=1, hs=1, negative=0, workers=1)
    scaler, length = StandardScaler(), np.float32(5 * dim) ** 0.5
    svm = LinearSVC(C=0.3, class_weight="balanced")
    svm.fit(scaler.fit_transform(pooled(model, words[0])) / length, train["label"])
    return pd.Series(svm.predict(scaler.transform(pooled(model, words[1])) / length), test.index)


if __name__ == "__main__":
    posts = pd.read_csv(sys.argv[1], dtype={"text": str})
    tests = [posts["fold"] == fold for fold in posts["fold"].unique()]
    folds = Parallel(-1)(delayed(one_fold)(posts[~test], posts[test], int(sys.argv[2])) for test in tests)
    print(f1_score(posts["label"], pd.concat(folds).sort_index(), average="macro"))
