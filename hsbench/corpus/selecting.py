"""Splitting a dump into the posts that match a list, and a random sample of the rest."""

from collections import Counter
from pathlib import Path

import numpy as np

from hsbench import text
from hsbench.monitor import Monitor
from hsbench.readers.sources import Source
from hsbench.readers.streams import pieces, writer
from hsbench.readers.terms import Terms

MATCHED, RANDOM = "matched", "random"


def select(
    source: Source, terms: Terms, out: Path, rest: float, language: str, seed: int, force: bool, monitor: Monitor
) -> Counter[str]:
    """Write both pools to `out`, with the columns `pool` and `terms`. Returns the number of posts by fate."""
    rng = np.random.default_rng(seed)
    fates = Counter(dict.fromkeys((MATCHED, RANDOM, "not sampled", "no text"), 0))
    with writer(out, force, [source.path, *terms.files]) as write:
        for piece in pieces(source, monitor, ("pool", "terms")):
            found = np.array(
                ["; ".join(terms.find(post)) for post in text.clean(piece["text"], "tweet", language)], object
            )
            unmatched = np.where(rng.random(len(found)) < rest, RANDOM, "not sampled")
            fate = np.where(piece["text"].str.strip() == "", "no text", np.where(found != "", MATCHED, unmatched))
            fates.update(fate.tolist())
            write(piece.table.assign(pool=fate, terms=found)[np.isin(fate, (MATCHED, RANDOM))])
    return fates
