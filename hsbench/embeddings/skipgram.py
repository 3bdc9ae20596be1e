"""The kernel of the joint skip-gram with hierarchical softmax (Bamman, Dyer and Smith 2014)."""

import numpy as np

from hsbench.kernels import kernel

# Vectors are padded with zeros to whole blocks, and the kernel is compiled for each number of blocks: loops of a
# known length need no remainder, and keep the input in registers.
BLOCK = 16
_LOGIT_LIMIT = 8
_STEPS = 512
SIGMOID = (1 / (1 + np.exp(-np.arange(-_LOGIT_LIMIT * _STEPS, _LOGIT_LIMIT * _STEPS + 1) / _STEPS))).astype(np.float32)

Tree = tuple[np.ndarray, np.ndarray]  # where each word's path starts; its steps, as 2 * node + turn
Pairs = tuple[np.ndarray, np.ndarray]  # where each word's pairs start; the group of each pair
Weights = tuple[np.ndarray, np.ndarray, np.ndarray]  # common vectors, deviations, the tree's nodes


def zeros(rows: int, dim: int) -> np.ndarray:
    """A matrix of padded rows, each of which starts a cache line."""
    width = -(-dim // BLOCK) * BLOCK
    room = np.zeros(rows * width + BLOCK, np.float32)
    start = -(room.ctypes.data // room.itemsize) % BLOCK
    return room[start : start + rows * width].reshape(rows, width)


def huffman(counts: np.ndarray) -> Tree:
    """Each word's path from the root, for counts in falling order. The root is node 0."""
    size = len(counts)
    # Two queues, of leaves and of merged nodes, both in rising order.
    weight = counts[::-1].tolist()
    parent, turn = np.zeros(2 * size - 1, np.int64), np.zeros(2 * size - 1, np.int64)
    leaf, merged = 0, size
    for node in range(size, 2 * size - 1):
        total = 0
        for side in (0, 1):
            takes_leaf = leaf < size and (merged == node or weight[leaf] <= weight[merged])
            child = leaf if takes_leaf else merged
            leaf, merged = leaf + takes_leaf, merged + (not takes_leaf)
            parent[child], turn[child] = node, side
            total += weight[child]
        weight.append(total)
    root = 2 * size - 2
    at, levels = np.arange(size)[::-1], []
    while (at != root).any():
        levels.append(np.where(at != root, 2 * (root - parent[at]) + turn[at], -1).astype(np.int32))
        at = np.where(at != root, parent[at], root)
    steps = np.stack(levels[::-1], axis=1)
    return np.r_[0, np.cumsum((steps >= 0).sum(axis=1))], steps[steps >= 0]


@kernel
def find_pair(pairs: Pairs, word: int, group: int) -> int:
    """The row of a word's deviation for a group, or -1."""
    starts, groups = pairs
    low, high = starts[word], starts[word + 1]
    while low < high:
        middle = (low + high) >> 1
        if groups[middle] == group:
            return middle
        if groups[middle] < group:
            low = middle + 1
        else:
            high = middle
    return -1


@kernel
def learn(
    ids: np.ndarray,
    starts: np.ndarray,
    reach: np.ndarray,
    groups: np.ndarray,
    tree: Tree,
    pairs: Pairs,
    weights: Weights,
    rates: np.ndarray,
    l2: float,
    blocks: tuple[int, ...],
) -> None:
    """One gradient step for each token, which predicts the `reach[token]` words on either side of it.

    The input is the word's common vector plus its deviations for the post's `groups`, summed once for all its
    contexts. Their paths share the top of the tree, so each node is visited once, with the number of turns each way.
    """
    width = len(blocks) * BLOCK
    path_starts, steps = tree
    common, deviations, output = weights
    summed, gradient = np.empty(width, np.float32), np.empty(width, np.float32)
    active = np.empty(groups.shape[1], np.int64)
    room = 2 * int(reach.max()) * 64 + 1
    nodes, errors, turns = np.empty(room, np.uint32), np.empty(room, np.float32), np.zeros(2 * len(output), np.int32)
    for post in range(len(starts) - 1):
        rate = np.float32(rates[post])
        shrink = np.float32(1 - rate * l2)
        for centre in range(starts[post], starts[post + 1]):
            visited = 0
            for context in range(
                max(starts[post], centre - reach[centre]), min(starts[post + 1], centre + reach[centre] + 1)
            ):
                if context != centre:
                    for place in range(np.uint64(path_starts[ids[context]]), np.uint64(path_starts[ids[context] + 1])):
                        step = np.uint32(steps[place])
                        nodes[np.uint64(visited)] = step >> 1
                        visited += turns[step] + turns[np.uint32(step ^ 1)] == 0
                        turns[step] += 1
            if not visited:
                continue

            word, count = ids[centre], 0
            for d in range(width):
                summed[d], gradient[d] = common[word, d], 0
            for column in range(groups.shape[1]):
                pair = find_pair(pairs, word, groups[post, column]) if groups[post, column] >= 0 else -1
                if pair >= 0:
                    active[count] = pair
                    count += 1
                    for d in range(width):
                        summed[d] += deviations[pair, d]

            for i in range(visited):
                node, logit = nodes[i], np.float32(0)
                for d in range(width):
                    logit += summed[d] * output[node, d]
                errors[i] = logit
            for i in range(visited):
                left, right = np.uint64(2 * nodes[i]), np.uint64(2 * nodes[i] + 1)
                entry = min(
                    max(errors[i] * np.float32(_STEPS) + np.float32(_LOGIT_LIMIT * _STEPS + 0.5), np.float32(0)),
                    np.float32(len(SIGMOID) - 1),
                )
                errors[i] = rate * (
                    np.float32(turns[right]) - np.float32(turns[left] + turns[right]) * SIGMOID[np.uint32(entry)]
                )
                turns[left] = turns[right] = 0
            for i in range(visited):
                node, error = nodes[i], errors[i]
                for d in range(width):
                    before = output[node, d]
                    gradient[d] += error * before
                    output[node, d] = before + error * summed[d]

            for d in range(width):
                common[word, d] += gradient[d]
            for pair in active[:count]:
                for d in range(width):
                    deviations[pair, d] = shrink * deviations[pair, d] + gradient[d]
