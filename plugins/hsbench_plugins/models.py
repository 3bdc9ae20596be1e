"""The models `lr`, `svm` and `majority`."""

from __future__ import annotations

from functools import partial
from typing import Annotated, Any

import hsbench
from hsbench_plugins.citing import bibtex

Strength = Annotated[float, hsbench.Bounds(1e-6, 1_000_000)]


def lr(ctx: hsbench.Context, c: Strength = 10.0, balanced: bool = True) -> Any:
    """Logistic regression; `c` is the inverse of the L2 penalty."""
    from hsbench_plugins.fitted.linear import Logistic

    # On TF-IDF the default solver, lbfgs, stops early enough to change one prediction in sixty. Newton's does not.
    model = Logistic(solver="newton-cg", class_weight="balanced" if balanced else None)
    # scikit-learn 1.10 replaces C by its inverse.
    return model.set_params(alpha=1 / c) if "alpha" in model.get_params() else model.set_params(C=c)


def svm(ctx: hsbench.Context, c: Strength = 0.3, balanced: bool = True) -> Any:
    """Linear support vector machine; `c` is the inverse of the L2 penalty."""
    from hsbench_plugins.fitted.linear import Svm

    return Svm(C=c, class_weight="balanced" if balanced else None, dual=True, max_iter=10_000, random_state=ctx.seed)


def majority(ctx: hsbench.Context) -> Any:
    """A control: always the commoner class of the training rows."""
    from sklearn.dummy import DummyClassifier

    return DummyClassifier(strategy="most_frequent")


_built_in = partial(hsbench.Model, quick=True, read_only=True, steady=True)
MODELS = [
    _built_in("lr", lr, space={"c": (0.3, 1, 3, 10, 30, 100)}, title="logistic regression", bibtex=bibtex("cox1958")),
    _built_in(
        "svm",
        svm,
        space={"c": (0.03, 0.1, 0.3, 1, 3)},
        title="a linear support vector machine",
        bibtex=bibtex("cortes1995"),
    ),
    _built_in("majority", majority, title="the commonest class of the training posts"),
]
