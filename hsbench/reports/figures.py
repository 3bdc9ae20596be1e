"""The figures of a page, drawn by matplotlib."""

import base64
import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from hsbench.reports.document import Bar, Heatmap, Plot, printable
from hsbench.reports.markup import escape

# Names stay text: no dollar sign starts a formula, and the browser's fonts draw every script.
_SETTINGS: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "hsbench", "font.size": 10}
_SETTINGS |= {"axes.spines.top": False, "axes.spines.right": False}
_BLUE = "#1f6fb2"


def _label(text: str, width: int = 34) -> str:
    return textwrap.fill(printable(text), width)


def draw(subject: Any, title: str, mark: tuple[str, float] | None = None) -> str:
    """An image of a plot, a heat map or a list of bars, which holds all its data and can run no script."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if isinstance(subject, Plot):
            figure = _plot(subject)
        else:
            figure = _heatmap(subject) if isinstance(subject, Heatmap) else _intervals(subject, mark)
        svg = io.BytesIO()
        figure.savefig(
            svg, format="svg", bbox_inches="tight", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    source = base64.b64encode(svg.getvalue()).decode()
    return f'<figure class="scroll"><img alt="{escape(title)}" src="data:image/svg+xml;base64,{source}"></figure>'


def _intervals(bars: Sequence[Bar], mark: tuple[str, float] | None) -> Figure:
    figure = Figure((5.5, 0.6 + 0.3 * len(bars)))
    axes, places = figure.add_subplot(), range(len(bars))
    axes.hlines(places, [bar.low for bar in bars], [bar.high for bar in bars], _BLUE, linewidth=2)
    axes.plot([bar.score for bar in bars], places, "o", color=_BLUE)
    axes.set_yticks(places, [_label(bar.label) for bar in bars])
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.grid(axis="x", alpha=0.3)
    axes.set_xlabel("score and 95% interval")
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
