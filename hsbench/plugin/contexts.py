"""What loaders, `prepare` steps and factories are given. Each has only the members that have an effect there."""

import json
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from hsbench.errors import unknown
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin import downloads
from hsbench.plugin.components import Remote
from hsbench.plugin.seeding import Chance
from hsbench.plugin.watching import Reads, are_unchanged
from hsbench.readers import authorship
from hsbench.readers.assembling import ASSEMBLING, assemble
from hsbench.readers.columns import KNOWN
from hsbench.readers.files import LAYOUT_OPTIONS
from hsbench.readers.sources import Source, standardise
from hsbench.specs.parameters import bind
from hsbench.storage.cache import Cache, digest
from hsbench.storage.folders import data_dir

T = TypeVar("T")
_PLACES = {
    "drop": "a loader",
    "read_dataset": "a loader",
    "monitor": "a loader, `prepare` or a model of raw text",
    "cached": "`prepare`",
    "once": "`prepare`",
}
_PLACES |= dict.fromkeys(("classes", "positive"), "a feature's or model's factory")
_PLACES |= dict.fromkeys(("recall", "remember"), "a model of raw text")


@dataclass(frozen=True)
class Context:
    """The `seed`, the dataset's `language` (ISO 639-1, or `und`), and whether its text is `numbered`."""

    seed: int = 0
    language: str = "und"
    numbered: bool = False
    notes: list[str] = field(default_factory=list, kw_only=True)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(
                f"ctx.{name} works only in {_PLACES[name]}" if name in _PLACES else f"ctx has no {name}"
            )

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
        return downloads.fetch(remote, getattr(self, "monitor", SILENT))

    def read_table(self, path: str | Path, **layout: Any) -> pd.DataFrame:
        """Any file that `-d` reads, with every cell as text. `layout` is `sep`, `header` and the like."""
        source = Source.of(path)
        if strange := layout.keys() - LAYOUT_OPTIONS.keys() - set(KNOWN):
            raise unknown("option", min(strange), LAYOUT_OPTIONS, " of read_table")
        return Source(source.path, {**source.options, **layout}).raw()

    def read_posts(self, path: str | Path, required: Collection[str] = ("text",)) -> pd.DataFrame:
        """A user's file, with its columns recognised, renamed and typed as for `-d`."""
        source = Source.of(path)
        posts = source.read(required)
        # Or they would be taken for authors after all.
        is_off = source.mapped.get("author") == ""
        return posts.drop(columns=authorship.columns_of(posts, list(posts))) if is_off else posts

    def note(self, text: str) -> None:
        """Add a line to the report. It is saved with the run, so it must hold no post text or author name."""
        self.notes.append(text)


@dataclass(frozen=True)
class LoaderContext(Context):
    """Its seed is always 0: a dataset is the same in every run."""

    monitor: Monitor = SILENT
    drops: list[tuple[str, pd.Series]] = field(default_factory=list)

    def read_dataset(self, paths: str | Path | Iterable[Path], /, **options: Any) -> pd.DataFrame:
        """A file, folder or zip, or several files, under the options that `-d` takes for their layout and votes.

        Known columns are renamed and typed. `label` has the original labels, and `votes` any tuples of votes.
        """
        origin = Path(paths) if isinstance(paths, str | Path) else list(map(Path, paths))
        name = origin.name if isinstance(origin, Path) else origin[0].parent.name
        params = bind(name, ASSEMBLING, options, Path()) | {
            key: value for key, value in options.items() if key in ("join", "texts")
        }
        assembly = assemble(origin, name, params)
        self.drop("no post with its id", [None] * assembly.unmatched)
        posts = standardise(assembly.table.drop(columns=assembly.withheld), assembly.found, name)
        return posts if assembly.votes is None else posts.assign(votes=assembly.votes)

    def drop(self, reason: str, labels: Iterable[Any]) -> None:
        """Count rows that the loader leaves out, by their original labels; None where a row has no label."""
        self.drops.append((reason, pd.Series(list(labels), dtype=object)))


@dataclass(frozen=True)
class FactoryContext(Context):
    """`classes` are the names of the labels 0, 1 and so on, and `positive` those of them that are hate."""

    classes: tuple[str, ...] = ("other", "hate")
    positive: tuple[str, ...] = ("hate",)


@dataclass(frozen=True)
class ModelContext(FactoryContext):
    """That of a model of raw text. Its `monitor` is heard if it runs in the main process, as a heavy one does."""

    monitor: Monitor = SILENT
    _cache: Cache = field(default_factory=lambda: Cache(enabled=False))
    _owner: str = ""

    def remember(self, key: Any, value: Any) -> None:
        """Keep a small JSON value between runs, at once, under a `key` of all that it depends on."""
        self._cache.write("answers", digest(self._owner, key), partial(Path.write_text, data=json.dumps(value)))

    def recall(self, key: Any) -> Any:
        """What was remembered under the key, or None."""
        return self._cache.read("answers", digest(self._owner, key), lambda path: json.loads(path.read_bytes()))


@dataclass
class Memory:
    """The engine's side of one run of a `prepare` step.

    With `by_seed`, nothing is shared between seeds, since the step may hold chance that cannot be seen.
    """

    cache: Cache = field(default_factory=lambda: Cache(enabled=False))
    code: str = ""
    reads: Reads = field(default_factory=Reads)
    by_seed: bool = False
    kept: dict[Hashable, Any] = field(default_factory=dict)
    used_seed: bool = False


@dataclass(frozen=True)
class PrepareContext(Context):
    monitor: Monitor = SILENT
    _memory: Memory = field(default_factory=Memory)

    def __getattribute__(self, name: str) -> Any:
        if name == "seed":
            self._memory.used_seed = True
        return super().__getattribute__(name)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returns. A fitted system keeps it, and hands it back when it prepares new posts."""
        if key not in self._memory.kept:
            self._memory.kept[key] = make()
        return self._memory.kept[key]

    def cached(self, key: Any, make: Callable[[], T], save: Callable[[T, Path], Any], load: Callable[[Path], T]) -> T:
        """What `make` returns, kept between runs under `key`, the plugin's code and the files that it has read."""
        seed, memory = vars(self)["seed"], self._memory
        name = digest(memory.code, key, seed if memory.by_seed else None)

        def listed(entry: str) -> list[Any] | None:
            return memory.cache.read("files", entry, lambda path: json.loads(path.read_bytes()))

        inputs = listed(digest(name)) or []
        # What was made with the seed is kept under it.
        for under in (None, seed) if are_unchanged(inputs) else ():
            if (found := memory.cache.read("files", entry := digest(name, inputs, under), load)) is not None:
                memory.reads.states.update(map(tuple, inputs))
                memory.used_seed |= under is not None
                self.notes.extend(listed(digest(entry)) or ())
                return found
        chance, earlier = Chance(seed), len(self.notes)
        with chance.drawing():
            made, inputs = make(), memory.reads.inputs()
        memory.used_seed |= chance.is_used
        if not memory.reads.unseen:
            entry = digest(name, inputs, seed if memory.used_seed else None)
            for under_name, items in ((digest(entry), self.notes[earlier:]), (digest(name), inputs)):
                if items:
                    memory.cache.write("files", under_name, partial(Path.write_text, data=json.dumps(items)))
            memory.cache.write("files", entry, partial(save, made))
        return made
