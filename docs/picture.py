"""Draw the README's picture from a real run: `python docs/picture.py`."""

import io
import re
from pathlib import Path

from rich.console import Console
from rich.text import Text

import hsbench
from hsbench.reports import formats
from hsbench.reports.views import board

if __name__ == "__main__":
    datasets, features = ["fortuna", "mayda"], ["word-tfidf", "char-tfidf", "char-tfidf+network"]
    report = formats.render(board.view(hsbench.run(datasets, features, ["svm"]).record), "table", width=92, colour=True)
    console = Console(file=io.StringIO(), width=92, record=True)
    console.print(Text.from_ansi(report.rstrip()))
    words = [word for flag, names in (("-d", datasets), ("-f", features)) for name in names for word in (flag, name)]
    svg = console.export_svg(title=" ".join(["hsbench run", *words, "-m svm"]))
    # The reader's own monospace font, so that the picture fetches nothing.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL).replace("font-size: 18px", "font-size: 15px")
    Path(__file__).with_name("leaderboard.svg").write_text(svg, encoding="utf-8")
