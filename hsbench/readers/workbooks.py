"""The rows of a spreadsheet."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from hsbench.errors import Error, unknown
from hsbench.readers import sizes
from hsbench.readers.cells import cell_as_text
from hsbench.readers.headers import Row

# A cell that has content, as opposed to a format alone.
_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d+)["'][^>]*(?<!/)>(?!</)""")
_ODS_PART = re.compile(rb"<table:(?:covered-)?table-(row|cell)(\s[^>]*|/?)>")
_REPEATED = re.compile(rb"""-repeated=["'](\d+)""")


def rows(path: Path, sheet: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    merges = path.suffix.lower() != ".ods"
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise unknown("sheet", sheet, book.sheet_names, f" in {path.name}")
            names = [sheet] if sheet else book.sheet_names
            sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise Error(f"{path.name} cannot be read as a workbook: {error}.", "Save it again as xlsx or CSV.") from None
    filled = [each for each in sheets if each.height]
    if len(filled) > 1:
        cause = f"{path.name} has several sheets: {', '.join(each.name for each in filled)}."
        raise Error(cause, f"Choose one, as in {path.name}:sheet={max(filled, key=lambda each: each.height).name}.")
    for each in filled:
        table = [list(map(cell_as_text, cells)) for cells in each.to_python(skip_empty_area=False)]
        # A cell merged down a column, such as an author beside their posts, belongs to each of its rows.
        for (top, left), (bottom, right) in (each.merged_cell_ranges or ()) if merges else ():
            for cells in table[top + 1 : bottom + 1] if left == right < len(table[0]) else ():
                cells[left] = table[top][left]
        yield from enumerate(table, 1)


def _check_size(path: Path) -> None:
    """Calamine lays out a sheet's whole rectangle as it opens it, so one far cell would cost gigabytes."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as book:
        sizes.check_expansion(path.stat().st_size, sum(member.file_size for member in book.infolist()), path.name)
        for name in book.namelist():
            if name == "content.xml":
                extents = list(map(_ods_extent, book.read(name).split(b"<table:table ")))
            else:
                extents = [_xlsx_extent(book.read(name))] if re.search(r"worksheets/[^/]*\.xml$", name) else []
            for height, width, held in extents:
                sizes.check_absent(height * width, held, path.name, f"reaches to row {height:,} and column {width:,}")


def _xlsx_extent(sheet: bytes) -> tuple[int, int, int]:
    """The last row and column with content, and the number of cells with some."""
    cells = _CELL.findall(sheet)
    letters = max({column for column, _ in cells}, key=lambda column: (len(column), column), default=b"")
    width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))
    return max((int(row) for _, row in cells), default=0), width, len(cells)


def _ods_extent(sheet: bytes) -> tuple[int, int, int]:
    row = column = height = width = held = 0
    for kind, attributes in _ODS_PART.findall(sheet):
        times = int(repeated[1]) if (repeated := _REPEATED.search(attributes)) else 1
        row, column = (row + times, 0) if kind == b"row" else (row, column + times)
        if b"value-type" in attributes:
            height, width, held = row, max(width, column), held + 1
    return height, width, held
