"""Two systems head to head over all the datasets on which both ran."""

from collections.abc import Sequence
from itertools import product

from hsbench.analysis.answers import AnswerFile
from hsbench.analysis.duel import is_file
from hsbench.analysis.outside import with_outside
from hsbench.analysis.reloading import Reloader
from hsbench.errors import Error
from hsbench.execution.comparing import Pair, compared
from hsbench.results import lookup
from hsbench.results.comparisons import Overall
from hsbench.results.record import CellResult, Record
from hsbench.results.runs import Run
from hsbench.stats.predictions import OUTSIDE, STANDALONE


def with_files(data: Reloader, names: Sequence[str], metric: str) -> tuple[Run, list[str]]:
    """The run with rows for those names that are files of answers on several datasets, and the rows' names.

    There are no names if a file answers just one.
    """
    run, tables = data.run, list({cell.table: None for cell in data.run.predictions})
    files = {name: AnswerFile(name) for name in names if is_file(name, run)}
    if not all(file.names_datasets and len({table[0] for table in file.tables(tables)}) > 1 for file in files.values()):
        return run, []
    called = {name: file.name.replace("@", " ") for name, file in files.items()}
    called = (
        called
        if len(set(called.values())) == len(called)
        else {name: f"{each} #{place}" for place, (name, each) in enumerate(called.items(), 1)}
    )
    run = with_outside(data, [(each, name) for name, each in called.items()], metric) if files else run
    return run, [f"{OUTSIDE}@{called[name]}" if name in files else name for name in names]


def pairs(record: Record, first: str, second: str) -> list[Pair]:
    """What two names compare, if they leave several datasets open. A model that both leave open is paired."""
    found = [lookup.matching(record, name) for name in (first, second)]
    tables = set.intersection(*({result.cell.table for result in each} for each in found))
    if len({table[0] for table in tables}) < 2 or {table[2] for table in tables} != {max(record.options.train_sizes)}:
        return []
    ours, theirs = (list(dict.fromkeys((result.features, result.model) for result in each)) for each in found)
    chosen = list(product(ours, theirs))
    # A system with no features has nothing to pair by, and meets each that the other name leaves.
    for place in () if any(len(each) == 1 and each[0][0] in STANDALONE for each in (ours, theirs)) else (0, 1):
        sides = [{side[place] for side in each} for each in (ours, theirs)]
        if any(len(each) > 1 for each in sides):
            chosen = [(a, b) for a, b in chosen if a[place] == b[place]]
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
