"""Choosing parameters and a decision threshold inside one training part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hsbench.errors import Skip
from hsbench.plugin.registry import Choice
from hsbench.plugin.seeding import seed_of
from hsbench.protocols import splits
from hsbench.specs.parameters import spell
from hsbench.stats import metrics
from hsbench.stats.predictions import Predictions
from hsbench.storage.paths import without_folders
from hsbench.systems.fitted import FittedSystem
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
    threshold: float | None

    def describe(self, system: System) -> dict[str, Any]:
        prefixes = tuning_prefixes([choice.name for choice in self.choices])
        chosen = {
            prefix + name.replace("_", "-"): without_folders(spell(choice.params[name]))
            for prefix, first, choice in zip(prefixes, system.choices, self.choices, strict=True)
            for name in system.space(first)
        }
        return chosen if self.threshold is None else {**chosen, "threshold": self.threshold}


class Tuner:
    """Cross-validation within the outer training rows, grouped as the outer split is."""

    def __init__(self, outer: Fitter) -> None:
        work, rows, classes = outer.work, outer.train, outer.work.classes
        parts = splits.deal(
            work.labels[rows], work.groups[rows], [1.0] * INNER_FOLDS, [seed_of(work.ctx.seed, outer.given.number), 2]
        )
        folds = [splits.Fold(rows[fold.train], rows[fold.test]) for fold in splits.folds_of(parts, range(INNER_FOLDS))]
        folds = [fold.without(work.copies.of(fold.test, fold.train), "") if work.copies else fold for fold in folds]
        folds = [fold for fold in folds if len(fold.test) and not classes.missing(work.labels[fold.train])]
        if not folds or classes.missing(np.concatenate([work.labels[fold.test] for fold in folds])):
            raise Skip("a training part has too few independent posts of each class to tune on")
        self._fitters = [Fitter(work, replace(outer.given, fold=fold), outer.monitor) for fold in folds]
        self._questions = [fitter.questions(fitter.given.fold.test) for fitter in self._fitters]
        labels = np.concatenate([work.labels[fold.test] for fold in folds])
        part = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
        self._rows = replace(Predictions.plain(labels, labels), fold=part, classes=classes)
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
            systems = (fitter.fit(choices[:-1], choices[-1]) for fitter in self._fitters)
            answers = [system.answer(posts) for system, posts in zip(systems, self._questions, strict=True)]
        except Skip:
            # It loses to any candidate that runs. If none does, the final fit gives the reason.
            return Tuned(choices, -np.inf, None)
        rows = replace(self._rows, score=np.concatenate([each.score for each in answers]))
        if not rows.classes.hate:
            own = replace(rows, prediction=np.concatenate([each.prediction for each in answers]))
            return Tuned(choices, metrics.score(own.with_wrong_for_none(), self._metric), None)
        below, above = (
            replace(rows, prediction=np.concatenate([each.best(side) for each in answers])) for side in (False, True)
        )
        # Precision or recall alone is highest for a useless threshold, and AUC has none.
        objective = "macro-f1" if self._metric in ("precision", "recall", "auc") else self._metric
        merit, threshold = best_threshold(below, above, objective)
        return Tuned(choices, metrics.score(rows, "auc") if self._metric == "auc" else merit, threshold)


class Trainer(Fitter):
    """A fitter that first tunes a system, if it has spaces."""

    @cached_property
    def _tuner(self) -> Tuner:
        return Tuner(self)

    def system(self, system: System, keep: Iterable[Choice] | None = None) -> FittedSystem:
        if system.spaces is None:
            return self.fit(system.features, system.model, keep)
        tuned = self._tuner.tune(system)
        fitted = self.fit(tuned.choices[:-1], tuned.choices[-1], keep)
        return replace(fitted, threshold=tuned.threshold, chosen=tuned.describe(system))


def best_threshold(below: Predictions, above: Predictions, metric: str) -> tuple[float, float]:
    """The best value of a metric, and its threshold, where a post gets its answer from `above` if it scores higher.

    The metric is smoothed over neighbouring thresholds, since its sharpest peak on a small sample is mostly luck.
    """
    score = below.score
    cuts = np.r_[score.min() - 1, np.quantile(score, np.linspace(0, 1, _THRESHOLDS + 1))]
    low, high = (
        metrics.counts_by(np.searchsorted(cuts, score), metrics.as_seen(each, metric)) for each in (below, above)
    )
    counts = high.sum(axis=0) + np.cumsum(low - high, axis=0)
    values = metrics.OF_COUNTS[metric](counts[np.minimum(np.arange(len(cuts)), len(counts) - 1)])
    window = np.bartlett(9)
    smooth = np.convolve(np.pad(values, 4, "edge"), window / window.sum(), "valid")
    best = int(np.argmax(smooth + 1e-9 * values))
    # Midway to the next score, so that a gap between the classes is cut in its middle.
    higher = score[score > cuts[best]]
    return float(smooth[best]), float((cuts[best] + higher.min()) / 2 if len(higher) else cuts[best])
