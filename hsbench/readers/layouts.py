"""A dataset's files as one table: gathered from a folder or a zip, and joined to what is published apart."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hsbench.errors import Error
from hsbench.readers import gathering, joining
from hsbench.readers.bundles import Bundle, is_bundle
from hsbench.readers.columns import KNOWN, listing, plain
from hsbench.readers.joining import Join
from hsbench.readers.recognising import holds_prose

Origin: TypeAlias = Path | Sequence[Path] | pd.DataFrame
Members = tuple[Bundle, list[str]]


@dataclass
class Laid:
    """`mapped` are the known columns that the layout itself settles. `lacking` has the files without each column.

    `parts` has each gathered row's file, and `unmatched` is the number of joined rows that had no post.
    """

    table: pd.DataFrame
    mapped: dict[str, str] = field(default_factory=dict)
    lacking: Mapping[str, list[str]] = field(default_factory=dict)
    parts: np.ndarray | None = None
    unmatched: int = 0
    notes: list[str] = field(default_factory=list)


def lay(origin: Origin, source: str, options: Mapping[str, Any]) -> Laid:
    """`join` and `texts` among the options are paths, or names inside the folder or zip."""
    join, texts, drops = options.get("join"), options.get("texts"), options.get("unmatched") == "drop"
    with ExitStack() as stack:
        bundle = _bundle(origin, source, stack)
        if options.get("files") and not bundle:
            raise Error(f"files= picks from a folder or a zip, and {source} is neither.", "Give its folder.")
        joined = _members(bundle, join, "join", stack) if isinstance(join, str | Path) else None
        written = _members(bundle, texts, "texts", stack) if texts else None
        if bundle:
            taken = {name for each in (joined, written) if each and each[0] is bundle for name in each[1]}
            taken |= {name for each in (join, texts) if isinstance(each, Path) for name in bundle.holds(each)}
            laid = _gathered(bundle, taken, options if isinstance(origin, Path) else {"files": ["*"], **options})
        else:
            laid = Laid(gathering.read(origin, options, join is not None) if isinstance(origin, Path) else origin)
        if join is not None:
            other, name = (_joined(joined, options, bool(bundle)), Path(join).name) if joined else (join, "join=")
            _join(
                laid,
                other.rename(columns=str),
                Join((source, name), options.get("id"), drops, bool(options.get("votes"))),
                options,
            )
        if written:
            laid.table, key = joining.with_texts(laid.table, *written, source, options, drops)
            laid.mapped |= {"id": key, "text": "text"}
    return laid


def _join(laid: Laid, other: pd.DataFrame, join: Join, options: Mapping[str, Any]) -> None:
    """Where only some parts lack the joined column, as a test part lacks its labels, it fills in theirs."""
    table, other = laid.table, _as_lacking(laid, other, options.get("label", ""))
    filled = [name for name in other if name in laid.lacking]
    if filled and laid.parts is not None:
        lacks = np.isin(laid.parts, laid.lacking[filled[0]])
        whole, key, laid.unmatched = join.of(table[lacks].drop(columns=filled), other)
        laid.table = pd.concat([table[~lacks], whole]).fillna("")
        laid.parts = np.r_[laid.parts[~lacks], laid.parts[lacks]]
        laid.lacking = {name: files for name, files in laid.lacking.items() if name not in filled}
    else:
        laid.table, key, laid.unmatched = join.of(table, other)
    laid.mapped |= {"id": key} if key and not holds_prose(laid.table[key]) else {}
    laid.notes.append(f"Joined {f'by {key}' if key else 'line by line'}: {join.names[1]}.")


def _as_lacking(laid: Laid, other: pd.DataFrame, label: str) -> pd.DataFrame:
    """A table with no header, with its last column named after the one that some parts lack and that has its values."""
    if not laid.lacking or not gathering.is_headless(other):
        return other
    last = [name for name in other if name.isdecimal()][-1]
    alike = [name for name in laid.lacking if other[last].isin(laid.table[name]).all()]
    alike = [name for name in alike if plain(name) == plain(label)] or alike
    return other.rename(columns={"1": "id", last: alike[0]}) if len(alike) == 1 else other


def _bundle(origin: Origin, source: str, stack: ExitStack) -> Bundle | None:
    if isinstance(origin, Path):
        return stack.enter_context(Bundle.opened(origin)) if is_bundle(origin) else None
    return None if isinstance(origin, pd.DataFrame) else Bundle.of_files(source, origin)


def _members(bundle: Bundle | None, given: str | Path, option: str, stack: ExitStack) -> Members:
    if isinstance(given, str) and bundle:
        if names := bundle.choose(given.split("/"), option) if option == "join" else bundle.inside(given):
            return bundle, names
    elif is_bundle(path := Path(given)):
        own = stack.enter_context(Bundle.opened(path))
        return own, own.tables() if option == "join" else own.names
    elif path.is_file() and option == "join":
        return Bundle.of_files(path.name, [path]), [path.name]
    raise Error(
        f"There is no {'file' if option == 'join' else 'folder'} {given}, which {option}= names.", "Check its spelling."
    )


def _gathered(bundle: Bundle, taken: set[str], options: Mapping[str, Any]) -> Laid:
    is_joined = options.get("join") is not None
    if options.get("files"):
        named = bundle.choose(options["files"], "files")
        parts = gathering.parts_of(bundle, [name for name in named if name not in taken] or named, options, is_joined)
    else:
        # Beside a file for each post, other text files are posts too.
        taken |= {
            name for name in bundle.names if options.get("texts") and name.lower().endswith(".txt") and "/" in name
        }
        parts = gathering.unnamed(bundle, taken, options, is_joined)
    table, lacking = gathering.stacked(parts)
    return Laid(
        table,
        lacking=lacking,
        parts=np.repeat(list(parts), list(map(len, parts.values()))),
        notes=[f"Files: {listing([Path(name).name for name in parts], 8)}."],
    )


def _joined(members: Members, options: Mapping[str, Any], has_parts: bool) -> pd.DataFrame:
    """It may have another separator, or lack a header, and a column's number is not one of its own."""
    shared = {
        name: value
        for name, value in options.items()
        if name in ("encoding", "quotes") or (name in KNOWN and not value.isdecimal())
    }
    parts = gathering.parts_of(*members, shared, is_joined=True)
    if not parts:
        raise Error(f"{members[0].name} holds no table to join.")
    return gathering.stacked(parts)[0] if has_parts or len(parts) > 1 else next(iter(parts.values()))
