"""Draw the README's picture from a real run: `python docs/picture.py`."""

import io
import re
from pathlib import Path

from rich.console import Console
from rich.text import Text

import hsbench
from hsbench.reports import formats
from hsbench.reports.document import Report
from hsbench.reports.views import verdict

if __name__ == "__main__":
    record = hsbench.run("multilingual", ["word-tfidf", "char-tfidf"], "svm").typed
    ending = Report("", [], None, [], lead=verdict.lead(record)[:2])
    console = Console(file=io.StringIO(), width=80, record=True)
    console.print(Text.from_ansi(formats.render(ending, "table", width=80, colour=True).rstrip()))
    svg = console.export_svg(title="hsbench run -d multilingual -f word-tfidf -f char-tfidf -m svm")
    # The reader's own monospace font, so that the picture fetches nothing.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL).replace("font-size: 18px", "font-size: 15px")
    Path(__file__).with_name("leaderboard.svg").write_text(svg, encoding="utf-8")
