"""What one system gave on one fold, and its form in the cache."""

import io
import json
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hsbench.errors import Error, Skip, summarise
from hsbench.plugin.watching import Reads, are_unchanged
from hsbench.results.record import Status

_ANSWERS = ("score", "prediction", "by_class")
_KEPT = ("seconds", "chosen", "notes", "warnings", "drew", "shares_seed")


@dataclass(frozen=True)
class Outcome:
    """`drew` says that a global random generator was used, and `shares_seed` that a `prepare` step used the seed."""

    status: Status = "ok"
    reason: str | None = None
    score: np.ndarray = field(default_factory=lambda: np.empty(0))
    prediction: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    by_class: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))
    seconds: float = 0.0
    chosen: dict[str, Any] | None = None
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    place: str = ""
    is_ours: bool = False
    drew: bool = False
    shares_seed: bool = False
    reads: Reads = field(default_factory=Reads)

    @classmethod
    def of_error(cls, error: BaseException) -> "Outcome":
        if isinstance(error, Skip):
            return cls("skipped", str(error))
        frames = traceback.extract_tb(error.__traceback__)[-3:]
        place = ", called from ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
        return cls("failed", summarise(error), place="" if isinstance(error, Error) else place)

    def save(self, path: Path, key: str) -> None:
        about = json.dumps([key, self.reads.inputs(), {name: getattr(self, name) for name in _KEPT}])
        # In memory first: NumPy 2.0 leaves its archive open if the disk is full.
        with io.BytesIO() as file:
            np.savez(file, **{name: getattr(self, name) for name in _ANSWERS}, about=about.encode())
            path.write_bytes(file.getvalue())

    @classmethod
    def load(cls, path: Path) -> "Outcome":
        """Raises if it is stale, or damaged: each member of a zip file has a checksum."""
        with path.open("rb") as file, np.load(file) as saved:
            key, inputs, kept = json.loads(saved["about"].item())
            if key != path.name or not are_unchanged(inputs):
                raise ValueError("the entry is another's, or a file behind it has changed")
            return cls(**{name: saved[name] for name in _ANSWERS}, **kept)
