"""Outside systems as rows of a leaderboard."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from hsbench.analysis.answers import Answered, AnswerFile
from hsbench.analysis.reloading import Reloader
from hsbench.errors import Error
from hsbench.readers.columns import listing
from hsbench.results.record import CellResult, Components
from hsbench.results.runs import Run
from hsbench.stats.predictions import OUTSIDE, Cell


def named_files(specs: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of `NAME=FILE`."""
    pairs = [(name.strip(), file) for name, _, file in (spec.partition("=") for spec in specs)]
    for spec, (name, file) in zip(specs, pairs, strict=True):
        if not (name and file) or set(name) & set("@:/\\"):
            raise Error(f"--add {spec} does not name the system.", "Write NAME=FILE, with none of @ : / in the name.")
    return pairs


def with_outside(data: Reloader, systems: Sequence[tuple[str, str]], metric: str) -> Run:
    """The run with a row for each name in each table, not yet scored. Several files may share a name."""
    run, record = data.run, data.run.record
    answers: dict[Cell, Answered] = {}
    for name, spec in systems:
        if name in record.components.models:
            raise Error(f"The run already has a model called {name}.", "Give the outside system another name.")
        file = AnswerFile(spec)
        for table, found in _answered(file, data, metric).items():
            if (cell := Cell(table[0], OUTSIDE, name, *table[1:])) in answers:
                raise Error(f"Two files hold the answers of {name} on {cell.dataset}.", "Give each its own name.")
            answers[cell] = found
    names = list(dict.fromkeys(name for name, _ in systems))
    tables = dict.fromkeys(result.cell.table for result in record.results)
    results = [
        CellResult(
            *cell,
            status="ok" if cell in answers else "skipped",
            reason=None if cell in answers else "its file has no answers here",
            seconds=0.0,
            tuned=None,
            notes=list(_notes(answers[cell])) if cell in answers else [],
            unanswered=answers[cell].unanswered if cell in answers else None,
            trained=False,
        )
        for cell in (Cell(table[0], OUTSIDE, name, *table[1:]) for table in tables for name in names)
    ]
    components = Components(
        record.components.features | {OUTSIDE: []}, record.components.models | {name: [] for name in names}
    )
    options = structs.replace(record.options, features=list(components.features), models=list(components.models))
    record = structs.replace(record, options=options, components=components, results=record.results + results)
    return replace(
        run,
        record=record,
        predictions={**run.predictions, **{cell: each.answers for cell, each in answers.items()}},
        folder=None,
    )


def _answered(file: AnswerFile, data: Reloader, metric: str) -> Mapping[tuple[str, str, float], Answered]:
    """The tables that a file answers: those that its columns name, or else the one whose ids it has."""
    tables = {cell.table: cell for cell in data.run.predictions}
    named = file.tables(list(tables))
    found, problems = {}, []
    for table in named:
        try:
            found[table] = file.read(data, tables[table], metric)
        except Error as problem:
            if file.names_datasets or len(named) == 1:
                raise
            problems.append(f"As {table[0]}: {problem.cause}")
    if not file.names_datasets and len(found) != 1:
        cause = f"The ids of {file.name} fit {listing([table[0] for table in found]) or 'no dataset of the run'}."
        raise Error(
            " ".join([cause, *problems[: 0 if found else 2]]), "Add the column `dataset`, as --export-folds writes it."
        )
    return found


def _notes(found: Answered) -> Iterator[str]:
    if not found.answers.seeds:
        yield "It is taken as it is. For a claim about its method, give five seeds' answers in a `repeat` column."
    if not found.scored:
        yield "It has no score that rises with hate for every post, so its auc is that of its predictions."
