"""What one system gave on one fold, and its form in the cache."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hsbench.errors import Skip, summarise


@dataclass(frozen=True)
class Outcome:
    status: str = "ok"
    reason: str | None = None
    score: np.ndarray = field(default_factory=lambda: np.empty(0))
    prediction: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    seconds: float = 0.0
    chosen: dict[str, Any] | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_error(cls, error: BaseException) -> "Outcome":
        return cls("skipped" if isinstance(error, Skip) else "failed", summarise(error))

    def save(self, path: Path, key: str) -> None:
        about = json.dumps({"key": key, "seconds": self.seconds, "chosen": self.chosen, "notes": self.notes})
        with path.open("wb") as file:
            np.savez(file, score=self.score, prediction=self.prediction, about=about.encode())

    @classmethod
    def load(cls, path: Path) -> "Outcome":
        """Raises if the file is damaged: each member of a zip file has a checksum."""
        with path.open("rb") as file, np.load(file) as saved:
            about = json.loads(saved["about"].item())
            if about["key"] != path.name:
                raise ValueError("the entry is another's")
            arrays = saved["score"], saved["prediction"]
        return cls("ok", None, *arrays, about["seconds"], about["chosen"], tuple(about["notes"]))
