"""Mayda et al. (2021)."""

from __future__ import annotations

import datetime
import re
from typing import TYPE_CHECKING, Any

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_FILES = pinned("mayda")
_TEXT, _LABEL, _HANDLE, _CREATED = 1, 2, 21, 27
_PROFILE = {"name": 23, "bio": 25, "location": 29}
_COUNTS = {"statuses": 31, "followers": 32, "friends": 33, "favourites": 34}
_DATE = re.compile(r"20\d\d-\d\d-\d\d")
_EXCEL_EPOCH = datetime.date(1899, 12, 30)


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """Turkish tweets that name a group, with their authors' profiles and counts."""
    import pandas as pd
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(ctx.fetch(_FILES[0])) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names if name != "TOPLAM"
        }
    return pd.DataFrame(
        # The file's own ids were rounded by a spreadsheet.
        {"id": f"{number}-{line}", "keyword": name, **read_row(cells)}
        for number, (name, sheet) in enumerate(sheets.items(), 1)
        for line, cells in enumerate(sheet.to_python(skip_empty_area=False)[2:], 3)
    )


def read_row(cells: list[Any]) -> dict[str, Any]:
    # In some rows the profile lies a column to the left or right, which the account's creation time gives away.
    shift = next((by for by in (0, -1, 1) if _DATE.match(str(cells[_CREATED + by]))), 0)
    return {
        "text": cells[_TEXT],
        "label": cells[_LABEL],
        "author": cells[_HANDLE] or cells[_HANDLE + 1],
        **{column: cells[place + shift] for column, place in _PROFILE.items()},
        **{column: _count(cells[place + shift]) for column, place in _COUNTS.items()},
    }


def _count(cell: Any) -> float:
    """The number in a cell, which may be formatted as a date."""
    if isinstance(cell, datetime.time):
        return 0.0
    if isinstance(cell, datetime.date):
        days = cell.toordinal() - _EXCEL_EPOCH.toordinal()
        # Excel counts a 29 February 1900.
        return float(days if days > 60 else days - 1)
    return float(cell) if isinstance(cell, int | float) or str(cell).isdecimal() else float("nan")


DATASETS = [
    hsbench.Dataset(
        "mayda",
        load,
        "tr",
        licence="none stated",
        citation="Mayda, Demir, Dalyan and Diri (2021), Hate Speech Dataset from Turkish Tweets, ASYU",
        bibtex=bibtex("mayda2021"),
        concept="hate",
        label="nefret (hate), against saldırgan (offensive) and hiçbiri (neither)",
        faults="Sampled by keyword. A spreadsheet rounded the ids, which are replaced by sheet and row, and turned "
        "some 500 rows' counts into dates or moved them a column, which is undone. Locations are free text.",
        positive=("nefret",),
        files=_FILES,
    )
]
