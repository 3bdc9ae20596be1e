"""The layout of predictions.parquet."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hsbench.data.classes import PLAIN
from hsbench.stats.predictions import Cell, Predictions

_CELL = {"dataset": pa.string(), "features": pa.string(), "model": pa.string(), "trained_on": pa.string()}
_CELL |= {"train_size": pa.float64()}
_ANSWERS = {"repeat": pa.int32(), "fold": pa.int32(), "id": pa.string(), "group": pa.int64(), "label": pa.int8()}
_ANSWERS |= {"score": pa.float64(), "prediction": pa.int8()}
_SCHEMA = pa.schema({**_CELL, **_ANSWERS})


def table_of(cell: Cell, answers: Predictions) -> pa.Table:
    names = [pa.repeat(pa.scalar(value, kind), len(answers)) for value, kind in zip(cell, _CELL.values(), strict=True)]
    return pa.table(names + [pa.array(getattr(answers, name), kind) for name, kind in _ANSWERS.items()], _SCHEMA)


def write(systems: Mapping[Cell, Predictions], path: Path) -> None:
    repetitive = [name for name in _SCHEMA.names if name not in ("id", "group", "score")]
    with pq.ParquetWriter(path, _SCHEMA, compression="zstd", use_dictionary=repetitive) as writer:
        for cell, answers in systems.items():
            writer.write_table(table_of(cell, answers))


def read(path: Path) -> dict[Cell, Predictions]:
    table = pq.ParquetFile(path, read_dictionary=[*list(_CELL)[:4], "id"]).read().to_pandas()
    answers = Predictions(**{name: np.asarray(table[name]) for name in _ANSWERS}, seeds=0, training=None, classes=PLAIN)
    cells = table.groupby(list(_CELL), observed=True, sort=False).indices
    return {Cell(*cell)._replace(train_size=float(cell[-1])): answers[rows] for cell, rows in cells.items()}
