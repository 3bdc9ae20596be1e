"""The parts of a leaderboard that look across its tables: the matrix, the gains and the learning curves."""

import math

from hsbench.reports import document as doc
from hsbench.reports.document import Block, Entry, Heatmap, Plot, Table
from hsbench.results.record import CellResult, ProtocolRecord, Record

Ran = dict[tuple[str, str], CellResult]
_MOST_CURVES = 8


def _named(record: Record, name: str) -> str:
    dataset = record.dataset(name)
    return doc.titled(name, dataset.language, dataset.synthetic)


def title_of(record: Record, protocol: ProtocolRecord) -> str:
    source = "" if protocol.trained_on == protocol.dataset else f", trained on {_named(record, protocol.trained_on)}"
    return _named(record, protocol.dataset) + source


def features_of(result: CellResult) -> str:
    return f"{result.features} (without {result.removed})" if result.removed else result.features


def by_system(record: Record, protocol: ProtocolRecord, size: float | None = None) -> Ran:
    return {(each.features, each.model): each for each in record.table(protocol, size) if each.status == "ok"}


def _score(result: CellResult | None) -> Entry:
    if result is None:
        return doc.number(None)
    return doc.number(result.score, tone="best" if result.standing == "best" else "")


def matrix(record: Record) -> list[Table]:
    protocols = record.protocols
    tables = [by_system(record, protocol) for protocol in protocols]
    systems = list(dict.fromkeys(system for table in tables for system in table))
    if any(protocol.split == "transfer" for protocol in protocols):
        return [_transfer(record, tables, systems)]
    if len(protocols) < 2:
        return []
    filled = [table for table in tables if table]
    everywhere = [system for system in systems if all(system in table for table in filled)]

    def rank(system: tuple[str, str], table: Ran) -> float:
        own, ranks = table[system].rank, [table[each].rank for each in everywhere]
        return sum(other < own for other in ranks) + (ranks.count(own) + 1) / 2

    ranks = {system: sum(rank(system, table) for table in filled) / len(filled) for system in everywhere}
    ranks = ranks if len(everywhere) > 1 or everywhere == systems else {}
    rows = [
        [*system, *(_score(table.get(system)) for table in tables), doc.number(ranks.get(system), ".1f")]
        for system in sorted(systems, key=lambda system: ranks.get(system, math.inf))
    ]
    over = "all datasets" if len(filled) == len(tables) else "the datasets on which any row ran"
    among = "" if len(everywhere) == len(systems) else ", of the rows that ran on each"
    caption = f"{record.options.metric}; mean rank over {over}{among}"
    columns = [
        "features",
        "model",
        *(f">{_named(record, protocol.dataset)}" for protocol in protocols),
        ">mean rank",
    ]
    return [Table("Feature sets × datasets", caption, columns, rows, keys=2)]


def _transfer(record: Record, tables: list[Ran], systems: list[tuple[str, str]]) -> Table:
    found = {(each.trained_on, each.dataset): table for each, table in zip(record.protocols, tables, strict=True)}
    sources, targets = (list(dict.fromkeys(side)) for side in zip(*found, strict=True))
    rows = [
        [*system, _named(record, source), *(_score(found.get((source, target), {}).get(system)) for target in targets)]
        for system in systems
        for source in sources
    ]
    caption = record.options.metric + (
        "; a dataset on both sides is split as usual" if set(sources) & set(targets) else ""
    )
    columns = ["features", "model", "trained on", *(f">{_named(record, target)}" for target in targets)]
    return Table("Training set × test set", caption, columns, rows, keys=3)


def gains(record: Record) -> list[Heatmap]:
    tables = [by_system(record, protocol) for protocol in record.protocols]
    systems = list(dict.fromkeys(key for table in tables for key, each in table.items() if each.delta is not None))
    values = [[table[system].delta if system in table else None for table in tables] for system in systems]
    title = f"Gain in {record.options.metric} over the baseline, by feature set and language"
    columns = [title_of(record, protocol) for protocol in record.protocols]
    return [Heatmap(title, [", ".join(system) for system in systems], columns, values)] if systems else []


def _point(size: float, result: CellResult) -> tuple[float, ...]:
    bar = doc.Bar.of("", result.score, result.ci)
    return size, bar.score, bar.low, bar.high


def curve(record: Record, protocol: ProtocolRecord) -> list[Block]:
    sizes, metric = record.options.train_sizes, record.options.metric
    tables = [by_system(record, protocol, size) for size in sizes]
    systems = sorted(tables[-1], key=lambda system: tables[-1][system].rank)
    if len(sizes) < 2 or not systems:
        return []
    series = {
        ", ".join(system): [
            _point(size, table[system]) for size, table in zip(sizes, tables, strict=True) if system in table
        ]
        for system in systems[:_MOST_CURVES]
    }
    ticks = {size: f"{100 * size:g}%" for size in sizes}
    title = f"Learning curve: {title_of(record, protocol)}"
    rows = [[*system, *(_score(table.get(system)) for table in tables)] for system in systems]
    notes = [
        f"{each.status.capitalize()} {each.features} with {each.model} at {ticks[size]}: {each.reason}"
        for size in sizes[:-1]
        for each in record.table(protocol, size)
        if each.status != "ok" and (each.features, each.model) in systems
    ]
    columns = ["features", "model", *(f">{tick}" for tick in ticks.values())]
    return [
        Plot(title, "the share of training rows", metric, series, ticks),
        Table(f"Scores by training size: {title_of(record, protocol)}", metric, columns, rows, notes, keys=2),
    ]
