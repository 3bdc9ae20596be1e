"""`list` and `cache`: what is on this machine."""

from typing import Annotated, Literal

import typer

from hsbench.cli import common
from hsbench.cli.console import show, working


def list_(
    kind: Annotated[
        Literal["datasets", "features", "models", "plugins"] | None, typer.Argument(help="[default: all]")
    ] = None,
    format: common.FormatOption = "table",
    plugins: common.PluginOption = None,
) -> None:
    """Show datasets, features, models and plugins: their parameters, origin, and whether each is ready."""
    from hsbench.plugin.registry import Registry
    from hsbench.reports.views import listing

    with working(format):
        found = listing.view(Registry.with_files(plugins or ()), [kind] if kind else listing.KINDS)
    show(found, format)


def cache(
    action: Annotated[
        Literal["show", "clear"], typer.Argument(help="`clear` removes all finished work; datasets stay.")
    ] = "show",
    clear: Annotated[bool, typer.Option("--clear", help="The same as `clear`.")] = False,
    format: common.FormatOption = "table",
) -> None:
    """Show the size and location of the cache, or clear it."""
    from rich.filesize import decimal

    from hsbench.reports.document import Entry, Report, Table, number
    from hsbench.storage.cache import SHELVES, Cache

    store = Cache()
    if clear or action == "clear":
        store.clear()
    shelves = [(what, *store.usage(shelf)) for shelf, what in SHELVES.items()]
    usage = [{"holds": what, "entries": entries, "bytes": size} for what, entries, size in shelves]
    rows: list[list[Entry]] = [[what, number(entries, ","), decimal(size)] for what, entries, size in shelves]
    table = Table(f"Cache: {store.root}", "`hsbench cache clear` empties it.", ["holds", ">entries", ">size"], rows)
    show(Report("hsbench cache", [table], {"location": str(store.root), "shelves": usage}, usage), format)
