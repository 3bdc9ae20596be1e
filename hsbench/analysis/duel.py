"""Two systems head to head: cells of a run, or files of predictions from outside it."""

from pathlib import Path
from typing import Any

import numpy as np

from hsbench.analysis.outside import read_answers
from hsbench.analysis.reloading import Reloader
from hsbench.errors import Error
from hsbench.readers.sources import Source
from hsbench.results import lookup
from hsbench.results.predictions import Cell
from hsbench.results.runs import Run
from hsbench.specs.options import Options
from hsbench.specs.syntax import parse
from hsbench.stats import metrics
from hsbench.stats.significance import ALPHA, FEW_GROUPS, FEW_SEEDS, difference, interval, too_rare


def duel(data: Reloader, first: str, second: str, dataset: str | None, options: Options) -> dict[str, Any]:
    run = data.run
    metric, settings = options.metric, (options.metric, options.resamples, options.seed)
    names = (first, second)
    files = {name: Source.of(name) for name in names if _is_file(name, run)}
    named = {
        name: lookup.matching(run, f"{dataset or ''}@{name}" if dataset else name)
        for name in names
        if name not in files
    }
    # What one name leaves out, the other may settle.
    tables = [{Cell.of(result).table[:2] for result in results} for results in named.values()]
    shared = set.intersection(*tables) if tables else set()
    chosen = {
        name: lookup.only([each for each in results if Cell.of(each).table[:2] in shared] or results, name)
        for name, results in named.items()
    }
    anchor = next(iter(chosen.values()), None) or _only_table(run, dataset)
    # Those of the split, which a cell that depends on the seed may have answered several times.
    rows, repeats = run.predictions[anchor], 1 + max(fold["repeat"] for fold in run.folds(*anchor.table[:2]))
    rows = rows[rows.repeat < repeats]
    a, b = (
        read_answers(files[name], rows, metric, lambda: data.own_ids(anchor.dataset, rows.id))
        if name in files
        else run.predictions[chosen[name]]
        for name in names
    )
    if len({cell.dataset for cell in chosen.values()}) > 1 or not np.array_equal(
        *(each.id[each.repeat < repeats] for each in (a, b))
    ):
        raise Error(f"{first} and {second} were not tested on the same rows.", "Compare two cells of one dataset.")

    test = difference(a, b, *settings)
    shown = [str(chosen[name]) if name in chosen else files[name].path.name for name in names]
    effective = metrics.effective_groups(rows.group)
    return {
        "dataset": anchor.dataset,
        "metric": metric,
        **{
            side: {
                "name": name,
                "score": metrics.score(system, metric),
                "ci": interval(system, *settings),
                "seeds": system.seeds,
                "confusion": metrics.named_confusion(system),
            }
            for side, name, system in zip("ab", shown, (a, b), strict=True)
        },
        "delta": test.delta,
        "delta_ci": test.ci,
        "p_bootstrap": test.p_bootstrap,
        "p_permutation": test.p_permutation,
        "p_fits": test.p_fits,
        "p_value": test.p_value,
        "winner": shown[test.delta < 0] if test.p_value < ALPHA else None,
        "posts": len(rows) // repeats,
        "effective_groups": effective,
        "inconclusive": test.p_value >= ALPHA
        and (effective < FEW_GROUPS or too_rare(rows) or a.seeds in FEW_SEEDS or b.seeds in FEW_SEEDS),
        "taken_as_given": [
            name for name, each, given in zip(shown, (a, b), names, strict=True) if given in files and not each.seeds
        ],
        "resampled_by": run.dataset(anchor.dataset)["resampled_by"],
        "synthetic": run.dataset(anchor.dataset)["synthetic"],
    }


def _is_file(name: str, run: Run) -> bool:
    try:
        lookup.matching(run, name)
    except Error:
        path = Path(parse(name).name)
        return Path(name).is_file() or path.is_file() or ("@" not in name and path.suffix[1:].isalpha())
    return False


def _only_table(run: Run, dataset: str | None) -> Cell:
    tables = {cell.dataset: cell for cell in run.predictions if dataset in (None, cell.dataset)}
    if len(tables) != 1:
        names = ", ".join(dict.fromkeys(cell.dataset for cell in run.predictions))
        raise Error("It is not plain which dataset the files answer.", f"Add --dataset with one of: {names}.")
    return next(iter(tables.values()))
