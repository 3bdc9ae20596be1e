"""A report as text for a terminal. Nothing is cut off: names wrap, and a wide table is split by columns."""

import io
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text as Styled

from hsbench.reports.document import Bar, Entry, Plot, Report, Table, Text, as_text, printable

_STYLES = {
    "": "",
    "best": "bold green",
    "strong": "bold",
    "good": "green",
    "warn": "yellow",
    "bad": "red",
    "dim": "dim",
}
_KEPT_SPACE = "\u2800"
_UNBOUNDED = 100_000
_PIPED, _MANY_COLUMNS = 120, 10
_BAR = (8, 30)
_NARROWEST_TEXT = 14
_MARKERS = "●x+o#%@&=~"


def render(report: Report, width: int | None, colour: bool) -> str:
    """With no `width`, as in a pipe, no line is wrapped."""
    out = io.StringIO()
    system: Any = "standard" if colour else None
    console = Console(
        file=out, width=width or _UNBOUNDED, height=25, force_terminal=colour, color_system=system, no_color=False
    )
    # What is printed last stays on the screen.
    blocks = [*report.blocks, *reversed(report.lead), *report.closing]
    for position, block in enumerate(blocks):
        if position and not (isinstance(block, Text) and isinstance(blocks[position - 1], Text)):
            console.print()
        if isinstance(block, Text):
            console.print(_styled(block))
        elif isinstance(block, Table):
            _table(console, block)
        elif isinstance(block, Plot):
            _plot(console, block)
    lines = out.getvalue().replace(_KEPT_SPACE, " ").removesuffix("\n").split("\n")
    return "".join(line.rstrip() + "\n" for line in lines)


def _styled(entry: Entry) -> Styled:
    text = as_text(entry)
    # Spaces after a number line it up with others that have stars, and rich would drop them.
    value = text.value.rstrip(" ").ljust(len(text.value), _KEPT_SPACE) if text.number is not None else text.value
    return Styled(printable(value), _STYLES[text.tone])


def _table(console: Console, table: Table) -> None:
    console.print(Styled(printable(table.title), "bold"))
    if table.caption:
        console.print(_styled(Text(table.caption, "dim")))
    room = _PIPED if console.width == _UNBOUNDED and len(table.columns) > _MANY_COLUMNS else console.width
    for columns in _parts(table, room) if table.rows else ():
        gap, widths = _fit(table, columns, room)
        grid = Grid(
            box=box.SIMPLE_HEAD, padding=(0, gap - 1, 0, 0), pad_edge=False, show_edge=False, border_style="dim"
        )
        ends = [end for bar in table.bars for end in (bar.low, bar.high)] + [0.0] * table.of_gains
        scale = min(ends, default=0), max(ends, default=1)
        for column, width in zip(columns, widths, strict=True):
            heading = _axis(scale, width, table.of_gains) if table.is_drawn(column) else table.headings[column]
            grid.add_column(_styled(heading), width=width, overflow="fold")
            if table.is_numeric(column):
                grid.columns[-1].justify = "right"
        for row in table.rows:
            cells = zip((row[column] for column in columns), widths, strict=True)
            grid.add_row(
                *(
                    _bar(entry, scale, width, table.of_gains) if isinstance(entry, Bar) else _styled(entry)
                    for entry, width in cells
                )
            )
        console.print(grid, crop=False)
    for note in table.notes:
        console.print(_styled(note))


def _extent(table: Table, column: int) -> tuple[int, int]:
    """The least and the most room that a column can use."""
    if table.is_drawn(column):
        return _BAR
    cells = [printable(as_text(row[column]).value) for row in table.rows]
    heading = printable(table.headings[column])
    most = max(map(cell_len, [*cells, heading]))
    if table.is_numeric(column):
        return max(*map(cell_len, cells), min(max(map(cell_len, heading.split() or [""])), _NARROWEST_TEXT)), most
    return min(most, _NARROWEST_TEXT), most


def _parts(table: Table, room: int) -> Iterator[list[int]]:
    """The columns in groups that fit, each led by the key columns."""
    # Before a table is split, its names keep enough room to stay whole.
    least = [_extent(table, column)[0] + 1 for column in range(len(table.columns))]
    whole = sum(12 if table.is_drawn(column) else _extent(table, column)[1] + 1 for column in range(len(least)))
    shown = [column for column in range(len(least)) if whole <= room or column not in table.spare]
    if sum(least[column] for column in shown) - 1 > room:
        least[: table.keys] = [min(_extent(table, column)[1], room // 3) + 1 for column in range(table.keys)]
    keys = list(range(table.keys))
    part = keys.copy()
    for column in shown[table.keys :]:
        if len(part) > len(keys) and sum(least[each] for each in (*part, column)) - 1 > room:
            yield part
            part = keys.copy()
        part.append(column)
    yield part


def _fit(table: Table, columns: Sequence[int], room: int) -> tuple[int, list[int]]:
    """The gap between columns, and their widths. Bars give way first, then gaps, headings and text."""
    least, widths = map(list, zip(*(_extent(table, column) for column in columns), strict=True))
    drawn = [place for place, column in enumerate(columns) if table.is_drawn(column)]
    numeric = [place for place, column in enumerate(columns) if table.is_numeric(column)]
    spare = sum(widths[place] - 12 for place in drawn)
    gap = 2 if sum(widths) - spare + 2 * (len(columns) - 1) <= room else 1
    for places in (drawn, numeric, range(len(columns))):
        while sum(widths) + gap * (len(columns) - 1) > room and (
            wide := [each for each in places if widths[each] > least[each]]
        ):
            widths[max(wide, key=widths.__getitem__)] -= 1
    return gap, widths


def _axis(scale: tuple[float, float], width: int, of_gains: bool) -> str:
    low, high = (f"{end:+.2f}" if of_gains and round(end, 2) else f"{abs(end):.2f}" for end in scale)
    low, high = (end if width > 9 + 2 * of_gains else end.replace("0.", ".") for end in (low, high))
    return low + high.rjust(width - len(low))


def _bar(bar: Bar, scale: tuple[float, float], width: int, of_gains: bool) -> Styled:
    low, score, high, zero = (
        round((value - scale[0]) / (scale[1] - scale[0] or 1) * (width - 1))
        for value in (bar.low, bar.score, bar.high, 0)
    )
    signs = ["─" if low <= at <= high else " " for at in range(width)]
    if of_gains:
        signs[zero] = "┼" if bar.low <= 0 <= bar.high else "│"
    signs[min(max(score, 0), width - 1)] = "◆" if bar.is_mean else "●"
    return Styled("".join(signs), _STYLES[bar.tone] or "cyan")


def _plot(console: Console, plot: Plot) -> None:
    import plotext

    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(min(console.width - 1, 79), 17)
    series = list(zip(plot.series.items(), cycle(_MARKERS if plot.lines else ".x")))
    for (_, points), marker in series:
        if points:
            signal = figure.signal([point[0] for point in points], [point[1] for point in points], marker=marker)
            figure.draw(signal.lines() if plot.lines else signal)
    for axis in "x" if plot.lines else "xy":
        figure.ruler(axis).ticks(list(plot.ticks), list(plot.ticks.values()))
    console.print(Styled(printable(plot.title), "bold"))
    console.print(_styled(Text(f"{plot.y} against {plot.x}", "dim")))
    console.print(Styled(figure.build().string(colorless=True).rstrip()), no_wrap=True)
    legend = [f"{marker} {name}" for (name, _), marker in series]
    for line in legend if cell_len("   ".join(legend)) > 79 else ["   ".join(legend)]:
        console.print(_styled(line))
