"""Counting the n-grams of all posts at once, for every fold to select from."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from hsbench import Range, text
from hsbench.kernels import kernel
from hsbench.tokens import Tokens, offsets

Parts = tuple[np.ndarray, np.ndarray, np.ndarray]  # of a CSR matrix of counts


@dataclass(frozen=True)
class Counts:
    """Some `rows` of a matrix of posts × n-grams, whose columns are sorted by length and then by their symbols.

    Column `j` is the `lengths[j]` symbols that start at `places[j]` in `symbols`. Selections of one matrix share its
    `origin`, and only among them does a column's number mean one n-gram.
    """

    indptr: np.ndarray
    indices: np.ndarray
    counts: np.ndarray
    lengths: np.ndarray
    places: np.ndarray
    symbols: Tokens
    characters: bool
    origin: str
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: np.ndarray) -> "Counts":
        return replace(self, rows=self.rows[rows])


@dataclass(frozen=True)
class Uncounted:
    """Posts whose n-grams depend on bigrams that have yet to be learned."""

    tokens: Tokens
    characters: bool

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, rows: np.ndarray) -> "Uncounted":
        return replace(self, tokens=self.tokens[rows])


def symbols_of(texts: Sequence[str], characters: bool, split: Callable[[str], list[str]] = text.words) -> Tokens:
    return _characters(texts) if characters else Tokens.of(texts, split)


def _characters(texts: Sequence[str]) -> Tokens:
    """Texts with each character as a word."""
    points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    seen = np.bincount(points) > 0
    alphabet = np.array([chr(point) for point in np.flatnonzero(seen)], object)
    ids = (np.cumsum(seen) - 1).astype(np.int32)[points]
    return Tokens(alphabet, ids, offsets(np.fromiter(map(len, texts), np.int64, len(texts))))


def count(symbols: Tokens, n: Range, min_df: int, characters: bool) -> Counts:
    """Count the n-grams that are in `min_df` posts or more. A rarer one is too rare in every training part too.

    The occurrences of the n-grams of one length are kept sorted, and one counting sort by the symbol before each gives
    those of the next length. So nothing is hashed, and the occurrences of one n-gram are a column of the matrix.
    """
    posts = len(symbols)
    post = np.repeat(np.arange(posts, dtype=np.int32), symbols.lengths)
    before = np.roll(symbols.ids, 1)
    before[symbols.starts[:-1][symbols.lengths > 0]] = -1
    # Length 0: the one empty n-gram, just after each symbol.
    found = np.arange(1, len(post) + 1, dtype=np.int32), post, np.zeros(len(post), np.int32)
    preceding = symbols.ids
    parts = []
    for length in range(1, n.high + 1):
        found = _extend(*found, preceding, len(symbols.words))
        *found, indptr, rows, counts, places = _columns(*found, min_df)
        preceding = before[found[0]]
        if length >= n.low:
            parts.append((sparse.csc_matrix((counts, rows, indptr), (posts, len(places))).tocsr(), places, length))
    matrix = sparse.hstack([part for part, _, _ in parts], format="csr")
    return Counts(
        *parts_of(matrix),
        np.concatenate([np.full(len(places), length, np.int8) for _, places, length in parts]),
        np.concatenate([places for _, places, _ in parts]),
        symbols,
        characters,
        _origin(symbols, n, min_df),
        np.arange(posts),
    )


def parts_of(matrix: sparse.csr_matrix) -> Parts:
    return (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.uint32),
        matrix.data.clip(max=65535).astype(np.uint16),
    )


def _origin(symbols: Tokens, n: Range, min_df: int) -> str:
    about = repr((n, min_df)) + "\0".join(symbols.words)
    return hashlib.sha256(about.encode() + symbols.starts.tobytes() + symbols.ids.tobytes()).hexdigest()


@kernel
def _extend(
    place: np.ndarray, post: np.ndarray, gram: np.ndarray, preceding: np.ndarray, alphabet: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sorted occurrences, each made one symbol longer at its front. `gram` changes where the n-gram does."""
    ends = np.zeros(alphabet + 1, np.int64)
    for symbol in preceding:
        if symbol >= 0:
            ends[symbol + 1] += 1
    for symbol in range(alphabet):
        ends[symbol + 1] += ends[symbol]
    size = ends[alphabet]
    new_place, new_post, new_gram = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    last_gram, last_name = np.full(alphabet, -1, np.int32), np.empty(alphabet, np.int32)
    for i in range(len(place)):
        symbol = preceding[i]
        if symbol >= 0:
            to = ends[symbol]
            ends[symbol] += 1
            if last_gram[symbol] != gram[i]:
                last_gram[symbol], last_name[symbol] = gram[i], to
            new_place[to], new_post[to], new_gram[to] = place[i] - 1, post[i], last_name[symbol]
    return new_place, new_post, new_gram


@kernel
def _columns(place: np.ndarray, post: np.ndarray, gram: np.ndarray, min_df: int) -> tuple[np.ndarray, ...]:
    """The occurrences of the frequent n-grams, then their columns in CSC form, then a place where each occurs."""
    size = len(place)
    indptr, places = np.zeros(size + 1, np.int32), np.empty(size, np.int32)
    rows, counts = np.empty(size, np.int32), np.empty(size, np.int32)
    kept = columns = entries = start = 0
    while start < size:
        end, filled = start, entries
        while end < size and gram[end] == gram[start]:
            if end > start and post[end] == post[end - 1]:
                counts[filled - 1] = min(counts[filled - 1] + 1, 65535)
            else:
                rows[filled], counts[filled] = post[end], 1
                filled += 1
            end += 1
        if filled - entries >= min_df:
            places[columns] = place[start]
            columns += 1
            indptr[columns] = entries = filled
            for i in range(start, end):
                place[kept], post[kept], gram[kept] = place[i], post[i], gram[i]
                kept += 1
        start = end
    return (
        place[:kept],
        post[:kept],
        gram[:kept],
        indptr[: columns + 1],
        rows[:entries],
        counts[:entries],
        places[:columns].copy(),
    )
