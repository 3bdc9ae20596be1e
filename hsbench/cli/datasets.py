"""The commands that start from a dataset: `fetch`, `describe`, `audit` and `reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from hsbench.cli import common
from hsbench.cli.common import completing, given
from hsbench.cli.console import show, tell, working
from hsbench.errors import Error
from hsbench.specs.options import Options


def fetch(
    names: Annotated[
        list[str], typer.Argument(help="Datasets or suites to download.", autocompletion=completing("dataset"))
    ],
    plugins: common.PluginOption = None,
) -> None:
    """Download datasets from their authors, and show their licences."""
    from hsbench.plugin import downloads
    from hsbench.plugin.registry import Registry
    from hsbench.specs.syntax import parse

    registry = Registry.with_files(plugins or ())
    members = [each for name in names for each in getattr(registry.suite(parse(name).name), "datasets", [name])]
    for card in [registry.find("dataset", parse(name).name).component for name in members]:
        if card.bring and not card.files:
            raise Error(f"{card.name} cannot be downloaded.", f"It needs {card.bring}.")
        with working() as monitor:
            paths = [downloads.fetch(remote, monitor) for remote in card.files]
        typer.echo("".join(f"{path}\n" for path in paths), nl=False)
        about = (
            card.licence and f"Licence: {card.licence}.",
            card.citation and f"Cite: {card.citation}.",
            card.bring and f"It also needs {card.bring}.",
        )
        tell(
            " ".join(
                [f"{card.name} is {'fetched' if paths else 'ready, with nothing to download'}.", *filter(None, about)]
            )
        )


def describe(
    dataset: common.DatasetArgument, format: common.FormatOption = "table", plugins: common.PluginOption = None
) -> None:
    """Show a dataset's card, and its authors by class."""
    with working(format) as monitor:
        from hsbench.analysis.describe import describe
        from hsbench.data import loading
        from hsbench.data.requests import request
        from hsbench.plugin.registry import Registry
        from hsbench.reports.views.describe import view

        found = describe(loading.load(request(dataset, Registry.with_files(plugins or ())), monitor))
    show(view(found), format)


def audit(
    dataset: common.DatasetArgument,
    max_per_author: Annotated[
        int | None, typer.Option(help="Audit a sample of at most so many posts an author.")
    ] = None,
    seed: common.SeedOption = 0,
    jobs: common.JobsOption = None,
    no_cache: common.CacheOption = None,
    format: common.FormatOption = "table",
    plugins: common.PluginOption = None,
) -> None:
    """Find what would inflate a dataset's scores. Exits with 1 if a check fails."""
    options = Options().updated(
        given(max_per_author=max_per_author, seed=seed, jobs=jobs, no_cache=no_cache, plugins=plugins)
    )
    with working(format) as monitor:
        from hsbench.analysis.audit import audit
        from hsbench.reports.views.audit import view

        found = audit(dataset, options, monitor)
    show(view(found), format)
    raise typer.Exit(int(any(check.status == "fail" for check in found.checks)))


def reproduce(
    paper: Annotated[
        str,
        typer.Argument(
            help="unsvag2018 or hasanuzzaman2017.", autocompletion=lambda: ["unsvag2018", "hasanuzzaman2017"]
        ),
    ],
    datasets: Annotated[
        list[str] | None,
        typer.Option(
            "--dataset",
            "-d",
            help="Data to use in place of the paper's. Repeatable.",
            autocompletion=completing("dataset"),
        ),
    ] = None,
    corpus: Annotated[Path | None, typer.Option(help="Unlabelled posts to pretrain the embeddings on.")] = None,
    resamples: common.ResamplesOption = None,
    seed: common.SeedOption = 0,
    jobs: common.JobsOption = None,
    scheduler: common.SchedulerOption = None,
    no_cache: common.CacheOption = None,
    format: common.FormatOption = "table",
    plugins: common.PluginOption = None,
) -> None:
    """Measure a paper's tables, beside its published figures."""
    typed = given(resamples=resamples, seed=seed, jobs=jobs, scheduler=scheduler, no_cache=no_cache, plugins=plugins)
    with working(format) as monitor:
        from hsbench.papers.reproducing import reproduce
        from hsbench.reports.views.paper import view

        found = reproduce(paper, datasets or (), corpus, Options().updated(typed), monitor)
    show(view(found), format)
    raise typer.Exit(int(any(row["status"] == "failed" for row in found.rows)))
