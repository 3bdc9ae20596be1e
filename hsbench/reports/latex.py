"""A report as booktabs tables, to `\\input` into a paper."""

import re
import textwrap

from anyascii import anyascii

from hsbench.reports.document import BOLD, Entry, Report, Table, Text, as_text, printable

_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "--": "-{}-",
    "–": "--",
    "×": r"$\times$",
    "→": r"$\to$",
    "…": r"\dots{}",
}
# The letters that pdfLaTeX can set in its default font encoding.
_ACCENTED = "À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĀ-ăĆ-ďĒ-ėĚ-ğİıŁ-ńŇňŌ-řŚ-šŤťŨ-űŹ-ž"
_NEW_LINE = r"\\"
_SIGNED = re.compile(r"([-+]?\d[\d.,]*)(\**) *")


def escape(text: str) -> str:
    """Text that stays text. Under pdfLaTeX, which has no glyphs for most scripts, those are spelt in Latin letters."""

    def written(found: re.Match[str]) -> str:
        if found[1]:
            return rf"\ifdefined\Umathcode {found[1]}\else {escape(anyascii(found[1]))}\fi{{}}"
        return _ESCAPES.get(found[0], found[0])

    return re.sub(
        f"--|([^ -~{_ACCENTED}{''.join(sign for sign in _ESCAPES if not sign.isascii())}]+)|.", written, printable(text)
    )


def _stars(stars: str) -> str:
    return rf"\makebox[1.3em][l]{{$^{{{stars}}}$}}"


def _heading(text: str) -> str:
    """A long heading on several lines, so that it does not widen its column."""
    lines = [escape(line) for line in textwrap.wrap(text, 12, break_long_words=False, break_on_hyphens=False)]
    return rf"\shortstack[r]{{{_NEW_LINE.join(lines)}}}" if len(lines) > 1 else "".join(lines)


def _cell(entry: Entry) -> str:
    text = as_text(entry)
    written = escape(text.value.strip())
    if text.number is not None and (figure := _SIGNED.fullmatch(text.value)):
        written = figure[1].replace("-", "$-$") + (_stars(figure[2]) if text.value != figure[1] else "")
    return rf"\textbf{{{written}}}" if text.tone in BOLD else written


def _table(table: Table) -> str:
    columns = table.written
    caption = " ".join(part.removesuffix(".") + "." for part in (table.title, table.caption, table.legend) if part)
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(caption)}}}\smallskip",
        rf"\begin{{tabular}}{{{''.join('r' if table.is_numeric(column) else 'l' for column in columns)}}}",
        r"\toprule",
        " & ".join(_heading(table.headings[column]) for column in columns) + r" \\",
        r"\midrule",
        *(" & ".join(_cell(row[column]) for column in columns) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        *(rf"\par\smallskip{{\footnotesize {escape(note)}\par}}" for note in table.notes),
        r"\end{table}",
    ]
    return "\n".join(lines)


def render(report: Report) -> str:
    parts = [r"% Needs \usepackage{booktabs}."]
    for block in report.in_order:
        if isinstance(block, Table) and block.rows:
            parts.append(_table(block))
        elif isinstance(block, Table | Text):
            lines = [block.value] if isinstance(block, Text) else [block.title, *block.notes]
            parts.append("\n".join(f"% {printable(line)}" for line in lines))
    return "\n\n".join(parts) + "\n"
