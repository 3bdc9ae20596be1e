"""The frequent bigrams that `clean=hovy` joins with an underscore."""

import math
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from hsbench.tokens import Tokens, offsets

MIN_COUNT = 5
MIN_NPMI = 0.5
_MAX_CANDIDATES = 2_000_000


def learn(batches: Iterable[Tokens]) -> list[str]:
    """Pairs, written `a_b`, seen 5 times or more with a normalised pointwise mutual information of 0.5 or more."""
    words: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    floor = 0
    for tokens in batches:
        words.update(tokens.counts())
        keys = _pair_keys(tokens)
        seen, counts = np.unique(keys[keys >= 0], return_counts=True)
        pairs.update(dict(zip(_spelled(tokens, seen), counts.tolist(), strict=True)))
        # Forgetting the rarest pairs bounds memory on a corpus of any length.
        while len(pairs) > _MAX_CANDIDATES:
            floor += 1
            pairs = Counter({pair: count for pair, count in pairs.items() if count > floor})
    total = words.total()
    return sorted(
        f"{first}_{second}"
        for (first, second), count in pairs.items()
        if count >= MIN_COUNT
        and math.log(count * total / (words[first] * words[second])) >= -MIN_NPMI * math.log(count / total)
    )


def join(tokens: Tokens, bigrams: Collection[str]) -> Tokens:
    """Join the listed pairs, from left to right."""
    if not bigrams or not len(tokens.ids):
        return tokens
    listed = set(bigrams)
    seen, which = np.unique(_pair_keys(tokens), return_inverse=True)
    names = np.array([f"{first}_{second}" for first, second in _spelled(tokens, seen)], object)
    wanted = np.array([name in listed for name in names]) & (seen >= 0)
    opens = wanted[which]
    # In a run of overlapping pairs, every second one is taken.
    positions = np.arange(len(opens))
    opens &= (positions - np.maximum.accumulate(np.where(opens, -1, positions))) % 2 == 1
    ids = np.where(opens, len(tokens.words) + (np.cumsum(wanted) - 1)[which], tokens.ids)
    kept = ~np.roll(opens, 1)
    return Tokens.sorted(np.concatenate([tokens.words, names[wanted]]), ids[kept], offsets(kept)[tokens.starts])


def _pair_keys(tokens: Tokens) -> np.ndarray:
    """A number for the pair that starts at each token; -1 at the end of a post."""
    keys = tokens.ids.astype(np.int64) * len(tokens.words) + np.roll(tokens.ids, -1)
    keys[tokens.starts[1:][tokens.lengths > 0] - 1] = -1
    return keys


def _spelled(tokens: Tokens, keys: np.ndarray) -> Iterable[tuple[str, str]]:
    first, second = np.divmod(keys, max(len(tokens.words), 1))
    return zip(tokens.words[first].tolist(), tokens.words[second].tolist(), strict=True)
