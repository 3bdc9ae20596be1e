"""How often whole runs on several simulated datasets give a verdict, where the true gains average zero and where not.

Two feature sets see the label through the same kind of noise. On each dataset one is as much stronger as the other is
weaker, by an amount that is drawn symmetrically about the case's mean.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import hsbench

PLUGIN = Path(__file__).with_name("calibration_plugin.py")
# The mean and the spread of that amount.
CASES = {"alike": (0, 0), "differing": (0, 0.15), "lucky-seeds": (0, 0), "gain": (0.08, 0.04)}


def dataset(rng, case):
    """Between 200 and 800 posts. Under `lucky-seeds`, the same columns are the telling ones in every dataset."""
    posts, lead = int(rng.integers(200, 800)), rng.normal(*CASES[case])
    label, common = (rng.random(posts) < 0.3).astype(int), rng.normal(size=(posts, 4))
    columns = {}
    for view, sign in enumerate((-1, 1)):
        strength = [1.4, 1, 0.4, 0] if case == "lucky-seeds" else 0.6 + sign * lead
        block = label[:, None] * strength + np.sqrt(0.5) * (common + rng.normal(size=(posts, 4)))
        columns |= {f"v{view}_{place}": column for place, column in enumerate(block.T)}
    texts = [f"post{number}" for number in rng.integers(2**62, size=posts)]
    return pd.DataFrame({"text": texts, "label": label, **columns})


def trial(case, count, seed):
    rng = np.random.default_rng([list(CASES).index(case), count, seed])
    datasets = [{"data": dataset(rng, case), "as": f"d{number}"} for number in range(count)]
    features = [f"{'pick' if case == 'lucky-seeds' else 'view'}:name={view}" for view in range(2)]
    options = {"resamples": 1100, "jobs": 1, "cache": False, "plugins": [PLUGIN], "seed": seed}
    (found,) = hsbench.run(datasets, features, "lr", **options).overall()
    return {
        "better or worse": found.verdict in ("better", "worse"),
        "mixed": found.verdict == "mixed",
        "interval holds 0": found.delta_ci[0] <= 0 <= found.delta_ci[1],
        "some dataset counted": found.tied < count,
        "mean gain": found.delta,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--counts", type=int, nargs="*", default=[3, 5, 11], help="datasets in a run")
    parser.add_argument("--runs", type=int, default=400)
    given = parser.parse_args()
    for case in given.cases:
        for count in given.counts:
            trials = Parallel(os.cpu_count())(delayed(trial)(case, count, seed) for seed in range(given.runs))
            print(
                case, count, *(f"| {name} {rate:.3f}" for name, rate in pd.DataFrame(trials).mean().items()), flush=True
            )
