"""Options that several commands share, and their completion."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from hsbench.specs.options import Format, Metric
from hsbench.text import Cleaning


def completing(kind: str) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        from hsbench.plugin.registry import Registry

        before, plus, start = incomplete.rpartition("+")
        registry = Registry()
        names = registry.names(kind) + [suite.name for suite, _ in registry.suites if kind == "dataset"]
        return [before + plus + name for name in names if name.startswith(start)]

    return complete


def given(**options: Any) -> dict[str, Any]:
    """The options that the user typed."""
    return {name: value for name, value in options.items() if value is not None and value != []}


DatasetArgument = Annotated[
    str, typer.Argument(help="A dataset's name or a file, with its options.", autocompletion=completing("dataset"))
]
RunArgument = Annotated[Path, typer.Argument(help="The folder of a saved run.")]
FormatOption = Annotated[Format, typer.Option(help="How to write the result.")]
MetricOption = Annotated[
    Metric | None, typer.Option(help="The score to rank and test by. [default: macro-f1, or the saved run's]")
]
ResamplesOption = Annotated[int | None, typer.Option(help="Draws of each interval and test. [default: 10000]")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The seed of everything random.")]
JobsOption = Annotated[int | None, typer.Option(help="Worker processes. [default: all cores, as memory allows]")]
CacheOption = Annotated[bool | None, typer.Option("--no-cache", help="Neither read nor keep finished work.")]
PluginOption = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="Load a one-file plugin. Repeatable.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler that you trust, as tcp://HOST:8786.")
]
CleanOption = Annotated[Cleaning, typer.Option(help="How posts are cleaned.")]
LanguageOption = Annotated[str, typer.Option(metavar="CODE", help="The posts' language, as in en, pt, de or tr.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]
MovedOption = Annotated[
    list[str] | None,
    typer.Option("--dataset", "-d", help="The run's data, if it has moved or was a DataFrame. Repeatable."),
]
BaselineOption = Annotated[
    str | None,
    typer.Option(
        metavar="FEATURES[@MODEL]",
        help="What gains are measured from: features under each row's model, or one cell. [default: the first]",
        autocompletion=completing("feature"),
    ),
]
