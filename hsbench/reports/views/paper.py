"""A paper's tables, with published and measured figures side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from hsbench.papers.recipe import Reproduction
from hsbench.reports import document as doc
from hsbench.reports.document import Block, Entry, Report, Table, Text
from hsbench.stats.scores import Confusion

_FIGURES = {
    "measured": "measured",
    "precision": "P",
    "recall": "R",
    "macro_f1": "macro F1",
    "authors_apart": "authors apart",
}
_TESTS = {"p_rows": "p, rows", "p_value": "p, default"}
_LEGEND = (
    "Authors apart: the same quantity with no author on both sides of the split. p, rows: the papers' bootstrap over "
    "posts. p, default: hsbench's test, which resamples and swaps authors. Neither is adjusted for the number of rows."
)


def view(found: Reproduction) -> Report:
    blocks: list[Block] = [Text(found.citation, "best"), *(Text(note, "warn") for note in found.unavailable)]
    for position, dataset in enumerate(found.datasets):
        title = doc.titled(dataset["name"], dataset["language"], dataset["synthetic"])
        for number, about in found.tables.items():
            rows = [row for row in found.rows if (row["table"], row["dataset"]) == (number, dataset["name"])]
            name = (
                f"Table {number}"
                if isinstance(number, int)
                else "In the text"
                if number == "text"
                else number.capitalize()
            )
            blocks.append(_table(f"{name}. {about['title']}: {title}", about, rows, dataset, position == 0))
        systems = {
            f"{each['row'] if kind == 'measured' or each['row'] == 'n-grams' else 'best set'}, {kind}": Confusion(
                **each[kind]
            ).matrix
            for each in found.confusion
            for kind in ("published", "measured")
            if each["dataset"] == dataset["name"] and each[kind]
        }
        if systems:
            caption = "Text alone, then the best user features. The published baselines disagree with Table 4."
            blocks.append(
                doc.confusion_table(f"Figures 5 and 6. Confusion matrices: {title}", systems, caption=caption)
            )
        sizes = f"{dataset['name']} has {doc.counted(dataset['rows'], 'post')} here, {dataset['positives']:,} hateful."
        blocks.append(
            Text(sizes + (f" Inferred: {', '.join(dataset['inferred'])}." if dataset["inferred"] else ""), "dim")
        )
    return Report(found.paper, [*blocks, Text(_LEGEND, "dim")], asdict(found), found.rows)


def _table(
    title: str, about: Mapping[str, Any], rows: Sequence[Mapping[str, Any]], dataset: Mapping[str, Any], first: bool
) -> Table:
    def present(keys: Mapping[str, str]) -> dict[str, str]:
        return {
            key: name
            for key, name in keys.items()
            if key == "measured" or any(row.get(key) is not None for row in rows)
        }

    figures, tests = present(_FIGURES), present(_TESTS)
    lines: list[list[Entry]] = [
        [
            row["row"],
            doc.number(row["published"]),
            *(doc.number(row.get(key)) for key in figures),
            *(doc.p_value(row.get(key)) for key in tests),
        ]
        for row in rows
    ]
    reasons: dict[str, list[str]] = {}
    for row in rows:
        if row["status"] != "ok":
            reasons.setdefault(f"{row['status']}: {row['reason']}", []).append(row["row"])
    notes = [f"{'; '.join(names)} {reason}." for reason, names in reasons.items()]
    caption = about["quantity"] + ("" if dataset["original"] else "; the published figures come from other data")
    columns = ["", ">published", *(f">{name}" for name in (figures | tests).values())]
    return Table(
        title,
        caption,
        columns,
        lines,
        [*notes, *(about["assumptions"] if first else ())],
        legend=_LEGEND if tests else "",
    )
