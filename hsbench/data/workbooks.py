"""The rows of a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path

from hsbench.data.cells import cell_as_text
from hsbench.data.grid import Row
from hsbench.errors import Error, unknown


def rows(path: Path, sheet: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    merges = path.suffix.lower() != ".ods"
    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise unknown("sheet", sheet, book.sheet_names, f" in {path.name}")
            names = [sheet] if sheet else book.sheet_names
            sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
    except CalamineError as error:
        raise Error(f"{path.name} cannot be read as a workbook: {error}.", "Save it again as xlsx or CSV.") from None
    filled = [each for each in sheets if each.height]
    if len(filled) > 1:
        cause = f"{path.name} has several sheets: {', '.join(each.name for each in filled)}."
        raise Error(cause, f"Choose one, as in {path.name}:sheet={filled[0].name}.")
    for each in filled:
        table = [list(map(cell_as_text, cells)) for cells in each.to_python(skip_empty_area=False)]
        # A cell merged down a column, such as an author beside their posts, belongs to each of its rows.
        for (top, left), (bottom, right) in (each.merged_cell_ranges or ()) if merges else ():
            for cells in table[top + 1 : bottom + 1] if left == right < len(table[0]) else ():
                cells[left] = table[top][left]
        yield from enumerate(table, 1)
