"""`hsbench predict` beside a scikit-learn script that fits the same system, and answers on every core.

python benchmarks/predicting.py tweets-train.txt tweets-test.txt

The files hold a post a line, and are repeated to make up each size.
"""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
from timing import HSBENCH, seconds, seconds_and_bytes, table_of

PEER = """
import joblib, numpy as np, pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

train, new = pd.read_csv("train.csv"), pd.read_csv("new.csv", keep_default_na=False)
vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), min_df=2, sublinear_tf=True)
model = make_pipeline(vectorizer, LinearSVC(C=0.3, class_weight="balanced")).fit(train["text"], train["label"])
pieces = [new["text"][start : start + 20_000] for start in range(0, len(new), 20_000)]
pool = joblib.Parallel(-1 if len(pieces) > 1 else 1)
score = np.concatenate(pool(map(joblib.delayed(model.decision_function), pieces)))
new.assign(score=score, prediction=(score > 0).astype(int)).to_csv("peer.csv", index=False)
"""

if __name__ == "__main__":
    posts = [line for name in sys.argv[1:] for line in Path(name).read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table_of("davidson")[["text", "label"]].to_csv(folder / "train.csv", index=False)
        seconds([*HSBENCH, "run", "-d", "train.csv", "-f", "char-tfidf", "-m", "svm", "--out", "run"], folder)
        for size in (100, 100_000, 1_000_000):
            pd.DataFrame({"text": list(islice(cycle(posts), size))}).to_csv(folder / "new.csv", index=False)
            ours = [*HSBENCH, "predict", "run", "svm", "new.csv", "--out", "ours.csv", "--force"]
            (time, memory), (peer, theirs) = (
                seconds_and_bytes(each, folder) for each in (ours, [sys.executable, "-c", PEER])
            )
            print(
                f"{size:,} posts: {time:.1f} s, {memory / 1e9:.1f} GB; script {peer:.1f} s, {theirs / 1e9:.1f} GB",
                flush=True,
            )
