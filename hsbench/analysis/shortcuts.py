"""The few words that give a label away."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from hsbench.protocols.splits import Fold
from hsbench.stats import metrics
from hsbench.tokens import Tokens

MOST_TERMS = 10
_LEAST_GAIN = 0.002
_macro_f1 = metrics.OF_COUNTS["macro-f1"]


def find(cleaned: Sequence[str], labels: np.ndarray, folds: Sequence[Fold]) -> tuple[list[str], float]:
    """The words of the rule "hate if it holds any of these", and the macro-F1 of such rules on held-out posts."""
    tokens = Tokens.of(cleaned)
    holds = sparse.csr_array(
        (np.ones(len(tokens.ids), bool), tokens.ids, tokens.starts), (len(tokens), len(tokens.words))
    )
    holds.sum_duplicates()
    counts = sum(
        metrics.confusion(
            labels[fold.test], holds[fold.test][:, _rule(holds[fold.train], labels[fold.train])].sum(axis=1) > 0
        )
        for fold in folds
    )
    return tokens.words[_rule(holds, labels)].tolist(), float(_macro_f1(np.asarray(counts)))


def _rule(holds: sparse.csr_array, labels: np.ndarray) -> list[int]:
    """Words added one at a time, each the one that most raises macro-F1."""
    chosen: list[int] = []
    flagged = np.zeros(len(labels), bool)
    while holds.shape[1] and len(chosen) < MOST_TERMS:
        counts = metrics.confusion(labels, flagged)
        other, hate = (((labels == label) & ~flagged).astype(int) @ holds for label in (0, 1))
        scores = _macro_f1(counts + np.stack([-other, other, -hate, hate], axis=-1))
        if scores.max() < _macro_f1(counts) + _LEAST_GAIN:
            break
        chosen.append(int(scores.argmax()))
        flagged |= holds[:, chosen[-1:]].sum(axis=1) > 0
    return chosen
