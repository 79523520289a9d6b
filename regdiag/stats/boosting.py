"""Gradient-boosted trees on histograms (Friedman, 2001), for squared error.

A library's would cost more to import than this takes to run, and its figures would change with its releases.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from regdiag.stats.numeric import Floats, Ints, Mask

BINS, DEPTH, LEARNING_RATE, MOST_TREES, PATIENCE = 128, 5, 0.3, 60, 4
# In rows of average weight: the least in a leaf, and how hard each leaf is drawn to zero.
LEAST_IN_LEAF, SHRINKAGE = 10, 10
# A tree must remove this much of the error to count as progress.
PROGRESS = 5e-4


def boosted(codes: Ints, is_level: Mask, target: Floats, weight: Floats, folds: Sequence[Mask]) -> Floats:
    """Predictions for each fold by trees grown on the other rows, for as long as they improve together. Elsewhere 0.

    `codes` has a line for each column, of numbers below BINS. Unless `is_level`, their order means something.
    """
    weight, left = weight / weight.mean(), target.copy()
    growing = [_stages(codes, is_level, target, weight, held) for held in folds]
    held = np.concatenate([np.flatnonzero(fold) for fold in folds])
    least, idle = float(weight[held] @ target[held] ** 2), 0
    for stage in islice(zip(*growing, strict=True), MOST_TREES):
        error = float(weight[held] @ (residual := np.concatenate(stage)) ** 2)
        idle = 0 if error < least * (1 - PROGRESS) else idle + 1
        if error < least:
            left[held], least = residual, error
        if idle == PATIENCE:
            break
    return target - left


def _stages(codes: Ints, is_level: Mask, target: Floats, weight: Floats, held: Mask) -> Iterator[Floats]:
    """The held rows' residuals after each further tree."""
    order, trained = np.argsort(held, kind="stable"), int(np.count_nonzero(~held))
    codes, left, weight = codes[:, order], target[order], weight[~held]
    while True:
        left = left - LEARNING_RATE * _tree(codes, is_level, left[:trained] * weight, weight)
        yield left[trained:]


def _tree(codes: Ints, is_level: Mask, weighted: Floats, weight: Floats) -> Floats:
    """A value for every row, from a tree grown level by level on the first rows, which have these weights."""
    trained, every = len(weight), np.arange(codes.shape[1])
    node = np.zeros(codes.shape[1], np.intp)
    for depth in range(DEPTH):
        nodes, cells = 2**depth, node[:trained] * BINS + codes[:, :trained]
        counted = [[np.bincount(line, values, nodes * BINS) for line in cells] for values in (weighted, weight)]
        parts = np.array(counted).reshape(2, len(codes), nodes, BINS)
        # Levels are put in the order of their means, which makes the best split one of a range (Fisher, 1958).
        order = np.argsort(parts[0, is_level] / (parts[1, is_level] + SHRINKAGE), axis=-1, kind="stable")
        parts[:, is_level] = np.take_along_axis(parts[:, is_level], order[None], axis=-1)
        total, mass = running = parts.cumsum(axis=-1)
        rest, rest_mass = running[..., -1:] - running
        gains = total**2 / (mass + SHRINKAGE) + rest**2 / (rest_mass + SHRINKAGE)
        gains *= np.minimum(mass, rest_mass) >= LEAST_IN_LEAF
        gains = gains.transpose(1, 0, 2).reshape(nodes, -1)
        # Of splits that differ only by rounding, the first.
        column, cut = np.divmod((gains >= gains.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1), BINS)
        place = np.tile(np.arange(BINS), (nodes, 1))
        for at in np.flatnonzero(is_level[column]):
            place[at, order[np.count_nonzero(is_level[: column[at]]), at]] = np.arange(BINS)
        goes_right = (place > cut[:, None]) & gains.any(axis=1, keepdims=True)
        node = 2 * node + goes_right.ravel()[node * BINS + codes[column[node], every]]
    total, mass = (np.bincount(node[:trained], values, 2**DEPTH) for values in (weighted, weight))
    return np.asarray((total / (mass + SHRINKAGE))[node])
