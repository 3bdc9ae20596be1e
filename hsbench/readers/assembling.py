"""From files as they are published to one table with a text and a label: gather, join, vote, label."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from hsbench.errors import Error, Unsettled
from hsbench.readers import ballots, labels
from hsbench.readers.columns import KNOWN, listing, locate, plain
from hsbench.readers.layouts import Laid, Origin, lay
from hsbench.readers.recognising import recognise
from hsbench.readers.sources import READING
from hsbench.specs.parameters import Parameter

ASSEMBLING = [
    *(Parameter(name, tuple[str, ...], ()) for name in ("files", "votes")),
    *(Parameter(name, str, None) for name in ("join", "texts")),
    Parameter("unmatched", Literal["refuse", "drop"], "refuse"),
    *READING,
]


@dataclass
class Assembly(Laid):
    """A table under its own headings, of which `found` names the known ones.

    `positive` are labels that were made to mean hate, and `withheld` the columns from which labels were made.
    """

    source: str = ""
    found: dict[str, str] = field(default_factory=dict)
    votes: pd.Series | None = None
    positive: tuple[str, ...] = ()
    withheld: list[str] = field(default_factory=list)

    def require(self, columns: Sequence[str]) -> None:
        for name in (name for name in columns if name in self.lacking):
            cause = f"The files of {self.source} differ in their columns: {listing(self.lacking[name])} has no {name}."
            raise Error(cause, "Give them the same headings, or name those that have it with files=.")

    def relabel(self, made: pd.Series, sources: Sequence[str]) -> None:
        """Take new labels. Whatever they were made from, or replace, is withheld from features."""
        renamed = {"label": "label'"} if "label" in self.table else {}
        old = dict.fromkeys([*sources, *filter(None, [self.found.get("label")]), *renamed])
        self.withheld += [renamed.get(name, name) for name in old if name in self.table]
        self.table = self.table.rename(columns=renamed).assign(label=made.fillna(""))
        self.found["label"] = self.mapped["label"] = "label"
        self.lacking = {name: files for name, files in self.lacking.items() if name != "label"}


def assemble(
    origin: Origin, source: str, options: Mapping[str, Any], check: Callable[[Assembly], Any] | None = None
) -> Assembly:
    """One error holds all that is unsettled. For that, `check` raises if it is not plain what the labels mean."""
    assembly = Assembly(**vars(lay(origin, source, options)), source=source)
    assembly.mapped = {name: value for name, value in options.items() if name in KNOWN} | assembly.mapped
    _of_several_columns(assembly, options.get("threshold"))
    wanted, problems = [name for name in options.get("votes", ()) if name], list[Unsettled]()
    with _noting(problems):
        _find(assembly, "text", options)
    has_text, earlier = not problems, len(problems)
    if assembly.mapped.get("label") or not wanted:
        with _noting(problems):
            _find(assembly, "label", options)
    # The rest is worked out as if the advice were taken, to learn what else will be needed.
    if problems[earlier:] and (suggested := ballots.suggested(assembly.table, problems[-1].candidates)):
        cause, wanted = f"{source} has no label column, but it has raters' votes.", suggested.split("/")
        problems[-1] = Unsettled(cause, "Take their majority", source, {"votes": suggested})
    is_labelled = not problems[earlier:] and not wanted
    if has_text and (wanted or is_labelled):
        with _noting(problems):
            _vote(assembly, wanted, options)
        column = assembly.found.get("label")
        is_labelled = column is not None and not (problems and ballots.are_lists(assembly.table[column]))
    if problems and check and is_labelled:
        with _noting(problems):
            check(assembly)
    if problems:
        raise Unsettled.together(problems)
    return assembly


@contextmanager
def _noting(problems: list[Unsettled]) -> Iterator[None]:
    try:
        yield
    except Unsettled as problem:
        problems.append(problem)


def _find(assembly: Assembly, column: str, options: Mapping[str, Any]) -> None:
    listed = [name for key in ("positive", "classes") for name in options.get(key, ()) if name.lower() != "all"]
    known = {name: heading for name, heading in assembly.found.items() if name == "text"}
    try:
        assembly.found = recognise(assembly.table, assembly.mapped | known, assembly.source, [column], listed)
    except Unsettled as problem:
        assembly.require(problem.candidates)
        raise
    assembly.require([assembly.found[column]])
    if column == "label" and assembly.parts is not None and len(assembly.parts) == len(assembly.table):
        _require_one_convention(assembly)


def _require_one_convention(assembly: Assembly) -> None:
    cells = assembly.table[assembly.found["label"]].groupby(assembly.parts)
    used = {name: set(own) for name, each in cells if 1 < len(own := labels.tidy(each).dropna().unique()) <= 20}
    for one, other in (pair for pair in combinations(used, 2) if used[pair[0]].isdisjoint(used[pair[1]])):
        told = " and ".join(f"{Path(name).name} has {listing(sorted(used[name]), 5)}" for name in (one, other))
        raise Error(f"The files of {assembly.source} share no label: {told}.", "Spell the labels alike in all of them.")


def _of_several_columns(assembly: Assembly, threshold: float | None) -> None:
    """Under `label=a/b/c`, a post's label is the set of those columns in which it has a 1."""
    given, table = assembly.mapped.get("label", ""), assembly.table
    if "/" not in given or plain(given) in [plain(name) for name in table if "/" in name]:
        return
    columns = list(dict.fromkeys(locate(name, list(table), assembly.source) for name in given.split("/")))
    assembly.require(columns)
    made, assembly.positive = labels.of_flags(table[columns], assembly.source, threshold)
    assembly.relabel(made, columns)


def _vote(assembly: Assembly, wanted: Sequence[str], options: Mapping[str, Any]) -> None:
    table, found, source = assembly.table, assembly.found, assembly.source
    columns, key = ballots.columns_of(table, wanted, source) if wanted else ([], "")
    assembly.require(columns)
    is_by_rows = "votes" not in options and not columns and ballots.are_rows(table, found)
    if not columns and not is_by_rows:
        if "votes" not in options and (count := ballots.disputed(table, found)):
            cause = f"{count:,} posts of {source} stand in several rows with differing labels, as votes would."
            advice = "Take their majority, or write votes= alone if the rows are not votes"
            raise Unsettled(cause, advice, source, {"votes": found["label"]})
        if "votes" not in options and ballots.are_lists(table[found["label"]]):
            cause = f"The lists in the column {found['label']} of {source} repeat their items, as raters' votes do."
            advice = "Take their majority, or write votes= alone if they are sets of labels"
            raise Unsettled(cause, advice, source, {"votes": found["label"]})
        return
    columns = columns or [found["label"]]
    if len(columns) > 1:
        assembly.votes = ballots.in_columns(table, columns)
    elif not is_by_rows and (key or not ballots.mostly_repeat(ballots.posts_of(table, found)[0])):
        assembly.votes = ballots.in_lists(table[columns[0]], key, source)
    if assembly.votes is None:
        assembly.table, assembly.votes = ballots.in_rows(table, found, columns[0], source)
        assembly.found = {ours: theirs for ours, theirs in found.items() if theirs in assembly.table}
        gone = [name for name in table if name not in (*assembly.table, *columns)]
        left_out = f" Left out, as they differ by rater: {listing(gone, 8)}." * bool(gone)
        assembly.notes.append(f"Its {len(table):,} rows are votes on {len(assembly.table):,} posts.{left_out}")
    if assembly.mapped.get("label") and assembly.found.get("label") not in (None, *columns):
        assembly.withheld += [name for name in columns if name in assembly.table]
        return
    assembly.relabel(
        ballots.majorities(assembly.votes, None if assembly.positive else options.get("threshold")), columns
    )
    # Several columns are counted, not named: they may bear the raters' names.
    where = f"the column {columns[0]}" if len(columns) == 1 else f"{len(columns)} columns"
    assembly.notes.append(f"Each label is the majority of the votes in {where}.")
