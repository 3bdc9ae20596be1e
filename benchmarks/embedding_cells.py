"""An embedding cell against a gensim and scikit-learn script: the same file, 5 folds and 5 epochs, as whole processes.

python benchmarks/embedding_cells.py huang-en
"""

import argparse
import tempfile
from pathlib import Path

from timing import HSBENCH, medians, script, seconds, write_with_folds

CELL = ["-f", "demographic-embedding:epochs=5,min-count=2", "-m", "svm", "--no-cache"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_with_folds(args.dataset, 5, folder / "posts.csv")
        seconds([*HSBENCH, "run", "-d", "demo-en", *CELL], folder)  # Compiles the kernels.
        peers = {dim: [*script("peer_embeddings.py"), "posts.csv", str(dim)] for dim in (400, 100)}
        command = [*HSBENCH, "run", "-d", "posts.csv", "--split", "official", *CELL]
        ours, *theirs = medians([command, *peers.values()], folder, args.rounds)
    for dim, peer in zip(peers, theirs, strict=True):
        print(
            f"hsbench, 2,000 columns: {ours:.1f} s; script, {5 * dim:,} columns: {peer:.1f} s; ratio {peer / ours:.2f}"
        )
