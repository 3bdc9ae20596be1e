"""Comparing two systems from plain arrays of their answers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hsbench import limits
from hsbench.data.classes import PLAIN, Classes
from hsbench.errors import Error
from hsbench.specs.options import Options
from hsbench.stats import metrics
from hsbench.stats.predictions import Predictions
from hsbench.stats.significance import Comparison, difference


def compare(
    labels: Any, a: Any, b: Any, groups: Any = None, metric: str = "macro-f1", resamples: int = 10_000, seed: int = 0
) -> Comparison:
    """Test whether two systems differ on the same test rows.

    `labels`, `a` and `b` hold 1 for hate and 0 for the rest; for `auc`, `a` and `b` are scores. For `macro-f1`,
    `weighted-f1` and `accuracy` they may hold any classes. Rows with the same
    value in `groups`, such as an author, are resampled and swapped together; a row whose group is missing stands alone.

    `p_bootstrap` is the paired bootstrap of Berg-Kirkpatrick, Burkett and Klein (2012), made two-sided.
    `p_permutation` swaps the two systems' answers a group at a time. Each is (b + 1) / (B + 1), ties counted.
    """
    options = Options().updated({"metric": metric, "resamples": resamples, "seed": seed})
    classes, sides = PLAIN, (("a", a), ("b", b))
    if options.metric in metrics.OF_HATE or np.isin(np.asarray(labels, object), (0, 1)).all():
        label = _binary("labels", labels)
        answers = [(_scores if options.metric == "auc" else _binary)(name, each) for name, each in sides]
    else:
        classes, (label, *answers) = _coded(labels, a, b)
    group = np.arange(len(label)) if groups is None else pd.factorize(pd.Series(list(groups)))[0]
    if len(lengths := {len(label), len(group), *map(len, answers)}) > 1:
        raise Error(f"The arrays differ in length: {sorted(lengths)}.", "Give one entry a test row in each.")
    if options.metric == "auc" and label.min() == label.max():
        raise Error("auc needs both classes among the labels.")
    group = np.where(group < 0, len(group) + np.arange(len(group)), group)
    first, second = (replace(Predictions.plain(label, each, each, group), classes=classes) for each in answers)
    return difference(first, second, options.metric, options.resamples, options.seed)


def _coded(*arrays: Any) -> tuple[Classes, list[np.ndarray]]:
    """Labels and answers of any classes, as positions."""
    given = [np.asarray(each, object) for each in arrays]
    if any(each.ndim != 1 or not len(each) or pd.isna(each).any() for each in given):
        raise Error("labels, a and b are not flat arrays with no gaps.", "Give one entry a test row.")
    names = pd.Index(np.concatenate(given), dtype=object).unique()
    if not 2 <= len(names) <= limits.CLASSES or not all(set(each) & set(given[0]) for each in given):
        raise Error(
            f"labels, a and b must share 2 to {limits.CLASSES} classes.", "Spell the classes alike in all three."
        )
    return Classes(tuple(map(str, names)), ()), [names.get_indexer(each).astype(np.int8) for each in given]


def _scores(name: str, values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != 1 or not len(array) or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise Error(f"{name} is not a flat array of finite numbers.", "Give one entry a test row, with 1 for hate.")
    return array.astype(float)


def _binary(name: str, values: Any) -> np.ndarray:
    array = _scores(name, values)
    if not np.isin(array, (0, 1)).all():
        raise Error(f"{name} holds values other than 0 and 1.", "Write 1 for hate; only metric='auc' takes scores.")
    return array.astype(np.int8)
