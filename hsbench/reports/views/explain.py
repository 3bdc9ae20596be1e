"""A cell's errors, weights and terms."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from hsbench.reports import document as doc
from hsbench.reports.document import Block, Entry, Report, Table, Text

_ERRORS = {"false_positives": "Most confident false positives", "false_negatives": "Most confident false negatives"}


def view(explained: Sequence[Mapping[str, Any]]) -> Report:
    blocks = [block for found in explained for block in _blocks(found)]
    rows = [
        {"cell": found["cell"], "error": kind, **error}
        for found in explained
        for kind in _ERRORS
        for error in found[kind]
    ]
    return Report("hsbench explanation", blocks, {"cells": explained}, rows)


def _terms(terms: Sequence[tuple[str, int]]) -> str:
    return ", ".join(f"{term} ({count:,})" for term, count in terms) or doc.NONE


def _blocks(found: Mapping[str, Any]) -> list[Block]:
    blocks: list[Block] = [Text(doc.titled(found["cell"], synthetic=found["synthetic"]), "best")]
    for kind, title in _ERRORS.items():
        errors: list[list[Entry]] = [
            [error["id"], doc.number(error["score"], "+.2f"), error["text"]] for error in found[kind]
        ]
        blocks.append(Table(title, "" if errors else "None.", ["id", ">score", "post"], errors))
    if weights := found["weights"]:
        pairs = zip_longest(weights["hate"], weights["other"], fillvalue=("", None))
        rows: list[list[Entry]] = [
            [entry for name, weight in pair for entry in (name, doc.number(weight, "+.2f"))] for pair in pairs
        ]
        columns = ["towards hate", ">weight", "away from hate", ">weight"]
        blocks.append(Table("Heaviest features", "From a refit on all the training posts.", columns, rows))
    else:
        blocks.append(Table("Heaviest features", "This model has no weight for each feature.", [], []))
    rows = [["all", doc.number(found["flagged"], ","), doc.number(1, ".1%"), _terms(found["terms"])]]
    rows += [
        [
            f"{each['by']}{' (inferred)' * each['inferred']}: {each['group']}",
            doc.number(each["posts"], ","),
            doc.number(each["share"], ".1%"),
            _terms(each["terms"]),
        ]
        for each in found["groups"]
    ]
    caption = "In brackets, the number of posts with the term." + (
        "" if found["listed"] else " --terms FILE counts your own list."
    )
    columns = ["group", ">posts", ">share", "commonest listed terms" if found["listed"] else "commonest words"]
    return [*blocks, Table("Posts predicted hateful", caption, columns, rows)]
