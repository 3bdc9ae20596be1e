"""Labelling a file of new posts, a piece at a time."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import Struct

from hsbench.analysis.refitting import Blueprint
from hsbench.analysis.reloading import Reloader
from hsbench.data.settling import are_gone
from hsbench.errors import Error, summarise
from hsbench.execution.tasks import threads_for
from hsbench.monitor import Monitor
from hsbench.plugin.components import NO_ANSWER
from hsbench.readers.bundles import Bundle, is_bundle
from hsbench.readers.sources import Source
from hsbench.readers.streams import writer
from hsbench.stats.predictions import Cell
from hsbench.systems.fitted import Answers, FittedSystem, Questions

_ADDED = ("score", "prediction")


class Labelled(Struct, frozen=True):
    """`predicted` counts the posts by class. Those `unanswered` are in the file too, with empty answers."""

    cell: str
    out: str
    trained_on: int
    threshold: float | None
    predicted: dict[str, int]
    unanswered: int
    renamed: dict[str, str]
    synthetic: bool


def predict(data: Reloader, cell: Cell, source: Source, out: Path, force: bool) -> Labelled:
    blueprint, trained, name = Blueprint.of(data, cell), data.posts(cell.trained_on), source.path.name
    intake, tables = blueprint.intake(trained), _tables(source, data.monitor)
    predicted: Counter[str] = Counter(trained.classes.counted(np.empty(0, int)))
    renamed: dict[str, str] = {}
    rows = 0
    if source.path.is_dir() and out.resolve().is_relative_to(source.path.resolve()):
        raise Error(f"{out} lies among the posts to label.", "Write it outside their folder.")
    with closing(tables), writer(out, force, [source.path, *data.files]) as write:
        # What is wrong with either file shows before the fit.
        first = next(table for table in tables if len(table))
        found = intake.find(first, source.mapped, name)
        intake.arrange(first, found, name)
        system = blueprint.fit(trained, data.monitor)
        for table in chain([first], tables):
            posts = intake.arrange(table, found, name)
            has_text = ~((posts["text"] == "") | are_gone(posts["text"])).to_numpy() if "text" in posts else slice(None)
            added = np.full((len(posts), 2), None)
            if len(posts := posts[has_text]):
                answers = _answers(system, posts, cell)
                given = answers.prediction != NO_ANSWER
                lines, said = np.arange(len(added))[has_text][given], answers.prediction[given]
                added[lines, 0], added[lines, 1] = answers.score[given], trained.classes.named(said)
                predicted.update(trained.classes.sizes(said))
            renamed |= {column: _free(column, table) for column in _ADDED if column in table and column not in renamed}
            write(table.rename(columns=renamed).assign(score=added[:, 0], prediction=added[:, 1]))
            rows += len(table)
    about = str(cell), str(out), len(trained.table), system.threshold
    return Labelled(*about, dict(predicted), rows - predicted.total(), renamed, trained.card.synthetic)


def _tables(source: Source, monitor: Monitor) -> Generator[pd.DataFrame, None, None]:
    """A file in pieces, or each table of a folder or zip in turn."""
    if not is_bundle(source.path):
        yield from source.raw_chunks(plain_lines=True, monitor=monitor)
        return
    with Bundle.opened(source.path) as bundle:
        if not (names := bundle.tables()):
            raise Error(f"{bundle.name} holds no table of posts.")
        headings: dict[str, set[str]] = {}
        for name in names:
            with bundle.file(name) as path:
                for table in Source(path, source.options).raw_chunks(plain_lines=True, monitor=monitor):
                    if headings.setdefault(name, set(table)) != headings[names[0]]:
                        raise Error(
                            f"The columns of {name} differ from those of {names[0]}.", "Label each file by itself."
                        )
                    yield table


def _answers(system: FittedSystem, posts: pd.DataFrame, cell: Cell) -> Answers:
    try:
        with threads_for(system.model.choice):
            return system.answer(Questions.of(posts))
    except Error:
        raise
    except Exception as error:
        cause = f"{cell} failed on the posts of lines {posts.index[0]} to {posts.index[-1]}."
        raise Error(cause, summarise(error)) from error


def _free(column: str, table: pd.DataFrame) -> str:
    name = f"{column}_original"
    return _free(name, table) if name in table else name
