"""Cells sliced by a column."""

from collections.abc import Sequence

from hsbench.analysis.slices import RATES, TINY_RATE, TINY_SCORE, Rate, Slice, Sliced
from hsbench.reports import document as doc
from hsbench.reports.document import Block, Entry, Report, Table, Text


def view(found: Sequence[Sliced], notes: Sequence[str], more: bool) -> Report:
    blocks: list[Block] = [_table(each) for each in found]
    blocks += [Text(note, "dim") for note in notes]
    if more:
        blocks.append(
            Text("This shows the best cell of each dataset. --cell picks others, and JSON and CSV hold all.", "dim")
        )
    rows = [
        {**each.cell._asdict(), "by": each.by, "metric": each.metric, **group.as_json()}
        for each in found
        for group in each.groups
    ]
    return Report("hsbench slices", blocks, {"slices": found}, rows)


def _figures(rate: Rate | None, form: str) -> list[Entry]:
    figure = doc.number(rate.value if rate else None, form)
    marked = Text(f"?{figure.value}", "dim", figure.number) if rate and rate.tiny else figure
    return [marked, doc.span(rate.ci if rate else None, ".2f")]


def _name(group: Slice) -> Text:
    """A group is tiny as a whole only if none of its figures can make a gap."""
    if not group.tiny:
        return Text(group.group)
    sound = [name for name in RATES[1:] if name in group.rates and not group.rates[name].tiny]
    few = {(): "", RATES[1:2]: " in hateful posts", RATES[2:]: " in other posts"}.get(tuple(sound), " in one class")
    return Text(f"{group.group} (tiny{few})", "" if sound else "dim")


def _table(found: Sliced) -> Table:
    metric, groups = found.metric, found.groups
    names = dict(zip(RATES, (metric, "false-positive rate", "recall"), strict=True))
    # In a slice of one class, the other two rates are the accuracy again.
    mixed = any(0 < group.positives < group.size for group in groups)
    rates = RATES if mixed else RATES[:1]
    rows: list[list[Entry]] = [
        [
            _name(group),
            doc.number(group.size, ","),
            doc.number(group.positives, ","),
            *(entry for rate in rates for entry in _figures(group.rates.get(rate), ".2f" if mixed else ".3f")),
        ]
        for group in groups
    ]
    notes = [
        f"Largest significant gap in {names[rate]}: {gap.gap:.3f}, from {gap.lowest} up to {gap.highest}."
        for rate in rates
        if (gap := found.gaps[rate])
    ]
    notes = notes or ["No gap between these groups is significant, among all those looked at."]
    if any(group.rates[rate].tiny for group in groups for rate in rates if rate in group.rates):
        notes.append(
            "? marks a tiny figure, left out of the gaps: a score rests on under {} posts or {} effective authors, "
            "or a class on under {} or {}.".format(*TINY_SCORE, *TINY_RATE)
        )
    if found.inferred:
        notes.append(f"{found.by.capitalize()} was inferred by a program, and is noisy.")
    headings = {**names, "false_positive_rate": "FPR"}
    columns = [
        found.by.lstrip(">"),
        ">posts",
        ">hate",
        *(name for rate in rates for name in (f">{headings[rate]}", ">95% CI")),
    ]
    title = f"{doc.titled(str(found.cell), synthetic=found.synthetic)} by {found.by}"
    return Table(title, f"{metric}, worst first" + "; FPR is the false-positive rate" * mixed, columns, rows, notes)
