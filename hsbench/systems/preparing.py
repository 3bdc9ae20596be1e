"""Running each feature's `prepare` step once for all the folds of a protocol."""

import inspect
import pickle
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import joblib
import numpy as np
import pandas as pd

from hsbench.copies import Copies
from hsbench.data.classes import Classes
from hsbench.errors import Error
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.contexts import Context, FactoryContext, Memory, ModelContext, PrepareContext
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.plugin.registry import Choice
from hsbench.plugin.seeding import Chance, seed_of
from hsbench.plugin.watching import Reads, watching
from hsbench.protocols.protocol import Protocol
from hsbench.specs.options import Options
from hsbench.specs.parameters import Range, asked_for
from hsbench.storage.cache import Cache
from hsbench.systems.grid import System, given_columns


@dataclass(frozen=True)
class Feed:
    """How a feature's input is made from any posts: some columns, and what its `prepare` step makes of them.

    `kept` is what that step asked to have `once`.
    """

    choice: Choice
    columns: Sequence[str]
    ctx: Context
    kept: dict[Hashable, Any] = field(default_factory=dict)

    def __call__(self, posts: pd.DataFrame) -> Any:
        return self.under(posts, self.ctx.seed, Memory(kept=self.kept))

    def under(
        self, posts: pd.DataFrame, seed: int, memory: Memory, monitor: Monitor = SILENT, notes: list[str] | None = None
    ) -> Any:
        posts, prepare = posts[list(self.columns)].reset_index(drop=True).copy(), self.choice.component.prepare
        if not prepare:
            return posts
        ctx = PrepareContext(
            seed, self.ctx.language, self.ctx.numbered, monitor, memory, notes=[] if notes is None else notes
        )
        named = asked_for(prepare, self.choice.params)
        # `ctx` may be left out, as in `prepare(posts)`.
        leading = [name for name in inspect.getfullargspec(prepare).args if name not in named]
        rows, chance = len(posts), Chance(seed)
        with chance.drawing(), watching(self.choice.reads):
            prepared = prepare(*([ctx, posts] if len(leading) > 1 else [posts]), **named)
        memory.used_seed |= chance.is_used
        if length(prepared) != rows:
            raise ValueError(f"prepare returned {length(prepared)} rows for {rows} posts")
        return prepared.tocsr() if hasattr(prepared, "tocsr") else prepared


@dataclass(frozen=True)
class Workload:
    """All that a worker needs of a protocol. `table` has only the columns that some transformer is given.

    `prepared` has each step's output, by input key: one, or one for each seed if the step used the seed. `feeds` come
    before it, so that unpickling loads the plugins before it meets their classes.
    """

    table: pd.DataFrame
    labels: np.ndarray
    groups: np.ndarray
    copies: Copies | None
    present: Sequence[str]
    ctx: FactoryContext
    metric: str
    feeds: Mapping[str, Feed]
    prepared: Mapping[str, Sequence[Any]]
    may_cache: bool

    @property
    def classes(self) -> Classes:
        return Classes(self.ctx.classes, self.ctx.positive)

    def feed(self, choice: Choice) -> Feed:
        if choice.component.prepare:
            return self.feeds[input_key(choice)]
        return Feed(choice, given_columns(choice, self.present), self.ctx)

    def input_of(self, choice: Choice, rows: np.ndarray, draw: int) -> Any:
        if choice.component.prepare:
            outputs = self.prepared[input_key(choice)]
            return take(outputs[draw % len(outputs)], rows)
        return take(self.table[given_columns(choice, self.present)], rows)


def take(items: Any, rows: np.ndarray) -> Any:
    """A copy of some rows of whatever `prepare` may return."""
    if isinstance(items, pd.DataFrame | pd.Series):
        return items.iloc[rows].reset_index(drop=True)
    if isinstance(items, list | tuple):
        return [items[row] for row in rows.tolist()]
    return items[rows]


def length(items: Any) -> int:
    return items.shape[0] if hasattr(items, "shape") else len(items)


def input_key(choice: Choice) -> str:
    """The same for all the choices that one `prepare` serves."""
    feature = choice.component
    params = {
        name: value for name, value in asked_for(feature.prepare, choice.params).items() if name not in feature.widen
    }
    return f"{replace(choice, params=params).key}|{given_columns(choice, feature.wants)}"


def variants(system: System) -> Iterator[Choice]:
    """Every feature, or model of raw text, that fitting this system may ask for."""
    for choice in system.readers:
        yield choice
        space = system.space(choice)
        yield from (choice.having(dict(zip(space, values, strict=True))) for values in product(*space.values()))


def context_of(protocol: Protocol, seed: int) -> FactoryContext:
    card, classes = protocol.source.card, protocol.classes
    return FactoryContext(seed, card.language, card.numbered, classes.names, classes.hate)


def context_for(
    choice: Choice, ctx: FactoryContext, monitor: Monitor = SILENT, may_cache: bool = False
) -> FactoryContext:
    """A model of raw text gets more."""
    if choice.entry.kind != "model" or not choice.component.needs:
        return ctx
    return ModelContext(**vars(ctx), monitor=monitor, _cache=Cache(may_cache, monitor), _owner=choice.name)


@dataclass
class Step:
    """What a `prepare` step gave, noted or raised."""

    outputs: list[Any] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problem: BaseException | None = None
    is_seeded: bool = False


@dataclass(frozen=True)
class Preparer:
    """With `keeps`, feeds hold what their steps asked to have `once`, which a run has no use for."""

    known: Fingerprints
    cache: Cache
    options: Options
    monitor: Monitor
    keeps: bool = False

    def prepare(self, protocol: Protocol, systems: Sequence[System], seeds: int) -> tuple[Workload, dict[str, Step]]:
        """The workload, and its steps by input key."""
        served: dict[str, list[Choice]] = {}
        columns: set[str] = set()
        present, ctx = list(protocol.table), context_of(protocol, self.options.seed)
        for choice in (choice for system in systems for choice in variants(system)):
            if choice.component.prepare:
                served.setdefault(input_key(choice), []).append(choice)
            else:
                columns.update(given_columns(choice, present))
        feeds = {key: Feed(_widest(each), given_columns(each[0], present), ctx) for key, each in served.items()}
        steps = {key: self._step(feed, protocol.table, seeds) for key, feed in feeds.items()}
        prepared = {key: step.outputs for key, step in steps.items() if not step.problem}
        rows = protocol.table[sorted(columns)], protocol.labels, protocol.groups, protocol.copies
        return Workload(*rows, present, ctx, self.options.metric, feeds, prepared, self.cache.enabled), steps

    def _step(self, feed: Feed, posts: pd.DataFrame, seeds: int) -> Step:
        step = Step()
        try:
            self._under_seeds(step, feed, posts, seeds)
            # Whatever --jobs is, so that it cannot decide whether a cell runs. Arrays are not copied.
            if not feed.choice.entry.plugin.own:
                pickle.dumps(step.outputs, 5, buffer_callback=lambda _: None)
        except Error:
            raise
        except (Exception, SystemExit) as error:
            step.problem = error
        return step

    def _under_seeds(self, step: Step, feed: Feed, posts: pd.DataFrame, seeds: int) -> None:
        """Run a step under each seed, or just once if it holds no luck.

        Otherwise one draw's luck would be in every fit, where no test could see it.
        """
        choice, outputs = feed.choice, step.outputs
        # Only a second run can show such chance.
        is_suspect, code = self.known.may_hide_chance(choice), self.known.code(choice)
        cache = Cache(False) if self.known.unseen(choice) else self.cache
        for draw in range(seeds):
            memory = Memory(cache, code, choice.reads or Reads(), is_suspect, feed.kept if self.keeps else {})
            outputs.append(feed.under(posts, seed_of(feed.ctx.seed, draw), memory, self.monitor, step.notes))
            differs = is_suspect and draw == 1 and not step.is_seeded and _differ(*outputs)
            step.is_seeded = not choice.component.steady and (step.is_seeded or memory.used_seed or differs)
            if not (step.is_seeded or (is_suspect and draw == 0)):
                del outputs[1:]
                return


def _differ(one: Any, other: Any) -> bool:
    try:
        return joblib.hash(one) != joblib.hash(other)
    except pickle.PicklingError:
        return True


def _widest(choices: Sequence[Choice]) -> Choice:
    ranges = {name: [choice.params[name] for choice in choices] for name in choices[0].component.widen}
    return choices[0].having(
        {name: Range(min(low for low, _ in each), max(high for _, high in each)) for name, each in ranges.items()}
    )
