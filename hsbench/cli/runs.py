"""`run`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from hsbench.cli import common
from hsbench.cli.common import completing, given
from hsbench.cli.console import show, tell, working
from hsbench.specs.options import Format, GroupBy, Options, Split, read_experiment


def _repeated(kind: str, help: str) -> typer.models.OptionInfo:
    return Option(
        f"--{kind}", f"-{kind[0]}", metavar="SPEC", help=f"{help} Repeatable.", autocompletion=completing(kind)
    )


def run(
    experiment: Annotated[
        Path | None, typer.Argument(help="A TOML file of options. Those typed here override it.")
    ] = None,
    datasets: Annotated[list[str] | None, _repeated("dataset", "A name or a file. [default: the three demos]")] = None,
    features: Annotated[
        list[str] | None, _repeated("feature", "A feature set, joined by +. [default: eight sets]")
    ] = None,
    models: Annotated[list[str] | None, _repeated("model", "A model. [default: lr and svm]")] = None,
    ablate: Annotated[
        bool | None, Option("--ablate", help="Add each joined feature set without each of its features.")
    ] = None,
    split: Annotated[Split | None, Option(help="How rows are divided. [default: cv]")] = None,
    folds: Annotated[int | None, Option(help="Folds of cross-validation. [default: 5]")] = None,
    test_size: Annotated[float | None, Option(help="The test share of a holdout. [default: 0.3]")] = None,
    group_by: Annotated[GroupBy | None, Option(help="What stays on one side of a split. [default: auto]")] = None,
    max_per_author: Annotated[
        int | None, Option(help="Keep a random sample of at most so many posts an author.")
    ] = None,
    test_on: Annotated[
        list[str] | None,
        Option(
            metavar="SPEC", help="Train on each -d, and test on this. Repeatable.", autocompletion=completing("dataset")
        ),
    ] = None,
    train_sizes: Annotated[
        str | None, Option(help="Shares of the training rows for a learning curve, as in 0.2/0.6/1.")
    ] = None,
    repeats: Annotated[
        int | None,
        Option(
            help="Repeat the split with other folds and seeds. [default: 1, and five fits of what depends on the seed]"
        ),
    ] = None,
    tune: Annotated[
        bool | None, Option("--tune", help="Search parameters and the threshold inside each training part.")
    ] = None,
    space: Annotated[
        list[str] | None, Option(metavar="SPEC", help="Values to tune over, as in svm:c=0.1/1. Repeatable.")
    ] = None,
    metric: common.MetricOption = None,
    baseline: common.BaselineOption = None,
    resamples: common.ResamplesOption = None,
    seed: Annotated[int | None, Option(help="The seed of everything random. [default: 0]")] = None,
    jobs: common.JobsOption = None,
    scheduler: common.SchedulerOption = None,
    plugins: common.PluginOption = None,
    no_cache: common.CacheOption = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to save the run. [default: a new folder under hsbench-runs/]")
    ] = None,
    format: Annotated[Format | None, Option(help="How to write the result. [default: table]")] = None,
) -> None:
    """Run datasets × feature sets × models, and print the leaderboard.

    A component is NAME or NAME:key=value,key=value, as in `-f char-tfidf:n=1-4+network -m svm:c=1`.
    `hsbench list` shows them all.
    """
    typed = given(**{name: value for name, value in locals().items() if name != "experiment"})
    options = (read_experiment(experiment) if experiment else Options()).updated(typed)
    with working(options.format) as monitor:
        from hsbench.execution.runner import execute
        from hsbench.reports.views import board
        from hsbench.results import runs

        folder = runs.destination(options.out)
        result = execute(options, monitor).run
    try:
        result = runs.save(result, folder)
        tell(f"Saved in {folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder}", "dim")
    finally:
        show(board.view(result, full=options.format != "table"), options.format)
    raise typer.Exit(int(result.failed))
