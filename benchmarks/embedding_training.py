"""Tokens a second of the demographic kernel and of gensim's skip-gram, with the same settings and threads.

    python benchmarks/embedding_training.py FILE.txt [FILE.txt ...]

Each file holds a post a line. Every post gets three attributes at random. Both sides start from tokenised posts in
memory, and both are timed with the building of their vocabulary.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import Word2Vec

from hsbench import embeddings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    texts = [line for path in args.files for line in path.read_text(encoding="utf-8").split("\n") if line]
    rng = np.random.default_rng(0)
    sizes = {"age": 2, "gender": 2, "location": 20}
    posts = pd.DataFrame(
        {"text": texts, **{name: rng.integers(n, size=len(texts)).astype(str) for name, n in sizes.items()}}
    )
    posts["age"] = posts["age"].map({"0": "young", "1": "old"})
    settings = embeddings.Settings(by=tuple(sizes), dim=args.dim, window=5, epochs=args.epochs, min_count=5)
    batch = embeddings.Batch.of(posts, settings)
    sentences, tokens = batch.tokens.lists(), len(batch.tokens.ids) * args.epochs
    embeddings.train([batch[np.arange(1000)]], settings)  # Compiles the kernel.

    def gensim(threads: int) -> None:
        common = {"vector_size": args.dim, "window": 5, "epochs": args.epochs, "min_count": 5, "sample": 1e-3}
        Word2Vec(sentences, sg=1, hs=1, negative=0, workers=threads, **common)

    sides = {"hsbench": lambda threads: embeddings.train([batch], settings, threads), "gensim": gensim}
    for threads in (1, 2):
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        for _ in range(args.rounds):
            for name, side in sides.items():
                started = time.perf_counter()
                side(threads)
                seconds[name].append(time.perf_counter() - started)
        ours, theirs = (tokens / np.median(each) for each in seconds.values())
        print(f"{threads} thread(s): hsbench {ours:,.0f} tokens/s, gensim {theirs:,.0f}, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
