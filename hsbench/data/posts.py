"""A loaded dataset: the table that the engine knows, and the account of what was left out of it."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hsbench import limits, text
from hsbench.copies import Copies, find_copies
from hsbench.data.classes import Classes
from hsbench.data.target import Target
from hsbench.errors import Error
from hsbench.plugin.components import Dataset
from hsbench.readers import authorship, values
from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import ABSENT, KNOWN
from hsbench.readers.labels import SEVERAL, TIED, UNLABELLED, UNLISTED, publishable
from hsbench.storage.dtypes import TEXT

Dropped = Mapping[str, Mapping[str, int]]  # reason -> class -> rows
REMOVED = "removed or deleted"


@dataclass(frozen=True, eq=False)
class Posts:
    """`table` has unique ids and text: all that a feature may be given. `hash` is that of the table as it was read,
    and `as_read` the target of all its rows.

    Row by row beside it: the `target`, `places` in the table that was read, the `names` in each column of authors, and
    the `ties` of `group=`. `headings` are the file's own for known columns, `faults` the refusals of columns that
    cannot be used. `own_ids` says that a run may hold the ids, and `is_outside` that an outside plugin wrote the notes.
    """

    name: str
    table: pd.DataFrame
    target: Target
    as_read: Target
    card: Dataset
    hash: str
    places: np.ndarray
    names: pd.DataFrame
    ties: pd.DataFrame
    dropped: Dropped = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    source: Mapping[str, Any] | None = None
    headings: Mapping[str, str] = field(default_factory=dict)
    faults: Mapping[str, Error] = field(default_factory=dict)
    own_ids: bool = True
    is_outside: bool = False

    @property
    def labels(self) -> np.ndarray:
        return self.target.labels

    @property
    def classes(self) -> Classes:
        return self.target.classes

    @cached_property
    def saved_ids(self) -> pd.Series:
        """The ids in a saved run."""
        return self.table["id"] if self.own_ids else "row-" + pd.Series(self.places + 1).astype(TEXT)

    @cached_property
    def cleaned(self) -> list[str]:
        return text.clean(self.table["text"], "tweet", self.card.language, self.card.numbered)

    @cached_property
    def copies(self) -> Copies:
        return find_copies(self.cleaned, self.card.numbered)

    @cached_property
    def authors(self) -> np.ndarray:
        """A code for each author; -1 for none."""
        return authorship.joined([self.table["author"]] if self.has("author") else [], len(self.table))

    @cached_property
    def groups(self) -> np.ndarray:
        """The independent units."""
        return self.units(by_author=self.has("author"))

    def units(self, by_author: bool) -> np.ndarray:
        """Posts that `group=` or an author ties together, and copies of one text elsewhere.

        Whoever wrote just one text, as a retweeter does, goes with that text. Joining all who share one would make most
        of a dataset one unit.
        """
        columns = [f"{name}=" + column for name, column in self.ties.items()]
        tied = authorship.joined(columns + ([self.table["author"]] if by_author else []), len(self.table))
        texts = pd.Series(self.copies.groups)
        several = (tied >= 0) & (texts.groupby(tied).transform("nunique") > 1)
        own = pd.Series(tied).where(several)
        return pd.factorize(own.fillna(own.groupby(texts).transform("first")).fillna(-1 - texts))[0]

    @property
    def is_users_own(self) -> bool:
        """Whether it is a file or a DataFrame, and not a loader's."""
        return self.source is None or "file" in self.source

    def has(self, column: str) -> bool:
        return column in self.table

    def rows(self, kept: np.ndarray, reason: str) -> "Posts":
        """These posts without the rows that are not `kept`, which are counted."""
        table, names, ties = (each[kept].reset_index(drop=True) for each in (self.table, self.names, self.ties))
        dropped = counted(self.dropped, reason, self.classes.counted(self.labels[~kept]))
        target, places = self.target[kept], self.places[kept]
        return replace(self, table=table, target=target, places=places, names=names, ties=ties, dropped=dropped)

    def to_frame(self) -> pd.DataFrame:
        """The table with its target, as users see it."""
        first = self.table[["id", "text"]].assign(label=self.classes.named(self.labels), **self.target.columns)
        return pd.concat([first, self.table.drop(columns=list(first), errors="ignore")], axis="columns")

    def sampled(self, size: int | None, seed: int) -> "Posts":
        """A random sample in which each class, and each part of an official split, has its share."""
        if size is None or size >= len(self.table):
            return self
        strata = pd.DataFrame({"label": self.labels, "split": self.table.get("split", "")})
        groups = strata.iloc[np.random.default_rng([seed, 2]).permutation(len(strata))].groupby(
            list(strata), dropna=False
        )
        turn = (groups.cumcount() + 0.5) / groups["label"].transform("size")
        return self.rows(strata.index.isin(turn.nsmallest(size).index), "not in the sample")

    def capped(self, most: int | None, seed: int) -> "Posts":
        """A random sample of at most so many posts an author."""
        if most is None:
            return self
        if not self.has("author"):
            return replace(self, notes=(*self.notes, "No authors are known, so --max-per-author changes nothing."))
        shuffled = self.table["author"].iloc[np.random.default_rng(seed).permutation(len(self.table))]
        turn = shuffled.groupby(shuffled).cumcount().sort_index()
        return self.rows(~(turn >= most).to_numpy(), f"over {most} an author")

    def providing(self, columns: Collection[str]) -> "Posts":
        """These posts, ready to give the columns: a faulty one is refused, and `gender` is guessed from names."""
        for column in self.faults.keys() & columns:
            raise self.faults[column]
        if "gender" not in columns or self.has("gender") or not (self.has("name") or self.has("handle")):
            return self
        from hsbench.authors.gender import from_profiles

        gender = from_profiles(self.table, self.card.language)
        if gender.isna().all():
            return self
        card = replace(self.card, inferred=(*self.card.inferred, "gender"))
        return replace(self, table=self.table.assign(gender=gender), card=card)


def counted(dropped: Dropped, reason: str, more: Mapping[str, int]) -> Dropped:
    if not any(more.values()):
        return dropped
    before = dropped.get(reason, {})
    return {**dropped, reason: {kind: before.get(kind, 0) + more.get(kind, 0) for kind in {**before, **more}}}


def hash_columns(table: pd.DataFrame, columns: Iterable[str]) -> str:
    content = hashlib.sha256()
    for name in columns:
        column = table[name]
        content.update(f"\0\0{name}\0".encode())
        if pd.api.types.is_numeric_dtype(column):
            content.update(np.nan_to_num(column.to_numpy(float, na_value=np.nan), nan=-np.pi).tobytes())
        else:
            content.update("\0".join(column_as_text(column).tolist()).encode())
    return content.hexdigest()


def refuse_long(texts: pd.Series, name: str) -> None:
    lengths = texts.str.len()
    if lengths.max() > limits.POST_CHARACTERS:
        raise Error(
            f"Line {lengths.idxmax()} of {name} holds a post of {lengths.max():,} characters.",
            f"The limit is {limits.POST_CHARACTERS:,}. Shorten or remove it.",
        )


def tidy_rows(name: str, table: pd.DataFrame, target: Target, card: Dataset, dropped: Dropped) -> Posts:
    """Posts from a typed table whose index holds line numbers, and the target of all its rows."""
    refuse_long(table["text"], name)
    table = table.reset_index(drop=True).assign(label=target.labels)
    numbers = pd.Series(np.arange(1, len(table) + 1)).astype(TEXT)
    ids = table.get("id", numbers)
    # A rounded or absent id names no post, so it never makes two rows one.
    named = ~(values.rounded(ids) | ids.str.lower().isin(ABSENT))
    ids = values.whole(ids).where(named, "row-" + numbers)
    table = pd.concat([ids.rename("id"), table.drop(columns="id", errors="ignore")], axis="columns")

    def drop(reason: str, unwanted: pd.Series) -> None:
        nonlocal table, dropped
        dropped = counted(dropped, reason, target.classes.counted(table["label"][unwanted].to_numpy()))
        table = table[~unwanted]

    drop("no text", table["text"] == "")
    drop("no label", table["label"] == UNLABELLED)
    drop("tied votes", table["label"] == TIED)
    if not table["id"].is_unique:
        drop("conflicting labels", table.groupby(["id", "text"])["label"].transform("nunique") > 1)
        drop("repeated row", table.duplicated(["id", "text"]))
    for reason, code in (("label not listed", UNLISTED), ("in several classes", SEVERAL)):
        dropped = counted(dropped, reason, publishable(target.original.iloc[table.index[table["label"] == code]]))
    table = table[table["label"] >= 0].copy(deep=False)
    while not table["id"].is_unique:
        turn = table.groupby("id").cumcount()
        table["id"] = table["id"].where(turn == 0, table["id"] + "-" + (turn + 1).astype(TEXT))
    if table.empty:
        cause = f"{name} has no row with both a text and a label in its column {target.column}."
        raise Error(cause, "Check the columns given as text= and label=.")
    places = table.index.to_numpy()
    table = table.dropna(axis="columns", how="all").reset_index(drop=True)
    known = [column for column in KNOWN if column in table]
    table = table[known + [column for column in table if column not in KNOWN]]
    content, nothing = hash_columns(table, table), table[[]]
    return Posts(
        name, table.drop(columns="label"), target[places], target, card, content, places, nothing, nothing, dropped
    )
