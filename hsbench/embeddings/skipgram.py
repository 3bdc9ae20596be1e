"""The kernel of the joint skip-gram with hierarchical softmax (Bamman, Dyer and Smith 2014)."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hsbench.kernels import kernel

# Vectors are padded with zeros to whole blocks, and the kernel is compiled for each number of blocks: loops of a
# known length need no remainder, and keep the input in registers.
BLOCK = 16
_LOGIT_LIMIT = 8
_STEPS = 512
_MIDDLE = np.float32(_LOGIT_LIMIT * _STEPS + 0.5)
# A deeper Huffman tree would take a corpus of more than 10**13 words.
_DEEPEST = 64
SIGMOID = (1 / (1 + np.exp(-np.arange(-_LOGIT_LIMIT * _STEPS, _LOGIT_LIMIT * _STEPS + 1) / _STEPS))).astype(np.float32)

Tree = tuple[np.ndarray, np.ndarray]  # where each word's path starts; its steps, as 2 * node + turn
Pairs = tuple[np.ndarray, np.ndarray]  # where each word's pairs start; the group of each pair
Weights = tuple[np.ndarray, np.ndarray, np.ndarray]  # common vectors, deviations, the tree's nodes
# Threads that wrote to the same few nodes would spend their time passing cache lines to and fro. So each works on
# copies of the top nodes, in rows after the tree's: the first such row, how many nodes, and the visits between merges.
Copies = tuple[int, int, int]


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


def _prefetching(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Ask the processor for the cache line of `matrix[row, column]`, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(matrix)(context, builder, arguments[0])
        address = builder.bitcast(
            cgutils.get_item_pointer(context, builder, matrix, array, arguments[1:]), cgutils.voidptr_t
        )
        form = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], form)
        # To write, into every level, as data.
        builder.call(function, [address, *map(cgutils.int32_t, (1, 3, 1))])

    return types.void(matrix, types.intp, types.intp), emit


_prefetch: Any = intrinsic(_prefetching)


@kernel
def _share(output: np.ndarray, node: int, own: int, size: int) -> None:
    """Merge a thread's copy of a node into the node, and copy the node again.

    Its change and the other threads' are added where they are independent, and averaged where they are the same
    correction, which would otherwise overshoot. This is the rule known as Adasum.
    """
    copy, base = own + node, own + size + node
    ours = theirs = both = np.float32(0)
    for d in range(output.shape[1]):
        one, other = output[copy, d] - output[base, d], output[node, d] - output[base, d]
        ours, theirs, both = ours + one * one, theirs + other * other, both + one * other
    of_ours, of_theirs = np.float32(1), np.float32(1)
    if both > 0 and ours > 0 and theirs > 0:
        of_ours, of_theirs = np.float32(1 - both / (2 * ours)), np.float32(1 - both / (2 * theirs))
    for d in range(output.shape[1]):
        start = output[base, d]
        value = start + of_ours * (output[copy, d] - start) + of_theirs * (output[node, d] - start)
        output[node, d] = output[copy, d] = output[base, d] = value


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
    copies: Copies,
    blocks: tuple[int, ...],
) -> None:
    """One gradient step for each token, which predicts the `reach[token]` words on either side of it.

    The input is the word's common vector plus its deviations for the post's `groups`, summed once for all its
    contexts. Their paths share the top of the tree, so each node is visited once, with the number of turns each way.
    """
    width = len(blocks) * BLOCK
    path_starts, steps = tree
    common, deviations, output = weights
    own, copied, patience = copies
    # On cache lines, like the rows that they meet.
    scratch = np.empty(2 * width + BLOCK, np.float32)
    aligned = (BLOCK - np.int64(scratch.ctypes.data // 4) % BLOCK) % BLOCK
    summed, gradient = scratch[aligned : aligned + width], scratch[aligned + width : aligned + 2 * width]
    room = 2 * int(reach.max()) * _DEEPEST + 1
    nodes, errors = np.empty(room, np.uint32), np.empty(room, np.float32)
    turns, unshared = np.zeros(2 * len(path_starts), np.int32), np.zeros(copied, np.int32)
    active = np.full((len(ids) + 1, groups.shape[1]), -1, np.int64)
    for post in range(len(starts) - 1):
        for centre in range(starts[post], starts[post + 1]):
            for column in range(groups.shape[1]):
                active[centre, column] = find_pair(pairs, ids[centre], groups[post, column])
    for top in range(copied):
        _share(output, top, own, copied)

    for post in range(len(starts) - 1):
        rate = np.float32(rates[post])
        shrink = np.float32(1 - rate * l2)
        for centre in range(starts[post], starts[post + 1]):
            # The next word's rows are far apart in memory, and arrive while this one is worked on.
            for d in range(0, width, BLOCK):
                _prefetch(common, ids[min(centre + 1, len(ids) - 1)], d)
                for column in range(groups.shape[1]):
                    _prefetch(deviations, max(active[centre + 1, column], 0), d)

            visited = 0
            first, end = max(starts[post], centre - reach[centre]), min(starts[post + 1], centre + reach[centre] + 1)
            for context in range(first, end):
                if context != centre:
                    for place in range(np.uint64(path_starts[ids[context]]), np.uint64(path_starts[ids[context] + 1])):
                        step = np.uint32(steps[place])
                        nodes[np.uint64(visited)] = step >> 1
                        visited += turns[step] + turns[np.uint32(step ^ 1)] == 0
                        turns[step] += 1
            if not visited:
                continue

            word = ids[centre]
            for d in range(width):
                summed[d], gradient[d] = common[word, d], 0
            for column in range(groups.shape[1]):
                pair = active[centre, column]
                if pair >= 0:
                    for d in range(width):
                        summed[d] += deviations[pair, d]

            for i in range(visited):
                row, logit = np.uint64(nodes[i] + own * (nodes[i] < copied)), np.float32(0)
                for d in range(width):
                    logit += summed[d] * output[row, d]
                errors[i] = logit
            for i in range(visited):
                left, right = np.uint64(2 * nodes[i]), np.uint64(2 * nodes[i] + 1)
                entry = min(max(errors[i] * np.float32(_STEPS) + _MIDDLE, np.float32(0)), np.float32(len(SIGMOID) - 1))
                expected = np.float32(turns[left] + turns[right]) * SIGMOID[np.uint32(entry)]
                errors[i] = rate * (np.float32(turns[right]) - expected)
                turns[left] = turns[right] = 0
            for i in range(visited):
                row, error = np.uint64(nodes[i] + own * (nodes[i] < copied)), errors[i]
                for d in range(width):
                    before = output[row, d]
                    gradient[d] += error * before
                    output[row, d] = before + error * summed[d]
            for i in range(visited if copied else 0):
                node = nodes[i]
                if node < copied:
                    unshared[node] += 1
                    if unshared[node] == patience:
                        unshared[node] = 0
                        _share(output, np.int64(node), own, copied)

            for d in range(width):
                common[word, d] += gradient[d]
            for column in range(groups.shape[1]):
                pair = active[centre, column]
                if pair >= 0:
                    for d in range(width):
                        deviations[pair, d] = shrink * deviations[pair, d] + gradient[d]

    for top in range(copied):
        _share(output, top, own, copied)
