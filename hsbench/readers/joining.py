"""Labels, texts or further columns that are published apart from the posts."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import pandas as pd

from hsbench import limits
from hsbench.errors import Error, Unsettled
from hsbench.readers import ballots, values
from hsbench.readers.bundles import Bundle
from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import USUAL, heading_words, listing, locate, plain
from hsbench.readers.gathering import is_headless
from hsbench.readers.recognising import holds_prose
from hsbench.storage.dtypes import TEXT

_LOOKED_AT = 50
_WAY_OUT = "Check that the files belong together, or drop and count the rows that have no match"


def keys_of(column: pd.Series) -> pd.Series:
    return values.whole(column_as_text(column).str.strip())


def id_columns(table: pd.DataFrame, named: str | None = None) -> list[str]:
    """The columns that may name a post, the likeliest first."""
    if named and (own := [name for name in table if plain(name) == plain(named)]):
        return own
    if is_headless(table):
        return [
            name
            for name in list(table)[:1]
            if table.shape[1] > 1 + ("split" in table)
            and table[name].nunique() > len(table) / 2
            and not holds_prose(table[name])
        ]
    usual = [name for name in table if plain(name) in USUAL["id"]]
    worded = [
        name
        for name in table
        if heading_words(name).split()[-1:] in (["id"], ["file"], ["filename"]) and not ballots.names_raters(name)
    ]
    return list(dict.fromkeys(usual + [name for name in worded if plain(name) not in USUAL["author"]]))


@dataclass(frozen=True)
class Join:
    """`names` are those of the two sides, and `key` what the user gave as `id=`. With `drops`, rows may lack a match.

    With `has_votes`, one side may have a row for each vote even if no column names the rater.
    """

    names: tuple[str, str]
    key: str | None
    drops: bool
    has_votes: bool

    def of(self, table: pd.DataFrame, other: pd.DataFrame) -> tuple[pd.DataFrame, str | None, int]:
        """Both tables' columns; the column that joined them, if any; and the rows of `other` that found no post."""
        if (pair := None if self.key == "" else self._keys(table, other)) is None:
            return _by_line(table, other, self.names), None, 0
        ours, theirs = keys_of(table[pair[0]]), keys_of(other[pair[1]])
        if set(ours.tolist()).isdisjoint(theirs.tolist()):
            cause = f"No id in the column {pair[0]} of {self.names[0]} is in the column {pair[1]} of {self.names[1]}."
            hint = "Name the shared column with id=, or write id= alone to join line by line."
            raise Error(cause, f"{hint} A spreadsheet may have rounded the ids.")
        if "split" in table and "split" in other and ours.duplicated().any():
            # Each part of a split may count from the start.
            ours, theirs = ours + " in " + table["split"], theirs + " in " + other["split"]
        self._check([ours, theirs], [table, other])
        sides = (pd.DataFrame({"key": keys.array, side: range(len(keys))}) for side, keys in enumerate((ours, theirs)))
        places = next(sides).merge(next(sides), how="left")
        left = table.iloc[places[0]]
        right = other.drop(columns=pair[1]).reset_index(drop=True).reindex(places[1].fillna(-1).astype(int)).fillna("")
        left = left if left.index.is_unique else left.set_axis(range(1, len(left) + 1))
        return _beside(left, right, is_headless(other)), pair[0], len(_without(theirs, ours.tolist()))

    def _keys(self, table: pd.DataFrame, other: pd.DataFrame) -> tuple[str, str] | None:
        """Columns of ids; or else any two that hold the same values, so that rows are never paired against those."""
        named = self.key and self.key.isdecimal() and [locate(self.key, list(table), self.names[0])]
        candidates = [named or id_columns(table, self.key), id_columns(other, self.key)]
        is_by_name = all(candidates)
        if not is_by_name:
            candidates = [
                [name for name in list(each)[:_LOOKED_AT] if 2 * keys_of(each[name]).nunique() > max(len(each), 4)]
                for each in (table, other)
            ]
        ours, theirs = (
            {name: set(keys_of(each[name]).tolist()) for name in names}
            for each, names in zip((table, other), candidates, strict=True)
        )
        shares = {(one, two): len(ours[one] & theirs[two]) / (len(ours[one]) or 1) for one in ours for two in theirs}
        best = max(shares, key=shares.__getitem__, default=None)
        return best if best and (is_by_name or shares[best] > 0.5) else None

    def _check(self, keys: Sequence[pd.Series], tables: Sequence[pd.DataFrame]) -> None:
        repeats = [each[each.duplicated()].unique().tolist() for each in keys]
        for ids, table, name in zip(repeats, tables, self.names, strict=True):
            if ids and (all(repeats) or not (self.has_votes or any(map(ballots.names_raters, table)))):
                cause = f"{name} repeats {len(ids):,} of its ids ({listing(ids, 3)}), so the join would guess."
                raise Error(cause, "Keep one row for each id. If the rows are raters' votes, add votes=LABEL_COLUMN.")
        lacking = [_without(own, others.tolist()) for own, others in (keys, keys[::-1])]
        told = [
            f"{name} lacks {len(ids):,} of the other file's ids ({listing(ids, 3)})"
            for name, ids in zip(self.names[::-1], lacking, strict=True)
            if ids
        ]
        if told and not self.drops:
            cause = f"Some ids are missing from the join: {'; '.join(told)}."
            raise Unsettled(cause, _WAY_OUT, self.names[0], {"unmatched": "drop"})


def _without(keys: pd.Series, others: Iterable[str]) -> list[str]:
    # Arrow's `isin` takes many times as long over many values.
    known = set(others)
    return [key for key in keys.unique().tolist() if key not in known]


def _by_line(table: pd.DataFrame, other: pd.DataFrame, names: tuple[str, str]) -> pd.DataFrame:
    sizes = [
        each["split"].value_counts(sort=False).to_dict() if "split" in table and "split" in other else {"": len(each)}
        for each in (table, other)
    ]
    for split in (split for split in {**sizes[0], **sizes[1]} if sizes[0].get(split) != sizes[1].get(split)):
        told = " and ".join(f"{name} has {each.get(split, 0):,}" for name, each in zip(names, sizes, strict=True))
        cause = f"With no id in both, rows are joined line by line, but {told}" + f" in {split}" * bool(split) + "."
        raise Error(cause, "Check that the files belong together, and whether only one has a header.")
    return _beside(table, other, is_headless(other))


def _beside(table: pd.DataFrame, other: pd.DataFrame, is_unnamed: bool) -> pd.DataFrame:
    """A lone column with no heading is the text or the label, by what it holds."""
    other = other.drop(columns=[name for name in ("split", "file") if name in table and name in other]).set_axis(
        table.index
    )
    table, other = (_named(each) if is_headless(each) else each for each in (table, other))
    names: dict[str, str] = {}
    for name in other:
        if name.isdecimal() and is_unnamed:
            names[name] = str(table.shape[1] + len(names) + 1)
        elif name not in table or not column_as_text(other[name]).equals(column_as_text(table[name])):
            # A repeated heading stays a rival of the first.
            names[name] = f"{name}'" if name in table else name
    return pd.concat([table, other[list(names)].rename(columns=names)], axis="columns")


def _named(table: pd.DataFrame) -> pd.DataFrame:
    own = [name for name in table if name.isdecimal()]
    lone = own[-1:] if len(own) == 1 or (len(own) == 2 and own[:1] == id_columns(table)) else []
    return table.rename(columns={name: "text" if holds_prose(table[name]) else "label" for name in lone})


def with_texts(
    table: pd.DataFrame, bundle: Bundle, members: Sequence[str], source: str, options: Mapping[str, str], drops: bool
) -> tuple[pd.DataFrame, str]:
    """The table with the text of each row's file, and the column that names those."""
    paths = [(PurePosixPath(name), name) for name in members]
    files: dict[str, list[str]] = {}
    for key, name in [
        *((path.stem, name) for path, name in paths),
        *((path.name, name) for path, name in paths if path.suffix),
    ]:
        files.setdefault(key, []).append(name)
    candidates = (
        [locate(options["id"], list(table), source)] if options.get("id") else [*id_columns(table), *list(table)[:20]]
    )
    column = max(candidates, key=lambda name: len(files.keys() & keys_of(table[name]).tolist()))
    ids = keys_of(table[column])
    missing = _without(ids, files)
    if len(missing) == ids.nunique():
        raise Error(
            f"No file under texts= is named after an id of {source}.", "Check the folder, or name the column with id=."
        )
    if missing and not drops:
        cause = f"texts= has no file for {len(missing):,} ids of {source} ({listing(missing, 3)})."
        raise Unsettled(cause, _WAY_OUT, source, {"unmatched": "drop"})
    texts = {
        key: _text(bundle, files[key], options.get("encoding", "utf-8-sig"))
        for key in ids.unique().tolist()
        if key in files
    }
    table = table.rename(columns={"text": "text'"} if column != "text" else {"text": (column := "id")})
    return table.assign(text=pd.Series([texts.get(key, "") for key in ids.tolist()], table.index, dtype=TEXT)), column


def _text(bundle: Bundle, names: Sequence[str], encoding: str) -> str:
    names = [name for name in names if name.lower().endswith(".txt")] or names
    if len(names) > 1:
        raise Error(
            f"texts= has several files for one id: {listing(names)}.", "Give the folder that holds one of each."
        )
    with io.TextIOWrapper(bundle.open(names[0]), encoding) as file:
        try:
            # One more than the limit, which is then refused as any long post is.
            return file.read(limits.POST_CHARACTERS + 1)
        except UnicodeError:
            raise Error(
                f"{names[0]} is not {encoding.removesuffix('-sig')} text.", "Name its encoding, as in encoding=cp1252."
            ) from None
