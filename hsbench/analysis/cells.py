"""Finding a cell of a saved run by name, and reloading the dataset behind it."""

from collections.abc import Sequence
from typing import Any

from hsbench.data import loading
from hsbench.data.posts import Posts
from hsbench.errors import Error, unknown
from hsbench.monitor import Monitor
from hsbench.parameters import spell
from hsbench.records import Cell
from hsbench.registry import Registry
from hsbench.storage.runs import Run


def matching(run: Run, name: str) -> list[dict[str, Any]]:
    """The results that `DATASET@FEATURES@MODEL`, or some of its parts, could mean."""
    results = run.record["results"]
    found = [result for result in results if str(Cell.of(result)) == name]
    found = found or [
        result for result in results if all(_is(part, Cell.of(result)) for part in name.split("@") if part)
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
    return sorted(one.split("+")) == sorted(other.split("+"))


def only(results: Sequence[dict[str, Any]], name: str) -> Cell:
    if len(results) > 1:
        names = ", ".join(str(Cell.of(result)) for result in results[:12]) + (", ..." if len(results) > 12 else "")
        raise Error(f"'{name}' could mean {len(results)} cells.", f"Name one of: {names}")
    return Cell.of(results[0])


def best_cells(run: Run) -> list[Cell]:
    """The best cell of each table, at the largest training size."""
    largest = max(run.record["options"]["train_sizes"])
    return [
        Cell.of(each) for each in run.record["results"] if each["standing"] == "best" and each["train_size"] == largest
    ]


def reload(run: Run, name: str, given: Sequence[Any], registry: Registry, monitor: Monitor) -> Posts:
    """The posts that a run was made on: from where it read them, or from among the datasets `given` in their place."""
    saved, options = run.dataset(name), run.record["options"]
    candidates = [loading.load(loading.request(spec, registry), monitor) for spec in given]
    hint = "Give the data that the run was made on with -d, and the same options."
    if not any(posts.hash == saved["hash"] for posts in candidates):
        if saved["source"] is None:
            raise Error(f"{name} was a DataFrame, which a saved run does not hold.", hint)
        try:
            candidates = [loading.load(loading.request(saved["source"], registry), monitor)]
        except Error as error:
            raise Error(f"{name} cannot be reloaded. {error.cause}", hint) from None
    for posts in candidates:
        if posts.hash == saved["hash"]:
            return posts.capped(options["max_per_author"], options["seed"])
    raise Error(f"{name} has changed since this run: its hash differs.", hint)
