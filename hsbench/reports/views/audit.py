"""A dataset's checks."""

from hsbench.analysis.audit import Audit
from hsbench.reports import document as doc
from hsbench.reports.document import Entry, Report, Table, Text


def view(found: Audit) -> Report:
    posts, checks = found.posts, found.checks
    rows: list[list[Entry]] = [[Text(each.status, doc.TONES[each.status]), each.name, each.summary] for each in checks]
    title = f"Audit of {doc.titled(posts.name, posts.card.language, posts.card.synthetic)}"
    caption = doc.sized(posts.target.sizes, posts.classes.is_plain)
    table = Table(
        title, caption, ["status", "check", "finding"], rows, [*posts.notes, *doc.dropped_notes(posts.dropped)], keys=2
    )
    return Report(
        title, [table], found, [{key: getattr(each, key) for key in ("name", "status", "summary")} for each in checks]
    )
