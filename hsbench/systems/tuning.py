"""Choosing parameters and a decision threshold inside one training part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hsbench.errors import Skip
from hsbench.plugin.registry import Choice
from hsbench.plugin.seeding import seed_of
from hsbench.protocols import splits
from hsbench.results.predictions import Predictions
from hsbench.specs.parameters import spell
from hsbench.stats import metrics
from hsbench.storage.paths import without_folders
from hsbench.systems.fitting import Fitter
from hsbench.systems.grid import System

INNER_FOLDS = 3
_THRESHOLDS = 200


def tuning_prefixes(names: Sequence[str]) -> list[str]:
    """How a system's components are named among the chosen values: `svm:`, or `word-tfidf#2:` for a second use."""
    return [f"{name}#{names[:place].count(name) + 1}:".replace("#1:", ":") for place, name in enumerate(names)]


@dataclass(frozen=True)
class Tuned:
    choices: Sequence[Choice]
    merit: float
    threshold: float

    def describe(self, system: System) -> dict[str, Any]:
        prefixes = tuning_prefixes([choice.name for choice in self.choices])
        chosen = {
            prefix + name.replace("_", "-"): without_folders(spell(choice.params[name]))
            for prefix, first, choice in zip(prefixes, system.choices, self.choices, strict=True)
            for name in system.space(first)
        }
        return {**chosen, "threshold": self.threshold}


class Tuner:
    """Cross-validation within the outer training rows, grouped as the outer split is."""

    def __init__(self, outer: Fitter) -> None:
        work, rows = outer.work, outer.train
        parts = splits.deal(
            work.labels[rows], work.groups[rows], [1.0] * INNER_FOLDS, [seed_of(work.seed, outer.given.number), 2]
        )
        folds = [splits.Fold(rows[fold.train], rows[fold.test]) for fold in splits.folds_of(parts, range(INNER_FOLDS))]
        folds = [fold.without(work.copies.of(fold.test, fold.train), "") if work.copies else fold for fold in folds]
        folds = [fold for fold in folds if len(fold.test) and not splits.missing_class(work.labels[fold.train])]
        if not folds or splits.missing_class(np.concatenate([work.labels[fold.test] for fold in folds])):
            raise Skip("a training part has too few independent posts of each class to tune on")
        self._fitters = [Fitter(work, outer.registry, replace(outer.given, fold=fold)) for fold in folds]
        self._labels = np.concatenate([work.labels[fold.test] for fold in folds])
        self._fold = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
        self._metric = work.metric

    def tune(self, system: System) -> Tuned:
        """Try each parameter's values in turn, features first, and keep a value only if it does better."""
        best = self._try(system.choices)
        for position, first in enumerate(system.choices):
            for name, values in system.space(first).items():
                start = best.choices
                # A space that leaves out the default means that the default is not wanted.
                tried = [best] if start[position].params[name] in values else []
                for value in values:
                    if value != start[position].params[name]:
                        changed = start[position].having({name: value})
                        tried.append(self._try([*start[:position], changed, *start[position + 1 :]]))
                        self._keep([*start, *max(tried, key=lambda each: each.merit).choices])
                best = max(tried, key=lambda each: each.merit)
        self._keep(system.features)
        return best

    def _keep(self, choices: Sequence[Choice]) -> None:
        for fitter in self._fitters:
            fitter.keep(choices)

    def _try(self, choices: Sequence[Choice]) -> Tuned:
        try:
            score = np.concatenate([fitter.fit(choices[:-1], choices[-1]).score for fitter in self._fitters])
        except Skip:
            # It loses to any candidate that runs. If none does, the final fit gives the reason.
            return Tuned(choices, -np.inf, 0.0)
        # Precision or recall alone is highest for a useless threshold, and AUC has none.
        objective = "macro-f1" if self._metric in ("precision", "recall", "auc") else self._metric
        merit, threshold = best_threshold(self._labels, score, objective)
        if self._metric == "auc":
            plain = Predictions.plain(self._labels, self._labels, score)
            merit = metrics.auc(replace(plain, fold=self._fold))
        return Tuned(choices, merit, threshold)


def best_threshold(labels: np.ndarray, score: np.ndarray, metric: str) -> tuple[float, float]:
    """The best value of a metric when scores above a threshold are hate, and that threshold.

    The metric is smoothed over neighbouring thresholds, since its sharpest peak on a small sample is mostly luck.
    """
    cuts = np.r_[score.min() - 1, np.quantile(score, np.linspace(0, 1, _THRESHOLDS + 1))]
    other, hate = (np.sort(score[labels == label]) for label in (0, 1))
    tn, fn = np.searchsorted(other, cuts, "right"), np.searchsorted(hate, cuts, "right")
    values = metrics.OF_COUNTS[metric](np.stack([tn, len(other) - tn, fn, len(hate) - fn], axis=-1))
    window = np.bartlett(9)
    smooth = np.convolve(np.pad(values, 4, "edge"), window / window.sum(), "valid")
    best = int(np.argmax(smooth + 1e-9 * values))
    # Midway to the next score, so that a gap between the classes is cut in its middle.
    above = score[score > cuts[best]]
    return float(smooth[best]), float((cuts[best] + above.min()) / 2 if len(above) else cuts[best])
