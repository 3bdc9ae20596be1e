"""A dataset's card, and its authors by class."""

from collections.abc import Iterator

from hsbench.analysis.describe import Description
from hsbench.data.classes import Classes
from hsbench.reports import document as doc
from hsbench.reports.document import Block, Entry, Plot, Report, Table

_CLASSES = ("hate", "other")
_FLAGS = {"geo_enabled": "geotagging on", "default_profile": "default profile", "default_image": "default image"}
_MOST_LABELS = 20
_CARD = {
    "concept": "Its label is about",
    "label": "Hate is",
    "faults": "Known faults:",
    "licence": "Licence:",
    "citation": "Cite:",
}


def view(found: Description) -> Report:
    title = doc.titled(found.dataset, found.language, found.synthetic)
    sizes: list[list[Entry]] = [
        [
            unit,
            *(doc.number(counts[kind], ",") for kind in _CLASSES),
            doc.number(counts["hate"] / sum(counts.values()), ".1%"),
        ]
        for unit, counts in (("posts", found.posts), ("authors", found.authors))
        if counts
    ]
    notes = [f"{lead} {told.removesuffix('.')}." for key, lead in _CARD.items() if (told := getattr(found, key))]
    notes += [*found.notes, *doc.dropped_notes(found.dropped)]
    caption = "An author with any hateful post counts as hateful." if found.authors else "No authors are known."
    blocks: list[Block] = []
    if not Classes(tuple(found.classes), found.positive).is_plain:
        total = sum(found.classes.values())
        classes: list[list[Entry]] = [
            [name, doc.number(size, ","), doc.number(size / total, ".1%")] for name, size in found.classes.items()
        ]
        blocks.append(
            Table(f"Classes of {title}", "", ["class", ">posts", ">share"], classes, () if found.positive else notes)
        )
    if found.positive:
        blocks.append(Table(title, caption, ["", ">hate", ">other", ">share of hate"], sizes, notes))
    blocks += [_labels(found), *_groups(found), *_numbers(found)]
    for each in found.scatters:
        top = max((max(point[:2]) for points in each.points.values() for point in points), default=1)
        ticks = {float(power): f"{10**power:,}" if power else "0" for power in range(int(top) + 1)}
        blocks.append(Plot("Authors on a logarithmic grid", each.x, each.y, each.points, ticks, lines=False))
    rows = [
        {
            "table": block.title,
            "row": doc.as_text(row[0]).value,
            "column": name,
            "value": cell.value if cell.number is None else cell.number,
        }
        for block in blocks
        if isinstance(block, Table)
        for row in block.rows
        for name, cell in zip(block.headings[1:], map(doc.as_text, row[1:]), strict=True)
    ]
    return Report(title, blocks, found, rows)


def _labels(found: Description) -> Table:
    shown, rest = list(found.labels.items())[:_MOST_LABELS], list(found.labels.values())[_MOST_LABELS:]
    shown += [(f"({doc.counted(len(rest), 'more label')})", sum(rest))] * bool(rest)
    rows: list[list[Entry]] = [[name[:60], doc.number(size, ",")] for name, size in shown]
    notes = []
    if (raters := found.agreement) and raters.raters:
        notes.append(
            f"Raters' agreement: Fleiss' kappa is {doc.number(raters.kappa, '.2f').value}, over the "
            f"{raters.posts:,} posts with {raters.raters} votes. {raters.unanimous:.0%} of the posts "
            "with several votes are unanimous."
        )
    caption = "Before any row is dropped. A post with several counts under each."
    return Table("Labels as they were read", caption, ["label", ">rows"], rows, notes)


def _groups(found: Description) -> Iterator[Table]:
    for column, groups in found.groups.items():
        totals = {kind: sum(row.authors[kind] for row in groups.values) or 1 for kind in _CLASSES}
        rows: list[list[Entry]] = [
            [
                row.value,
                *(doc.number(unit[kind], ",") for unit in (row.posts, row.authors) for kind in _CLASSES),
                *(doc.number(row.authors[kind] / totals[kind], ".1%") for kind in _CLASSES),
            ]
            for row in groups.values
        ]
        columns = [
            column,
            ">hateful posts",
            ">other posts",
            ">hateful authors",
            ">other authors",
            ">of hateful authors",
            ">of other authors",
        ]
        caption = (
            f"Effect size, over authors with a known value: Cramér's V = {doc.number(groups.cramers_v, '.2f').value}"
        )
        yield Table(f"By {column}" + " (inferred)" * (column in found.inferred), caption, columns, rows)


def _numbers(found: Description) -> Iterator[Table]:
    def quartiles(three: list[float] | None) -> list[Entry]:
        return [doc.number(three[1] if three else None, ",.0f"), doc.span(three[::2] if three else None, ",.0f")]

    if found.counts:
        rows: list[list[Entry]] = [
            [
                name,
                *(entry for kind in _CLASSES for entry in quartiles(each.quartiles.get(kind))),
                doc.number(each.cliffs_delta, "+.2f"),
            ]
            for name, each in found.counts.items()
        ]
        columns = ["", ">hateful: median", ">quartiles", ">other: median", ">quartiles", ">Cliff's delta"]
        yield Table(
            "Network and activity",
            "Over authors. A positive effect means that hateful authors have more.",
            columns,
            rows,
        )
    if found.flags:
        rows = [
            [
                _FLAGS[name],
                *(doc.number(each.shares.get(kind), ".1%") for kind in _CLASSES),
                doc.number(each.cohens_h, "+.2f"),
            ]
            for name, each in found.flags.items()
        ]
        yield Table("Profile", "Shares of authors.", ["", ">hateful", ">other", ">Cohen's h"], rows)
