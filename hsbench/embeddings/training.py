"""Training a demographic embedding on a corpus."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from queue import SimpleQueue

import numpy as np

from hsbench.embeddings import skipgram
from hsbench.embeddings.batches import Batch, Corpus, Spool
from hsbench.embeddings.model import Embedding
from hsbench.embeddings.settings import END_RATE, START_RATE, SUBSAMPLE, Settings
from hsbench.errors import Error
from hsbench.monitor import SILENT, Monitor
from hsbench.tokens import offsets

_POSTS_A_JOB = 5000
_COPIED_NODES = 4096
# Over all threads: how far a node may fall behind.
_UNSHARED_VISITS = 512


@dataclass(frozen=True)
class _Encoded:
    ids: np.ndarray
    starts: np.ndarray
    groups: np.ndarray


def train(batches: Iterable[Batch], settings: Settings, threads: int = 1, monitor: Monitor = SILENT) -> Embedding:
    """The joint skip-gram over the columns `settings.by`. With one thread, the result depends on the seed alone.

    The input is the sum of the common vector and the active deviations, as in the program of Bamman, Dyer and Smith
    (2014) on which Hasanuzzaman et al. built; their paper's equation sums separate likelihoods instead. A word takes
    one step for its whole window, where word2vec takes one a context.
    """
    with Corpus(batches, settings) as corpus:
        rng = np.random.default_rng(settings.seed)
        common = skipgram.zeros(len(corpus.words), settings.dim)
        common[:, : settings.dim] = (2 * rng.random((len(common), settings.dim), np.float32) - 1) / settings.dim
        model = Embedding(settings, corpus.words, corpus.counts, common, corpus.values, bigrams=corpus.bigrams)
        encoded = Spool(_encode(corpus, model), corpus)
        model = _with_pairs(model, encoded)
        epochs = settings.epochs_for(corpus.tokens)
        _descend(model, encoded, epochs, threads, monitor)
    if not np.isfinite(model.common).all():
        raise Error("Training diverged.", "Use a smaller window, or fewer columns.")
    return replace(
        model,
        donors=corpus.donors.as_groups(settings.age_split) if corpus.donors else None,
        settings=replace(settings, epochs=epochs, min_count=settings.min_count_for(corpus.tokens)),
        common=model.common[:, : settings.dim].copy(),
        deviations=model.deviations[:, : settings.dim].copy(),
    )


def _encode(corpus: Corpus, model: Embedding) -> Iterator[_Encoded]:
    for batch in corpus.shuffled():
        groups = model.groups_of(batch.attributes)
        for first in range(0, len(batch), _POSTS_A_JOB):
            starts = batch.tokens.starts[first : first + _POSTS_A_JOB + 1]
            yield _Encoded(
                batch.tokens.ids[starts[0] : starts[-1]], starts - starts[0], groups[first : first + _POSTS_A_JOB]
            )


def _with_pairs(model: Embedding, encoded: Iterable[_Encoded]) -> Embedding:
    """The model with a deviation of zero for each (word, group) pair that occurs."""
    found = [(model.pairs, model.pair_counts)]
    for part in encoded:
        groups = np.repeat(part.groups, np.diff(part.starts), axis=0)
        keys = part.ids.astype(np.int64)[:, None] * len(model.groups) + groups
        found.append(np.unique(keys[groups >= 0], return_counts=True))
        # Merging when the new equal the old keeps both the memory and the total work in proportion.
        if sum(len(keys) for keys, _ in found[1:]) > len(found[0][0]):
            found = [_merged(found)]
    pairs, counts = _merged(found)
    return replace(model, pairs=pairs, pair_counts=counts, deviations=skipgram.zeros(len(pairs), model.settings.dim))


def _merged(found: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    keys, counts = map(np.concatenate, zip(*found, strict=True))
    pairs, which = np.unique(keys, return_inverse=True)
    return pairs, np.bincount(which, counts).astype(np.int64)


def _descend(model: Embedding, encoded: Spool[_Encoded], epochs: int, threads: int, monitor: Monitor) -> None:
    settings, total = model.settings, epochs * int(model.counts.sum())
    tree, pairs = skipgram.huffman(model.counts), model.pair_index()
    nodes = len(model.words) - 1
    copied = min(nodes, _COPIED_NODES) if threads > 1 else 0
    weights = model.common, model.deviations, skipgram.zeros(nodes + 2 * copied * threads, settings.dim)
    free: SimpleQueue[skipgram.Copies] = SimpleQueue()
    for thread in range(threads):
        free.put((nodes + 2 * copied * thread, copied, max(_UNSHARED_VISITS // threads, 8)))
    blocks = (0,) * (model.common.shape[1] // skipgram.BLOCK)
    # Word2vec's chance of keeping a frequent word.
    rarity = SUBSAMPLE * model.counts.sum() / model.counts
    keep = (np.sqrt(rarity) + rarity).astype(np.float32)

    def learn(part: _Encoded, seen: int) -> None:
        rng = np.random.default_rng([settings.seed, seen])
        kept = rng.random(len(part.ids), np.float32) < keep[part.ids]
        ids = part.ids[kept]
        reach = rng.integers(1, settings.window + 1, len(ids), np.int32)
        rates = START_RATE - (START_RATE - END_RATE) * (seen + part.starts) / total
        if len(ids):
            starts, copies = offsets(kept)[part.starts], free.get()
            try:
                skipgram.learn(
                    ids, starts, reach, part.groups, tree, pairs, weights, rates, float(settings.l2), copies, blocks
                )
            finally:
                free.put(copies)

    rng, seen = np.random.default_rng(settings.seed), 0
    running: set[Future] = set()
    # Threads update the weights with no lock, as word2vec's do.
    with ThreadPoolExecutor(threads) as pool:
        for index in (index for _ in range(epochs) for index in rng.permutation(len(encoded)).tolist()):
            if len(running) > threads:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for future in done:
                    future.result()
                monitor.progress("Training", seen - 1, total)
            part = encoded[index]
            running.add(pool.submit(learn, part, seen))
            seen += len(part.ids)
        for future in running:
            future.result()
    monitor.progress("Training", total, total)
