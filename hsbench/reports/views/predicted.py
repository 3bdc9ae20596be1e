"""What `predict` wrote."""

from hsbench.analysis.predicting import Labelled
from hsbench.reports import document as doc
from hsbench.reports.document import Entry, Report, Table


def view(found: Labelled) -> Report:
    total = sum(found.predicted.values())
    rows: list[list[Entry]] = [
        [name, doc.number(count, ","), doc.number(count / (total or 1), ".1%")]
        for name, count in found.predicted.items()
    ]
    notes = [f"Its own column {old} is written as {new}." for old, new in found.renamed.items()]
    if found.unanswered:
        notes.append(f"{doc.counted(found.unanswered, 'row')} got no answer: no text, a removed post, or a refusal.")
    threshold = "" if found.threshold is None else f"; hate is a score above {found.threshold:+.3f}"
    caption = f"{doc.titled(found.cell, synthetic=found.synthetic)}, fitted on {found.trained_on:,} posts{threshold}"
    table = Table(f"Wrote {found.out}", caption, ["predicted", ">posts", ">share"], rows, notes)
    counts = [{"predicted": name, "posts": count} for name, count in found.predicted.items()]
    return Report("hsbench predictions", [table], found, counts)
