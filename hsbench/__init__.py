"""Leaderboards for hate speech detection whose differences can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hsbench.errors import Error, Skip
from hsbench.plugin.components import NO_ANSWER, Dataset, Feature, Model, Remote, Suite, hookimpl
from hsbench.specs.parameters import Bounds, Range
from hsbench.version import __version__

if TYPE_CHECKING:
    from hsbench.analysis.estimator import Classifier
    from hsbench.api import Findings, Leaderboard, audit, load, load_run, run
    from hsbench.plugin.contexts import Context, FactoryContext, LoaderContext, ModelContext, PrepareContext
    from hsbench.readers.sources import Source
    from hsbench.stats.arrays import compare
    from hsbench.stats.significance import Comparison

__all__ = [
    "NO_ANSWER",
    "Bounds",
    "Classifier",
    "Comparison",
    "Context",
    "Dataset",
    "Error",
    "FactoryContext",
    "Feature",
    "Findings",
    "Leaderboard",
    "LoaderContext",
    "Model",
    "ModelContext",
    "PrepareContext",
    "Range",
    "Remote",
    "Skip",
    "Source",
    "Suite",
    "__version__",
    "audit",
    "compare",
    "hookimpl",
    "load",
    "load_run",
    "run",
]

# Imported on first use, so that loading a plugin does not load numpy.
_LATE = {
    **dict.fromkeys(("Findings", "Leaderboard", "audit", "load", "load_run", "run"), "hsbench.api"),
    **dict.fromkeys(
        ("Context", "FactoryContext", "LoaderContext", "ModelContext", "PrepareContext"), "hsbench.plugin.contexts"
    ),
    "Comparison": "hsbench.stats.significance",
    "compare": "hsbench.stats.arrays",
    "Classifier": "hsbench.analysis.estimator",
    "Source": "hsbench.readers.sources",
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(_LATE[name]), name)
    raise AttributeError(f"module 'hsbench' has no attribute {name!r}")
