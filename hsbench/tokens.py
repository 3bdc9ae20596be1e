"""Many tokenised posts as flat arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsbench import text
from hsbench.storage.dtypes import TEXT


@dataclass(frozen=True)
class Tokens:
    """Post `i` is `words[ids[starts[i]:starts[i + 1]]]`. Indexing with an array of rows selects posts."""

    words: np.ndarray
    ids: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, cleaned: Sequence[str], split: Callable[[str], list[str]] = text.words) -> "Tokens":
        """Tokenise cleaned posts. `words` is sorted, so the order of two ids does not depend on other posts."""
        posts = pc.split_pattern(pa.array(cleaned, pa.large_string()), " ")
        pieces = posts.flatten().dictionary_encode()
        # Each distinct piece between two spaces is split once.
        parts = [split(piece) for piece in pieces.dictionary.to_pylist()]
        words = np.fromiter(chain.from_iterable(parts), object)
        distinct = cls.sorted(words, np.arange(len(words)), offsets(np.fromiter(map(len, parts), np.int64, len(parts))))
        every = distinct[pieces.indices.to_numpy()]
        return cls(every.words, every.ids, every.starts[posts.offsets.to_numpy()])

    @classmethod
    def sorted(cls, words: np.ndarray, ids: np.ndarray, starts: np.ndarray) -> "Tokens":
        """The same posts over a vocabulary that is sorted and holds each word once."""
        ranks, vocabulary = pd.factorize(pd.array(words, dtype=TEXT), sort=True)
        return cls(np.asarray(vocabulary, object), ranks.astype(np.int32)[ids], starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: np.ndarray) -> "Tokens":
        lengths = self.lengths[rows]
        starts = offsets(lengths)
        positions = np.arange(starts[-1]) + np.repeat(self.starts[:-1][rows] - starts[:-1], lengths)
        return Tokens(self.words, self.ids[positions], starts)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.ids, minlength=len(self.words))
        return dict(zip(self.words[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True))

    def over(self, vocabulary: pd.Index) -> "Tokens":
        """The same posts numbered by `vocabulary`, without the words that it lacks."""
        ids = vocabulary.get_indexer(self.words).astype(np.int32)[self.ids]
        return Tokens(vocabulary.to_numpy(), ids[ids >= 0], offsets(ids >= 0)[self.starts])

    def lists(self) -> list[list[str]]:
        flat, starts = self.words[self.ids].tolist(), self.starts.tolist()
        return [flat[starts[i] : starts[i + 1]] for i in range(len(self))]


def offsets(lengths: np.ndarray) -> np.ndarray:
    """Where each of several consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
