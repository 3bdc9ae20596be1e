"""Chosen n-grams by what they are, so that they can be counted in any posts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from hsbench.tokens import Tokens


@dataclass(frozen=True)
class Vocabulary:
    """Each row of `grams` holds places in the `alphabet`, and then -1 up to the longest n-gram's length."""

    alphabet: np.ndarray
    grams: np.ndarray

    @classmethod
    def of(cls, symbols: Tokens, places: np.ndarray, lengths: np.ndarray) -> "Vocabulary":
        """The n-grams of these lengths that start at these places. No other symbol is kept."""
        steps = np.arange(lengths.max(initial=0))
        filled = steps < lengths[:, None]
        used, codes = np.unique(symbols.ids[(places[:, None] + steps)[filled]], return_inverse=True)
        grams = np.full(filled.shape, -1, np.int32)
        grams[filled] = codes
        return cls(symbols.words[used], grams)

    def names(self, space: str) -> list[str]:
        words = self.alphabet.tolist()
        return [space.join(words[symbol] for symbol in gram if symbol >= 0) for gram in self.grams.tolist()]

    @cached_property
    def _levels(self) -> list[tuple[pd.Index, np.ndarray]]:
        """A tree of prefixes. For each length: its nodes, as a parent and a symbol in one number, and their columns."""
        levels, node, lengths = [], np.zeros(len(self.grams), np.int64), (self.grams >= 0).sum(axis=1)
        for length, symbols in enumerate(self.grams.T, 1):
            rows = np.flatnonzero(symbols >= 0)
            node[rows], keys = pd.factorize(node[rows] * len(self.alphabet) + symbols[rows])
            columns, ending = np.full(len(keys), -1), np.flatnonzero(lengths == length)
            columns[node[ending]] = ending
            levels.append((pd.Index(keys), columns))
        return levels

    def count(self, posts: Tokens) -> sparse.csr_matrix:
        """Posts × n-grams."""
        symbols = pd.Index(self.alphabet, dtype=object).get_indexer(posts.words)[posts.ids]
        post = np.repeat(np.arange(len(posts)), posts.lengths)
        place, node = np.arange(len(symbols)), np.zeros(len(symbols), np.int64)
        rows, columns = [post[:0]], [post[:0]]
        for keys, of_nodes in self._levels:
            node = np.where(symbols[place] < 0, -1, keys.get_indexer(node * len(self.alphabet) + symbols[place]))
            place, node = place[node >= 0], node[node >= 0]
            column = of_nodes[node]
            rows.append(post[place[column >= 0]])
            columns.append(column[column >= 0])
            goes_on = place + 1 < posts.starts[post[place] + 1]
            place, node = place[goes_on] + 1, node[goes_on]
        found = np.concatenate(rows), np.concatenate(columns)
        return sparse.csr_matrix((np.ones(len(found[0]), np.int32), found), (len(posts), len(self.grams)))
