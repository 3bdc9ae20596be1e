"""Finding a cell of a saved run by name."""

from collections.abc import Sequence
from typing import Any

from hsbench.errors import Error, unknown
from hsbench.results.predictions import Cell
from hsbench.results.runs import Run
from hsbench.specs.parameters import spell
from hsbench.storage.paths import without_folders


def matching(run: Run, name: str) -> list[dict[str, Any]]:
    """The results that `DATASET@FEATURES@MODEL`, or some of its parts, could mean."""
    results = run.record["results"]
    found = [result for result in results if str(Cell.of(result)) == name]
    found = found or [
        result
        for result in results
        if all(_is(without_folders(part), Cell.of(result)) for part in name.split("@") if part)
    ]
    if not found:
        names = [str(Cell.of(result)) for result in results]
        raise Error(f"The run has no cell '{name}'.", unknown("cell", name, names[:30]).hint)
    largest = max(result["train_size"] for result in found)
    found = [result for result in found if result["train_size"] == largest]
    if not (ran := [result for result in found if result["status"] == "ok"]):
        raise Error(f"{Cell.of(found[0])} has no predictions: it was {found[0]['status']}.", found[0]["reason"])
    return ran


def _is(part: str, cell: Cell) -> bool:
    plain = (cell.dataset, cell.model, f"from={cell.trained_on}", f"size={spell(cell.train_size)}")
    return part in plain or same_features(part, cell.features)


def same_features(one: str, other: str) -> bool:
    return sorted(map(str.strip, one.split("+"))) == sorted(map(str.strip, other.split("+")))


def only(results: Sequence[dict[str, Any]], name: str) -> Cell:
    if len(results) > 1:
        names = ", ".join(str(Cell.of(result)) for result in results[:12]) + (", ..." if len(results) > 12 else "")
        raise Error(f"'{name}' could mean {len(results)} cells.", f"Name one of: {names}")
    return Cell.of(results[0])


def best_cells(run: Run) -> list[Cell]:
    """The cell with the top score of each table, at the largest training size."""
    largest = max(run.record["options"]["train_sizes"])
    tables: dict[tuple[str, str, float], list[tuple[float, Cell]]] = {}
    for result in run.record["results"]:
        if result["status"] == "ok" and result["train_size"] == largest:
            tables.setdefault(Cell.of(result).table, []).append((-result["score"], Cell.of(result)))
    return [min(table)[1] for table in tables.values()]
