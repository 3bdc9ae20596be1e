"""Getting back the posts that a saved run was made on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hsbench.data import loading
from hsbench.data.posts import Posts
from hsbench.data.requests import Request, request
from hsbench.errors import Error
from hsbench.monitor import Monitor
from hsbench.plugin.registry import Registry
from hsbench.readers import files, tweets
from hsbench.readers.columns import KNOWN
from hsbench.readers.sources import Source
from hsbench.results.record import DatasetRecord
from hsbench.results.runs import Run
from hsbench.storage import paths
from hsbench.storage.dtypes import TEXT
from hsbench.systems.grid import Grid

_HINT = "Give the data that the run was made on with -d, or `datasets=` in Python, and the same options."


@dataclass
class Reloader:
    """Reads a run's datasets from where it read them, or from among those `given` in their place.

    A run that was made in this process comes with its posts `loaded`, and its `grid`. `objects` stand in for those
    that a saved run was given in Python.
    """

    run: Run
    given: Sequence[Any]
    plugins: Sequence[Path]
    monitor: Monitor
    loaded: dict[str, Posts] = field(default_factory=dict)
    grid: Grid | None = None
    objects: Sequence[Any] = ()
    cache: bool = True

    @cached_property
    def registry(self) -> Registry:
        return Registry.with_files(self.plugins)

    def posts(self, name: str) -> Posts:
        if name not in self.loaded:
            saved, options = self.run.record.dataset(name), self.run.record.options
            posts = replace(self._find(saved), own_ids=saved.own_ids)
            self.loaded[name] = posts.capped(options.max_per_author, options.seed)
        return self.loaded[name]

    def own_ids(self, name: str, saved_ids: Any) -> pd.Series:
        """The user's ids of posts that the run may know by their rows alone."""
        saved_ids = pd.Series(saved_ids, dtype=TEXT)
        if self.run.record.dataset(name).own_ids:
            return saved_ids
        posts = self.posts(name)
        return saved_ids.map(posts.table["id"].set_axis(posts.saved_ids))

    def own_ids_or_rows(self, name: str, saved_ids: pd.Series) -> pd.Series:
        """`own_ids` where the data is at hand, which it need not be for whoever was sent the run."""
        try:
            return self.own_ids(name, saved_ids)
        except Error as error:
            if self.given:
                raise
            self.monitor.notice(f"{error.cause} So its posts are row-1, row-2 and so on; -d DATA gives their own ids.")
            return saved_ids

    @property
    def files(self) -> list[Path]:
        """Every file that the run, or this reloading of it, reads."""
        sources = [request(spec, self.registry).source for spec in self.given]
        return [*_paths([self.run.record.parameters, sources]), *self.plugins]

    def _find(self, saved: DatasetRecord) -> Posts:
        name = saved.name
        problem = Error(f"{name} was a DataFrame, which a saved run does not hold.", _HINT)
        changed = None
        for spec in [*self.given, *filter(None, [saved.source])]:
            is_given = spec is not saved.source
            try:
                readings = list(_readings(request(spec, self.registry), saved))
            except Error as error:
                if is_given:
                    raise
                moved = re.sub(r"There is no file \S*/\*[0-9a-f]{2}/", "It is not where the run left it: ", error.cause)
                hint = "Add its --plugin, or install it." if "name" in spec and "Unknown dataset" in moved else _HINT
                problem, readings = Error(f"{name} cannot be reloaded. {moved}", hint), []
            for asked in readings:
                try:
                    posts = loading.load(asked, self.monitor, saved.settled, self.run.record.options.seed)
                except Error as error:
                    problem = Error(f"{name} cannot be reloaded. {error.cause}", _HINT)
                    continue
                if posts.hash == saved.hash or (not saved.settled and self._is_read_anew(posts, asked, saved)):
                    return posts
                changed = Error(f"{name} has changed since this run: its hash differs.", _HINT)
        raise changed or problem

    def _is_read_anew(self, posts: Posts, asked: Request, saved: DatasetRecord) -> bool:
        """Whether a hash of format 1 differs only since more is now read from such a file.

        The run holds nothing else to tell by than its ids and labels, so this is asked only where it can be the cause.
        """
        if isinstance(asked.origin, Path):
            could_be = files.is_json(asked.origin) or tweets.is_twarc_csv(posts.table)
        else:
            could_be = bool(saved.source and "name" in saved.source)
        options = self.run.record.options
        posts = posts.capped(options.max_per_author, options.seed)
        labels = pd.Series(posts.labels, posts.table["id"])
        tested = [answers for cell, answers in self.run.predictions.items() if cell.dataset == saved.name]
        same = (len(labels), labels.sum()) == (saved.rows, saved.positives)
        same = same and all((labels.reindex(answers.id).to_numpy() == answers.label).all() for answers in tested)
        if could_be and same:
            self.monitor.notice(f"{saved.name} is now read more fully than for this run. Its ids and labels agree.")
        return could_be and same


def _readings(asked: Request, saved: DatasetRecord) -> Iterator[Request]:
    """The ways to read a dataset as the run did. Format 1 guessed columns otherwise, but noted those that it took."""
    note = next((note for note in saved.notes if note.startswith("Columns: ")), None)
    if saved.settled or note is None or not isinstance(asked.origin, Path):
        yield asked
        return
    taken = re.split(rf", (?=(?:{'|'.join(KNOWN)})(?:=|, |$))", note.removeprefix("Columns: ").removesuffix("."))
    named = {column: theirs or column for column, _, theirs in (each.partition("=") for each in taken)}
    params = {**dict.fromkeys(KNOWN, ""), **named, **asked.params}
    yield replace(asked, params=params)
    # It also took some headers for a post.
    yield replace(asked, params={"header": False, **params})
    # And some columns of tweets now have other names.
    yield asked


def _paths(value: Any) -> Iterator[Path]:
    for path in paths.within(value):
        yield from (path, Source.of(path).path)
        # Those that a folder's dataset may be made of.
        yield from (each for each in path.rglob("*") if files.suffix_of(each) in files.TABLES) if path.is_dir() else ()
