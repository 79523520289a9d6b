"""Cutting values into groups of about equal size, and sums by group."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from regdiag.stats.numeric import Floats, Ints, ratio, thinned

# Where a cut goes when the wanted share falls inside a row, or among equal values.
Rounding = Literal["down", "up", "nearest"]


def sums(codes: Ints, values: np.ndarray | None = None, size: int = 0) -> Floats:
    """For each group, the sum of its values, or without values its number of rows."""
    return np.asarray(np.bincount(codes, values, minlength=size), dtype=np.float64)


def means(codes: Ints, values: np.ndarray, size: int = 0) -> Floats:
    """0 for a group with no rows."""
    return ratio(sums(codes, values, size), sums(codes, size=size))


def cut_points(
    ordered: np.ndarray, shares: Floats, rounding: Rounding = "nearest", cumulative: Floats | None = None
) -> Floats:
    """Points between neighbouring values that cut sorted values near these shares. Equal values are never parted.

    The nearest are placed alike from either end, so that negating the values mirrors them.
    """
    starts = np.flatnonzero(np.diff(ordered)) + 1
    if len(starts) == 0:
        return np.empty(0)
    below, total = (starts, len(ordered)) if cumulative is None else (cumulative[starts - 1], cumulative[-1])
    wanted = np.round(shares * total, 6)
    after = np.searchsorted(below, wanted, side="right" if rounding == "down" else "left")
    if rounding == "nearest":
        low, high = np.maximum(after - 1, 0), np.minimum(after, len(starts) - 1)
        lean = np.where(shares < 0.5, 1e-6, -1e-6)
        after = np.where(wanted + lean - below[low] < below[high] - wanted - lean, low, high)
    chosen = np.unique(after - (rounding == "down"))
    cuts = starts[chosen[(chosen >= 0) & (chosen < len(starts))]]
    # The mean of two neighbouring floats can round up to the higher.
    return np.asarray(np.minimum(ordered[cuts - 1] / 2 + ordered[cuts] / 2, np.nextafter(ordered[cuts], -np.inf)))


def quantile_bins(values: np.ndarray, bins: int, rounding: Rounding = "nearest") -> Ints:
    """Codes from 0 for up to `bins` groups of about equal size."""
    return np.searchsorted(cut_points(np.sort(thinned(values)), np.arange(1, bins) / bins, rounding), values)


def adder(codes: Ints, size: int) -> Callable[[np.ndarray | None], Floats]:
    """`sums` for many columns over the same groups. Runs of rows add up several times faster than scattered ones."""
    codes = codes.astype(np.intp, copy=False)
    if (codes[1:] < codes[:-1]).any():
        return partial(sums, codes, size=size)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    rows = np.diff(starts, append=len(codes))
    firsts = codes[starts]
    return lambda values: sums(firsts, rows if values is None else np.add.reduceat(values, starts, dtype=float), size)
