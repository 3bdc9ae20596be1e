"""Posts to train on, in batches that can be read many times without being held in memory."""

import hashlib
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd

from hsbench import bigrams, demographics, text
from hsbench.embeddings.settings import Settings
from hsbench.errors import Error
from hsbench.monitor import SILENT, Monitor
from hsbench.readers.columns import KNOWN, locate
from hsbench.readers.sources import Source
from hsbench.storage.dtypes import TEXT
from hsbench.tokens import Tokens

T = TypeVar("T")
_DONORS = 100_000


@dataclass(frozen=True)
class Batch:
    """Tokenised posts, their authors' columns as given, and a number that stands for each author."""

    tokens: Tokens
    attributes: pd.DataFrame
    authors: np.ndarray

    @classmethod
    def of(cls, posts: pd.DataFrame, settings: Settings, numbered: bool = False) -> "Batch":
        cleaned = text.clean(posts["text"], settings.clean, settings.language, numbered)
        tokens = Tokens.of(cleaned, text.words if settings.word_breaks else text.words_or_han)
        # A post with no author is its own.
        names = posts["author"].fillna(posts["text"]) if "author" in posts else posts["text"]
        authors = _hashes(names) if settings.shuffle else np.zeros(len(posts), np.uint64)
        return cls(tokens, posts[list(settings.by)].reset_index(drop=True), authors)

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, rows: np.ndarray) -> "Batch":
        return Batch(self.tokens[rows], self.attributes.iloc[rows].reset_index(drop=True), self.authors[rows])

    def content(self) -> bytes:
        """A hash that equal batches share."""
        arrays = self.tokens.ids, self.tokens.starts, self.authors
        texts = "\0".join(self.tokens.words), repr(self.attributes.to_dict("list"))
        return hashlib.sha256(b"|".join([*(each.tobytes() for each in arrays), *map(str.encode, texts)])).digest()


def _hashes(names: pd.Series) -> np.ndarray:
    digests = b"".join(hashlib.blake2b(name.encode(), digest_size=8).digest() for name in names.tolist())
    return np.frombuffer(digests, "<u8").copy()


@dataclass(frozen=True)
class Donors:
    """Training authors whose whole sets of attributes the shuffled control hands to others."""

    authors: np.ndarray
    attributes: pd.DataFrame
    seed: int

    @classmethod
    def among(cls, batches: Iterable[Batch], seed: int) -> "Donors":
        """Every author once or, in a large corpus, a random 100,000."""
        kept = None
        for batch in batches:
            seen = batch.attributes.set_axis(batch.authors)
            seen = seen if kept is None else pd.concat([kept, seen])
            kept = seen[~seen.index.duplicated()].sort_index().iloc[:_DONORS]
        assert kept is not None
        return cls(kept.index.to_numpy(), kept.reset_index(drop=True), seed)

    def as_groups(self, age_split: int) -> dict[str, list[str | None]]:
        """Their groups alone, which a model may keep: nothing in them names an author."""
        names = {column: demographics.group_names(self.attributes[column], age_split) for column in self.attributes}
        return {column: each.astype(object).where(each.notna(), None).tolist() for column, each in names.items()}

    @classmethod
    def of_groups(cls, groups: Mapping[str, Sequence[str | None]], seed: int) -> "Donors":
        attributes = pd.DataFrame(groups, dtype=TEXT)
        return cls(np.zeros(len(attributes), np.uint64), attributes, seed)

    def shuffle(self, batch: Batch) -> Batch:
        """The batch with each author given another's attributes, chosen by a hash of the seed and the author."""
        salt = np.random.default_rng(self.seed).integers(2**64, dtype=np.uint64)
        donor = (pd.util.hash_array(batch.authors ^ salt) % np.uint64(len(self.authors))).astype(int)
        donor = (donor + (self.authors[donor] == batch.authors)) % len(self.authors)
        return replace(batch, attributes=self.attributes.iloc[donor].reset_index(drop=True))


def read_batches(
    source: Source,
    settings: Settings,
    leave_out: Callable[[pd.DataFrame], pd.DataFrame] | None = None,
    monitor: Monitor = SILENT,
) -> Iterator[Batch]:
    """A file's posts. `leave_out` is given each table of them, and returns the rows to keep."""
    for posts in source.chunks(["text", *(column for column in settings.by if column in KNOWN)], monitor):
        own = {column: posts[locate(column, list(posts), source.path.name)] for column in settings.by}
        posts = posts.assign(**own)
        yield Batch.of(leave_out(posts) if leave_out else posts, settings)


class Spool(Generic[T]):
    """Items that can be iterated again and again. All but the first wait in a temporary file that has no name."""

    def __init__(self, items: Iterable[T], stack: ExitStack) -> None:
        self._first: list[T] = []
        self._places: list[int] = []
        for item in items:
            if not self._first:
                self._first.append(item)
                continue
            if not self._places:
                self._file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._places.append(self._file.tell())
            pickle.dump(item, self._file, protocol=5)

    def __len__(self) -> int:
        return len(self._first) + len(self._places)

    def __getitem__(self, index: int) -> T:
        if index == 0:
            return self._first[0]
        self._file.seek(self._places[index - 1])
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[T]:
        return (self[index] for index in range(len(self)))


class Corpus(ExitStack):
    """Batches, and what a first reading learns from them: bigrams, the vocabulary and each column's values.

    A context manager, since it may hold temporary files.
    """

    def __init__(self, batches: Iterable[Batch], settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self._batches = batches

    def __enter__(self) -> Self:
        try:
            self._read()
        except BaseException:
            self.close()
            raise
        return self

    def _read(self) -> None:
        settings = self.settings
        self._batches = spool = Spool(self._batches, self)
        self.bigrams = bigrams.learn(batch.tokens for batch in spool) if settings.clean == "hovy" else []
        self.donors = Donors.among(spool, settings.seed) if settings.shuffle and settings.by and len(spool) else None
        words: Counter[str] = Counter()
        values: dict[str, Counter[str]] = {column: Counter() for column in settings.by}
        for batch in self:
            words.update(batch.tokens.counts())
            for column, counts in values.items():
                counts.update(
                    demographics.tally(demographics.group_names(batch.attributes[column], settings.age_split))
                )
        self.tokens = words.total()
        least = settings.min_count_for(self.tokens)
        frequent = {word: count for word, count in words.items() if count >= least}
        self.words = pd.Index(demographics.commonest(frequent), dtype=object)
        self.counts = np.array([frequent[word] for word in self.words], np.int64)
        if len(self.words) < 2:
            cause = f"The corpus has {self.tokens:,} words, and fewer than two of them occur {least} times."
            raise Error(cause, "Give more posts, or a lower min-count.")
        self.values: dict[str, Sequence[str]] = {
            column: demographics.commonest(counts, settings.locations if column == "location" else None)
            for column, counts in values.items()
        }

    def __iter__(self) -> Iterator[Batch]:
        for batch in self._batches:
            batch = replace(batch, tokens=bigrams.join(batch.tokens, self.bigrams))
            yield self.donors.shuffle(batch) if self.donors else batch

    def shuffled(self) -> Iterator[Batch]:
        """Batches over the vocabulary, their posts in random order: files are often sorted by label or by author."""
        rng = np.random.default_rng(self.settings.seed)
        for batch in self:
            yield replace(batch, tokens=batch.tokens.over(self.words))[rng.permutation(len(batch))]
