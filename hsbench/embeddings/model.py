"""A trained embedding, and its file."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hsbench import demographics
from hsbench.embeddings.settings import Settings
from hsbench.errors import Error, unknown
from hsbench.storage.dtypes import TEXT
from hsbench.tokens import offsets

FORMAT = 2
_ARRAYS = ("counts", "common", "pairs", "pair_counts", "deviations")


@dataclass(frozen=True, eq=False)
class Embedding:
    """A common vector for each word, and a deviation for each (word, group) pair that was seen.

    A group is a column's value, numbered in the order of `groups`. `pairs` is sorted, and holds
    `word * len(groups) + group` for each row of `deviations`. `left_out` counts the posts of the corpus that were
    withheld from training. `donors` are the sets of attributes that the shuffled control handed out, by column.
    """

    settings: Settings
    words: pd.Index
    counts: np.ndarray
    common: np.ndarray
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    pairs: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    pair_counts: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    deviations: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.float32))
    bigrams: Sequence[str] = ()
    left_out: int = 0
    donors: Mapping[str, Sequence[str | None]] | None = None

    @property
    def groups(self) -> list[tuple[str, str]]:
        return [(column, value) for column, values in self.values.items() for value in values]

    def pair_index(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each word's pairs start, and the group of each pair."""
        words, groups = np.divmod(self.pairs, max(len(self.groups), 1))
        return offsets(np.bincount(words, minlength=len(self.words))), groups.astype(np.int32)

    def groups_of(self, attributes: pd.DataFrame) -> np.ndarray:
        """The group of each row in each of its columns; -1 where the value is unknown."""
        numbers = np.full(attributes.shape, -1, np.int32)
        firsts = dict(
            zip(self.values, offsets(np.array([len(each) for each in self.values.values()], int)), strict=False)
        )
        for position, column in enumerate(attributes):
            names = demographics.group_names(attributes[column], self.settings.age_split)
            found = pd.Index(self.values[column], dtype=TEXT).get_indexer(names)
            numbers[:, position] = np.where(found < 0, -1, found + firsts[column])
        return numbers

    def deviation_rows(self, column: str, value: str) -> tuple[np.ndarray, np.ndarray]:
        """The words that a group used, and their rows in `deviations`."""
        if column not in self.values:
            raise unknown("column", column, self.values, " in this embedding")
        if value not in self.values[column]:
            raise unknown(column, value, self.values[column], " in this embedding")
        words, groups = np.divmod(self.pairs, len(self.groups))
        rows = np.flatnonzero(groups == self.groups.index((column, value)))
        return words[rows], rows

    def vectors(self, /, **group: str) -> np.ndarray:
        """Each word's common vector plus its deviations for the given values, as in `vectors(gender="female")`."""
        vectors = self.common.copy()
        for column, value in group.items():
            words, rows = self.deviation_rows(column, value)
            vectors[words] += self.deviations[rows]
        return vectors

    def keyed_vectors(self, /, **group: str) -> Any:
        """`vectors(**group)` as gensim's `KeyedVectors`."""
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.common.shape[1])
        keyed.add_vectors(self.words.tolist(), self.vectors(**group))
        keyed.expandos["count"] = self.counts.copy()
        return keyed

    def only(self, wanted: Sequence[str]) -> "Embedding":
        """This embedding with no words but those wanted."""
        kept = self.words.isin(wanted)
        words, groups = np.divmod(self.pairs, max(len(self.groups), 1))
        rows = kept[words]
        return replace(
            self,
            words=self.words[kept],
            counts=self.counts[kept],
            common=self.common[kept],
            pairs=((np.cumsum(kept) - 1)[words] * len(self.groups) + groups)[rows],
            pair_counts=self.pair_counts[rows],
            deviations=self.deviations[rows],
        )

    def save(self, path: Path) -> None:
        """Write a NumPy `.npz` archive of plain arrays. It holds no pickle."""
        about = {"format": FORMAT, "settings": asdict(self.settings), "values": self.values}
        about |= {"words": self.words.tolist(), "bigrams": list(self.bigrams), "left_out": self.left_out}
        about |= {"donors": self.donors}
        with Path(path).open("wb") as file:
            arrays = {name: getattr(self, name) for name in _ARRAYS}
            np.savez(file, about=np.frombuffer(json.dumps(about).encode(), np.uint8), allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Embedding":
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as saved:
                about = json.loads(saved["about"].tobytes())
                if about["format"] == 1:
                    about["settings"]["word_breaks"] = False
                elif about["format"] != FORMAT:
                    raise Error(
                        f"{path} has format {about['format']}, and this hsbench reads {FORMAT}.", "Upgrade hsbench."
                    )
                arrays = {name: saved[name] for name in _ARRAYS}
            settings = Settings(**{**about["settings"], "by": tuple(about["settings"]["by"])})
            words = pd.Index(about["words"], dtype=object)
            model = cls(
                settings,
                words,
                values=about["values"],
                bigrams=about["bigrams"],
                left_out=about["left_out"],
                donors=about["donors"],
                **arrays,
            )
            model._check()
        except Error:
            raise
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError):
            hint = "Make one with `hsbench embed train`, or copy it again."
            raise Error(f"{path} is not an hsbench embedding, or it is truncated.", hint) from None
        return model

    def _check(self) -> None:
        """The kernels index these arrays unchecked."""
        fits = self.common.shape == (len(self.words), self.settings.dim) and self.words.is_unique
        if len(self.pairs):
            fits &= self.deviations.shape == (len(self.pairs), self.settings.dim)
            fits &= bool((np.diff(self.pairs, prepend=-1, append=len(self.words) * len(self.groups)) > 0).all())
        if not fits:
            raise ValueError("the arrays disagree")
