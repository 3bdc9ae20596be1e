"""From a request for a dataset to its posts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsbench.data.posts import Dropped, Posts, counted, tidy_rows
from hsbench.data.requests import Request
from hsbench.data.settling import settle
from hsbench.data.target import ORIGINAL, Coding, Target, votes_in
from hsbench.errors import Error, Unsettled, summarise
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.components import Dataset
from hsbench.plugin.contexts import LoaderContext
from hsbench.plugin.registry import Registered
from hsbench.readers import columns, labels, lists, tweets
from hsbench.readers.assembling import Assembly, assemble
from hsbench.readers.recognising import recognise
from hsbench.readers.sources import Source, standardise
from hsbench.readers.values import YES
from hsbench.specs.parameters import with_defaults

_REQUIRED = ("text", "label")
_EXACT = r"^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$"


def load(asked: Request, monitor: Monitor = SILENT, settled: bool = True, seed: int = 0) -> Posts:
    """The posts. Unless `settled`, they are left as they were read, which is what a run of format 1 was made on.

    `seed` is that of `sample=`.
    """
    if isinstance(asked.origin, Registered):
        card = asked.origin.component
        ctx = LoaderContext(0, card.language, card.numbered, monitor)
        read = _from_loader(asked.origin, asked.params, ctx)
        found = {column: column for column in columns.KNOWN if column in read}
        assembly: Assembly | None = Assembly(read, source=card.name, found=found, positive=tuple(card.positive))
        # What a loader takes itself is not done again.
        own = {parameter.name for parameter in asked.origin.parameters} & {"negative", "classes", "sample", "group"}
        params = {key: value for key, value in asked.params.items() if key not in own}
    else:
        ctx = LoaderContext(language=asked.params.get("language", "und").lower().replace("_", "-").partition("-")[0])
        card, params, assembly = Dataset(asked.name, pd.DataFrame, ctx.language), dict(asked.params), None
    try:
        assembly = assembly or _from_files(asked, ctx, settled)
        posts = _posts(asked, params, assembly, card, ctx, settled)
    except Unsettled as problem:
        raise Error(problem.cause, f"{problem.advice}, as in {asked.spelt(problem.wanted)}") from None
    if not settled:
        return posts
    params["group"] = (*card.group, *params.get("group", ()))
    return settle(posts, assembly.table, params, assembly.source).sampled(params.get("sample"), seed)


def _from_files(asked: Request, ctx: LoaderContext, settled: bool) -> Assembly:
    params, mapped = asked.params, Source(Path(), asked.params).mapped
    origin = asked.origin if isinstance(asked.origin, Path) else tweets.from_twarc_csv(numbered(asked.origin))
    shown = origin.name if isinstance(origin, Path) else asked.name

    def check(assembly: Assembly) -> None:
        column = assembly.found["label"]
        Coding.choose(
            labels.tidy(assembly.table[column]),
            _left(params, assembly),
            assembly.positive,
            shown,
            column,
            True,
            assembly.votes,
        )

    if settled:
        assembly = assemble(origin, shown, params, check)
    else:
        read = Source(origin, params).raw() if isinstance(origin, Path) else origin
        assembly = Assembly(
            read, source=shown, found=recognise(read, mapped, shown, _REQUIRED, params.get("positive", ()))
        )
    read = assembly.table
    taken = (_taken(*pair, read, mapped) for pair in assembly.found.items() if columns.is_filled(read[pair[1]]))
    ctx.notes.extend([*assembly.notes, f"Columns: {', '.join(taken)}."])
    ctx.drop("no post with its id", [None] * assembly.unmatched)
    return assembly


def _posts(
    asked: Request, params: Mapping[str, Any], assembly: Assembly, card: Dataset, ctx: LoaderContext, settled: bool
) -> Posts:
    table, heading = standardise(assembly.table, assembly.found, assembly.source), assembly.found["label"]
    if isinstance(asked.origin, Path):
        table = _with_numbers(table)
    if settled:
        table["text"] = lists.as_written(table["text"])

    original = labels.tidy(table["label"])
    left_out = [(reason, labels.tidy(theirs)) for reason, theirs in ctx.drops]
    every = pd.concat([original, *(theirs for _, theirs in left_out if len(theirs))])
    coding = Coding.choose(
        every, _left(params, assembly), assembly.positive, assembly.source, heading, settled, assembly.votes
    )
    if not card.label or params.keys() & {"positive", "negative", "threshold", "classes"}:
        ctx.note(f"Labels: {coding.describe(original)}.")
    dropped: Dropped = {}
    for reason, theirs in left_out:
        dropped = counted(dropped, reason, coding.classes.counted(coding.apply(theirs)))

    names = labels.tidy(table[ORIGINAL]).fillna(original) if ORIGINAL in table else original
    votes, voting = votes_in(table, pd.concat([original, names])) if assembly.votes is None else (assembly.votes, [])
    withheld = [
        name
        for name in dict.fromkeys([*assembly.withheld, *voting, ORIGINAL])
        if name in table and name not in _REQUIRED
    ]
    codes = coding.apply(original)
    if votes is not None:
        tied = (codes == labels.UNLABELLED) & (votes.map(len) > 0).to_numpy()
        codes[tied] = coding.untie(votes[tied], by_sides=assembly.votes is not None and bool(assembly.positive))
    target = Target(coding.classes, codes, names, votes, table[withheld], heading)

    card = replace(card, inferred=(*card.inferred, *_marked_inferred(table)))
    is_loaded = isinstance(asked.origin, Registered)
    # The hash of a user's file covers all of it.
    posts = tidy_rows(asked.name, table.drop(columns=withheld if is_loaded else []), target, card, dropped)
    posts = replace(posts, table=posts.table.drop(columns=withheld, errors="ignore"))
    hidden = [name for name in (*withheld, *target.columns) if not posts.has(name)]
    return replace(
        posts,
        notes=tuple(ctx.notes),
        source=asked.source,
        headings=assembly.found,
        faults={name: Error(f"The column {name} gives the label away, so no feature may read it.") for name in hidden},
        is_outside=isinstance(asked.origin, Registered) and not asked.origin.plugin.is_built_in,
    )


def _left(params: Mapping[str, Any], assembly: Assembly) -> Mapping[str, Any]:
    """The options but for a threshold that has already made the labels."""
    return {
        key: value
        for key, value in params.items()
        if not (key == "threshold" and assembly.positive and assembly.withheld)
    }


def _from_loader(entry: Registered, params: Mapping[str, Any], ctx: LoaderContext) -> pd.DataFrame:
    name = entry.component.name
    if entry.lacks:
        raise Error(f"{name} {entry.lacks}.")
    try:
        table = numbered(pd.DataFrame(entry.component.load(ctx, **with_defaults(name, entry.parameters, params))))
    except Unsettled as problem:
        # Its options are not the user's.
        raise Error(problem.cause, problem.hint) from None
    except Error:
        raise
    except Exception as error:
        raise Error(f"The dataset {name}, of {entry.plugin.origin}, did not load.", summarise(error)) from error
    if absent := [column for column in _REQUIRED if column not in table]:
        raise Error(f"The loader of {name} returned no {absent[0]} column.", "A dataset has `text` and `label`.")
    return table


def numbered(table: pd.DataFrame) -> pd.DataFrame:
    if not table.columns.is_unique:
        raise Error(f"The table has two columns named {table.columns[table.columns.duplicated()][0]}.", "Rename one.")
    return table.set_axis(range(1, len(table) + 1)).rename(columns=str)


def _taken(ours: str, theirs: str, table: pd.DataFrame, mapped: Mapping[str, str]) -> str:
    """How a column is named in a note. One given by number stays so: its heading may be a post."""
    if mapped.get(ours, "").isdecimal():
        return f"{ours}={list(table.columns).index(theirs) + 1}"
    if ours == "label" and "/" in mapped.get(ours, "") and theirs == ours:
        return f"{ours}={mapped[ours]}"
    return ours if theirs == ours else f"{ours}={theirs}"


def _with_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """A file's own columns as numbers, where every value is one that a float holds exactly."""
    typed = {}
    for name, column in table.items():
        # Through Arrow, since pandas' own cost for each column is most of the time of a wide table.
        cells = None if name in columns.KNOWN else pa.array(column.array)
        is_numeric = cells is not None and pc.all(pc.match_substring_regex(cells, _EXACT), min_count=0).as_py()
        typed[name] = np.asarray(pc.cast(cells, pa.float64())) if is_numeric else column.array
    return pd.DataFrame(typed, table.index)


def _marked_inferred(table: pd.DataFrame) -> list[str]:
    marks = {"age": "age_inferred", "gender": "gender_inferred", "location": "country_inferred"}
    return [column for column, mark in marks.items() if mark in table and labels.tidy(table[mark]).isin(YES).any()]
