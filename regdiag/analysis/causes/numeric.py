"""Small statistics that never warn or return NaN, whatever the values."""

import numpy as np
from numpy.typing import ArrayLike

from regdiag.analysis.scales import standardised
from regdiag.predictions import Floats, Ints, varies

# Pulling in this share of each tail keeps a few wild rows from deciding anything.
TAIL = 0.02


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """top / bottom, and 0 where the bottom is not positive."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.asarray(np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0))


def fraction(top: float, bottom: float) -> float:
    return float(top) / float(bottom) if bottom > 0 else 0.0


def sums(codes: Ints, values: Floats, size: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, values, minlength=size), dtype=np.float64)


def inner_range(ordered: Floats, tail: float = TAIL) -> tuple[float, float]:
    """The ends of sorted values without their tails, or with them if nothing else varies."""
    skipped = int(len(ordered) * tail)
    if not varies(ordered[[skipped, -1 - skipped]]):
        skipped = 0
    return float(ordered[skipped]), float(ordered[-1 - skipped])


def trimmed(values: Floats, tail: float = TAIL) -> Floats:
    return np.clip(values, *inner_range(np.sort(values), tail))


def correlation(first: Floats, second: Floats) -> float:
    return fraction(float(standardised(first) @ standardised(second)), len(first))


def cut_points(ordered: Floats, shares: Floats) -> Floats:
    """Points between neighbouring values that cut sorted values near these shares.

    They are placed alike from either end, so that negating the values mirrors them.
    """
    starts = np.flatnonzero(np.diff(ordered)) + 1
    if len(starts) == 0:
        return np.empty(0)
    wanted = shares * len(ordered)
    after = np.minimum(np.searchsorted(starts, wanted), len(starts) - 1)
    low, high = starts[np.maximum(after - 1, 0)], starts[after]
    lean = np.where(shares < 0.5, 1e-6, -1e-6)
    nearest = np.unique(np.where(wanted + lean - low < high - wanted - lean, low, high))
    return np.asarray(ordered[nearest - 1] / 2 + ordered[nearest] / 2)


def equal_bins(values: Floats, bins: int) -> Ints:
    """Codes from 0 for up to `bins` groups of about equal size."""
    return np.searchsorted(cut_points(np.sort(values), np.arange(1, bins) / bins), values)


def least_squares(gram: Floats, target: Floats) -> Floats:
    """Coefficients from the normal equations. Collinear terms share their effect."""
    return np.asarray(np.linalg.lstsq(gram, target, rcond=1e-10)[0], dtype=np.float64)


def spread_out(total: int, most: int) -> Ints:
    """Ascending positions: all of them, or one drawn from each of `most` equal stretches."""
    if total <= most:
        return np.arange(total)
    edges = np.arange(most + 1) * total // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])
