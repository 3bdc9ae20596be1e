"""Two systems head to head over all the datasets on which both ran."""

from itertools import product

from hsbench.errors import Error
from hsbench.execution.comparing import Pair, compared
from hsbench.results import lookup
from hsbench.results.comparisons import Overall
from hsbench.results.record import CellResult, Record
from hsbench.results.runs import Run


def pairs(record: Record, first: str, second: str) -> list[Pair]:
    """What two names compare, if they leave several datasets open. A model that both leave open is paired."""
    found = [lookup.matching(record, name) for name in (first, second)]
    tables = set.intersection(*({result.cell.table for result in each} for each in found))
    if len({table[0] for table in tables}) < 2 or {table[2] for table in tables} != {max(record.options.train_sizes)}:
        return []
    ours, theirs = (list(dict.fromkeys((result.features, result.model) for result in each)) for each in found)
    chosen = list(product(ours, theirs))
    for place in (0, 1):
        sides = [{side[place] for side in each} for each in (ours, theirs)]
        if any(len(each) > 1 for each in sides):
            chosen = [(a, b) for a, b in chosen if a[place] == b[place]] if sides[0] & sides[1] else []
    if not chosen:
        _refuse(*max(zip((first, second), found, strict=True), key=lambda named: len(named[1])))
    if not (chosen := [(a, b) for a, b in chosen if a != b]):
        raise Error(f"{first} and {second} are the same system.", "Name two that differ.")
    return chosen


def _refuse(name: str, results: list[CellResult]) -> None:
    names = list(dict.fromkeys(f"{result.features}@{result.model}" for result in results))
    raise Error(f"'{name}' could mean {len(names)} systems.", f"Name one of: {', '.join(names[:12])}")


def verdicts(run: Run, asked: list[Pair], first: str) -> list[Overall]:
    """Each is corrected along with the run's own comparisons, so that it agrees with the run's report."""
    known = {sides for entry in run.record.overall or () for sides in (entry.sides, entry.sides[::-1])}
    overall = (run if known >= set(asked) else compared(run, asked=asked)).record.overall or []
    sources = {
        each.trained_on if each.trained_on != each.dataset else None for each in lookup.matching(run.record, first)
    }
    return [
        entry if entry.sides == pair else entry.reversed()
        for pair in asked
        for entry in overall
        if pair in (entry.sides, entry.sides[::-1]) and entry.trained_on in sources
    ]
