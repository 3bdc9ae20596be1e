"""Which posts are one text: the same but for punctuation, emoji, a cut, or a small share of their words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsbench import text
from hsbench.tokens import Tokens, offsets

# A word is shared if both posts have it beside the same neighbour, or at the same end.
SHARE = 0.85
FEWEST_WORDS = 7
# With no mark of a cut, a post is a copy if it is most of a longer one: all of it and so many words, or nearly all of
# it and so many. The latter may also just open the longer one.
WHOLE_WORDS = 6
QUOTED_WORDS = 10
_MOST = 0.7
# Of a post's words, those that it must share with the longest post of its group.
_RESEMBLES = 0.7
_FEW_TEXTS = 20
# Posts that share a key are compared: all of them or, past a budget that keeps the cost linear, the nearest in order.
_RUNS = 6
_NEIGHBOURS = 3
_FEW_COMPARISONS = 300_000
_WORDS_AT_ONCE = 1 << 21
# What exports and anonymisers leave: tags, short links, emoji as names, escapes or mojibake, and stand-ins.
_DEBRIS = (
    r"</?[a-z]+(?: [^<>]*)?/?>|\b[a-z0-9]+\.[a-z]{2,3}/[!-~]+|:[a-z_]+:|\\x[0-9a-f]{2}|\\n|ðÿ\S*(?: \pM\S*)*"
    r"|\b(?:user|url|via|lbr)\b"
)
_CUT_ADDRESS = re.compile(r" h(?:t|tt|ttps?:?/?)? ?\.\.\.$")


@dataclass(frozen=True)
class Copies:
    """`groups` has a code for each post, and all of a group resemble its longest post.

    So a chain of small changes is cut somewhere. `links` are the pairs of `texts` that are copies across such a cut.
    `templated` counts the posts that fill one template, if most do. Among those, only equal texts are copies.
    `keys` are hashes of the distinct texts, the same in any dataset.
    """

    groups: np.ndarray
    texts: np.ndarray
    links: np.ndarray
    keys: np.ndarray
    templated: int = 0

    def of(self, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Which of the posts `among` are a copy of one of the `rows`."""
        ends = np.concatenate([self.links, self.links[:, ::-1]])
        linked = ends[np.isin(ends[:, 0], self.texts[rows]), 1]
        return np.isin(self.groups[among], self.groups[rows]) | np.isin(self.texts[among], linked)

    @property
    def sketch(self) -> str:
        """One byte of each of 128 texts, picked as any dataset that holds them would (MinHash). It gives none away."""
        orders = pd.util.hash_array(np.arange(128 * bool(len(self.keys)))) | np.uint64(1)
        return bytes(int(self.keys[(self.keys * order).argmin()]) % 256 for order in orders).hex()


def find_copies(cleaned: Sequence[str], numbered: bool = False) -> Copies:
    """The copies among posts as `clean=tweet` leaves them in any language. An empty post is a copy of none."""
    folded = [_CUT_ADDRESS.sub("", post) if post.endswith("...") else post for post in map(text.fold, cleaned)]
    bare = pc.utf8_normalize(_without(pa.array(folded, pa.large_string()), _DEBRIS, " "), "NFD")
    spaced = _without(_without(bare, r"['’`\x{300}-\x{36f}]", ""), r"[^\pL\pM\pN]+|\x{fe0f}", " ")
    spaced = pc.utf8_normalize(spaced, "NFC")
    letters = (spaced if numbered else _without(spaced, " ", "")).to_pylist()
    names = [own or post or row for row, (own, post) in enumerate(zip(letters, folded, strict=True))]
    texts = pd.factorize(np.array(names, object))[0]
    firsts = np.unique(texts, return_index=True)[1]
    is_cut = np.bincount(texts, [post.endswith("...") for post in folded], len(firsts)) > 0
    posts = _Pairs(Tokens.of(spaced.take(firsts)))
    links = np.concatenate([np.empty((0, 2), np.int64), *_links(posts, is_cut)])
    leaders = _leaders(posts, links)
    free = _of_one_template(posts, leaders)
    links = links[(leaders[links[:, 0]] != leaders[links[:, 1]]) & ~free[links].any(axis=1)]
    leaders[free] = np.flatnonzero(free)
    keys = pd.util.hash_array(np.array([letters[row] for row in firsts if letters[row]], object), categorize=False)
    return Copies(pd.factorize(leaders[texts])[0], texts, links, keys, int(free[texts].sum()))


def _without(posts: Any, pattern: str, replacement: str) -> Any:
    return pc.replace_substring_regex(posts, pattern, replacement)


class _Pairs:
    """Posts as their pairs of neighbouring words, with an empty word at either end of each."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.lengths = tokens, tokens.lengths
        size = len(tokens.words) + 1
        first, second = (np.insert(tokens.ids + 1, ends, 0) for ends in (tokens.starts[:-1], tokens.starts[1:]))
        ids, names = pd.factorize(first.astype(np.int64) * size + second)
        self.pairs, self.width = Tokens(names, ids, offsets(self.lengths + 1)), len(names)
        self.held = pd.Index(pd.unique(_owners(self.pairs) * self.width + ids))
        opening = tokens.ids[tokens.starts[:-1][self.lengths >= FEWEST_WORDS, None] + np.arange(FEWEST_WORDS - 1)]
        self.opening = np.zeros(len(tokens), np.int64)
        self.opening[self.lengths >= FEWEST_WORDS] = pd.util.hash_pandas_object(pd.DataFrame(opening), index=False)

    def shared(self, posts: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How many words of each post the other has."""
        own = self.pairs[posts]
        return _covered(self.held.get_indexer(np.repeat(others, own.lengths) * self.width + own.ids) >= 0, own.starts)


def _covered(found: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each post, how many words stand in a pair that is `found`."""
    sums = offsets(found | np.roll(found, -1))
    return sums[starts[1:] - 1] - sums[starts[:-1]]


def _links(posts: _Pairs, is_cut: np.ndarray) -> Iterator[np.ndarray]:
    pairs, lengths = _candidates(posts), posts.lengths
    batches = np.cumsum(lengths[pairs].sum(axis=1)) // _WORDS_AT_ONCE
    for batch in np.split(pairs, np.flatnonzero(np.diff(batches)) + 1):
        shared = posts.shared(*batch.T)
        inside = _is_inside(shared, lengths[batch[:, 0]])
        (shorter, longer), shared = batch[inside].T, shared[inside]
        share = posts.shared(longer, shorter) / lengths[longer]
        is_most = (share >= _MOST) & ((shared == lengths[shorter]) | (shared >= QUOTED_WORDS))
        opens = (shared >= QUOTED_WORDS) & (posts.opening[shorter] == posts.opening[longer])
        yield batch[inside][(share >= SHARE) | (is_cut[shorter] & (shared >= FEWEST_WORDS)) | is_most | opens]


def _is_inside(shared: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return shared >= np.maximum(SHARE * lengths, np.clip(lengths, WHOLE_WORDS, FEWEST_WORDS))


def _candidates(posts: _Pairs) -> np.ndarray:
    """Pairs of posts that share a key, the shorter first."""
    lengths = posts.lengths
    # Most posts have too many pairs that no other has.
    frequency = np.bincount(posts.held.to_numpy(np.int64) % posts.width)
    repeated = _covered(frequency[posts.pairs.ids] > 1, posts.pairs.starts)
    could_be_inside = _is_inside(repeated, lengths)

    every = np.arange(len(lengths))
    post, key = map(np.concatenate, zip((every, posts.opening), _all_but_a_word(posts), _rare_runs(posts), strict=True))
    post, key = post[key != 0], pd.factorize(key[key != 0])[0]
    useful = (
        (lengths[post] >= WHOLE_WORDS)
        & (np.bincount(key)[key] > 1)
        & (np.bincount(key, could_be_inside[post])[key] > 0)
    )
    key, post = np.divmod(np.sort(key[useful] * len(lengths) + post[useful]), len(lengths))
    found, ahead = [np.empty(0, np.int64)], np.arange(len(post))
    budget = max(_FEW_COMPARISONS, _NEIGHBOURS * len(post))
    for step in range(1, len(post)):
        ahead = ahead[ahead + step < len(post)]
        ahead = ahead[key[ahead + step] == key[ahead]]
        if not len(ahead) or (budget := budget - len(ahead)) < 0:
            break
        pairs = np.c_[post[ahead], post[ahead + step]]
        pairs = np.where((lengths[pairs[:, 0]] > lengths[pairs[:, 1]])[:, None], pairs[:, ::-1], pairs)
        found.append(pairs[could_be_inside[pairs[:, 0]] & (pairs[:, 0] != pairs[:, 1])] @ [len(lengths), 1])
    return np.c_[np.divmod(pd.unique(np.concatenate(found)), len(lengths))]


def _all_but_a_word(posts: _Pairs) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each post's words, and of each way to leave one out: the keys that work on filled-in templates."""
    hashes = pd.util.hash_array(posts.tokens.ids).view(np.int64)
    whole, post = np.diff(offsets(hashes)[posts.tokens.starts]), _owners(posts.tokens)
    return np.r_[np.arange(len(whole)), post], np.r_[whole, whole[post] - hashes]


def _rare_runs(posts: _Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Of each post's runs of four words, the rarest that occur twice. Two copies always have a run in common."""
    pairs, post = posts.pairs.ids, _owners(posts.pairs)
    within = post[2:] == post[:-2]
    post, run = post[2:][within], pd.factorize((pairs[:-2] * posts.width + pairs[2:])[within])[0]
    frequency = np.bincount(run)[run]
    post, run, frequency = (each[frequency > 1] for each in (post, run, frequency))
    # Equally rare runs come in one arbitrary order, so that two copies pick the same ones.
    order = np.lexsort((pd.util.hash_array(run), frequency, post))
    rarest = order[np.arange(len(post)) - np.searchsorted(post, post) < _RUNS]
    return post[rarest], run[rarest] + 1


def _owners(tokens: Tokens) -> np.ndarray:
    return np.repeat(np.arange(len(tokens)), tokens.lengths)


def _leaders(posts: _Pairs, links: np.ndarray) -> np.ndarray:
    """For each post, the longest that reaches it through links among posts that are mostly made of its words."""
    leaders = list(range(len(posts.lengths)))
    neighbours: dict[int, list[int]] = {}
    for one, other in links.tolist():
        neighbours.setdefault(one, []).append(other)
        neighbours.setdefault(other, []).append(one)
    starts = posts.tokens.starts
    free = {post: set(posts.tokens.ids[starts[post] : starts[post + 1]].tolist()) for post in neighbours}
    for leader in sorted(neighbours, key=lambda post: (-posts.lengths[post], -len(neighbours[post]), post)):
        words = free.pop(leader, set())
        reached = [leader] if words else []
        for post in reached:
            for other in neighbours[post]:
                if other in free and (post == leader or len(free[other] & words) >= _RESEMBLES * len(free[other])):
                    leaders[other] = leader
                    reached.append(other)
                    del free[other]
    return np.array(leaders, np.int64)


def _of_one_template(posts: _Pairs, leaders: np.ndarray) -> np.ndarray:
    """The members of a group that is most of the dataset only because small changes add up."""
    sizes = np.bincount(leaders, minlength=1)
    members = np.flatnonzero(leaders == sizes.argmax())
    is_giant = len(members) > max(len(leaders) / 2, _FEW_TEXTS)
    is_chain = is_giant and np.mean(posts.shared(members, leaders[members]) >= SHARE * posts.lengths[members]) < 0.9
    return (leaders == sizes.argmax()) & is_chain
