"""Figures, drawn by matplotlib."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hsbench.reports.document import Bar, Heatmap, Plot, Table, printable
from hsbench.reports.markup import escape

# Names stay text: no dollar sign starts a formula, and the browser's fonts draw every script.
_SETTINGS: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "hsbench", "font.size": 10}
_SETTINGS |= {"axes.spines.top": False, "axes.spines.right": False}
# Publishers refuse the Type 3 fonts that matplotlib would otherwise put in a PDF.
_SETTINGS |= {"pdf.fonttype": 42}
_BLUE, _GREY = "#1f6fb2", "#5c6674"
_COLOURS = {"good": _BLUE, "bad": "#b3261e", "warn": "#8a5a00"}


def _label(text: str, width: int = 34) -> str:
    return textwrap.fill(printable(text), width)


def saved(make: Callable[[], Figure], format: Literal["svg", "pdf"]) -> bytes:
    """A figure as a file that holds no date, and so is the same each time."""
    metadata = ("Date", "Creator", "Format", "Type") if format == "svg" else ("CreationDate", "Creator", "Producer")
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(), io.BytesIO() as file:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        make().savefig(file, format=format, bbox_inches="tight", pad_inches=0.03, metadata=dict.fromkeys(metadata))
        return file.getvalue()


def draw(subject: Plot | Heatmap | Table, title: str) -> str:
    """An image of a plot, a heat map or a table's bars, which holds all its data and can run no script."""
    make: Any = {Plot: _plot, Heatmap: _heatmap, Table: _intervals}[type(subject)]
    source = base64.b64encode(saved(partial(make, subject), "svg")).decode()
    return f'<figure class="scroll"><img alt="{escape(title)}" src="data:image/svg+xml;base64,{source}"></figure>'


def draw_bars(axes: Axes, bars: Sequence[Bar | None], of_gains: bool, size: float = 6) -> None:
    """One under the other. A gain that is not significant is hollow, which shows in black and white too."""
    for place, bar in ((place, bar) for place, bar in enumerate(bars) if bar):
        colour = _COLOURS.get(bar.tone, _GREY if of_gains else _BLUE)
        fill = "white" if of_gains and bar.tone not in ("good", "bad") else colour
        axes.hlines(place, bar.low, bar.high, colour, linewidth=size / 3)
        axes.plot(bar.score, place, "D" if bar.is_mean else "o", color=colour, markerfacecolor=fill, markersize=size)
        if bar.is_mean:
            axes.axhline(place - 0.5, color=_GREY, linewidth=0.5)
    if of_gains:
        axes.axvline(0, color="black", linewidth=0.7, zorder=1)
        # Gains of exactly zero would leave the axis no length.
        axes.update_datalim([(-0.002, 0), (0.002, 0)])
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.grid(axis="x", alpha=0.3)


def _intervals(table: Table) -> Figure:
    bars, mark = table.bars, table.mark
    figure = Figure((5.5, 0.6 + 0.3 * len(bars)))
    draw_bars(axes := figure.add_subplot(), bars, table.of_gains)
    axes.set_yticks(range(len(bars)), [_label(bar.label) for bar in bars])
    axes.set_xlabel(
        "gain and 95% interval; filled: significant after correction" if table.of_gains else "score and 95% interval"
    )
    if mark and mark[1] > min(bar.low for bar in bars) - 0.15:
        axes.axvline(mark[1], color="grey", linestyle="--")
        axes.set_xlabel(f"score and 95% interval; dashed: {mark[0]}")
    return figure


def _plot(plot: Plot) -> Figure:
    figure = Figure((6.5, 3.8))
    axes = figure.add_subplot()
    handles: list[Any] = []
    for points in plot.series.values():
        x, y, *rest = np.array(points, float).reshape(-1, 4 if plot.lines else 3).T
        if plot.lines:
            handles += axes.plot(x, y, "o-")
            axes.fill_between(x, *rest, alpha=0.12)
        else:
            handles.append(axes.scatter(x, y, 8 + 150 * rest[0] / rest[0].max(initial=1), alpha=0.5))
    for axis in [axes.xaxis] if plot.lines else [axes.xaxis, axes.yaxis]:
        axis.set_ticks(list(plot.ticks), list(plot.ticks.values()))
    axes.set(xlabel=plot.x, ylabel=plot.y)
    axes.grid(alpha=0.3)
    axes.legend(
        handles, list(map(_label, plot.series)), loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False
    )
    return figure


def _heatmap(heatmap: Heatmap) -> Figure:
    values = np.array(heatmap.values, float)
    figure = Figure((1 + 1.1 * values.shape[1], 0.6 + 0.35 * values.shape[0]))
    axes, reach = figure.add_subplot(), max(np.abs(np.nan_to_num(values)).max(), 0.01)
    axes.pcolormesh(values, cmap="RdBu", vmin=-reach, vmax=reach, edgecolors="white")
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if abs(value) > 0.6 * reach else "black"
        axes.text(
            column + 0.5, row + 0.5, "–" if np.isnan(value) else f"{value:+.3f}", ha="center", va="center", color=colour
        )
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, [_label(name, 12) for name in heatmap.columns])
    axes.set_yticks(np.arange(values.shape[0]) + 0.5, list(map(_label, heatmap.rows)))
    axes.invert_yaxis()
    return figure
