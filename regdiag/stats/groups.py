"""Cutting values into groups of about equal size, and sums by group."""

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


def cut_points(ordered: np.ndarray, shares: Floats, rounding: Rounding = "nearest") -> Floats:
    """Points between neighbouring values that cut sorted values near these shares. Equal values are never parted.

    The nearest are placed alike from either end, so that negating the values mirrors them.
    """
    starts = np.flatnonzero(np.diff(ordered)) + 1
    if len(starts) == 0:
        return np.empty(0)
    wanted = np.round(shares * len(ordered), 6)
    after = np.searchsorted(starts, wanted, side="right" if rounding == "down" else "left")
    if rounding == "nearest":
        low, high = starts[np.maximum(after - 1, 0)], starts[np.minimum(after, len(starts) - 1)]
        lean = np.where(shares < 0.5, 1e-6, -1e-6)
        cuts = np.unique(np.where(wanted + lean - low < high - wanted - lean, low, high))
    else:
        chosen = np.unique(after - (rounding == "down"))
        cuts = starts[chosen[(chosen >= 0) & (chosen < len(starts))]]
    # The mean of two neighbouring floats can round up to the higher.
    return np.minimum(ordered[cuts - 1] / 2 + ordered[cuts] / 2, np.nextafter(ordered[cuts], -np.inf))


def quantile_cuts(values: np.ndarray, bins: int, rounding: Rounding = "nearest") -> Floats:
    return cut_points(np.sort(values), np.arange(1, bins) / bins, rounding)


def quantile_bins(values: np.ndarray, bins: int, rounding: Rounding = "nearest") -> Ints:
    """Codes from 0 for up to `bins` groups of about equal size."""
    return np.searchsorted(quantile_cuts(thinned(values), bins, rounding), values)
