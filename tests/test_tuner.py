"""The values and thresholds that the tuner picks."""

import numpy as np
import pytest

from hsbench.stats.predictions import Predictions
from hsbench.systems.tuning import best_threshold
from support import SIGNALS, plugin, quick, scores


def test_the_tuner_picks_the_best_value(signals):
    frame = quick(signals, "noisy", plugins=[plugin(SIGNALS)], tune=True, space="noisy:size=30/0.1/9").record["results"]
    assert {fold["noisy:size"] for fold in frame[0]["tuned"]} == {"0.1"}


def test_the_tuner_picks_the_best_threshold(signals):
    rng, label = np.random.default_rng(0), (np.arange(40_000) % 10 == 0).astype(int)
    # Accuracy is highest where the two classes' densities cross.
    score = 2 * label + rng.normal(size=40_000)
    below, above = (Predictions.plain(label, np.full(40_000, side), score) for side in (0, 1))
    assert best_threshold(below, above, "accuracy")[1] == pytest.approx(1 + np.log(9) / 2, abs=0.15)
    source = """
        from sklearn.linear_model import LogisticRegression
        class Shifted(LogisticRegression):
            def decision_function(self, rows):
                return super().decision_function(rows) + 40
        MODELS = [hsbench.Model("shifted", lambda ctx: Shifted())]
    """
    plugins = [plugin(SIGNALS), plugin(source, "model.py")]
    untuned, tuned = (
        scores(quick(signals, "noisy:size=0", "shifted", plugins=plugins, tune=tune))[0] for tune in (False, True)
    )
    assert untuned < 0.4 < 0.95 < tuned
