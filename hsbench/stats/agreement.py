"""How far raters agree."""

import numpy as np
from msgspec import Struct


class Agreement(Struct, frozen=True):
    """Of the posts with several votes, `unanimous` is the share on which all agree.

    Fleiss' `kappa` needs as many votes on each post, so it is over the `posts` with the usual number, `raters`.
    """

    kappa: float
    raters: int
    posts: int
    unanimous: float

    @classmethod
    def of(cls, counts: np.ndarray) -> "Agreement":
        """From the votes for each answer, a row a post."""
        counts = counts[counts.sum(axis=1) > 1]
        if not len(counts):
            return cls(np.nan, 0, 0, np.nan)
        totals = counts.sum(axis=1)
        raters = int(totals.max() - np.bincount(totals)[::-1].argmax())
        rated = counts[totals == raters]
        return cls(fleiss_kappa(rated), raters, len(rated), float((counts.max(axis=1) == totals).mean()))


def fleiss_kappa(counts: np.ndarray) -> float:
    """From the votes for each answer, a row a post, with as many votes in every row. NaN if all are the same."""
    raters = counts[0].sum()
    agreement = (counts * (counts - 1)).sum(axis=1).mean() / (raters * (raters - 1))
    chance = ((counts.sum(axis=0) / counts.sum()) ** 2).sum()
    return float((agreement - chance) / (1 - chance)) if chance < 1 else float("nan")
