"""Finding a cell of a run by name."""

from collections.abc import Callable, Sequence

from hsbench.errors import Error, unknown
from hsbench.results.record import CellResult, Record
from hsbench.specs.parameters import spell
from hsbench.stats.predictions import Cell
from hsbench.storage.paths import without_folders


def matching(record: Record, name: str) -> list[CellResult]:
    """The results that `DATASET@FEATURES@MODEL`, or some of its parts, could mean."""
    parts = [without_folders(part) for part in name.split("@") if part]
    found = [result for result in record.results if str(result.cell) == name]
    found = found or [result for result in record.results if all(_is(part, result.cell) for part in parts)]
    # Or by names alone, without their parameters.
    found = found or [result for result in record.results if all(_is(part, result.cell, _bare) for part in parts)]
    if not found:
        names = [str(result.cell) for result in record.results]
        raise Error(f"The run has no cell '{name}'.", unknown("cell", name, names[:30]).hint)
    largest = max(result.train_size for result in found)
    found = [result for result in found if result.train_size == largest]
    if not (ran := [result for result in found if result.status == "ok"]):
        raise Error(f"{found[0].cell} has no predictions: it was {found[0].status}.", found[0].reason or "")
    return ran


def _bare(label: str) -> str:
    return "+".join(each.partition(":")[0] for each in label.split("+"))


def _is(part: str, cell: Cell, called: Callable[[str], str] = str) -> bool:
    plain = (cell.dataset, cell.model, called(cell.model), f"from={cell.trained_on}", f"size={spell(cell.train_size)}")
    return part in plain or any(same_features(part, each) for each in (cell.features, called(cell.features)))


def same_features(one: str, other: str) -> bool:
    return sorted(map(str.strip, one.split("+"))) == sorted(map(str.strip, other.split("+")))


def only(results: Sequence[CellResult], name: str) -> Cell:
    if len(results) > 1:
        names = ", ".join(str(result.cell) for result in results[:12]) + (", ..." if len(results) > 12 else "")
        raise Error(f"'{name}' could mean {len(results)} cells.", f"Name one of: {names}")
    return results[0].cell


def best_cells(record: Record) -> list[Cell]:
    """The cell with the top score of each table, at the largest training size."""
    tables = ([each for each in record.table(protocol) if each.status == "ok"] for protocol in record.protocols)
    return [min(table, key=lambda result: (result.rank, result.cell)).cell for table in tables if table]


def named_or_best(record: Record, name: str | None) -> list[Cell]:
    return [one(record, name)] if name else best_cells(record)


def one(record: Record, name: str | None) -> Cell:
    """The cell that is named. With no name, or `best` as a part of it, the top score among those of one table."""
    parts = (name or "best").split("@")
    if "best" not in parts or any("best" in result.cell for result in record.results):
        return only(matching(record, name or ""), name or "")
    found = matching(record, "@".join(part for part in parts if part != "best"))
    if len({result.cell.table for result in found}) > 1:
        source = "" if found[0].trained_on == found[0].dataset else f"@from={found[0].trained_on}"
        raise Error("Each table has its own best cell.", f"Name one, as in {found[0].dataset}{source}@best.")
    return min(found, key=lambda result: (result.rank, result.cell)).cell
