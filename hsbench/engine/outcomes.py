"""What one system gave on one fold, and its form in the cache."""

import json
import traceback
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
    warnings: tuple[str, ...] = ()
    place: str = ""

    @classmethod
    def of_error(cls, error: BaseException) -> "Outcome":
        if isinstance(error, Skip):
            return cls("skipped", str(error))
        frames = traceback.extract_tb(error.__traceback__)[-3:]
        place = ", called from ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
        return cls("failed", summarise(error), place=place)

    def save(self, path: Path, key: str) -> None:
        about = json.dumps([key, self.seconds, self.chosen, self.notes, self.warnings])
        with path.open("wb") as file:
            np.savez(file, score=self.score, prediction=self.prediction, about=about.encode())

    @classmethod
    def load(cls, path: Path) -> "Outcome":
        """Raises if the file is damaged: each member of a zip file has a checksum."""
        with path.open("rb") as file, np.load(file) as saved:
            key, seconds, chosen, notes, warnings = json.loads(saved["about"].item())
            if key != path.name:
                raise ValueError("the entry is another's")
            return cls("ok", None, saved["score"], saved["prediction"], seconds, chosen, tuple(notes), tuple(warnings))
