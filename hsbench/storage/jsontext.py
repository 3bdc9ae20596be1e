"""Records as JSON text."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from hsbench.storage import paths


def as_json(value: Any) -> str:
    return json.dumps(plain(value), indent=2, allow_nan=False) + "\n"


def plain(value: Any, folder: Path = Path()) -> Any:
    """The value in JSON's own types: NaN is null, and a path is the way to it from `folder`.

    A struct is its fields, unless it has an `as_json`.
    """
    if isinstance(value, Struct):
        value = value.as_json() if hasattr(value, "as_json") else structs.asdict(value)
    if isinstance(value, Mapping):
        return {key: plain(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, folder) for item in value]
    if isinstance(value, Path):
        return paths.to_json(value, folder)
    return None if isinstance(value, float) and not math.isfinite(value) else value
