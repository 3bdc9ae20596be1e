"""A run as it is saved: figures in run.json, answers in predictions.parquet, and who trained in folds.parquet."""

import json
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from hsbench.errors import Error
from hsbench.records import Cell, Predictions
from hsbench.storage import predictions
from hsbench.storage.atomic import replacing
from hsbench.storage.jsontext import as_json, plain

FORMAT = 1
RUNS = Path("hsbench-runs")
TRAIN, TEST, UNUSED = "t", "e", "-"
_KEYS = {"format", "options", "datasets", "results", "protocols"}


@dataclass(frozen=True)
class Run:
    """`record` is the content of run.json, with paths as `Path`.

    `roles` has a row for each post of each protocol: `dataset`, `trained_on`, `id`, and `roles`, which holds a letter
    for each of the protocol's folds.
    """

    record: dict[str, Any]
    predictions: Mapping[Cell, Predictions]
    roles: pd.DataFrame
    folder: Path | None = None

    def dataset(self, name: str) -> dict[str, Any]:
        return next(dataset for dataset in self.record["datasets"] if dataset["name"] == name)

    def folds(self, dataset: str, trained_on: str) -> list[dict[str, Any]]:
        """The folds of one protocol, in the order of the letters in `roles`."""
        return [fold for fold in self.dataset(dataset)["folds"] if fold["trained_on"] == trained_on]

    @property
    def failed(self) -> bool:
        return any(result["status"] == "failed" for result in self.record["results"])

    @property
    def document(self) -> dict[str, Any]:
        """The record as run.json holds it."""
        return plain(self.record, self.folder or Path())


def destination(out: Path | None) -> Path:
    """The folder to save in, checked before any work is done."""
    folder = (out or RUNS / f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}").absolute()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir()) or folder.samefile(Path.cwd())):
        holds = "already holds a run" if (folder / "run.json").exists() else "is in use"
        raise Error(f"{out} {holds}, and hsbench never overwrites.", "Give --out a new folder.")
    parent = next(parent for parent in folder.parents if parent.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise Error(f"A run cannot be saved under {parent}.", "Give --out a folder that you may write to.")
    return folder


def save(run: Run, folder: Path) -> Run:
    saved = replace(run, folder=folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder) as partial:
            partial.mkdir()
            predictions.write(run.predictions, partial / "predictions.parquet")
            run.roles.to_parquet(partial / "folds.parquet", index=False, compression="zstd")
            (partial / "run.json").write_text(as_json(saved.document), encoding="utf-8")
            if folder.exists():
                folder.rmdir()
    except OSError as error:
        cause = f"The run could not be saved in {folder}: {error.strerror or error}."
        raise Error(cause, "Make room or choose another --out, and run the same command again.") from None
    return saved


def _read_record(path: Path) -> tuple[dict[str, Any], Path]:
    """The content of run.json, and the run's folder. `path` is either."""
    folder = (path.parent if path.name == "run.json" else path).absolute()
    if not (folder / "run.json").is_file():
        raise Error(f"{path} is not a saved run: it holds no run.json.", f"Runs are saved under {RUNS}/, or --out.")

    def restore(item: dict[str, Any]) -> Any:
        is_path = item.keys() == {"path"} and isinstance(item["path"], str)
        return Path(os.path.normpath(folder / item["path"])) if is_path else item

    try:
        record = json.loads((folder / "run.json").read_bytes(), object_hook=restore)
    except ValueError as error:
        raise Error(f"{folder / 'run.json'} is damaged: {error}.", "Copy it again, or repeat the run.") from None
    if isinstance(record, dict) and record.get("format", FORMAT) != FORMAT:
        raise Error(f"{path} has format {record['format']}, and this hsbench reads {FORMAT}.", "Upgrade hsbench.")
    if not isinstance(record, dict) or not record.keys() >= _KEYS:
        raise Error(f"{folder / 'run.json'} was not written by hsbench.")
    return record, folder


def load(path: Path) -> Run:
    record, folder = _read_record(path)
    try:
        answers = predictions.read(folder / "predictions.parquet")
        roles = pd.read_parquet(folder / "folds.parquet")
    except (OSError, ValueError, KeyError) as error:
        raise Error(f"The run in {folder} is incomplete: {error}", "Copy the whole folder again.") from None
    if answers.keys() != {Cell.of(result) for result in record["results"] if result["status"] == "ok"}:
        raise Error(f"The predictions in {folder} are not those of its run.json.", "Copy the whole folder again.")
    return Run(record, answers, roles, folder)
