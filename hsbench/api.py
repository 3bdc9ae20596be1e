"""What Python users call."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from hsbench.analysis import audit as auditing
from hsbench.analysis import explain, slices
from hsbench.analysis.merging import reopen
from hsbench.analysis.outside import named_files
from hsbench.analysis.refitting import Blueprint
from hsbench.analysis.reloading import Reloader
from hsbench.data import loading
from hsbench.data.requests import request
from hsbench.errors import unknown
from hsbench.execution.runner import execute
from hsbench.monitor import SILENT
from hsbench.plugin.exits import no_exit
from hsbench.plugin.registry import Registry
from hsbench.reports import formats, manuscript, markup
from hsbench.reports.document import Report
from hsbench.reports.views import audit as audit_view
from hsbench.reports.views import board, verdict
from hsbench.reports.views import explain as explain_view
from hsbench.reports.views import slices as slices_view
from hsbench.results import lookup, parquet, runs
from hsbench.results.comparisons import Overall
from hsbench.results.record import Record
from hsbench.specs.options import Format, Options
from hsbench.storage.jsontext import plain

if TYPE_CHECKING:
    from hsbench.analysis.estimator import Classifier

T = TypeVar("T")
_OF_AUDIT = ("max_per_author", "seed", "jobs", "cache", "plugins")


class _Shown:
    """It renders as tables in a notebook, and `print` gives the terminal's report."""

    def _report(self, full: bool = True) -> Report:
        raise NotImplementedError

    @property
    def record(self) -> dict[str, Any]:
        """What `--format json` gives. For a leaderboard, that is all that run.json holds."""
        return plain(self._report().data)

    def to_frame(self) -> pd.DataFrame:
        """The rows of `--format csv`. A leaderboard has one for each cell, skipped and failed ones included."""
        return pd.DataFrame(plain(self._report().rows))

    def render(self, format: Format = "table") -> str:
        """The report as `table`, `json`, `csv`, `markdown`, `latex` or `html`."""
        return formats.render(self._report(), Options().updated({"format": format}).format)

    def __repr__(self) -> str:
        return formats.render(self._report(full=False), "table")

    def _repr_html_(self) -> str:
        # The classes keep MathJax away from dollar signs in names.
        blocks = "\n".join(map(markup.plain, self._report().in_order))
        return f'<div class="tex2jax_ignore mathjax_ignore">{blocks}</div>'


class Findings(_Shown, Sequence[T]):
    """A sequence of typed items, such as checks, with the report that the command would print."""

    def __init__(self, items: Sequence[T], report: Report) -> None:
        self._items, self._shown = items, report

    def _report(self, full: bool = True) -> Report:
        return self._shown

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)


class Leaderboard(_Shown):
    """The results of a run. A `cell` is `DATASET@FEATURES@MODEL`, or enough of it."""

    def __init__(self, data: Reloader) -> None:
        self._data = data

    def _report(self, full: bool = True) -> Report:
        return board.view(self._data.run, full)

    @property
    def typed(self) -> Record:
        """`record`, with attributes and types."""
        return self._data.run.record

    def predictions(self) -> pd.DataFrame:
        """All that predictions.parquet holds. Until the run is loaded from disk, `id` is always the user's own."""
        run = self._data.run
        tables = [table.to_pandas() for table in parquet.tables(run.predictions)]
        for cell, table in zip(run.predictions, tables, strict=True):
            if cell.dataset in run.ids:
                table["id"] = table["id"].map(run.ids[cell.dataset])
        return pd.concat(tables, ignore_index=True)

    def overall(self) -> Findings[Overall]:
        """The verdicts over datasets: each feature set against the baseline, and each feature's own effect."""
        entries = self.typed.overall or []
        return Findings(entries, verdict.view(entries, self.typed))

    def paper(self, out: str | os.PathLike[str]) -> Path:
        """Write a paper's table, figure, methods and references, and what repeats the run, in a new folder."""
        manuscript.write(self._data.run, Path(out), self._data.plugins, SILENT)
        return Path(out)

    def fit(self, cell: str | None = None) -> "Classifier":
        """A cell, by default the best, fitted on all its posts: a scikit-learn classifier of DataFrames and texts."""
        from hsbench.analysis.estimator import Classifier

        chosen = lookup.one(self.typed, cell)
        with no_exit():
            return Classifier(Blueprint.of(self._data, chosen)).fit_posts(self._data.posts(chosen.trained_on))

    def explain(
        self, cell: str | None = None, terms: str | os.PathLike[str] | Sequence[str] | None = None, top: int = 10
    ) -> Findings[explain.Explanation]:
        """The worst errors, heaviest features and commonest terms of a cell; by default, of each dataset's best."""
        with no_exit():
            cells, listed = (
                lookup.named_or_best(self.typed, cell),
                Path(terms) if isinstance(terms, str | os.PathLike) else terms,
            )
            found = [explain.explain(self._data, each, listed, top) for each in cells]
        return Findings(found, explain_view.view(found))

    def slices(self, by: str | Sequence[str], cell: str | None = None) -> Findings[slices.Sliced]:
        """The errors of every cell, or of those that `cell` could mean, within each group of a column or of several."""
        is_best = "best" in (cell or "").split("@")
        cells = (
            [lookup.one(self.typed, cell)]
            if is_best
            else [each.cell for each in lookup.matching(self.typed, cell or "")]
        )
        found, notes = slices.slice_run(self._data.run, cells, _listed(by), self._data.posts)
        return Findings(found, slices_view.view(found, notes, more=False))

    def save(self, out: str | os.PathLike[str] | None = None) -> Path:
        """Save the run in a new folder, by default under `hsbench-runs/`, and return the folder."""
        folder = runs.destination(None if out is None else Path(out))
        self._data.run = runs.save(self._data.run, folder)
        return folder


def run(datasets: Any = None, features: Any = None, models: Any = None, **options: Any) -> Leaderboard:
    """Run datasets × feature sets × models, as `hsbench run` does.

    A dataset is a name, a path, a DataFrame, or a mapping with `name`, `file` or `data` (a DataFrame) and its
    options. Features and models are specs, mappings, `Feature` and `Model` objects, or scikit-learn estimators.
    `options` are those of the command, with underscores: `folds=10`, `group_by="none"`, `test_on=["ross"]`,
    `plugins=["mine.py"]`, `cache=False`. Nothing is printed, and the run is saved only if `out` is given.

    Raises `hsbench.Error` for bad input. A cell that fails does not raise: see the `status` column.
    """
    named = {"datasets": datasets, "features": features, "models": models}
    settings = Options().updated({**{key: value for key, value in named.items() if value is not None}, **options})
    folder = runs.destination(settings.out) if settings.out else None
    with no_exit():
        done = execute(settings)
    result = runs.save(done.run, folder) if folder else done.run
    return Leaderboard(
        Reloader(result, (), settings.plugins, SILENT, dict(done.posts), done.grid, cache=settings.cache)
    )


def load_run(
    *folders: str | os.PathLike[str],
    datasets: Any = (),
    plugins: Any = (),
    add: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Leaderboard:
    """A saved run, or several merged, optionally under another `metric`, `baseline` or number of `resamples`.

    For `fit`, `explain` and `slices`: `datasets` are the run's, if they have moved or were DataFrames, and `plugins`
    its plugin files and the objects that it was given. `add` has outside systems' files of predictions, by name.
    """
    files = [Path(each) for each in _listed(plugins) if isinstance(each, str | os.PathLike)]
    objects = [each for each in _listed(plugins) if not isinstance(each, str | os.PathLike)]
    outside = named_files([f"{name}={file}" for name, given in (add or {}).items() for file in _listed(given)])
    result = reopen([Path(folder) for folder in folders], changes, files, outside, _listed(datasets))
    return Leaderboard(Reloader(result, _listed(datasets), files, SILENT, objects=objects))


def load(dataset: Any, plugins: Any = ()) -> pd.DataFrame:
    """A dataset's posts as a run gets them, with `label`, `original_label` and any raters' votes.

    `label` is 1 for hate and 0 for the rest or, under `classes=`, the class's name.
    """
    registry = Registry.with_files(Options().updated({"plugins": plugins}).plugins)
    with no_exit():
        return loading.load(request(dataset, registry)).to_frame()


def audit(dataset: Any, **options: Any) -> Findings[auditing.Check]:
    """A dataset's checks, as `hsbench audit` makes them. It takes that command's options, with underscores."""
    if strange := [name for name in options if name not in _OF_AUDIT]:
        raise unknown("option", strange[0], _OF_AUDIT)
    with no_exit():
        found = auditing.audit(dataset, Options().updated(options), SILENT)
    return Findings(found.checks, audit_view.view(found))


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]
