"""Tables and notes as HTML, for a page or a notebook."""

import html

from hsbench.reports.document import BOLD, Block, Entry, Table, Text, as_text, printable


def escape(text: str) -> str:
    return html.escape(printable(text))


def _cell(entry: Entry, numeric: bool) -> str:
    text = as_text(entry)
    classes = " ".join(filter(None, (text.tone, "number" * numeric)))
    value = "" if text.number is None else f' data-value="{float(text.number)}"'
    content = f"<strong>{escape(text.value)}</strong>" if text.tone in BOLD else escape(text.value)
    return f'<td class="{classes}"{value}>{content}</td>'


def table(block: Table, figure: str = "") -> str:
    columns = block.written
    head = "".join(
        f'<th scope="col" class="{"number" * block.is_numeric(column)}">{escape(block.headings[column])}</th>'
        for column in columns
    )
    body = "".join(
        f"<tr>{''.join(_cell(row[column], block.is_numeric(column)) for column in columns)}</tr>\n"
        for row in block.rows
    )
    grid = (
        f'<div class="scroll"><table>\n<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table></div>'
        if body
        else ""
    )
    notes = "".join(f'<p class="note">{escape(note)}</p>' for note in block.notes)
    heading = f'<h2>{escape(block.title)}</h2>\n<p class="dim">{escape(block.caption)}</p>'
    body = f"{figure}{grid}{notes}" if block.of_gains else f"{grid}{notes}{figure}"
    return f"<section>{heading}\n{body}</section>"


def plain(block: Block) -> str:
    """A block without its figures."""
    if isinstance(block, Text):
        return f'<p class="{block.tone}">{escape(block.value)}</p>'
    return table(block) if isinstance(block, Table) else ""
