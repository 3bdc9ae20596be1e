"""A cell's errors, weights and terms."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from msgspec import structs

from hsbench.analysis.explain import Explanation, Mistake
from hsbench.reports import document as doc
from hsbench.reports.document import Block, Entry, Report, Table, Text

_ERRORS = {"false_positives": "Most confident false positives", "false_negatives": "Most confident false negatives"}
_ERRORS |= {"mixed_up": "Other confident errors"}


def view(explained: Sequence[Explanation]) -> Report:
    blocks = [block for found in explained for block in _blocks(found)]
    rows = [
        {"cell": found.cell, "error": kind, **structs.asdict(error)}
        for found in explained
        for kind in _ERRORS
        for error in getattr(found, kind)
    ]
    return Report("hsbench explanation", blocks, {"cells": explained}, rows)


def _terms(terms: Sequence[tuple[str, int]]) -> str:
    return ", ".join(f"{term} ({count:,})" for term, count in terms) or doc.NONE


def _errors(title: str, errors: Sequence[Mistake], named: bool) -> Table:
    rows: list[list[Entry]] = [
        [error.id, doc.number(error.score, "+.2f"), *[str(error.label), str(error.prediction)] * named, error.text]
        for error in errors
    ]
    return Table(title, "" if rows else "None.", ["id", ">score", *["label", "predicted"] * named, "post"], rows)


def _weights(weights: Mapping[str, Sequence[tuple[str, float]]] | None) -> Table:
    if not weights:
        return Table("Heaviest features", "This model has no weight for each feature.", [], [])
    rows: list[list[Entry]] = [
        [entry for name, weight in row for entry in (name, doc.number(weight, "+.2f"))]
        for row in zip_longest(*weights.values(), fillvalue=("", None))
    ]
    sides = (
        ["towards hate", "away from hate"]
        if list(weights) == ["hate", "other"]
        else [f"towards {name}" for name in weights]
    )
    columns = [heading for side in sides for heading in (side, ">weight")]
    return Table("Heaviest features", "From a refit on all the training posts.", columns, rows)


def _blocks(found: Explanation) -> list[Block]:
    kinds = [*list(_ERRORS)[:2] * bool(found.positive), *["mixed_up"] * bool(found.mixed_up or not found.positive)]
    blocks: list[Block] = [Text(doc.titled(found.cell, synthetic=found.synthetic), "best")]
    blocks += [
        *(_errors(_ERRORS[kind], getattr(found, kind), len(found.classes) > 2) for kind in kinds),
        _weights(found.weights),
    ]
    if not found.positive:
        return blocks
    rows: list[list[Entry]] = [["all", doc.number(found.flagged, ","), doc.number(1, ".1%"), _terms(found.terms)]]
    rows += [
        [
            f"{each.by}{' (inferred)' * each.inferred}: {each.group}",
            doc.number(each.posts, ","),
            doc.number(each.share, ".1%"),
            _terms(each.terms),
        ]
        for each in found.groups
    ]
    caption = "In brackets, the number of posts with the term." + (
        "" if found.listed else " --terms FILE counts your own list."
    )
    columns = ["group", ">posts", ">share", "commonest listed terms" if found.listed else "commonest words"]
    return [*blocks, Table("Posts predicted hateful", caption, columns, rows)]
