"""Fitting systems on one list of training rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hsbench.errors import Skip
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.contexts import FactoryContext
from hsbench.plugin.registry import Choice
from hsbench.plugin.seeding import seed_of
from hsbench.protocols.protocol import Fit
from hsbench.systems import scaling
from hsbench.systems.fitted import FittedFeature, FittedModel, FittedSystem, Questions
from hsbench.systems.preparing import Workload, context_for
from hsbench.systems.scaling import Matrix


class Fitter:
    """Each feature is fitted once, and shared by all the systems that use it. `notes` are by choice's key."""

    def __init__(self, work: Workload, fit: Fit, monitor: Monitor = SILENT) -> None:
        self.work, self.given, self.train, self.monitor = work, fit, fit.fold.train, monitor
        self.notes: dict[str, list[str]] = {}
        self._blocks: dict[str, tuple[FittedFeature, Matrix]] = {}
        self._joined: tuple[Sequence[FittedFeature], Matrix] | None = None

    def questions(self, rows: np.ndarray) -> Questions:
        """Other rows of the workload, for its systems to answer."""
        work, draw = self.work, self.given.draw
        return Questions(lambda reader: work.input_of(reader.choice, rows, draw))

    def _context(self, choice: Choice) -> FactoryContext:
        # What a steady component draws changes no answer, so it needs no seed of its own for each fit.
        first, fit = self.work.ctx.seed, self.given
        seed = first + fit.fold.repeat if choice.component.steady else seed_of(first, fit.number)
        ctx = replace(self.work.ctx, seed=seed, notes=self.notes.setdefault(choice.key, []))
        return context_for(choice, ctx, self.monitor, self.work.may_cache)

    def _block(self, choice: Choice) -> tuple[FittedFeature, Matrix]:
        if choice.key not in self._blocks:
            rows, labels = self.work.input_of(choice, self.train, self.given.draw), self.work.labels[self.train]
            feed = self.work.feed(choice)
            self._blocks[choice.key] = FittedFeature.fit(choice, feed, rows, labels, self._context(choice))
        return self._blocks[choice.key]

    def keep(self, choices: Iterable[Choice]) -> None:
        """Free the blocks of all other features."""
        keys = {choice.key for choice in choices}
        self._blocks = {key: block for key, block in self._blocks.items() if key in keys}

    def fit(self, features: Sequence[Choice], model: Choice, keep: Iterable[Choice] | None = None) -> FittedSystem:
        """`keep`, if given, names the only blocks that are still needed once these features are joined."""
        labels = self.work.labels[self.train]
        if not features:
            posts = self.work.input_of(model, self.train, 0)
            return FittedSystem((), FittedModel.fit(model, posts, labels, self._context(model)))
        if self._joined is None or [each.choice.key for each in self._joined[0]] != [each.key for each in features]:
            self._joined = None
            self._joined = self._join(features)
        if keep is not None:
            self.keep(keep)
        fitted, matrix = self._joined
        if not matrix.shape[1]:
            raise Skip("its training rows yield no feature, since no term or value is frequent enough")
        return FittedSystem(fitted, FittedModel.fit(model, matrix, labels, self._context(model)))

    def _join(self, features: Sequence[Choice]) -> tuple[Sequence[FittedFeature], Matrix]:
        fitted, matrices = zip(*map(self._block, features), strict=True)
        return fitted, scaling.join(matrices)
