"""A dataset's checks."""

from collections.abc import Mapping, Sequence
from typing import Any

from hsbench.data.posts import Posts
from hsbench.reports import document as doc
from hsbench.reports.document import Entry, Report, Table, Text


def view(posts: Posts, checks: Sequence[Mapping[str, Any]]) -> Report:
    rows: list[list[Entry]] = [
        [Text(each["status"], doc.TONES[each["status"]]), each["name"], each["summary"]] for each in checks
    ]
    title = f"Audit of {doc.titled(posts.name, posts.card.language, posts.card.synthetic)}"
    caption = f"{doc.counted(len(posts.table), 'post')}, {posts.labels.sum():,} hateful"
    table = Table(
        title, caption, ["status", "check", "finding"], rows, [*posts.notes, *doc.dropped_notes(posts.dropped)], keys=2
    )
    data = {"dataset": posts.name, "synthetic": posts.card.synthetic, "checks": checks}
    return Report(title, [table], data, [{key: each[key] for key in ("name", "status", "summary")} for each in checks])
