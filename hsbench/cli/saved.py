"""The commands that read a saved run."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from hsbench.cli import common
from hsbench.cli.common import given
from hsbench.cli.console import show, tell, working
from hsbench.errors import Error
from hsbench.specs.options import Options


def report(
    run: Annotated[list[Path], typer.Argument(help="Saved runs. Several are merged, and their tests recomputed.")],
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Slice by a column, or `label` for the original ones. Repeatable."),
    ] = None,
    cell: Annotated[
        list[str] | None, Option(help="The cells to slice. Repeatable. [default: the best of each dataset]")
    ] = None,
    export_folds: Annotated[
        Path | None, Option(metavar="FILE", help="Write each fold's training and test ids.")
    ] = None,
    with_text: Annotated[bool, Option("--with-text", help="Export each post's text and label too.")] = False,
    add: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="An outside system's predictions, as a row. Repeatable.")
    ] = None,
    paper: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write a paper's table, figure, methods and references, and what repeats the run."),
    ] = None,
    full: Annotated[bool, Option("--full", help="Show every row of every dataset.")] = False,
    metric: common.MetricOption = None,
    baseline: common.BaselineOption = None,
    resamples: common.ResamplesOption = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save the merged or rescored run.")] = None,
    format: common.FormatOption = "table",
    datasets: common.MovedOption = None,
    plugins: common.PluginOption = None,
    force: common.ForceOption = False,
) -> None:
    """Show saved runs again, in any format or metric, with no refit."""
    if cell and not by:
        raise Error("--cell picks the cells that --by slices.", "Add --by COLUMN.")
    if with_text and not export_folds:
        raise Error("--with-text adds to the file of --export-folds.", "Add --export-folds FILE.")
    with working(format) as monitor:
        from hsbench.analysis import folds, merging, outside, slices
        from hsbench.analysis.reloading import Reloader
        from hsbench.readers.streams import writer
        from hsbench.reports import manuscript
        from hsbench.reports.views import board
        from hsbench.reports.views import slices as slices_view
        from hsbench.results import lookup, runs

        changes = given(metric=metric, baseline=baseline, resamples=resamples)
        saved = merging.reopen(run, changes, plugins or (), outside.named_files(add or ()), datasets or ())
        data = Reloader(saved, datasets or (), plugins or (), monitor)
        if out:
            saved = runs.save(saved, runs.destination(out))
            if not all(dataset.settled for dataset in saved.record.datasets):
                monitor.notice("A run from hsbench 0.1 keeps its ids and names. Check those before you publish it.")
        if export_folds:
            with writer(export_folds, force, data.files, marked=False) as write:
                write(folds.fold_rows(data, with_text))
            tell(f"Wrote the folds to {export_folds}.")
        if paper:
            manuscript.write(saved, paper, plugins or (), monitor)
            tell(f"Wrote {paper}. Its main.tex shows the parts together: pdflatex, bibtex, and pdflatex twice.")
        if (export_folds or paper) and not by:
            return
        found = board.view(saved, full or format != "table")
        if by:
            best = lookup.best_cells(saved.record)
            named = (result.cell for name in cell or [""] for result in lookup.matching(saved.record, name))
            chosen = list(dict.fromkeys(named))
            shown = chosen if cell else best
            wanted = chosen if format in ("json", "csv") else shown
            sliced = slices.slice_run(saved, wanted, by, data.posts)
            view = slices_view.view(*sliced, more=len(wanted) < len(chosen))
            found = replace(found, details=[*view.blocks, *found.details]) if format == "html" else view
    show(found, format)


def compare(
    run: common.RunArgument,
    a: Annotated[
        str, typer.Argument(help="A cell, DATASET@FEATURES@MODEL or enough of it, or a file of id,prediction.")
    ],
    b: Annotated[str, typer.Argument(help="Likewise.")],
    dataset: Annotated[str | None, Option("--dataset", "-d", help="The dataset, where A and B leave it open.")] = None,
    metric: common.MetricOption = None,
    resamples: common.ResamplesOption = None,
    format: common.FormatOption = "table",
    plugins: common.PluginOption = None,
) -> None:
    """Test two cells, or outside systems, head to head. With no dataset named, give the verdict over all of them."""
    with working(format) as monitor:
        from hsbench.analysis import duel, merging, verdicts
        from hsbench.analysis.reloading import Reloader
        from hsbench.reports.views import duel as duel_view
        from hsbench.reports.views import verdict
        from hsbench.results import runs

        saved, changes = runs.load(run), given(metric=metric, resamples=resamples)
        data, metric = Reloader(saved, (), plugins or (), monitor), metric or saved.record.options.metric
        added, names = (saved, []) if dataset else verdicts.with_files(data, (a, b), metric)
        if names and (pairs := verdicts.pairs(added.record, *names)):
            saved = merging.rescored(added, changes)
            found = verdict.view(verdicts.verdicts(saved, pairs, names[0]), saved.record)
            found = replace(found, data={**found.data[0], "others": found.data[1:]})
        else:
            settings = {key: getattr(saved.record.options, key) for key in ("metric", "resamples", "seed")}
            found = duel_view.view(duel.duel(data, a, b, dataset, Options().updated(settings | changes)))
    show(found, format)


def explain(
    run: common.RunArgument,
    cell: Annotated[str | None, typer.Argument(help="A cell. [default: the best of each dataset]")] = None,
    terms: Annotated[
        Path | None, Option(metavar="FILE", help="Terms to count, one a line. [default: the commonest words]")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many of each to show.")] = 10,
    format: common.FormatOption = "table",
    datasets: common.MovedOption = None,
    plugins: common.PluginOption = None,
) -> None:
    """Refit a cell, and show its worst errors, heaviest features and commonest terms. This prints posts."""
    with working(format) as monitor:
        from hsbench.analysis import explain
        from hsbench.analysis.reloading import Reloader
        from hsbench.reports.views.explain import view
        from hsbench.results import lookup, runs

        saved = runs.load(run)
        data = Reloader(saved, datasets or (), plugins or (), monitor)
        found = [explain.explain(data, each, terms, top) for each in lookup.named_or_best(saved.record, cell)]
    show(view(found), format)


def predict(
    run: common.RunArgument,
    cell: Annotated[str, typer.Argument(help="A cell, DATASET@FEATURES@MODEL or enough of it, or `best`.")],
    posts: Annotated[str, typer.Argument(help="A file of new posts, with its options. It needs no labels.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write: .csv, .tsv or .jsonl, and .gz to compress.")],
    format: common.FormatOption = "table",
    datasets: common.MovedOption = None,
    plugins: common.PluginOption = None,
    no_cache: common.CacheOption = None,
    force: common.ForceOption = False,
) -> None:
    """Fit a cell on all its posts, and label new ones. It writes their columns with `score` and `prediction`."""
    with working(format) as monitor:
        from hsbench.analysis.predicting import predict
        from hsbench.analysis.reloading import Reloader
        from hsbench.readers.sources import Source
        from hsbench.reports.views.predicted import view
        from hsbench.results import lookup, runs

        saved = runs.load(run)
        data = Reloader(saved, datasets or (), plugins or (), monitor, cache=not no_cache)
        found = predict(data, lookup.one(saved.record, cell), Source.of(posts), out, force)
    show(view(found), format)
