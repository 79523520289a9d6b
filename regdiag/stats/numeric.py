"""Small statistics that never warn or return NaN, whatever the values."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
# Differences below this share of the values' size are floating-point rounding.
ROUNDING_NOISE = 1e-12
# Pulling in this share of each tail keeps a few wild rows from deciding anything.
TAIL = 0.02
# Quantiles of this many evenly spaced rows are as good for drawing as those of all rows.
ENOUGH_TO_DRAW = 50_000


def varies(values: Floats) -> bool:
    """Whether the values differ by more than rounding noise."""
    if len(values) == 0:
        return False
    low, high = float(values.min()), float(values.max())
    return high - low > ROUNDING_NOISE * max(abs(low), abs(high))


def standardised(values: Floats) -> Floats:
    """Mean 0 and variance 1, or all 0 if the values do not vary."""
    if not varies(values):
        return np.zeros(len(values))
    centred = values - values.mean()
    centred /= np.abs(centred).max()
    return np.asarray(centred / centred.std())


def ranks(values: Floats, order: Ints | None = None) -> Floats:
    """From 0 to 1. Equal values share a rank. Pass the values' order if it is known already."""
    order = np.argsort(values) if order is None else order
    ordered = values[order]
    edges = np.flatnonzero(np.concatenate([[True], (ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1]), [True]]))
    found = np.empty(len(values))
    found[order] = np.repeat((edges[:-1] + edges[1:]) / 2, np.diff(edges))[: len(values)] / max(len(values), 1)
    return found


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """top / bottom, and 0 where the bottom is not positive."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.asarray(np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0))


def fraction(top: Any, bottom: Any) -> float:
    return float(top) / float(bottom) if bottom > 0 else 0.0


def inner_range(ordered: Floats, tail: float = TAIL) -> tuple[float, float]:
    """The ends of sorted values without their tails, or with them if nothing else varies."""
    skipped = int(len(ordered) * tail)
    if not varies(ordered[[skipped, -1 - skipped]]):
        skipped = 0
    return float(ordered[skipped]), float(ordered[-1 - skipped])


def winsorised(values: Floats, tail: float = TAIL) -> Floats:
    return np.clip(values, *inner_range(np.sort(values), tail))


def correlation(first: Floats, second: Floats) -> float:
    return fraction(float(standardised(first) @ standardised(second)), len(first))


def thinned(values: Floats) -> Floats:
    return values[:: len(values) // ENOUGH_TO_DRAW + 1]


def range_without_outliers(values: Floats, most_wild: int | None = None) -> tuple[float, float]:
    """The range of the values, less any few that lie so far out that they would squash the rest.

    The few are up to `most_wild` at each end, and never over half a percent of a long column.
    """
    lowest, highest = float(values.min()), float(values.max())
    sample = values if most_wild else thinned(values)
    skipped = max(min(len(sample) // 200, most_wild or len(sample)), 1 if len(sample) < 100 else 2)
    if len(sample) < 8:
        return lowest, highest
    low, high = (float(np.partition(sample, rank)[rank]) for rank in (skipped, -1 - skipped))
    # Among few values, wide gaps are ordinary.
    span = high - low
    reach = span * (0.6 if len(sample) >= 30 else 1.5) or math.inf
    start = lowest if lowest > low - reach else low - 0.25 * span
    return start, highest if highest < high + reach else high + 0.25 * span


def stratified_positions(total: int, most: int) -> Ints:
    """Ascending positions: all of them, or one drawn from each of `most` equal stretches."""
    if total <= most:
        return np.arange(total)
    edges = np.arange(most + 1) * total // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def is_whole(values: Floats) -> bool:
    return not any((part > np.floor(part)).any() for part in (values[:100], values))


def more_distinct_than(values: Floats, most: int) -> bool:
    return any(len(np.unique(part[~np.isnan(part)])) > most for part in (values[:1000], values))


def steady(values: Floats) -> Floats:
    """Without the last bits, which depend on the order in which a sum was added up."""
    mantissa, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.round(mantissa * 2**40) / 2**40, exponent))


def bonferroni(p_value: Any, comparisons: Any) -> Any:
    return p_value * comparisons


def lowest_point(function: Callable[[float], float], low: float, high: float, within: float = 1e-5) -> float:
    from scipy.optimize import fminbound

    return float(fminbound(function, low, high, xtol=within))


def roundest(low: float, high: float) -> float:
    """A number with few digits that lies strictly between two others."""
    middle = float(low / 2 + high / 2)
    rounded = (0.0, *(float(f"{middle:.{digits}e}") for digits in range(16)))
    return next((value for value in rounded if low < value < high), middle)
