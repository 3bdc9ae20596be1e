"""Records as JSON text."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any


def as_json(value: Any) -> str:
    return json.dumps(plain(value), indent=2, allow_nan=False) + "\n"


def plain(value: Any, folder: Path = Path()) -> Any:
    """The value in JSON's own types: NaN is null, and a path is `{"path": ...}`, relative to `folder`."""
    if isinstance(value, Mapping):
        return {key: plain(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, folder) for item in value]
    if isinstance(value, Path):
        # Relative, so that a run and its data can be moved together and no home folder is published.
        same_drive = value.absolute().anchor == folder.absolute().anchor
        return {"path": PurePath(os.path.relpath(value, folder) if same_drive else value).as_posix()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
