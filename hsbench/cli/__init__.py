"""The `hsbench` command. Each command imports its work late, so that `--help` and `list` start at once."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from hsbench.cli import components, corpus, datasets, embed, plugin, runs, saved
from hsbench.cli.console import results_alone, tell
from hsbench.errors import Error
from hsbench.version import __version__


def _group(*commands: Callable[..., None], summary: str | None = None) -> typer.Typer:
    group = typer.Typer(help=summary, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    for command in commands:
        # Named outright, the first sentence is wrapped in the list of commands; otherwise it is cut.
        sentence = (command.__doc__ or "").partition(".")[0] + "."
        group.command(command.__name__.rstrip("_"), short_help=sentence)(command)
    return group


app = _group(
    *(runs.run, saved.report, saved.compare, saved.explain, saved.predict),
    *(datasets.fetch, datasets.describe, datasets.audit, datasets.reproduce, components.list_, components.cache),
)
app.add_typer(
    _group(embed.train, embed.neighbours, embed.export, summary="Train word embeddings, and look into them."),
    name="embed",
)
app.add_typer(
    _group(
        corpus.select, corpus.enrich, corpus.sample, corpus.vote, summary="Build a labelled set from a dump of tweets."
    ),
    name="corpus",
)
app.add_typer(_group(plugin.new, plugin.check, summary="Start a plugin, and test one."), name="plugin")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hsbench {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Benchmark hate speech detection: does this feature set beat that one, and in other languages too?

    Start with `hsbench run`, which needs no data and no network.
    """


def main() -> None:
    # hsbench divides the work itself, and starting a pool of BLAS threads would only delay it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting the libraries' objects one by one would add a noticeable pause after the result.
    atexit.register(gc.freeze)
    try:
        with results_alone():
            app(prog_name="hsbench")
    except Error as error:
        _refuse(error.cause, error.hint)
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.", "")
    except MemoryError:
        _refuse("The machine ran out of memory.", "Use fewer --jobs, or fewer posts.")


def _refuse(cause: str, hint: str) -> None:
    tell(f"Error: {cause}", "red")
    if hint:
        tell(hint)
    sys.exit(2)
