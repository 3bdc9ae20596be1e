"""Running each feature's `prepare` step once for all the folds of a protocol."""

import inspect
import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import joblib
import numpy as np
import pandas as pd

from hsbench.copies import Copies
from hsbench.errors import Error
from hsbench.plugin.contexts import Context, SeedWatch
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.plugin.registry import Choice, Registry
from hsbench.plugin.seeding import seed_of, seeded
from hsbench.plugin.watching import Reads
from hsbench.protocols.schemes import Protocol
from hsbench.specs.parameters import Range, asked_for
from hsbench.storage.cache import Cache
from hsbench.systems.grid import System, given_columns


@dataclass(frozen=True)
class Workload:
    """All that a worker needs of a protocol. `table` has only the columns that some transformer is given.

    `prepared` has each step's output: one, or one for each seed if the step used the seed.
    """

    table: pd.DataFrame
    labels: np.ndarray
    groups: np.ndarray
    copies: Copies | None
    present: Sequence[str]
    language: str
    numbered: bool
    seed: int
    metric: str
    prepared: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def input_of(self, choice: Choice, registry: Registry, rows: np.ndarray, draw: int) -> Any:
        if registry.component(choice).prepare:
            outputs = self.prepared[input_key(choice, registry)]
            return take(outputs[draw % len(outputs)], rows)
        return take(self.table[given_columns(choice, registry, self.present)], rows)


def take(items: Any, rows: np.ndarray) -> Any:
    """A copy of some rows of whatever `prepare` may return."""
    if isinstance(items, pd.DataFrame | pd.Series):
        return items.iloc[rows].reset_index(drop=True)
    if isinstance(items, list | tuple):
        return [items[row] for row in rows.tolist()]
    return items[rows]


def length(items: Any) -> int:
    return items.shape[0] if hasattr(items, "shape") else len(items)


def input_key(choice: Choice, registry: Registry) -> str:
    """The same for all the choices that one `prepare` serves."""
    feature = registry.component(choice)
    params = {
        name: value for name, value in asked_for(feature.prepare, choice.params).items() if name not in feature.widen
    }
    return f"{replace(choice, params=params).key}|{given_columns(choice, registry, feature.wants)}"


def variants(system: System) -> Iterator[Choice]:
    """Every feature that fitting this system may ask for."""
    for choice in system.features:
        yield choice
        space = system.space(choice)
        yield from (choice.having(dict(zip(space, values, strict=True))) for values in product(*space.values()))


def call_prepare(choice: Choice, registry: Registry, posts: pd.DataFrame, ctx: Context) -> Any:
    prepare = registry.component(choice).prepare
    named = asked_for(prepare, choice.params)
    # `ctx` may be left out, as in `prepare(posts)`.
    leading = [name for name in inspect.getfullargspec(prepare).args if name not in named]
    prepared = prepare(*([ctx, posts] if len(leading) > 1 else [posts]), **named)
    if length(prepared) != len(posts):
        raise ValueError(f"prepare returned {length(prepared)} rows for {len(posts)} posts")
    return prepared.tocsr() if hasattr(prepared, "tocsr") else prepared


def _under_seeds(
    choice: Choice, registry: Registry, known: Fingerprints, posts: pd.DataFrame, ctx: Context, seeds: int
) -> tuple[list[Any], bool]:
    """A step's output under each seed, or just once if it holds no luck; and whether it does.

    Otherwise one draw's luck would be in every fit, where no test could see it.
    """
    # Only a second run can show such chance.
    is_suspect = known.may_hide_chance(choice)
    outputs, is_seeded = [], False
    for draw in range(seeds):
        watched = SeedWatch(**{**vars(ctx), "seed": seed_of(ctx.seed, draw), "asked": set(), "by_seed": is_suspect})
        with seeded(seed_of(ctx.seed, draw)) as chance, registry.watching(choice):
            outputs.append(call_prepare(choice, registry, posts.copy(), watched))
        is_seeded = is_seeded or chance.is_used or bool(watched.asked)
        is_seeded = is_seeded or (draw == 1 and joblib.hash(outputs[0]) != joblib.hash(outputs[1]))
        if registry.component(choice).steady or not (is_seeded or (is_suspect and draw == 0)):
            return outputs[:1], False
    return outputs, is_seeded


@dataclass
class Preparation:
    """A workload, with what each `prepare` noted or raised, and those that used the seed, by input key."""

    workload: Workload
    notes: dict[str, list[str]]
    problems: dict[str, BaseException]
    seeded: set[str]


def prepare(
    protocol: Protocol,
    systems: Sequence[System],
    registry: Registry,
    known: Fingerprints,
    ctx: Context,
    metric: str,
    seeds: int,
) -> Preparation:
    served: dict[str, list[Choice]] = {}
    columns: set[str] = set()
    present = list(protocol.table)
    for choice in (choice for system in systems for choice in variants(system)):
        if registry.component(choice).prepare:
            served.setdefault(input_key(choice, registry), []).append(choice)
        else:
            columns.update(given_columns(choice, registry, present))
    prepared: dict[str, list[Any]] = {}
    notes: dict[str, list[str]] = {}
    problems: dict[str, BaseException] = {}
    used_seed: set[str] = set()
    for key, choices in served.items():
        entry = registry.find("feature", choices[0].name)
        ranges = {name: [choice.params[name] for choice in choices] for name in entry.component.widen}
        widest = {
            name: Range(min(low for low, _ in each), max(high for _, high in each)) for name, each in ranges.items()
        }
        own = replace(ctx, notes=[], reads=next(iter(registry.reads(choices[0])), Reads()))
        try:
            own = replace(
                own, code=known.code(choices[0]), cache=Cache(False) if known.unseen(choices[0]) else ctx.cache
            )
            posts = protocol.table[given_columns(choices[0], registry, present)]
            prepared[key], is_seeded = _under_seeds(choices[0].having(widest), registry, known, posts, own, seeds)
            used_seed.update([key] * is_seeded)
            # Whatever --jobs is, so that it cannot decide whether a cell runs. Arrays are not copied.
            pickle.dumps(prepared[key], 5, buffer_callback=lambda _: None)
        except Error:
            raise
        except (Exception, SystemExit) as error:
            prepared.pop(key, None)
            problems[key] = error
        notes[key] = own.notes
    table = protocol.table[sorted(columns)]
    settings = (ctx.language, ctx.numbered, ctx.seed, metric)
    workload = Workload(table, protocol.labels, protocol.groups, protocol.copies, present, *settings, prepared)
    return Preparation(workload, notes, problems, used_seed)
