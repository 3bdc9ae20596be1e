"""Time and memory as input grows tenfold: a leaderboard of 25,000 and 250,000 distinct posts, and `embed train`.

python benchmarks/scale.py FILE.txt [FILE.txt ...]

The files hold a post a line. A larger set joins the first half of one post to the second half of another, and is
labelled by a hidden weight for each word, with noise.
"""

import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from leaderboard import GRID
from timing import HSBENCH, seconds_and_bytes


def spliced(lines: list[list[str]], count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    pairs = ((lines[one], lines[other]) for one, other in rng.integers(len(lines), size=(2 * count, 2)))
    texts = list(dict.fromkeys(" ".join(one[: len(one) // 2 + 1] + other[len(other) // 2 :]) for one, other in pairs))[
        :count
    ]
    leaning = np.array([sum(zlib.crc32(word.encode()) % 201 - 100 for word in text.split()) for text in texts])
    leaning = leaning + rng.normal(0, leaning.std() / 2, count)
    return pd.DataFrame({"text": texts, "label": (leaning > np.quantile(leaning, 0.75)).astype(int)})


def measure(title: str, tables: list[pd.DataFrame], command: list[str]) -> None:
    found = []
    for table in tables:
        with tempfile.TemporaryDirectory() as name:
            table.to_csv(Path(name, "posts.csv"), index=False)
            found.append(seconds_and_bytes([*HSBENCH, *command], Path(name)))
        print(f"{title}, {len(table):,} posts: {found[-1][0]:.1f} s, {found[-1][1] / 1e9:.2f} GB", flush=True)
    print(f"{title}: {found[1][0] / found[0][0]:.1f} times the time, {found[1][1] / found[0][1]:.2f} times the memory")


if __name__ == "__main__":
    texts = [line for name in sys.argv[1:] for line in Path(name).read_text(encoding="utf-8").split("\n") if line]
    sizes = [spliced([text.split() for text in texts], count) for count in (25_000, 250_000)]
    measure("leaderboard", sizes, ["run", "-d", "posts.csv", *GRID])
    # The same vocabulary and pairs at both lengths: the posts repeat, and every word is kept.
    rng = np.random.default_rng(0)
    groups = {
        "age": rng.integers(18, 52, len(texts)),
        "gender": rng.integers(2, size=len(texts)),
        "location": rng.integers(20, size=len(texts)),
    }
    corpus = pd.DataFrame({"text": texts, **groups})
    measure(
        "embed train",
        [corpus, pd.concat([corpus] * 10)],
        ["embed", "train", "posts.csv", "--out", "model", "--min-count", "1"],
    )
