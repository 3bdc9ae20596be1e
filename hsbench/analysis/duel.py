"""Two systems head to head: cells of a run, or files of predictions from outside it."""

from pathlib import Path

import numpy as np
from msgspec import Struct

from hsbench.analysis.answers import AnswerFile
from hsbench.analysis.reloading import Reloader
from hsbench.errors import Error
from hsbench.execution.scoring import require_metric
from hsbench.results import lookup
from hsbench.results.runs import Run
from hsbench.specs.options import Options
from hsbench.specs.syntax import parse
from hsbench.stats import metrics
from hsbench.stats.predictions import Cell, Predictions
from hsbench.stats.scores import ClassScores, Confusion
from hsbench.stats.significance import ALPHA, Interval, Weakness, difference, interval, weakness


class Side(Struct, frozen=True):
    name: str
    score: float
    ci: Interval
    seeds: int
    confusion: Confusion | None
    matrix: list[list[int]]
    per_class: dict[str, ClassScores]


class Duel(Struct, frozen=True):
    """`weakness` is why it is `inconclusive`. Files are `taken_as_given` unless they hold several seeds' answers."""

    dataset: str
    metric: str
    a: Side
    b: Side
    delta: float
    delta_ci: Interval
    p_bootstrap: float
    p_permutation: float
    p_fits: float | None
    p_value: float
    winner: str | None
    posts: int
    effective_groups: float
    inconclusive: bool
    weakness: Weakness | None
    taken_as_given: list[str]
    resampled_by: str
    synthetic: bool
    unanswered: dict[str, int]


def duel(data: Reloader, first: str, second: str, dataset: str | None, options: Options) -> Duel:
    run = data.run
    metric, settings = options.metric, (options.metric, options.resamples, options.seed)
    names = (first, second)
    files = {name: AnswerFile(name) for name in names if is_file(name, run)}
    named = {
        name: lookup.matching(run.record, f"{dataset or ''}@{name}" if dataset else name)
        for name in names
        if name not in files
    }
    # What one name leaves out, the other may settle.
    tables = [{result.cell.table[:2] for result in results} for results in named.values()]
    every = list(dict.fromkeys(cell.table for cell in run.predictions))
    tables += [{each[:2] for each in file.tables(every)} for file in files.values() if file.names_datasets]
    shared = set.intersection(*tables) if tables else set()
    chosen = {
        name: lookup.only([each for each in results if each.cell.table[:2] in shared] or results, name)
        for name, results in named.items()
    }
    anchor = next(iter(chosen.values()), None) or _only_table(run, dataset, shared)
    # Those of the split, which a cell that depends on the seed may have answered several times.
    rows, repeats = run.predictions[anchor], 1 + max(fold.repeat for fold in run.record.folds(*anchor.table[:2]))
    rows = rows[rows.repeat < repeats]
    require_metric(metric, anchor.dataset, rows.classes)
    read = {name: file.read(data, anchor, metric) for name, file in files.items()}
    a, b = (read[name].answers if name in files else run.predictions[chosen[name]] for name in names)
    silent = [(read[name] if name in files else run.record.result(chosen[name])).unanswered or {} for name in names]
    is_same = np.array_equal(a.id[a.repeat < repeats], b.id[b.repeat < repeats])
    if len({cell.dataset for cell in chosen.values()}) > 1 or not is_same:
        raise Error(f"{first} and {second} were not tested on the same rows.", "Compare two cells of one dataset.")

    test = difference(a, b, *settings)
    shown = [str(chosen[name]) if name in chosen else files[name].name for name in names]
    about, why = run.record.dataset(anchor.dataset), weakness(metric, a, b) if test.p_value >= ALPHA else None

    def side(name: str, system: Predictions) -> Side:
        score, matrix = (metrics.score(system, metric), interval(system, *settings)), metrics.matrix(system)
        return Side(
            name, *score, system.seeds, metrics.of_hate(system), matrix, metrics.per_class(matrix, system.classes)
        )

    return Duel(
        dataset=anchor.dataset,
        metric=metric,
        a=side(shown[0], a),
        b=side(shown[1], b),
        delta=test.delta,
        delta_ci=test.ci,
        p_bootstrap=test.p_bootstrap,
        p_permutation=test.p_permutation,
        p_fits=test.p_fits,
        p_value=test.p_value,
        winner=shown[test.delta < 0] if test.p_value < ALPHA else None,
        posts=len(rows) // repeats,
        effective_groups=metrics.effective_groups(rows.group),
        inconclusive=why is not None,
        weakness=why,
        taken_as_given=[
            name for name, each, given in zip(shown, (a, b), names, strict=True) if given in files and not each.seeds
        ],
        resampled_by=about.resampled_by,
        synthetic=about.synthetic,
        unanswered={name: sum(each.values()) for name, each in zip(shown, silent, strict=True) if each},
    )


def is_file(name: str, run: Run) -> bool:
    try:
        lookup.matching(run.record, name)
    except Error:
        path = Path(parse(name).name)
        return Path(name).is_file() or path.is_file() or ("@" not in name and path.suffix[1:].isalpha())
    return False


def _only_table(run: Run, dataset: str | None, among: set[tuple[str, str]]) -> Cell:
    tables = {
        cell.dataset: cell
        for cell in run.predictions
        if dataset in (None, cell.dataset) and (not among or cell.table[:2] in among)
    }
    if len(tables) != 1:
        names = ", ".join(dict.fromkeys(cell.dataset for cell in run.predictions))
        raise Error("It is not plain which dataset the files answer.", f"Add --dataset with one of: {names}.")
    return next(iter(tables.values()))
