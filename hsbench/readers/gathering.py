"""Several files as one table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from hsbench.errors import Error, Unsettled
from hsbench.readers import files
from hsbench.readers.bundles import Bundle, split_of
from hsbench.readers.columns import USUAL, listing, plain
from hsbench.readers.sources import Source
from hsbench.storage.dtypes import TEXT

_MOST = 200
Parts = dict[str, pd.DataFrame]


def read(path: Path, options: Mapping[str, Any], is_joined: bool) -> pd.DataFrame:
    """One file. Of two that are joined, either may hold a text or a label on each line, and then blank lines count."""
    source = Source(path, options)
    if is_joined and (lines := files.one_a_line(path, source.layout)) is not None:
        return pd.DataFrame({"1": lines}, range(1, len(lines) + 1), dtype=TEXT)
    return source.raw()


def parts_of(bundle: Bundle, names: Sequence[str], options: Mapping[str, Any], is_joined: bool) -> Parts:
    parts = {}
    for name in names:
        with bundle.file(name) as path:
            parts[name] = read(path, options, is_joined)
    return parts


def unnamed(bundle: Bundle, taken: set[str], options: Mapping[str, Any], is_joined: bool) -> Parts:
    """All the tables but those `taken`, if they are plainly parts of one dataset."""
    if not (names := [name for name in bundle.tables() if name not in taken]):
        raise Error(f"{bundle.name} holds no table of posts.", f"Its files are: {listing(bundle.names) or 'none'}.")

    def ask(why: str) -> Unsettled:
        cause = f"It is not plain which files of {bundle.name} make the dataset: {why}"
        return Unsettled(cause, "List them, by name or glob", bundle.name, {"files": "FILE/FILE"})

    folders = Counter(
        str(PurePosixPath(name).parent) for name in names if name.lower().endswith(".txt") and "/" in name
    )
    if folders and max(folders.values()) > 10 and folders.total() < len(names):
        cause, folder = (
            f"{bundle.name} has {folders.total():,} text files beside its tables.",
            folders.most_common(1)[0][0],
        )
        raise Unsettled(
            cause, "If each is a post, name their folder", bundle.name, {"texts": PurePosixPath(folder).name}
        )
    if len(names) > _MOST:
        raise ask(
            f"it has {len(names):,}, such as {listing(names, 5)}. For a file a post, give their folder as texts=."
        )
    try:
        parts = parts_of(bundle, names, options, is_joined)
    except Error as error:
        if len(names) == 1:
            raise
        raise Error(
            error.cause, f"{error.hint} Or name the files to read with files=, among: {listing(names)}."
        ) from None
    if len({frozenset(map(plain, table)) for table in parts.values()}) > 1:
        raise ask(f"their columns differ. {columns_of(parts)} join= takes one that holds the labels.")
    if len({split_of(name) is None for name in names}) > 1:
        raise ask(f"only some of {listing(names)} are named as parts of a split, so one may hold the others.")
    if len({Path(name.removesuffix(".gz")).with_suffix("") for name in names}) < len(names):
        raise ask(f"{listing(names)} may be the same posts in several formats.")
    return parts


def columns_of(parts: Parts) -> str:
    by_columns: dict[tuple[str, ...], list[str]] = {}
    for name, table in parts.items():
        by_columns.setdefault(tuple(table), []).append(name)
    told = [f"{listing(names, 4)}: {listing(columns, 12)}." for columns, names in by_columns.items()]
    return " ".join(told[:8])


def stacked(parts: Parts) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """One table, with `split` or else `file` from the files' names; and the files that lack each of its columns."""
    if len({table.shape[1] for table in parts.values() if is_headless(table)}) > 1:
        raise Error(
            f"The files have no headers, and their columns differ. {columns_of(parts)}", "Give files that are alike."
        )
    headings: dict[str, str] = {}
    tables = {name: _spelt_as(headings, table) for name, table in parts.items()}
    whole = pd.concat(tables.values())
    lacking = {column: [name for name, table in tables.items() if column not in table] for column in whole}
    if len(tables) > 1:
        lines = pd.Index(
            [f"{line} ({PurePosixPath(name).name})" for name, table in tables.items() for line in table.index]
        )
        whole = whole.fillna("").astype(TEXT).set_axis(lines if lines.is_unique else range(1, len(lines) + 1))
    splits = [split_of(name) for name in tables]
    # Beside a test part, the rest is for training.
    is_split = all(splits) or ("test" in splits and "train" not in splits)
    names = [PurePosixPath(name).name for name in tables]
    if is_split or len(tables) > 1:
        values = (
            [split or "train" for split in splits]
            if is_split
            else names
            if len(set(names)) == len(names)
            else list(tables)
        )
        column = pd.Series(values, dtype=TEXT).repeat([len(table) for table in tables.values()]).set_axis(whole.index)
        # A column of the files' own wins.
        own = next((name for name in whole if plain(name) in USUAL["split"]), "split") if is_split else "file"
        whole = whole.assign(**{own: whole[own].mask(whole[own] == "", column) if own in whole else column})
    return whole, {column: names for column, names in lacking.items() if names}


def _spelt_as(headings: dict[str, str], table: pd.DataFrame) -> pd.DataFrame:
    """The table under the headings of earlier files, where its own differ from those only in case or punctuation."""
    uses = Counter(map(plain, table))
    return table.rename(
        columns={name: headings.setdefault(plain(name), name) for name in table if uses[plain(name)] == 1}
    )


def is_headless(table: pd.DataFrame) -> bool:
    return all(name.isdecimal() for name in table if name not in ("split", "file"))
