"""A report as GitHub-flavoured Markdown."""

import re

from hsbench.reports.document import BOLD, Entry, Report, Table, Text, as_text, printable

_SPECIAL = re.compile(r"[\\`*_\[\]|~$]|^[#>+=-](?![\d.])|(?<=www)\.|:(?=//)")


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text)).replace("&", "&amp;").replace("<", "&lt;")


def _cell(entry: Entry) -> str:
    text = as_text(entry)
    escaped = _escape(text.value.strip())
    return f"**{escaped}**" if text.tone in BOLD and escaped else escaped


def _table(table: Table) -> list[str]:
    columns = table.written
    lines = [
        [_escape(table.headings[column]) for column in columns],
        ["--:" if table.is_numeric(column) else ":--" for column in columns],
        *([_cell(row[column]) for column in columns] for row in table.rows),
    ]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines) if table.rows else ""
    return [f"### {_escape(table.title)}", _escape(table.caption), grid, *map(_escape, table.notes)]


def render(report: Report) -> str:
    paragraphs = []
    for block in report.in_order:
        paragraphs += _table(block) if isinstance(block, Table) else [_cell(block)] if isinstance(block, Text) else []
    return "\n\n".join(filter(None, paragraphs)) + "\n"
