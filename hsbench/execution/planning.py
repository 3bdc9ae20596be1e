"""The cells of a protocol: which cannot run, and under which key each fold's outcome is kept."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from hsbench.data.posts import hash_columns
from hsbench.errors import Error
from hsbench.execution.outcomes import Outcome
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.plugin.registry import Choice
from hsbench.plugin.seeding import SEEDS
from hsbench.protocols.protocol import Fit, Protocol
from hsbench.readers.columns import listing
from hsbench.specs.options import Options
from hsbench.storage.cache import digest
from hsbench.systems.grid import Named, System, given_columns, needs
from hsbench.systems.preparing import variants


@dataclass(eq=False)
class Plan:
    """One system on one protocol. `keys` name its outcomes, fit by fit; `problem` stands for all of them.

    `is_seeded` says that it may depend on the seed, whether or not it draws from a global generator.
    """

    features: Named
    model: Named
    system: System
    fits: Sequence[Fit]
    keys: Sequence[str] = ()
    problem: Outcome | None = None
    is_cached: bool = True
    is_seeded: bool = False


def plans(
    protocol: Protocol, cells: Iterable[tuple[Named, Named, System]], options: Options, known: Fingerprints
) -> Iterator[Plan]:
    card = protocol.source.card
    common = digest(protocol.labels.tobytes().hex(), vars(protocol.classes), card.language, card.numbered, options.seed)
    if options.tune:
        inner = [protocol.groups, *(vars(protocol.copies).values() if protocol.copies else ())]
        common = digest(common, options.metric, [np.asarray(each).tolist() for each in inner])
    column_hash = cache(lambda column: hash_columns(protocol.table, [column]))

    def identity(choice: Choice) -> list[object]:
        columns = given_columns(choice, list(protocol.table))
        return [choice.name, known.by_content(choice.params), known.code(choice), list(map(column_hash, columns))]

    once = protocol.fits()
    several = once if options.repeats or protocol.split == "cv" else protocol.fits(SEEDS)
    several = once if len(several) == len(once) else several
    for features, model, system in cells:
        is_steady = all(choice.is_steady for choice in system.choices)
        plan = Plan(features, model, system, once if is_steady else several)
        try:
            if reason := _obstacle(protocol, plan.system):
                plan.problem = Outcome("skipped", reason, is_ours=True)
            else:
                spaces = [plan.system.space(choice) for choice in plan.system.choices]
                key = digest(
                    common,
                    list(map(identity, plan.system.choices)),
                    known.by_content(spaces),
                    list(map(known.code, variants(plan.system))),
                )
                plan.is_cached = not any(map(known.unseen, plan.system.choices))
                plan.is_seeded = any(map(known.may_use_seed, plan.system.choices))
                plan.keys = [digest(key, fit.rows_hash, fit.fold.repeat, fit.number, fit.draw) for fit in plan.fits]
        except Error:
            raise
        except Exception as error:
            plan.problem = Outcome.of_error(error)
        yield plan


def _obstacle(protocol: Protocol, system: System) -> str | None:
    for choice in system.choices:
        if lacks := choice.entry.lacks:
            return f"{choice.name} {lacks}"
    wanted = list(dict.fromkeys(column for choice in variants(system) for column in needs(choice)))
    for posts in protocol.datasets:
        if absent := [column for column in wanted if not posts.has(column)]:
            owner = "the dataset" if len(protocol.datasets) == 1 else posts.name
            return f"{owner} has no {listing(absent)} column{'s' * (len(absent) > 1)}"
    if "text" in wanted and len(protocol.datasets) > 1 and any(posts.card.numbered for posts in protocol.datasets):
        return "numbered words mean nothing in another dataset"
    return None
