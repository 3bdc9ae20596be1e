"""The cells of a protocol: which cannot run, and under which key each fold's outcome is kept."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hsbench.data.columns import listing
from hsbench.data.posts import hash_columns
from hsbench.data.sources import Source
from hsbench.engine import fingerprints
from hsbench.engine.grid import Grid, Named, System, given_columns, needs
from hsbench.engine.outcomes import Outcome
from hsbench.engine.preparing import variants
from hsbench.engine.protocols import Protocol
from hsbench.errors import Error
from hsbench.options import Options
from hsbench.parameters import spell
from hsbench.registry import Choice, Registry
from hsbench.storage.cache import digest


@dataclass
class Plan:
    """One system on one protocol. `keys` name its outcomes, fold by fold; `problem` stands for all of them."""

    features: Named
    model: Named
    system: System
    keys: Sequence[str] = ()
    problem: Outcome | None = None


def plans(protocol: Protocol, grid: Grid, registry: Registry, options: Options) -> Iterator[Plan]:
    card = protocol.source.card
    common = digest(hash_columns(protocol.table, ["label"]), card.language, card.numbered, options.seed)
    if options.tune:
        inner = protocol.groups if protocol.texts is None else np.r_[protocol.groups, protocol.texts]
        common = digest(common, options.metric, inner.tolist())
    column_hash = cache(lambda column: hash_columns(protocol.table, [column]))
    code = cache(lambda kind, name: fingerprints.code(registry.find(kind, name)))
    content = cache(_content)

    def by_content(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: by_content(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(by_content, value))
        return content(value) if isinstance(value, Path) else spell(value)

    def identity(choice: Choice) -> list[object]:
        columns = given_columns(choice, registry, list(protocol.table)) if choice.kind == "feature" else []
        return [by_content(choice.params), choice.name, code(choice.kind, choice.name), list(map(column_hash, columns))]

    for features in grid.feature_sets:
        for model in grid.models:
            plan = Plan(features, model, grid.system(features, model))
            try:
                if reason := _obstacle(protocol, plan.system, registry):
                    plan.problem = Outcome("skipped", reason)
                else:
                    spaces = [plan.system.space(choice) for choice in plan.system.choices]
                    key = digest(common, list(map(identity, plan.system.choices)), by_content(spaces))
                    folds = zip(protocol.folds, protocol.fold_hashes, strict=True)
                    plan.keys = [digest(key, rows, fold.repeat) for fold, rows in folds]
            except Error:
                raise
            except Exception as error:
                plan.problem = Outcome.of_error(error)
            yield plan


def _content(path: Path) -> str:
    if path.is_dir():
        return digest([(file, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(path.rglob("*"))])
    return Source.of(path).digest()


def _obstacle(protocol: Protocol, system: System, registry: Registry) -> str | None:
    for choice in system.choices:
        if lacks := registry.find(choice.kind, choice.name).lacks:
            return f"{choice.name} {lacks}"
    wanted = list(dict.fromkeys(column for choice in variants(system) for column in needs(choice, registry)))
    for posts in protocol.datasets:
        if absent := [column for column in wanted if not posts.has(column)]:
            owner = "the dataset" if len(protocol.datasets) == 1 else posts.name
            return f"{owner} has no {listing(absent)} column{'s' * (len(absent) > 1)}"
    if "text" in wanted and len(protocol.datasets) > 1 and any(posts.card.numbered for posts in protocol.datasets):
        return "numbered words mean nothing in another dataset"
    return None
