"""A report in the format that the user chose."""

import csv
import io
import json
from collections.abc import Mapping
from typing import Any

from hsbench.errors import Error
from hsbench.reports import latex, markdown, terminal
from hsbench.reports.document import Report, printable
from hsbench.specs.options import Format
from hsbench.storage import spreadsheet
from hsbench.storage.jsontext import as_json, plain


def require(format: Format) -> None:
    """Refuse, before any work, a format that could not be rendered after it."""
    from importlib.util import find_spec

    if format == "html" and find_spec("matplotlib") is None:
        raise Error("--format html needs matplotlib.", "Install hsbench with its `html` extra.")


def render(report: Report, format: Format, width: int | None = None, colour: bool = False) -> str:
    """`width` and `colour` are those of the terminal, if the text goes to one."""
    require(format)
    if format == "table":
        return terminal.render(report, width, colour)
    if format == "html":
        from hsbench.reports import page

        return page.render(report)
    return {"json": _json, "csv": _csv, "markdown": markdown.render, "latex": latex.render}[format](report)


def _json(report: Report) -> str:
    return as_json(report.data)


def _csv(report: Report) -> str:
    rows = [_flat(row) for row in plain(report.rows)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writerow({name: _cell(name) for name in writer.fieldnames})
    writer.writerows(rows)
    return text.getvalue()


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    flat = {}
    for key, value in row.items():
        if key.endswith("ci"):
            flat[f"{key}_low"], flat[f"{key}_high"] = value or (None, None)
        else:
            flat[key] = _cell(json.dumps(value) if isinstance(value, list | dict | tuple) else value)
    return flat


def _cell(value: Any) -> Any:
    return spreadsheet.guard(printable(value)) if isinstance(value, str) else value
