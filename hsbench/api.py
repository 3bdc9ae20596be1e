"""Running and loading leaderboards from Python."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from hsbench.analysis.merging import reopen
from hsbench.execution.runner import execute
from hsbench.plugin.exits import no_exit
from hsbench.reports import formats, markup
from hsbench.reports.views import board
from hsbench.results import parquet, runs
from hsbench.specs.options import Format, Options


class Leaderboard:
    """The results of a run. It renders as tables in a notebook, and `print` gives the terminal's report."""

    def __init__(self, run: runs.Run) -> None:
        self._run = run

    @property
    def record(self) -> dict[str, Any]:
        """All that run.json holds."""
        return self._run.document

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell, skipped and failed ones included, with every metric as a column."""
        return pd.DataFrame(board.flat_results(self.record))

    def predictions(self) -> pd.DataFrame:
        """All that predictions.parquet holds. Until the run is loaded from disk, `id` is always the user's own."""
        tables = [parquet.table_of(*each).to_pandas() for each in self._run.predictions.items()]
        for cell, table in zip(self._run.predictions, tables, strict=True):
            if cell.dataset in self._run.ids:
                table["id"] = table["id"].map(self._run.ids[cell.dataset])
        return pd.concat(tables, ignore_index=True)

    def render(self, format: Format = "table") -> str:
        """The report as `table`, `json`, `csv`, `markdown`, `latex` or `html`."""
        return formats.render(board.view(self.record), Options().updated({"format": format}).format)

    def save(self, out: str | os.PathLike[str] | None = None) -> Path:
        """Save the run in a new folder, by default under `hsbench-runs/`, and return the folder."""
        folder = runs.destination(None if out is None else Path(out))
        self._run = runs.save(self._run, folder)
        return folder

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        # The classes keep MathJax away from dollar signs in names.
        blocks = "\n".join(map(markup.plain, board.view(self.record).blocks))
        return f'<div class="tex2jax_ignore mathjax_ignore">{blocks}</div>'


def run(datasets: Any = None, features: Any = None, models: Any = None, **options: Any) -> Leaderboard:
    """Run datasets × feature sets × models, as `hsbench run` does.

    A dataset is a name, a path, a DataFrame, or a mapping with `name`, `file` or `data` (a DataFrame) and its
    options. Features and models are specs or mappings. `options` are those of the command, with underscores:
    `folds=10`, `group_by="none"`, `test_on=["ross"]`, `plugins=["mine.py"]`, `cache=False`. Nothing is printed, and
    the run is saved only if `out` is given.

    Raises `hsbench.Error` for bad input. A cell that fails does not raise: see the `status` column.
    """
    named = {"datasets": datasets, "features": features, "models": models}
    settings = Options().updated({**{key: value for key, value in named.items() if value is not None}, **options})
    folder = runs.destination(settings.out) if settings.out else None
    with no_exit():
        result = execute(settings)
    return Leaderboard(runs.save(result, folder) if folder else result)


def load_run(*folders: str | os.PathLike[str], **changes: Any) -> Leaderboard:
    """A saved run, or several merged, optionally under another `metric`, `baseline` or number of `resamples`."""
    return Leaderboard(reopen([Path(folder) for folder in folders], changes))
