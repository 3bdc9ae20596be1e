"""From the vectors of a post's words to one row of numbers."""

import numpy as np

from hsbench import bigrams
from hsbench.embeddings.batches import Batch
from hsbench.embeddings.model import Embedding
from hsbench.embeddings.skipgram import Pairs, find_pair
from hsbench.kernels import kernel

STATISTICS = ("min", "max", "mean", "mean+sd", "mean-sd")


def pool(model: Embedding, batch: Batch, mean_only: bool = False) -> np.ndarray:
    """For each post, STATISTICS of each dimension of its words' common vectors, then of each column's deviations.

    A deviation that was never learned is zero, words outside the vocabulary are passed over, and a post with no
    known word is all zeros.
    """
    tokens = bigrams.join(batch.tokens, model.bigrams).over(model.words)
    groups = model.groups_of(batch.attributes)
    pooled = np.zeros((len(batch), 1 + groups.shape[1], len(STATISTICS), model.common.shape[1]), np.float32)
    # Own copies where need be: the kernel would be compiled again for arrays that are read-only or of another type.
    vectors = [np.require(each, np.float32, ["C", "W"]) for each in (model.common, model.deviations)]
    _pool(tokens.ids, tokens.starts, groups, model.pair_index(), *vectors, pooled)
    return (pooled[:, :, STATISTICS.index("mean")] if mean_only else pooled).reshape(len(batch), -1)


@kernel
def _pool(
    ids: np.ndarray,
    starts: np.ndarray,
    groups: np.ndarray,
    pairs: Pairs,
    common: np.ndarray,
    deviations: np.ndarray,
    pooled: np.ndarray,
) -> None:
    dim = common.shape[1]
    zero = np.zeros(dim, np.float32)
    total, squares = np.empty(dim), np.empty(dim)
    for post in range(len(starts) - 1):
        size = starts[post + 1] - starts[post]
        for part in range(pooled.shape[1] if size else 0):
            if part and groups[post, part - 1] < 0:
                continue
            out = pooled[post, part]
            for d in range(dim):
                out[0, d], out[1, d], total[d], squares[d] = np.inf, -np.inf, 0, 0
            for token in range(starts[post], starts[post + 1]):
                vector = common[ids[token]]
                if part:
                    pair = find_pair(pairs, ids[token], groups[post, part - 1])
                    vector = deviations[pair] if pair >= 0 else zero
                for d in range(dim):
                    value = vector[d]
                    out[0, d], out[1, d] = min(out[0, d], value), max(out[1, d], value)
                    total[d] += value
                    squares[d] += np.float64(value) * value
            for d in range(dim):
                mean = total[d] / size
                spread = np.sqrt(max(squares[d] / size - mean * mean, 0))
                out[2, d], out[3, d], out[4, d] = mean, mean + spread, mean - spread
