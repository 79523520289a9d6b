"""Penalised splines on a grid (Eilers and Marx, 1996), linear between the nodes, smoothed by cross-validation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solveh_banded
from scipy.sparse import csr_array

from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints

# In rows of average weight.
PENALTIES = 0.1 * 3.0 ** np.arange(11)
# Beside the penalty on slopes, a slight one on heights, so that nodes with no rows stay defined.
RIDGE = 0.01


class Axis(NamedTuple):
    """Each row's node, and along a number how far it lies toward the next. A number's last node is for missing."""

    size: int
    node: Ints
    lean: Floats | None = None


def along(values: Floats, knots: Sequence[float]) -> Axis:
    place = np.nan_to_num(np.interp(values, knots, np.arange(len(knots))), nan=len(knots), copy=False)
    node = np.minimum(place.astype(np.intp), len(knots) - 1)
    return Axis(len(knots) + 1, node, place - node)


@dataclass(frozen=True)
class Grid:
    """Axes of levels should come first, which keeps the equations in a narrow band."""

    axes: Sequence[Axis]
    # What each row's value is multiplied by.
    scale: Floats

    @cached_property
    def size(self) -> int:
        return math.prod(axis.size for axis in self.axes)

    @cached_property
    def first(self) -> Ints:
        """The lowest corner of each row's cell."""
        return np.ravel_multi_index(tuple(axis.node for axis in self.axes), [axis.size for axis in self.axes])

    @cached_property
    def corners(self) -> list[tuple[int, Floats]]:
        """How far each corner lies after the first, in ascending order, and its part in each row."""
        corners, stride = [(0, self.scale)], self.size
        for size, _, lean in self.axes:
            stride //= size
            if lean is not None:
                split = ((offset, part, part * lean) for offset, part in corners)
                corners = [one for at, part, far in split for one in ((at, part - far), (at + stride, far))]
        return corners

    def values(self, heights: Floats) -> Floats:
        return np.asarray(sum(heights[offset:][self.first] * part for offset, part in self.corners))

    @cached_property
    def design(self) -> Any:
        offsets, parts = zip(*self.corners, strict=True)
        columns, starts = (self.first[:, None] + offsets).ravel(), np.arange(len(self.first) + 1) * len(offsets)
        return csr_array((np.column_stack(parts).ravel(), columns, starts), shape=(len(self.first), self.size))

    def grams(self, weight: Floats, fold: Ints, folds: int) -> Floats:
        """Each fold's Gram matrix by its diagonals: [diagonal, fold, node]."""
        bands, cells = np.zeros((self.corners[-1][0] + 1, folds, self.size)), fold * self.size + self.first
        for (low, one), (high, other) in combinations_with_replacement(self.corners, 2):
            found = sums(cells, weight * one * other, folds * self.size).reshape(folds, self.size)
            bands[high - low, :, low:] += found[:, : self.size - low]
        return bands

    def roughness(self) -> Floats:
        """The penalty by its diagonals: on the steps along a number, and on the heights of levels."""
        bands, shape = np.zeros((self.corners[-1][0] + 1, self.size)), [axis.size for axis in self.axes]
        bands[0], stride = RIDGE / self.size, self.size
        for (size, _, lean), node in zip(self.axes, np.unravel_index(np.arange(self.size), shape), strict=True):
            stride, each = stride // size, size / self.size
            if lean is None:
                bands[0] += each
            else:
                joined = (node < size - 2) * each * size / 4
                bands[0] += joined + np.roll(joined, stride) + each * (node == size - 1)
                bands[stride] -= joined
        return bands


def smoothed(grid: Grid, residuals: Floats, weight: Floats, fold: Ints) -> tuple[Floats, float]:
    """The heights fitted without each fold and last to all rows, and what they gain on the rows left out.

    `residuals` has a line for each of those fits.
    """
    folds, weighted = len(residuals) - 1, residuals * weight
    is_held = fold == np.arange(folds + 1)[:, None]
    trained, held = ((grid.design.T @ (weighted * part).T).T for part in (~is_held, is_held))
    own = grid.grams(weight, fold, folds + 1)
    others, roughness = own.sum(axis=1, keepdims=True) - own, grid.roughness()[:, None] * weight.mean()
    used, best = np.flatnonzero(own.any(axis=(1, 2))), (np.zeros_like(trained), 0.0)
    for penalty in PENALTIES[::-1]:
        # The folds' equations stand side by side in one band.
        system = (others + penalty * roughness).reshape(len(own), -1)
        heights = solveh_banded(system, trained.ravel(), lower=True, check_finite=False).reshape(trained.shape)
        products = (own[at, :, : grid.size - at] * heights[:, at:] * heights[:, : grid.size - at] for at in used)
        square = sum((2 if at else 1) * part.sum() for at, part in zip(used, products, strict=True))
        if (gain := float(2 * np.sum(heights * held) - square)) > best[1]:
            best = heights, gain
        elif gain < 0.8 * best[1]:
            break
    return best
