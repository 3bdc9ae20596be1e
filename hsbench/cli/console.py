"""The terminal: results on standard output; progress and notices on standard error."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import TYPE_CHECKING, Any

from hsbench.monitor import Monitor
from hsbench.options import Format
from hsbench.reports.document import Report, printable

if TYPE_CHECKING:
    from rich.console import Console

_PIPED_SECONDS = 15


@cache
def _errors() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def tell(text: str, style: str | None = None) -> None:
    _errors().print(printable(text), style=style)


def show(report: Report, format: Format) -> None:
    from hsbench.reports import formats

    on_terminal = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if on_terminal or os.environ.get("COLUMNS") else None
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
    with redirect_stdout(sys.stderr):
        if monitor.bars.disable:
            yield monitor
        else:
            with monitor.bars:
                yield monitor
