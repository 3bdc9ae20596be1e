"""Cells sliced by a column."""

from collections.abc import Mapping, Sequence
from typing import Any

from hsbench.analysis.slices import RATES, TINY_RATE, TINY_SCORE
from hsbench.reports import document as doc
from hsbench.reports.document import Block, Entry, Report, Table, Text
from hsbench.results.predictions import Cell


def view(found: Sequence[Mapping[str, Any]], notes: Sequence[str], more: bool) -> Report:
    blocks: list[Block] = [_table(each) for each in found]
    blocks += [Text(note, "dim") for note in notes]
    if more:
        blocks.append(
            Text("This shows the best cell of each dataset. --cell picks others, and JSON and CSV hold all.", "dim")
        )
    rows = [
        {**Cell.of(each)._asdict(), "by": each["by"], "metric": each["metric"], **group}
        for each in found
        for group in each["groups"]
    ]
    return Report("hsbench slices", blocks, {"slices": found}, rows)


def _figure(group: Mapping[str, Any], rate: str, form: str) -> Text:
    figure = doc.number(group[rate], form)
    return Text(f"?{figure.value}", "dim", figure.number) if group[f"{rate}_tiny"] else figure


def _name(group: Mapping[str, Any]) -> Text:
    """A group is tiny as a whole only if none of its figures can make a gap."""
    if not group["tiny"]:
        return Text(group["group"])
    for rate, few in (("false_positive_rate", "hateful"), ("recall", "other")):
        if group[f"{rate}_tiny"] is False:
            return Text(f"{group['group']} (tiny in {few} posts)")
    return Text(f"{group['group']} (tiny)", "dim")


def _table(found: Mapping[str, Any]) -> Table:
    metric, groups = found["metric"], found["groups"]
    names = dict(zip(RATES, (metric, "false-positive rate", "recall"), strict=True))
    # In a slice of one class, the other two rates are the accuracy again.
    mixed = any(0 < group["positives"] < group["size"] for group in groups)
    rates = RATES if mixed else RATES[:1]
    rows: list[list[Entry]] = [
        [
            _name(group),
            doc.number(group["size"], ","),
            doc.number(group["positives"], ","),
            *(
                entry
                for rate in rates
                for entry in (_figure(group, rate, ".2f" if mixed else ".3f"), doc.span(group[f"{rate}_ci"], ".2f"))
            ),
        ]
        for group in groups
    ]
    notes = [
        f"Largest significant gap in {names[rate]}: {gap['gap']:.3f}, from {gap['lowest']} up to {gap['highest']}."
        for rate in rates
        if (gap := found["gaps"][rate])
    ]
    notes = notes or ["No gap between these groups is significant, among all those looked at."]
    if any(group[f"{rate}_tiny"] for group in groups for rate in rates):
        notes.append(
            "? marks a tiny figure, left out of the gaps: a score rests on under {} posts or {} effective authors, "
            "or a class on under {} or {}.".format(*TINY_SCORE, *TINY_RATE)
        )
    if found["inferred"]:
        notes.append(f"{found['by'].capitalize()} was inferred by a program, and is noisy.")
    headings = {**names, "false_positive_rate": "FPR"}
    columns = [
        found["by"].lstrip(">"),
        ">posts",
        ">hate",
        *(name for rate in rates for name in (f">{headings[rate]}", ">95% CI")),
    ]
    title = f"{doc.titled(str(Cell.of(found)), synthetic=found['synthetic'])} by {found['by']}"
    return Table(title, f"{metric}, worst first" + "; FPR is the false-positive rate" * mixed, columns, rows, notes)
