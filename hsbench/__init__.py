"""Leaderboards for hate speech detection whose differences can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hsbench.errors import Error, Skip
from hsbench.plugin.components import Dataset, Feature, Model, Remote, hookimpl
from hsbench.specs.parameters import Bounds, Range
from hsbench.version import __version__

if TYPE_CHECKING:
    from hsbench.api import Leaderboard, load_run, run
    from hsbench.plugin.contexts import Context
    from hsbench.readers.sources import Source
    from hsbench.stats.significance import Comparison, compare

__all__ = [
    "Bounds",
    "Comparison",
    "Context",
    "Dataset",
    "Error",
    "Feature",
    "Leaderboard",
    "Model",
    "Range",
    "Remote",
    "Skip",
    "Source",
    "__version__",
    "compare",
    "hookimpl",
    "load_run",
    "run",
]

# Imported on first use, so that loading a plugin does not load numpy.
_LATE = {
    "Comparison": "hsbench.stats.significance",
    "compare": "hsbench.stats.significance",
    "Context": "hsbench.plugin.contexts",
    "Source": "hsbench.readers.sources",
    "Leaderboard": "hsbench.api",
    "load_run": "hsbench.api",
    "run": "hsbench.api",
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(_LATE[name]), name)
    raise AttributeError(f"module 'hsbench' has no attribute {name!r}")
