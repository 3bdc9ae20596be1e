"""The table of a paper: feature sets × languages, as wide as the two columns of the ACL style."""

import math
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from hsbench.reports import document as doc
from hsbench.reports.latex import escape
from hsbench.reports.manuscript.wording import METRICS, STARS, anonymous, column
from hsbench.reports.views import overview, verdict
from hsbench.results.comparisons import Overall
from hsbench.results.record import CellResult, ProtocolRecord, Record
from hsbench.stats.scores import Span

# In characters of 9 pt. A table of this width is shrunk to 16 cm by a seventh at most.
_ROOM = 125
_FIGURE, _NAME, _HEADING, _OVERALL = 8, 26, 8, 20
_MOST_LINES = 46
_NONE = "--"


@dataclass(frozen=True)
class _Row:
    """With no `cells`, a heading."""

    name: str
    cells: Sequence[str] = ()


def render(record: Record) -> str:
    is_across = any(len(protocols) > 1 for protocols in record.pools.values())
    caption, panels = _across(record) if is_across else _within(record, record.protocols)
    # What would not fit a page goes on in a further table.
    pages: list[list[list[str]]] = [[]]
    for panel in panels:
        if pages[-1] and _lines(chain(*pages[-1], panel)) > _MOST_LINES:
            pages.append([])
        pages[-1].append(panel)
    kind = "table*" if is_across else "table"
    parts = [r"% Needs \usepackage{booktabs} and \usepackage{graphicx}."]
    for number, page in enumerate(pages):
        parts += [rf"\begin{{{kind}}}[t]", r"\centering\small\setlength{\tabcolsep}{2.5pt}"]
        parts.append("\n\\par\\medskip\n".join(map(_fitted, page)))
        label = rf"\caption{{{caption}}}\label{{tab:results}}"
        parts += [r"\caption{Table~\ref{tab:results}, continued.}" if number else label, rf"\end{{{kind}}}"]
    return "\n".join(parts) + "\n"


def _lines(source: Iterable[str]) -> int:
    return sum(line.count(r"\\") for line in source)


def _fitted(lines: Sequence[str]) -> str:
    shrink = r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi"
    return "\n".join([r"\sbox0{%", *lines[:-1], lines[-1] + "}%", shrink])


def _tabulars(headings: Sequence[str], rows: Sequence[_Row]) -> Iterator[list[str]]:
    """One, or as many as it takes for each to fit a page."""
    opening = [rf"\begin{{tabular}}{{@{{}}l{'r' * (len(headings) - 1)}@{{}}}}", r"\toprule"]
    opening += [" & ".join(headings) + r" \\", r"\midrule"]
    body: list[str] = []
    for row in rows:
        if row.cells:
            body.append(" & ".join([row.name, *row.cells]) + r" \\")
        else:
            body += [r"\addlinespace"] * bool(body)
            body.append(rf"\multicolumn{{{len(headings)}}}{{@{{}}l}}{{\textit{{{row.name}}}}} \\")
        if row is rows[-1] or (row.cells and _lines(body) >= _MOST_LINES):
            yield [*opening, *body, r"\bottomrule", r"\end{tabular}"]
            body = []


def _stacked(text: str, width: int, align: str = "l") -> str:
    """Long text on several lines, broken after its signs."""
    text = anonymous(text)
    spaced = text.translate({ord(sign): f"{sign}\N{ZERO WIDTH SPACE} " for sign in "+,:"})
    lines = textwrap.wrap(spaced, width + 2, break_long_words=False) if len(text) > width else [text]
    lines = [escape(line.replace("\N{ZERO WIDTH SPACE} ", "").replace("\N{ZERO WIDTH SPACE}", "")) for line in lines]
    body = r"\\".join(lines)
    return (
        rf"\begin{{tabular}}[{'t' if align == 'l' else 'b'}]{{@{{}}{align}@{{}}}}{body}\end{{tabular}}"
        if lines[1:]
        else body
    )


def _figure(value: float | None, form: str = "+.3f", written: Callable[[float, str], str] = format) -> str:
    if value is None or math.isnan(value):
        return _NONE
    return written(value, form).replace("0.", ".", 1).replace("-", "$-$").replace("+", "$+$")


def _starred(figure: str, p_value: float | None = None) -> str:
    """Stars hang in a box of their own, so that digits line up."""
    stars = r"\!".join("{*}" for _ in doc.stars(p_value))
    return rf"{figure}\makebox[1em][l]{{{f'$^{{{stars}}}$' if stars else ''}}}"


def _interval(bounds: Span | None, form: str = "+.3f") -> str:
    return (
        f"[{', '.join(_figure(each, form, doc.bound) for each in bounds)}]"
        if bounds and doc.span(bounds).value
        else _NONE
    )


def _across(record: Record) -> tuple[str, list[list[str]]]:
    panels: list[list[str]] = []
    name_width = min(max(map(len, record.options.features)), _NAME)
    for source, protocols in record.pools.items():
        if len(protocols) == 1:
            panels += _within(record, protocols)[1]
            continue
        entries = [each for each in record.overall or () if each.trained_on == source]
        rows = list(_rows(record, protocols, entries))
        headings = [_starred(_stacked(column(record, each), _HEADING, "r")) for each in protocols]
        widths = [max(_FIGURE, *(len(word) + 2 for word in column(record, each).split("-"))) for each in protocols]
        count = math.ceil((sum(widths) + _OVERALL) / (_ROOM - name_width))
        size = math.ceil((len(protocols) + 2) / count) if count > 1 else len(protocols)
        starts = range(0, len(protocols), size)
        for start in starts:
            has_overall = start == starts[-1] and any(each.datasets > 1 for each in entries)
            part = slice(start, None if has_overall else min(start + size, len(protocols)))
            cut = [_Row(row.name, row.cells[part]) for row in rows]
            panels += _tabulars(["", *[*headings, _starred("Overall"), r"95\% CI"][part]], cut)
    unit = "language" if all(column(record, each) != each.dataset for each in record.protocols) else "dataset"
    metric = METRICS[record.options.metric]
    if not record.overall:
        return f"{metric[0].upper()}{metric[1:]} by {unit}.", panels
    synthetic = " The data is synthetic." * all(each.synthetic for each in record.datasets)
    is_left_out = any(reason != "not run" for each in record.overall for reason in each.left_out.values())
    has_overall = bool(verdict.ranked(record))
    told = [
        f"Baseline {metric} by {unit}, and gains over it",
        " ($+$, $-$: with a feature added or removed)" * any(each.added for each in record.overall),
        ". Overall is the mean gain" * has_overall,
        f". {STARS}, corrected over the {unit}s of a row" + " and, for Overall, over the rows" * has_overall,
        ". In brackets: not counted" * is_left_out,
    ]
    return f"{''.join(told)}.{synthetic}", panels


def _rows(record: Record, protocols: Sequence[ProtocolRecord], entries: Sequence[Overall]) -> Iterator[_Row]:
    """For each model, each baseline's scores and then the gains over it. A set with no gain has its scores.

    Systems that are compared across models, as those without features are, follow with both.
    """
    tables = [overview.by_system(record, protocol) for protocol in protocols]

    def scores(name: str, system: tuple[str, str]) -> _Row:
        found = (table[system].score if system in table else None for table in tables)
        return _Row(_stacked(name, _NAME), [*(_starred(_figure(each, ".3f")) for each in found), "", ""])

    def gains(name: str, entry: Overall) -> _Row:
        cells = [_gain(entry, each.dataset, table) for each, table in zip(protocols, tables, strict=True)]
        mean = _starred(_figure(entry.delta if entry.delta_ci else None), entry.p_adjusted)
        return _Row(rf"\quad {name}", [*cells, mean, _interval(entry.delta_ci)])

    order = list(dict.fromkeys(filter(None, [record.options.baseline, *record.options.features])))
    across = [each for each in entries if each.model != each.baseline_model]
    apart = {each.sides[0] for each in across} - {each.sides[1] for each in entries}
    for model in record.options.models:
        own = [_as_row(each, record) for each in entries if each.model == each.baseline_model == model]
        ran = [name for name in order if any((name, model) in table for table in tables) and (name, model) not in apart]
        yield from [_Row(escape(anonymous(model)))] * (bool(ran) and len(record.options.models) > 1)
        for baseline in ran:
            over = [gains(name, entry) for name, entry in own if entry.baseline == baseline]
            if over or not any(entry.features == baseline for _, entry in own):
                yield from (scores(baseline, (baseline, model)), *over)
    for side in dict.fromkeys(each.sides[1] for each in across):
        yield _Row(escape(anonymous(f"Other systems, against {verdict.called(*side)}")))
        for entry in (each for each in across if each.sides[1] == side):
            yield from (scores(verdict.called(*entry.sides[0]), entry.sides[0]), gains("gain", entry))


def _as_row(entry: Overall, record: Record) -> tuple[str, Overall]:
    """Its name under a baseline. An ablation stands under the whole set, as what is lost without the feature."""
    if not entry.added:
        return _stacked(entry.features, _NAME), entry
    if any(
        each.against == entry.sides[0] or (each.removed and each.features == entry.baseline) for each in record.results
    ):
        return "$-$ " + _stacked(entry.added, _NAME), entry.reversed()
    return "$+$ " + _stacked(entry.added, _NAME), entry


def _gain(entry: Overall, dataset: str, table: overview.Ran) -> str:
    for gain in (gain for gain in entry.gains if gain.dataset == dataset):
        return _starred(_figure(gain.delta), gain.p_adjusted)
    a, b = (table[side].score if side in table else None for side in entry.sides)
    return _starred(_NONE if a is None or b is None else f"({_figure(a - b)})")


def _within(record: Record, protocols: Sequence[ProtocolRecord]) -> tuple[str, list[list[str]]]:
    """With one dataset there is no overall column, and room for each score's interval."""
    rows: list[_Row] = []
    for protocol in protocols:
        ran = list(overview.by_system(record, protocol).values())
        for model in dict.fromkeys(each.model for each in ran):
            told = [column(record, protocol)] * (len(record.protocols) > 1) + [model] * (len(record.options.models) > 1)
            rows += [_Row(escape(anonymous(", ".join(told))))] * bool(told)
            rows += [_scored(each) for each in ran if each.model == model]
            rows += [
                _Row(
                    _stacked(f"{each.added} added to {each.baseline}", _NAME),
                    ["", "", _starred(_figure(each.delta), each.p_adjusted)],
                )
                for each in verdict.own_effects(record, protocol)
                if each.model == model
            ]
    metric = METRICS[record.options.metric]
    on = " and ".join(escape(name) for name in dict.fromkeys(each.dataset for each in record.protocols))
    caption = f"{metric[0].upper()}{metric[1:]} on {on}" + " (synthetic)" * all(
        each.synthetic for each in record.datasets
    )
    gains = f", and gains over the baseline. {STARS}, after Holm's correction"
    caption += gains * any(each.delta is not None for each in record.results)
    return caption + ".", list(_tabulars(["", "Score", r"95\% CI", _starred("Gain")], rows))


def _scored(result: CellResult) -> _Row:
    gain = "baseline" if result.is_baseline else _starred(_figure(result.delta), result.p_adjusted)
    return _Row(
        _stacked(overview.features_of(result), _NAME), [_figure(result.score, ".3f"), _interval(result.ci, ".3f"), gain]
    )
