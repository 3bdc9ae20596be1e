"""Intervals and tests of 100 cells with 10,000 resamples, against the time of one character n-gram cell.

python benchmarks/statistics_cost.py davidson huang-en

The cells are copies of a real cell's predictions, each with another 5% of them flipped, over the dataset's own groups.
"""

import sys
import time

import numpy as np

import hsbench
from hsbench.stats.predictions import Cell, Predictions
from hsbench.stats.standings import Scoring, score_cells

if __name__ == "__main__":
    hsbench.run("fortuna", "char-tfidf", "lr", cache=False)  # Starts the workers.
    started = time.perf_counter()
    hsbench.run("davidson", "char-tfidf", "lr", cache=False, resamples=100)
    print(f"one char-tfidf cell on davidson: {time.perf_counter() - started:.1f} s")
    for dataset in sys.argv[1:]:
        rows = hsbench.run(dataset, "word-tfidf", "svm", resamples=100).predictions()
        columns = [rows[name].to_numpy() for name in ("repeat", "fold", "id", "group", "label", "score")]
        rng = np.random.default_rng(0)
        cells = {
            Cell(dataset, str(n), "svm", dataset): Predictions(
                *columns, rows["prediction"].to_numpy() ^ (rng.random(len(rows)) < 0.05)
            )
            for n in range(100)
        }
        started = time.perf_counter()
        score_cells(cells, Scoring("macro-f1", ["0"], 10_000, 0), None)
        print(f"100 cells × {len(rows):,} rows of {dataset}: {time.perf_counter() - started:.1f} s")
