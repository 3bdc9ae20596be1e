"""The forest plot of a paper, and the verdict that it shows."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence

from anyascii import anyascii
from matplotlib.figure import Figure

from hsbench.reports import document as doc
from hsbench.reports import figures
from hsbench.reports.document import Bar
from hsbench.reports.latex import escape
from hsbench.reports.manuscript.wording import METRICS, anonymous
from hsbench.reports.views import overview, verdict
from hsbench.results.record import Record

# The ACL style's column and page, in inches.
_COLUMN, _PAGE = 3.03, 6.3
_ABREAST, _MOST_PANELS, _MOST_ROWS, _MOST_SENTENCES = 4, 16, 48, 6
Panels = Mapping[str, Sequence[Bar]]


def render(record: Record) -> tuple[str, bytes]:
    """The text with the figure's environment, and the figure."""
    metric, entries = METRICS[record.options.metric], verdict.ranked(record)
    most = min(_MOST_PANELS, _ABREAST * max(1, _MOST_ROWS // (len(record.datasets) + 4)))
    panels: Panels = {verdict.title(each, record): verdict.forest(each, record).bars for each in entries[:most]}
    caption = f"Gain in {metric} on each dataset, and its mean (diamond), with 95\\% intervals."
    caption += f" Of the {len(entries)} comparisons, {most} are shown, those with a verdict first." * (
        len(entries) > most
    )
    of_gains = any(each.delta is not None for each in record.results)
    if not entries:
        panels = dict(list(_within(record, of_gains).items())[:most])
        shown = f"Gain in {metric} over the baseline" if of_gains else metric[0].upper() + metric[1:]
        caption = f"{shown}, with 95\\% intervals."
    caption += " A filled mark is significant after correction." * of_gains
    with_model = f", with {escape(anonymous(record.options.models[0]))}" * (len(record.options.models) == 1)
    kind = "figure*" if len(panels) > 1 else "figure"
    said = [
        re.sub(r"(?<=[ (])-(?=\d)", "$-$", escape(anonymous(verdict.sentence(each, record))))
        for each in entries[:_MOST_SENTENCES]
    ]
    said += [escape(verdict.why_none(each).value) for each in (record.overall or [])[: not entries]]
    said += [f"The table has the other {doc.counted(len(entries) - len(said), 'comparison')}."] * (
        len(entries) > len(said)
    )
    lines = [
        r"% Needs \usepackage{graphicx}, and results.tex for its reference.",
        rf"Table~\ref{{tab:results}} and Figure~\ref{{fig:gains}} show the results in {metric}{with_model}.",
        *said,
        "",
        rf"\begin{{{kind}}}[t]",
        r"\centering\includegraphics[width=\linewidth]{gains.pdf}",
        rf"\caption{{{caption}}}\label{{fig:gains}}",
        rf"\end{{{kind}}}",
    ]
    axis = f"gain in {metric}" if of_gains else metric
    return "\n".join(lines) + "\n", figures.saved(lambda: _draw(panels, axis, of_gains), "pdf")


def _within(record: Record, of_gains: bool) -> Panels:
    """With no verdict over datasets, each table's own gains, or else its scores."""
    panels: dict[str, list[Bar]] = {}
    for protocol in record.protocols:
        bars = [
            Bar.of(verdict.called(*system), each.delta, each.delta_ci, doc.gain(each.delta, each.p_adjusted).tone)
            if of_gains
            else Bar.of(verdict.called(*system), each.score, each.ci)
            for system, each in overview.by_system(record, protocol).items()
            if each.delta is not None or not of_gains
        ]
        panels |= {overview.title_of(record, protocol): bars[:_MOST_ROWS]} if bars else {}
    return panels


def _label(text: str, width: int) -> str:
    """matplotlib's own font has no glyphs far beyond Latin, Greek and Cyrillic."""
    return textwrap.fill(
        re.sub(r"[^\0-\u052f\u1e00-\u1eff]+", lambda run: anyascii(run[0]), doc.printable(anonymous(text))),
        width,
        break_on_hyphens=False,
    )


def _draw(panels: Panels, axis: str, of_gains: bool) -> Figure:
    bars = sorted((bar for each in panels.values() for bar in each), key=lambda bar: bar.is_mean)
    names = list(dict.fromkeys((bar.label, bar.is_mean) for bar in bars))
    labels = [_label(name, 26) for name, _ in names]
    down = math.ceil(len(panels) / _ABREAST)
    across = math.ceil(len(panels) / down)
    height = 0.85 + len(names) * (0.05 + 0.1 * max(label.count("\n") + 1 for label in labels))
    figure = Figure((_PAGE if across > 1 else _COLUMN, down * height), layout="constrained")
    grid = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (title, own) in zip(grid, panels.items(), strict=False):
        by_name = {(bar.label, bar.is_mean): bar for bar in own}
        figures.draw_bars(axes, [by_name.get(name) for name in names], of_gains, size=3.5)
        axes.set_title(_label(title, 34 if across < 3 else 22), fontsize=7.5)
        axes.set_yticks(range(len(names)), labels)
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(labelsize=7, labelbottom=True)
        axes.set_xlabel(axis, fontsize=7)
    for axes in grid[len(panels) :]:
        axes.remove()
    return figure
