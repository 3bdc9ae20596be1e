"""A run as it is saved: figures in run.json, answers in predictions.parquet, and who trained in folds.parquet."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from hsbench.errors import Error
from hsbench.results import parquet
from hsbench.results.migration import record_of
from hsbench.results.record import FORMAT, Record
from hsbench.stats.predictions import Cell, Predictions, Training
from hsbench.storage import paths
from hsbench.storage.atomic import new_folder, require_new
from hsbench.storage.jsontext import as_json, plain

RUNS = Path("hsbench-runs")
TRAIN, TEST, UNUSED = "t", "e", "-"


@dataclass(frozen=True)
class Run:
    """`roles` has a row for each post of each protocol: `dataset`, `trained_on`, `id`, and `roles`, which holds a
    letter for each of the protocol's folds. `ids` lead from saved ids to the user's, by dataset, and are not saved.
    """

    record: Record
    predictions: Mapping[Cell, Predictions]
    roles: pd.DataFrame
    folder: Path | None = None
    ids: Mapping[str, pd.Series] = field(default_factory=dict)

    def training(self, cell: Cell) -> Training | None:
        folds = [fold for fold in self.record.folds(*cell.table[:2]) if fold.train_size == cell.train_size]
        if cell.trained_on != cell.dataset or not folds or not self.record.result(cell).trained:
            return None
        # Repeats of one split, as the official one is, have the same test posts.
        split = self.record.protocol(*cell.table[:2]).split
        if any(fold.fold for fold in folds) or (len(folds) > 1 and split == "holdout"):
            return Training(True, 1 / cell.train_size)
        return Training(False, sum(folds[0].test.values()) / sum(folds[0].train.values()))

    @property
    def failed(self) -> bool:
        return any(result.status == "failed" for result in self.record.results)

    @property
    def document(self) -> dict[str, Any]:
        """The record as run.json holds it."""
        return plain(self.record, self.folder or Path())


def destination(out: Path | None) -> Path:
    """The folder to save in, checked before any work is done."""
    folder = out or RUNS / f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    require_new(folder, "--out")
    return folder.absolute()


def save(run: Run, folder: Path) -> Run:
    saved = replace(run, folder=folder)
    with new_folder(folder, "--out") as partial:
        parquet.write(run.predictions, partial / "predictions.parquet")
        run.roles.to_parquet(partial / "folds.parquet", index=False, compression="zstd")
        (partial / "run.json").write_text(as_json(saved.document), encoding="utf-8")
    return saved


def _read_record(path: Path) -> tuple[Record, Path]:
    """The content of run.json, and the run's folder. `path` is either."""
    folder = (path.parent if path.name == "run.json" else path).absolute()
    if not (folder / "run.json").is_file():
        raise Error(f"{path} is not a saved run: it holds no run.json.", f"Runs are saved under {RUNS}/, or --out.")

    try:
        content = json.loads((folder / "run.json").read_bytes())
        if isinstance(content, dict) and isinstance(content.get("format"), int) and content["format"] > FORMAT:
            raise Error(
                f"{path} has format {content['format']}, and this hsbench reads up to {FORMAT}.", "Upgrade hsbench."
            )
        record = record_of(content)
    except Error:
        raise
    except (ValueError, RecursionError) as error:
        raise Error(f"{folder / 'run.json'} is damaged: {error}.", "Copy it again, or repeat the run.") from None

    def restored(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(restored, value))
        return paths.from_json(value, folder) if paths.is_saved_path(value) else value

    for params in record.parameters:
        params.update({name: restored(value) for name, value in params.items()})
    inputs = [structs.replace(each, path=restored(each.path)) for each in record.inputs]
    return structs.replace(record, inputs=inputs), folder


def load(path: Path) -> Run:
    record, folder = _read_record(path)
    try:
        answers = parquet.read(folder / "predictions.parquet")
        roles = parquet.table(folder / "folds.parquet").to_pandas(use_threads=False)[
            ["dataset", "trained_on", "id", "roles"]
        ]
    except (OSError, ValueError, KeyError) as error:
        raise Error(f"The run in {folder} is incomplete: {error}", "Copy the whole folder again.") from None
    results = {result.cell: result for result in record.results if result.status == "ok"}
    run = Run(record, answers, roles, folder)
    for cell in answers.keys() & results.keys():
        seeds, classes = results[cell].seeds or 0, record.dataset(cell.dataset).task
        answers[cell] = replace(answers[cell], seeds=seeds, training=run.training(cell), classes=classes)
    for name, fits in (("predictions.parquet", _has_own_predictions), ("folds.parquet", _has_own_folds)):
        if not fits(run):
            raise Error(f"The {name} in {folder} is not that of its run.json.", "Copy the whole folder again.")
    return run


def _has_own_predictions(run: Run) -> bool:
    if any(min(each.label.min(), each.prediction.min()) < 0 for each in run.predictions.values()):
        return False
    recorded = {each.cell: list(chain(*each.matrix or [])) for each in run.record.results if each.status == "ok"}
    return recorded == {cell: each.counts.tolist() for cell, each in run.predictions.items()}


def _has_own_folds(run: Run) -> bool:
    for protocol in run.record.protocols:
        rows = run.roles[(run.roles["dataset"] == protocol.dataset) & (run.roles["trained_on"] == protocol.trained_on)]
        folds = run.record.folds(*protocol.pair)
        letters = np.frombuffer("".join(rows["roles"].tolist()).encode(), np.uint8)
        if len(letters) != len(rows) * len(folds):
            return False
        letters, ids = letters.reshape(len(rows), len(folds)), rows["id"].to_numpy(object)
        answers = {cell.train_size: each for cell, each in run.predictions.items() if cell.table[:2] == protocol.pair}
        for fold, column in zip(folds, letters.T, strict=True):
            if (column == ord(TRAIN)).sum() != sum(fold.train.values()):
                return False
            if (each := answers.get(fold.train_size)) is not None:
                tested = each.id[(each.repeat == fold.repeat) & (each.fold == fold.fold)]
                if not np.array_equal(tested, ids[column == ord(TEST)]):
                    return False
    return True
