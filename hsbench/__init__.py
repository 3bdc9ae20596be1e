"""Leaderboards for hate speech detection whose differences can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hsbench.components import Dataset, Feature, Model, Remote, hookimpl
from hsbench.errors import Error, Skip
from hsbench.parameters import Bounds, Range
from hsbench.version import __version__

if TYPE_CHECKING:
    from hsbench.context import Context
    from hsbench.data.sources import Source
    from hsbench.leaderboard import Leaderboard, load_run, run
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
    "Context": "hsbench.context",
    "Source": "hsbench.data.sources",
    "Leaderboard": "hsbench.leaderboard",
    "load_run": "hsbench.leaderboard",
    "run": "hsbench.leaderboard",
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(_LATE[name]), name)
    raise AttributeError(f"module 'hsbench' has no attribute {name!r}")
