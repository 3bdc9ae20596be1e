"""A scored run's further comparisons: each feature's own effect, and the verdicts over datasets."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs
from threadpoolctl import threadpool_limits

from hsbench.results import relations
from hsbench.results.comparisons import Effect, Gain, Overall
from hsbench.results.record import CellResult, ProtocolRecord
from hsbench.results.runs import Run
from hsbench.stats import pooling
from hsbench.stats.predictions import Cell
from hsbench.stats.scores import Span
from hsbench.stats.significance import Comparison, difference, holm

Side = tuple[str, str]  # features and model
Pair = tuple[Side, Side]
_FEW = 1000


class _Tested(NamedTuple):
    delta: float
    ci: Span
    p_value: float


def compared(run: Run, jobs: int | None = None, asked: Sequence[Pair] = ()) -> Run:
    """The run with its `effects` and `overall`. Pairs that are `asked` for join those that it compares by itself."""
    comparer = _Comparer(run, asked)
    with threadpool_limits(1), ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        comparer.test_all(pool)
    effects = [effect for protocol in run.record.protocols for effect in comparer.effects(protocol)]
    overall = [entry for source, protocols in comparer.pools.items() for entry in comparer.overall(source, protocols)]
    return replace(run, record=structs.replace(run.record, effects=effects, overall=overall))


def _saved(a: CellResult, b: CellResult) -> _Tested | None:
    """The test of two cells, if it is one of their table's."""
    for sign, (result, other) in ((1, (a, b)), (-1, (b, a))):
        if result.against == (other.features, other.model):
            figures = result.delta, *(result.delta_ci or ())[::sign]
            delta, low, high = (math.nan if each is None else sign * each + 0.0 for each in figures)
            return _Tested(delta, (low, high), result.p_value or 1.0)
    return None


class _Comparer:
    def __init__(self, run: Run, asked: Sequence[Pair]) -> None:
        self.run, self.record = run, run.record
        options = run.record.options
        self.size = max(options.train_sizes)
        self.added = {
            ((larger, model), (smaller, model)): added
            for larger, smaller, added in relations.additions(run.record)
            for model in options.models
        }
        against_baseline = [
            ((each.features, each.model), each.against)
            for each in run.record.results
            if each.against and not each.is_baseline and each.train_size == self.size
        ]
        self.pairs: list[Pair] = []
        for pair in [*against_baseline, *self.added, *asked]:
            # Two sets that differ by one feature are always seen from the one that has it.
            if not {pair, pair[::-1]} & set(self.pairs):
                self.pairs.append(pair[::-1] if pair[::-1] in self.added else pair)
        self.pools = {source: protocols for source, protocols in run.record.pools.items() if len(protocols) > 1}
        self.tests: dict[tuple[Cell, Cell], _Tested] = {}

    def cells(self, pair: Pair, protocol: ProtocolRecord) -> tuple[Cell, Cell]:
        a, b = (Cell(protocol.dataset, *side, protocol.trained_on, self.size) for side in pair)
        return a, b

    def test_all(self, pool: ThreadPoolExecutor) -> None:
        options, answers = self.record.options, self.run.predictions
        results = {result.cell: result for result in self.record.results}
        # With fewer, Holm's correction of the smallest possible p-value would leave no second star.
        draws = max(options.resamples, 100 * len(self.added), *(100 * len(each) for each in self.pools.values()))
        # Format 1 tested otherwise.
        is_known = draws == options.resamples and all(dataset.settled for dataset in self.record.datasets)

        def test(cells: tuple[Cell, Cell]) -> _Tested:
            def drawn(times: int) -> Comparison:
                return difference(answers[cells[0]], answers[cells[1]], options.metric, times, options.seed)

            found = is_known and _saved(*map(results.__getitem__, cells))
            if not found:
                found = _Tested((new := drawn(draws)).delta, new.ci, new.p_value)
            if found.p_value > 1 / draws:
                return found
            # No draw was as extreme, so the true p-value may be small enough to outlast the correction.
            return found._replace(p_value=min(found.p_value, max((few := drawn(_FEW)).p_bound, few.p_fits or 0)))

        pooled = {protocol.pair for protocols in self.pools.values() for protocol in protocols}
        wanted = [
            cells
            for protocol in self.record.protocols
            for pair in (self.pairs if protocol.pair in pooled else self.added)
            if answers.keys() >= set(cells := self.cells(pair, protocol))
        ]
        self.tests = dict(zip(wanted, pool.map(test, wanted), strict=True))

    def effects(self, protocol: ProtocolRecord) -> Iterator[Effect]:
        found = {pair: each for pair in self.added if (each := self.tests.get(self.cells(pair, protocol)))}
        for (pair, each), adjusted in zip(found.items(), holm([each.p_value for each in found.values()]), strict=True):
            (features, model), (baseline, _) = pair
            names = protocol.dataset, protocol.trained_on, features, model, baseline, self.added[pair]
            yield Effect(*names, each.delta, each.ci, each.p_value, adjusted)

    def overall(self, source: str | None, protocols: Sequence[ProtocolRecord]) -> Iterator[Overall]:
        entries = [entry for pair in self.pairs if (entry := self._pooled(pair, source, protocols))]
        # A comparison on one dataset has no test, and so takes nothing from the others.
        adjusted = iter(holm([entry.p_value for entry in entries if entry.datasets > 1]))
        for entry in entries:
            p_value = next(adjusted) if entry.datasets > 1 else 1.0
            verdict = pooling.verdict(entry.delta, entry.p_value, p_value, [each.direction for each in entry.gains])
            yield structs.replace(entry, p_adjusted=p_value, verdict=verdict)

    def _pooled(self, pair: Pair, source: str | None, protocols: Sequence[ProtocolRecord]) -> Overall | None:
        record = self.record
        cells = {protocol.dataset: self.cells(pair, protocol) for protocol in protocols}
        is_synthetic = {each.dataset: any(record.dataset(name).synthetic for name in each.pair) for each in protocols}
        left_out = {name: "synthetic" for name in cells if is_synthetic[name] and not all(is_synthetic.values())}
        for name in (name for name in cells if name not in left_out):
            if cells[name] not in self.tests:
                left_out[name] = "not run"
            elif math.isnan(self.tests[cells[name]].delta):
                left_out[name] = "no score"
            elif source and relations.overlap(record.dataset(name), record.dataset(source)):
                left_out[name] = f"shares posts with {source}"
        copies = relations.copies([record.dataset(name) for name in cells if name not in left_out])
        left_out |= {name: f"shares posts with {other}" for name, other in copies.items()}
        tests = {name: self.tests[each] for name, each in cells.items() if name not in left_out}
        if not tests:
            return None

        gains = [
            Gain(name, record.dataset(name).language, *each, adjusted, pooling.direction(each.delta, adjusted))
            for (name, each), adjusted in zip(
                tests.items(), holm([each.p_value for each in tests.values()]), strict=True
            )
        ]
        answers = ([self.run.predictions[cell] for cell in cells[name]] for name in tests)
        by_seed = (pooling.gains_by_seed(a, b, record.options.metric) for a, b in answers)
        mean, interval, p_value = pooling.mean_gain(
            [each.delta for each in gains],
            [each.delta_ci for each in gains],
            [each for each in by_seed if each is not None],
        )
        directions = [each.direction for each in gains]
        return Overall(
            *pair[0],
            *pair[1],
            added=self.added.get(pair),
            trained_on=source,
            synthetic=all(is_synthetic.values()),
            datasets=len(gains),
            delta=mean,
            delta_ci=interval,
            p_value=p_value,
            p_adjusted=p_value,
            better=directions.count("better"),
            tied=directions.count("tied"),
            worse=directions.count("worse"),
            verdict="unclear",
            gains=gains,
            left_out=left_out,
        )
