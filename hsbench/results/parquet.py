"""The layout of predictions.parquet."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hsbench.stats.predictions import Cell, Predictions

_CELL = {"dataset": pa.string(), "features": pa.string(), "model": pa.string(), "trained_on": pa.string()}
_CELL |= {"train_size": pa.float64()}
_ANSWERS = {"repeat": pa.int32(), "fold": pa.int32(), "id": pa.string(), "group": pa.int64(), "label": pa.int8()}
_ANSWERS |= {"score": pa.float64(), "prediction": pa.int8()}
_BY_CLASS = "class_scores"


def tables(systems: Mapping[Cell, Predictions]) -> Iterator[pa.Table]:
    """One for each cell. They have a column of each class's score if any cell does."""
    has_scores = any(answers.by_class is not None for answers in systems.values())
    for cell, answers in systems.items():
        names = {name: pa.repeat(pa.scalar(getattr(cell, name), kind), len(answers)) for name, kind in _CELL.items()}
        columns = names | {name: pa.array(getattr(answers, name), kind) for name, kind in _ANSWERS.items()}
        yield pa.table(columns | ({_BY_CLASS: _as_lists(answers.by_class, len(answers))} if has_scores else {}))


def _as_lists(scores: np.ndarray | None, rows: int) -> pa.Array:
    kind = pa.list_(pa.float32())
    return (
        pa.nulls(rows, kind)
        if scores is None
        else pa.FixedSizeListArray.from_arrays(scores.ravel(), scores.shape[1]).cast(kind)
    )


def write(systems: Mapping[Cell, Predictions], path: Path) -> None:
    repetitive = [name for name in (*_CELL, *_ANSWERS) if name not in ("id", "group", "score")]
    first = next(every := tables(systems))
    with pq.ParquetWriter(path, first.schema, compression="zstd", use_dictionary=repetitive) as writer:
        for each in chain([first], every):
            writer.write_table(each)


def table(path: Path, repetitive: list[str] | None = None) -> pa.Table:
    # On one thread: one of Arrow's that is still at work as Python exits aborts the process.
    with pq.ParquetFile(path, read_dictionary=repetitive, pre_buffer=False) as file:
        return file.read(use_threads=False)


def read(path: Path) -> dict[Cell, Predictions]:
    whole = table(path, repetitive=[*list(_CELL)[:4], "id"])
    frame = whole.select([*_CELL, *_ANSWERS]).to_pandas(use_threads=False)
    columns: list[Any] = [np.asarray(frame[name]) for name in _ANSWERS]
    answers, found = Predictions(*columns), {}
    for cell, rows in frame.groupby(list(_CELL), observed=True, sort=False).indices.items():
        scores = pc.list_flatten(whole[_BY_CLASS].take(rows)).to_numpy() if _BY_CLASS in whole.column_names else ()
        by_class = np.reshape(scores, (len(rows), -1)) if len(scores) else None
        found[Cell(*cell)._replace(train_size=float(cell[-1]))] = replace(answers[rows], by_class=by_class)
    return found
