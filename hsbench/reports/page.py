"""A report as one HTML file that opens offline."""

from importlib.resources import files
from string import Template

from hsbench.reports import figures, markup
from hsbench.reports.document import Block, Report, Table, Text
from hsbench.version import __version__


def _block(block: Block) -> str:
    if isinstance(block, Text):
        return markup.plain(block)
    if isinstance(block, Table):
        return markup.table(block, figures.draw(block, f"Intervals: {block.title}") if block.bars else "")
    return f"<section><h2>{markup.escape(block.title)}</h2>{figures.draw(block, block.title)}</section>"


def render(report: Report) -> str:
    template = Template(files("hsbench.reports").joinpath("page.html").read_text(encoding="utf-8"))
    body = "\n".join(map(_block, [*report.in_order, *report.details]))
    return template.substitute(title=markup.escape(report.title), body=body, version=__version__)
