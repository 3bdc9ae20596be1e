"""What one system gave on one fold, and its form in the cache."""

import json
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hsbench.errors import Skip, summarise
from hsbench.watching import Reads, are_unchanged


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
    is_ours: bool = False
    reads: Reads = field(default_factory=Reads)

    @classmethod
    def of_error(cls, error: BaseException) -> "Outcome":
        if isinstance(error, Skip):
            return cls("skipped", str(error))
        frames = traceback.extract_tb(error.__traceback__)[-3:]
        place = ", called from ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
        return cls("failed", summarise(error), place=place)

    def save(self, path: Path, key: str) -> None:
        about = json.dumps([key, self.seconds, self.chosen, self.notes, self.warnings, self.reads.inputs()])
        with path.open("wb") as file:
            np.savez(file, score=self.score, prediction=self.prediction, about=about.encode())

    @classmethod
    def load(cls, path: Path) -> "Outcome":
        """Raises if it is stale, or damaged: each member of a zip file has a checksum."""
        with path.open("rb") as file, np.load(file) as saved:
            key, seconds, chosen, notes, warnings, inputs = json.loads(saved["about"].item())
            if key != path.name or not are_unchanged(inputs):
                raise ValueError("the entry is another's, or a file behind it has changed")
            return cls("ok", None, saved["score"], saved["prediction"], seconds, chosen, tuple(notes), tuple(warnings))
