"""A run as the parts of a paper: its table, figure, methods and references, and what a reviewer needs to repeat it."""

from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from hsbench.errors import Error
from hsbench.execution.scoring import scored
from hsbench.monitor import Monitor
from hsbench.reports.manuscript import experiment, methods, requirements, table
from hsbench.reports.manuscript.citing import Citations
from hsbench.results.runs import Run
from hsbench.storage.atomic import new_folder


def write(run: Run, folder: Path, plugins: Sequence[Path], monitor: Monitor) -> None:
    """All of it in a new folder, or nothing. `plugins` stand in for the run's one-file plugins, if those have moved."""
    if find_spec("matplotlib") is None:
        raise Error("--paper draws its figure with matplotlib.", "Install hsbench with its `paper` extra.")
    from hsbench.reports.manuscript import figure

    with new_folder(folder, "--paper") as partial:
        # The methods describe today's tests, and format 1 had others.
        record = (run if all(each.settled for each in run.record.datasets) else scored(run)).record
        citations = Citations()
        content: dict[str, str | bytes] = {
            "main.tex": files(__name__).joinpath("main.tex").read_bytes(),
            "methods.tex": methods.paragraph(record, citations),
            "references.bib": str(citations),
            "results.tex": table.render(record),
            "requirements.txt": requirements.render(record),
        }
        content["verdict.tex"], content["gains.pdf"] = figure.render(record)
        content |= experiment.files(record, plugins, set(content), monitor)
        for name, each in content.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).write_bytes(each.encode() if isinstance(each, str) else each)
