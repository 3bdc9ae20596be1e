"""A whole leaderboard against a careful scikit-learn script: the same file and 10 folds, as whole processes.

python benchmarks/leaderboard.py davidson waseem-hovy mayda ross [--agreement]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import f1_score
from timing import HSBENCH, medians, script, seconds, write_with_folds

GRID = ["-f", "word-tfidf", "-f", "char-tfidf", "-f", "word-tfidf+char-tfidf", "-m", "lr", "-m", "svm", "--no-cache"]
OURS = [*HSBENCH, "run", "-d", "posts.csv", "--split", "official", *GRID]
PEER = [*script("peer_leaderboard.py"), "posts.csv"]


def agreement(posts: pd.DataFrame, folder: Path) -> str:
    seconds([*PEER, "--converged"], folder)
    seconds([*OURS, "--out", "run"], folder)
    reference = pd.read_csv(folder / "posts.csv.predictions").set_axis(posts["id"])
    shares, gaps = [], []
    for cell, ours in pd.read_parquet(folder / "run/predictions.parquet").groupby(["features", "model"]):
        theirs = reference["@".join(cell)][ours["id"]].to_numpy()
        shares.append((ours["prediction"] == theirs).mean())
        scores = [f1_score(ours["label"], each, average="macro") for each in (ours["prediction"], theirs)]
        gaps.append(abs(scores[0] - scores[1]))
    return f"worst cell: {min(shares):.2%} of predictions agree with a converged fit, macro-F1 within {max(gaps):.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--agreement", action="store_true")
    args = parser.parse_args()
    for dataset in args.datasets:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            posts = write_with_folds(dataset, 10, folder / "posts.csv")
            seconds([*HSBENCH, "run", "-d", "demo-en", *GRID], folder)  # Compiles the kernels.
            if args.rounds:
                ours, peer = medians([OURS, PEER], folder, args.rounds)
                print(f"{dataset}: hsbench {ours:.1f} s, script {peer:.1f} s, ratio {peer / ours:.2f}", flush=True)
            if args.agreement:
                print(f"{dataset}: {agreement(posts, folder)}", flush=True)


if __name__ == "__main__":
    main()
