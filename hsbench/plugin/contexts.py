"""What the engine hands to every factory, `prepare` step and loader."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from hsbench.monitor import SILENT, Monitor
from hsbench.plugin import downloads
from hsbench.plugin.components import Remote
from hsbench.plugin.seeding import seeded
from hsbench.plugin.watching import Reads, are_unchanged
from hsbench.readers import authorship
from hsbench.readers.sources import Source
from hsbench.storage.cache import Cache, digest
from hsbench.storage.folders import data_dir

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    """The run's `seed`, the dataset's `language` (ISO 639-1, or `und`), and whether its text is `numbered`."""

    seed: int = 0
    language: str = "und"
    numbered: bool = False
    monitor: Monitor = SILENT
    cache: Cache = field(default_factory=lambda: Cache(enabled=False))
    code: str = ""
    notes: list[str] = field(default_factory=list)
    drops: list[tuple[str, pd.Series]] = field(default_factory=list)
    reads: Reads = field(default_factory=Reads)
    asked: set[str] = field(default_factory=set)
    by_seed: bool = False

    @property
    def readable(self) -> bool:
        """Whether the text is words, as opposed to numbers that stand for words."""
        return not self.numbered

    @property
    def data_dir(self) -> Path:
        """The folder that holds datasets, as `<dataset>/<file>`."""
        return data_dir()

    def fetch(self, remote: Remote) -> Path:
        """The path of a pinned file, which is downloaded if need be."""
        return downloads.fetch(remote, self.monitor)

    def read_table(self, path: str | Path, **layout: Any) -> pd.DataFrame:
        """Any file that `-d` reads, with every cell as text. `layout` is `sep`, `header` and the like."""
        source = Source.of(path)
        return Source(source.path, {**source.options, **layout}).raw()

    def read_posts(self, path: str | Path, required: Collection[str] = ("text",)) -> pd.DataFrame:
        """A user's file, with its columns recognised, renamed and typed as for `-d`."""
        source = Source.of(path)
        posts = source.read(required)
        # Or they would be taken for authors after all.
        return (
            posts.drop(columns=authorship.columns_of(posts, list(posts)))
            if source.mapped.get("author") == ""
            else posts
        )

    def drop(self, reason: str, labels: Iterable[Any]) -> None:
        """Count rows that a loader leaves out, by their original labels; None where a row has no label."""
        self.drops.append((reason, pd.Series(list(labels), dtype=object)))

    def note(self, text: str) -> None:
        """Add a line to the report. It is saved with the run, so it must hold no post text or author name."""
        self.notes.append(text)

    def cached(self, key: Any, make: Callable[[], T], save: Callable[[T, Path], Any], load: Callable[[Path], T]) -> T:
        """What `make` returns, kept under `key`, the plugin's code and the files that it has read. For `prepare`."""
        seed = vars(self)["seed"]
        name = digest(self.code, key, seed if self.by_seed else None)
        inputs = self.cache.read("files", digest(name), lambda path: json.loads(path.read_bytes())) or []
        # What was made with the seed is kept under it.
        for under in (None, seed) if are_unchanged(inputs) else ():
            if (found := self.cache.read("files", digest(name, inputs, under), load)) is not None:
                self.reads.states.update(map(tuple, inputs))
                self.asked.update(["seed"] * (under is not None))
                return found
        with seeded(seed) as chance:
            made, inputs = make(), self.reads.inputs()
        self.asked.update(["seed"] * chance.is_used)
        if not self.reads.unseen:
            self.cache.write("files", digest(name, inputs, seed if self.asked else None), lambda path: save(made, path))
            if inputs:
                self.cache.write("files", digest(name), lambda path: path.write_text(json.dumps(inputs)))
        return made


class SeedWatch(Context):
    """A context that notes in `asked` whether its seed was."""

    def __getattribute__(self, name: str) -> Any:
        if name == "seed":
            self.asked.add(name)
        return super().__getattribute__(name)
