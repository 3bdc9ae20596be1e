"""What a report is made of, and how its numbers are written."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Tone = Literal["", "best", "strong", "good", "warn", "bad", "dim"]
TONES: dict[str, Tone] = {"pass": "good", "warn": "warn", "fail": "bad", "skip": "dim"}
BOLD = ("best", "strong")
NONE = "–"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Text:
    """Text with a tone and, for a table that sorts, the number that it stands for."""

    value: str
    tone: Tone = ""
    number: float | None = None


@dataclass(frozen=True)
class Bar:
    """A score inside its interval. Formats that cannot draw leave its column out."""

    label: str
    low: float
    score: float
    high: float
    tone: Tone = ""
    is_mean: bool = False

    @classmethod
    def of(
        cls,
        label: str,
        score: float | None,
        interval: Sequence[float | None] | None,
        tone: Tone = "",
        is_mean: bool = False,
    ) -> "Bar":
        low, high = interval if interval and span(interval).value else (score, score)
        return cls(label, low or 0.0, score or 0.0, high or 0.0, tone, is_mean)


Entry = str | Text | Bar


@dataclass(frozen=True)
class Table:
    """A column whose name starts with `>` holds numbers. The first `keys` columns name a row.

    `caption` says what the numbers are. `mark` is a named value to draw beside the bars. `legend` explains the
    marks, for a format in which each table must stand alone. The `spare` columns are left out where room is short.
    Bars `of_gains` are drawn about a line at zero.
    """

    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    notes: Sequence[str] = ()
    keys: int = 1
    mark: tuple[str, float] | None = None
    legend: str = ""
    spare: Sequence[int] = ()
    of_gains: bool = False

    @property
    def headings(self) -> list[str]:
        return [column.removeprefix(">") for column in self.columns]

    def is_numeric(self, column: int) -> bool:
        return self.columns[column].startswith(">")

    @property
    def bars(self) -> list[Bar]:
        return [entry for row in self.rows for entry in row if isinstance(entry, Bar)]

    def is_drawn(self, column: int) -> bool:
        return any(isinstance(row[column], Bar) for row in self.rows)

    @property
    def written(self) -> list[int]:
        return [column for column in range(len(self.columns)) if not self.is_drawn(column)]


@dataclass(frozen=True)
class Plot:
    """Named series of points: (x, y, low, high) on lines, or (x, y, weight) in a scatter."""

    title: str
    x: str
    y: str
    series: Mapping[str, Sequence[Sequence[float]]]
    ticks: Mapping[float, str]
    lines: bool = True


@dataclass(frozen=True)
class Heatmap:
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]


Block = Table | Plot | Heatmap | Text


@dataclass(frozen=True)
class Report:
    """`data` is the JSON form and `rows` the CSV form. `details` are the further blocks that a page has room for.

    `lead` is the answer, from its main point down. A document opens with it, and a terminal ends on it. `closing`
    comes last everywhere.
    """

    title: str
    blocks: Sequence[Block]
    data: Any
    rows: Sequence[Mapping[str, Any]]
    details: Sequence[Block] = ()
    lead: Sequence[Block] = ()
    closing: Sequence[Block] = ()

    @property
    def in_order(self) -> list[Block]:
        return [*self.lead, *self.blocks, *self.closing]


def as_text(entry: Entry) -> Text:
    return entry if isinstance(entry, Text) else Text(entry if isinstance(entry, str) else "")


def printable(text: str) -> str:
    """One line, with anything that could drive a terminal or reorder text spelt out."""
    return _CONTROL.sub(lambda match: " " if match[0] in "\n\r\t" else ascii(match[0])[1:-1], text)


def number(value: float | None, form: str = ".3f", tone: Tone = "") -> Text:
    if value is None or math.isnan(value):
        return Text(NONE, "dim")
    return Text(format(value, form), tone, value)


def span(bounds: Sequence[float | None] | None, form: str = ".3f") -> Text:
    if not bounds or any(bound is None or math.isnan(bound) for bound in bounds):
        return Text("")
    return Text((" to " if "+" in form else "–").join(format(bound, form) for bound in bounds), "dim", bounds[0])


def bound(value: float, form: str = ".3f") -> str:
    """One end of an interval, with another digit if it would read as zero."""
    return format(value, form.replace("3", "4") if 0 < abs(value) < 0.0005 else form)


def p_value(value: float | None) -> Text:
    return Text("<0.001", "", value) if value is not None and value < 0.001 else number(value)


def stars(p: float | None) -> str:
    return "" if p is None else "*" * sum(p < level for level in (0.05, 0.01, 0.001))


def gain(delta: float | None, p: float | None) -> Text:
    """A difference with its stars, and with room for all three."""
    if delta is None or math.isnan(delta):
        return number(None)
    return Text(f"{delta:+.3f}{stars(p):<3}", "" if not stars(p) else "good" if delta > 0 else "bad", delta)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sized(classes: Mapping[str, int], is_plain: bool) -> str:
    """A dataset's posts, and how many are hateful or of each class."""
    posts, each = (
        counted(sum(classes.values()), "post"),
        ", ".join(f"{size:,} {name}" for name, size in classes.items()),
    )
    return f"{posts}, {classes['hate']:,} hateful" if is_plain else f"{posts} ({each})"


def confusion_table(
    title: str,
    systems: Mapping[str, Sequence[Sequence[int]]],
    classes: Sequence[str] = ("other", "hate"),
    caption: str = "",
    posts: int | None = None,
) -> Table:
    """Given the number of test `posts`, a system that answered them several times is shown by its mean."""
    order = [1, 0] if tuple(classes) == ("other", "hate") else range(len(classes))
    rows: list[list[Entry]] = []
    for name, matrix in systems.items():
        times = round(sum(map(sum, matrix)) / posts) if posts else 1
        for label in order:
            counts = (number(matrix[label][said] / times, ",.1f" if times > 1 else ",.0f") for said in order)
            rows.append([Text(name, "" if label == order[0] else "dim"), classes[label], *counts])
        caption = caption or "Counts with a decimal are means over repeats or seeds." * (times > 1)
    return Table(title, caption, ["system", "label", *(f">predicted {classes[said]}" for said in order)], rows, keys=2)


def by_class(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)


def dropped_notes(dropped: Mapping[str, Mapping[str, int]], verb: str = "Dropped") -> list[str]:
    told = []
    for reason, counts in dropped.items():
        told.append(f"{sum(counts.values()):,} ({reason}: {by_class(counts)})")
    return [f"{verb}: {'; '.join(told)}."] if told else []


def titled(name: str, language: str = "und", synthetic: bool = False) -> str:
    marks = [mark for mark in (language != "und" and language, synthetic and "synthetic") if mark]
    return f"{name} ({', '.join(marks)})" if marks else name
