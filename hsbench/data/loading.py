"""From what a user gives as a dataset (a name, a file or a DataFrame) to its posts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsbench.data.posts import Dropped, Posts, counted, tidy_rows
from hsbench.data.settling import settle
from hsbench.data.target import ORIGINAL, Coding, Target, columns_of_votes
from hsbench.errors import Error, summarise
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.components import Dataset
from hsbench.plugin.contexts import LoaderContext
from hsbench.plugin.registry import Registered, Registry
from hsbench.readers import columns, labels, tweets
from hsbench.readers.files import stem_of
from hsbench.readers.recognising import recognise
from hsbench.readers.sources import READING, Source, standardise
from hsbench.readers.values import YES
from hsbench.specs.options import unbased
from hsbench.specs.parameters import Parameter, bind, from_home, with_defaults
from hsbench.specs.syntax import Spec, parse

_COMMON = [Parameter("as", str, None), Parameter("positive", tuple[str, ...], ()), Parameter("threshold", float, None)]
_COMMON += [Parameter("group", tuple[str, ...], ()), Parameter("classes", tuple[str, ...], ())]
_OF_FILES = [*_COMMON, Parameter("language", str, "und"), *READING]
_REQUIRED = ("text", "label")
_EXACT = r"^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$"


@dataclass(frozen=True)
class Request:
    """A dataset that has been named and checked, but not yet read."""

    name: str
    origin: Registered | Path | pd.DataFrame
    params: Mapping[str, Any]

    @property
    def source(self) -> dict[str, Any] | None:
        """The mapping that names this dataset again; none for a DataFrame."""
        if isinstance(self.origin, Registered):
            return {"name": self.origin.component.name, **self.params}
        return {"file": self.origin, **self.params} if isinstance(self.origin, Path) else None

    def is_same(self, other: "Request") -> bool:
        return self.source == other.source and (self.source is not None or self.origin is other.origin)


def request(given: Any, registry: Registry) -> Request:
    given, base = unbased(given)
    if isinstance(given, Dataset):
        return Request(given.name, registry.adopt(given, "dataset"), {})
    if isinstance(given, pd.DataFrame):
        given = {"data": given}
    if isinstance(given, Mapping) and isinstance(given.get("data"), pd.DataFrame):
        params = bind("the DataFrame", _OF_FILES, {key: given[key] for key in given if key != "data"}, base)
        return Request(params.get("as") or "posts", given["data"], params)
    # A file whose name merely looks like options is still that file.
    literal = isinstance(given, str) and ":" in given and (base / given).is_file()
    spec = Spec(given) if literal else parse(given)
    path = (base / from_home(spec.name)).absolute()
    is_path = isinstance(given, Path) or path.is_file() or Path(spec.name).suffix or len(Path(spec.name).parts) > 1
    if spec.name in registry.names("dataset") or not is_path:
        entry = registry.find("dataset", spec.name)
        params = bind(spec.name, [*entry.parameters, *_COMMON], spec.options, base)
        return Request(params.get("as") or spec.name, entry, params)
    if not path.is_file():
        cause = f"{spec.name} is a folder." if path.is_dir() else f"There is no file {path}."
        raise Error(cause, "Give a file of posts, or a name from `hsbench list datasets`.")
    params = bind(path.name, _OF_FILES, spec.options, base)
    return Request(params.get("as") or stem_of(path), path, params)


def load(asked: Request, monitor: Monitor = SILENT, settled: bool = True) -> Posts:
    """The posts. Unless `settled`, they are left as they were read, which is what a run of format 1 was made on."""
    params = asked.params
    if isinstance(asked.origin, Registered):
        card, shown = asked.origin.component, asked.origin.component.name
        ctx = LoaderContext(0, card.language, card.numbered, monitor)
        read = _from_loader(asked.origin, params, ctx)
        found = {column: column for column in columns.KNOWN if column in read}
    else:
        ctx = LoaderContext(language=params.get("language", "und").lower().replace("_", "-").partition("-")[0])
        card = Dataset(asked.name, pd.DataFrame, ctx.language)
        if isinstance(asked.origin, Path):
            read, shown = Source(asked.origin, params).raw(), asked.origin.name
        else:
            read, shown = tweets.from_twarc_csv(numbered(asked.origin)), asked.name
        mapped = Source(Path(), params).mapped
        listed = [name for name in params.get("classes", ()) if name.lower() != "all"]
        found = recognise(read, mapped, shown, _REQUIRED, params.get("positive") or listed)
        taken = (
            _taken(ours, theirs, read, mapped) for ours, theirs in found.items() if columns.is_filled(read[theirs])
        )
        ctx.note(f"Columns: {', '.join(taken)}.")
    table = standardise(read, found, shown)
    if isinstance(asked.origin, Path):
        table = _with_numbers(table)

    original = labels.tidy(table["label"])
    left_out = [(reason, labels.tidy(theirs)) for reason, theirs in ctx.drops]
    every = pd.concat([original, *(theirs for _, theirs in left_out)])
    coding = Coding.choose(every, params, card.positive, shown, found["label"])
    if not card.label or params.keys() & {"positive", "threshold", "classes"}:
        ctx.note(f"Labels: {coding.describe(original)}.")
    dropped: Dropped = {}
    for reason, theirs in left_out:
        dropped = counted(dropped, reason, coding.classes.counted(coding.apply(theirs)))

    names = labels.tidy(table[ORIGINAL]).fillna(original) if ORIGINAL in table else original
    cast = columns_of_votes(table, pd.concat([original, names]))
    target = Target(coding.classes, coding.apply(original), names, table[cast], found["label"])
    answers = [*cast, *[ORIGINAL] * (ORIGINAL in table)]
    card = replace(card, inferred=(*card.inferred, *_marked_inferred(table)))
    is_loaded = isinstance(asked.origin, Registered)
    # The hash of a user's file covers all of it.
    posts = tidy_rows(asked.name, table.drop(columns=answers if is_loaded else []), target, card, dropped)
    posts = replace(
        posts,
        table=posts.table.drop(columns=answers, errors="ignore"),
        notes=tuple(ctx.notes),
        source=asked.source,
        headings=found,
        faults={name: Error(f"The column {name} gives the label away, so no feature may read it.") for name in answers},
        is_outside=isinstance(asked.origin, Registered) and not asked.origin.plugin.is_built_in,
    )
    return settle(posts, read, params, shown) if settled else posts


def _from_loader(entry: Registered, params: Mapping[str, Any], ctx: LoaderContext) -> pd.DataFrame:
    name = entry.component.name
    if entry.lacks:
        raise Error(f"{name} {entry.lacks}.")
    try:
        table = numbered(pd.DataFrame(entry.component.load(ctx, **with_defaults(name, entry.parameters, params))))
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
