"""Objects that are given in Python in place of a name: components, and plain scikit-learn estimators."""

import inspect
import io
import sys
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from hsbench.errors import Error
from hsbench.plugin.components import KINDS, Component, Dataset, Feature, Model
from hsbench.plugin.watching import is_library
from hsbench.specs.parameters import spell


def as_component(given: Any, kind: str) -> Component:
    if isinstance(given, KINDS[kind]):
        return given
    method = {"feature": "transform", "model": "predict"}.get(kind, "")
    if isinstance(given, type) or not all(hasattr(given, name) for name in ("fit", "get_params", method)):
        what = f"The class {given.__name__}" if isinstance(given, type) else f"A {type(given).__name__}"
        plain = f", or a scikit-learn estimator that has `{method}`" * bool(method)
        raise Error(f"{what} cannot be a {kind}.", f"Give a name, an hsbench.{KINDS[kind].__name__}{plain}.")
    from sklearn.base import clone, is_regressor

    estimator, first = clone(given), _first_step(given)
    columns = [each for *_, each in getattr(first, "transformers", ())]
    named = [name for each in columns for name in ([each] if isinstance(each, str) else _names(each))]
    if kind == "feature":
        return Feature(_label(given), _Clones(estimator, of_text=not named), named or ["text"])
    if hasattr(given, "__sklearn_tags__") and is_regressor(given):
        raise Error(f"{type(given).__name__} is a regressor.", "Give a classifier.")
    if columns or hasattr(first, "build_analyzer"):
        return Model(_label(given), _Clones(estimator, of_text=not named), named or ["text"])
    return Model(_label(given), _Clones(estimator, of_text=False))


def kind_of(given: Any) -> str:
    is_model = isinstance(given, Model) or hasattr(given, "predict")
    return "dataset" if isinstance(given, Dataset) else "model" if is_model else "feature"


def _first_step(estimator: Any) -> Any:
    return _first_step(estimator.steps[0][1]) if hasattr(estimator, "steps") else estimator


def _names(columns: Any) -> list[str]:
    if not isinstance(columns, list | tuple) or not all(isinstance(name, str) for name in columns):
        raise Error("A ColumnTransformer must pick its columns by name.", "The dataset's other columns are not given.")
    return list(columns)


def _label(estimator: Any) -> str:
    """Its class, with the short parameters that are not its defaults. This is published."""
    if hasattr(estimator, "steps"):
        return ">".join(_label(step) for _, step in estimator.steps if hasattr(step, "get_params"))
    defaults = {name: each.default for name, each in inspect.signature(type(estimator)).parameters.items()}
    changed = {name: value for name, value in estimator.get_params(deep=False).items() if _is_short(value)}
    told = [f"{name}={spell(value)}" for name, value in changed.items() if spell(value) != spell(defaults.get(name))]
    return ":".join(filter(None, [type(estimator).__name__, ",".join(told)]))


def _is_short(value: Any) -> bool:
    if isinstance(value, tuple):
        return len(value) <= 3 and all(isinstance(each, int | float) for each in value)
    return isinstance(value, int | float) or (isinstance(value, str) and value.replace("-", "").isidentifier())


@dataclass(frozen=True)
class _Clones:
    """The factory of an estimator. One `of_text` is given a list of the posts' texts."""

    estimator: Any
    of_text: bool

    def __call__(self, ctx: Any) -> Any:
        from sklearn.base import clone

        return _OfText(clone(self.estimator)) if self.of_text else clone(self.estimator)

    @property
    def draws_in_sight(self) -> bool:
        """Whether all its chance would come from the global generator, which hsbench seeds and watches."""
        params = self.estimator.get_params()
        is_fixed = any(name.endswith("random_state") and value is not None for name, value in params.items())
        parts = [each for each in (self.estimator, *params.values()) if hasattr(each, "get_params") or callable(each)]
        return not is_fixed and all(
            str(getattr(each, "__module__", "")).startswith(("sklearn.", "numpy")) for each in parts
        )


@dataclass(frozen=True)
class _OfText:
    """An estimator whose methods get a list of texts in place of the posts."""

    estimator: Any

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "estimator":
            raise AttributeError(name)
        found = getattr(self.estimator, name)
        if name.startswith(("fit", "transform", "predict", "decision_function")):
            return lambda posts, *rest: found(posts["text"].tolist(), *rest)
        return found


def fit_transform(transformer: Any, rows: Any, labels: Any) -> Any:
    if hasattr(transformer, "fit_transform"):
        return transformer.fit_transform(rows, labels)
    transformer.fit(rows, labels)
    return transformer.transform(rows)


def can_travel(component: Component) -> bool:
    """Whether a worker would run the same code: all of it goes along, or is a library's.

    A module of the user's may have been edited, or put on the path, since the worker started.
    """
    modules: set[str] = set()

    class Noting(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, type | FunctionType | ModuleType):
                modules.add(value.__name__ if isinstance(value, ModuleType) else value.__module__)
            return super().reducer_override(value)

    try:
        Noting(io.BytesIO()).dump(component)
    except Exception:
        return False
    files = (getattr(sys.modules.get(name), "__file__", None) for name in modules - {"__main__"})
    # What `prepare` returns may be of the user's own classes too.
    return not getattr(component, "prepare", None) and all(map(is_library, filter(None, files)))
