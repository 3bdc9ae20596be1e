"""The terminal: results on standard output; progress and notices on standard error."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from hsbench.monitor import Monitor
from hsbench.plugin.exits import no_exit
from hsbench.reports.document import Report, printable
from hsbench.specs.options import Format

if TYPE_CHECKING:
    from rich.console import Console

_PIPED_SECONDS = 15


@cache
def _errors() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def results_alone() -> Iterator[None]:
    """Keep standard output for `sys.stdout`, and send to standard error all else that this process writes to it.

    That lasts until the process ends, when C's buffers and a plugin's exit handlers have their turn.
    """
    if sys.__stdout__ is None or sys.stdout is not sys.__stdout__:
        yield
        return
    sys.__stdout__.flush()
    # Reports are UTF-8 whatever the locale, as their formats require.
    results = sys.stdout = open(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")  # noqa: SIM115, PTH123
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout = sys.__stdout__
        with suppress(OSError):
            results.close()


def tell(text: str, style: str | None = None) -> None:
    _errors().print(printable(text), style=style)


def show(report: Report, format: Format) -> None:
    from hsbench.reports import formats

    on_terminal = sys.stdout.isatty()
    own = os.get_terminal_size(sys.stdout.fileno()).columns if on_terminal else 0
    width = shutil.get_terminal_size().columns if os.environ.get("COLUMNS") else own or (80 if on_terminal else None)
    colour = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    sys.stdout.write(formats.render(report, format, width, colour))
    sys.stdout.flush()


class _Drawn(Monitor):
    """Bars on a terminal; elsewhere, a line now and then."""

    def __init__(self) -> None:
        from rich import progress

        self.bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[after]}"),
            console=_errors(),
            transient=True,
            redirect_stdout=False,
            speed_estimate_period=3600,
            disable=not _errors().is_terminal,
        )
        self._tasks: dict[str, Any] = {}
        self._told = time.monotonic()

    def notice(self, text: str) -> None:
        tell(text, "dim")

    def progress(self, label: str, done: float, total: float | None) -> None:
        if label not in self._tasks:
            self._tasks[label] = self.bars.add_task(printable(label), total=total, after="left" if total else "")
        self.bars.update(self._tasks[label], completed=done, total=total)
        if total is not None and done >= total:
            self.bars.remove_task(self._tasks.pop(label))
        elif total and self.bars.disable and time.monotonic() > self._told + _PIPED_SECONDS:
            left = next(task.time_remaining for task in self.bars.tasks if task.id == self._tasks[label])
            tell(f"{label}: {done / total:.0%}" + (f", about {left:,.0f} s left" if left else ""))
            self._told = time.monotonic()


@contextmanager
def working(format: Format = "table") -> Iterator[Monitor]:
    """A monitor for the work of one command. Whatever a plugin prints meanwhile stays out of the results."""
    from hsbench.reports import formats

    formats.require(format)
    monitor = _Drawn()
    with redirect_stdout(sys.stderr), no_exit():
        if monitor.bars.disable:
            yield monitor
        else:
            with monitor.bars:
                yield monitor
