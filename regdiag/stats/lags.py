"""Pairing rows with earlier rows of their series, and the autocorrelation that follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdiag.stats.numeric import Floats, Ints, range_without_outliers

FEWEST_STEPS = 8
MOST_LAGS = 30


def lag_pairs(length: int, series: Ints | None, lag: int | Ints, among: Ints | None = None) -> tuple[Ints, Ints]:
    """Positions in rows that lie series after series, and those `lag` before them in the same series."""
    later = np.arange(length) if among is None else among
    earlier = later - lag
    paired = (earlier >= 0) & (earlier < length)
    if series is not None:
        paired &= series[later] == series.take(earlier, mode="clip")
    return later[paired], earlier[paired]


def latest_known(values: Floats, series: Ints, step: Ints) -> Floats:
    """An as-of join: for rows in time order, the series' last value at an earlier step, or NaN."""
    order, key = np.argsort(series, kind="stable"), series.astype(np.int64) * (step[-1] + 1) + step
    found = np.empty(len(values), np.intp)
    found[order] = np.searchsorted(key[order], (key - 1)[order], side="right") - 1
    return np.where((found >= 0) & (series[order[found]] == series), values[order[found]], np.nan)


@dataclass(frozen=True)
class TimeSeries:
    """Centred residuals in order, series after series."""

    values: Floats
    predicted: Floats
    # With several series: a number that differs between series, and each row's step and horizon.
    series: Ints | None = None
    step: Ints | None = None
    horizon: Ints | None = None

    @cached_property
    def profile(self) -> tuple[Floats, Floats]:
        """The autocorrelation function and its noise, with wild rows pulled in so that they cannot hide it."""
        tamed = np.clip(self.values, *range_without_outliers(self.values))
        return self.correlations(min(MOST_LAGS, self.typical_length // 4), tamed - tamed.mean())

    @cached_property
    def typical_length(self) -> int:
        """The length of the series that a typical row is in."""
        return len(self.values) if self.series is None else int(np.median(np.bincount(self.series)[self.series]))

    def pairs(self, lag: int) -> tuple[Ints | slice, Ints | slice]:
        """Rows, and those `lag` earlier. A forecast h steps ahead could not know the last h − 1, which do not count."""
        if self.series is None:
            return slice(lag, None), slice(-lag)
        later, earlier = lag_pairs(len(self.values), self.series, lag)
        if self.horizon is None or self.step is None:
            return later, earlier
        known = self.step[later] - self.step[earlier] >= self.horizon[later]
        return later[known], earlier[known]

    def correlations(self, lags: int, values: Floats | None = None) -> tuple[Floats, Floats]:
        """The autocorrelation at lags 1 to `lags`, and its standard error if the errors are independent."""
        values = self.values if values is None else values
        total = float(values @ values)
        correlation, error = np.zeros(lags), np.ones(lags)
        for lag in range(1, lags + 1):
            later, earlier = (values[rows] for rows in self.pairs(lag))
            scale = total if self.series is None else np.sqrt(float(later @ later) * float(earlier @ earlier))
            if scale > 0:
                products = later * earlier
                correlation[lag - 1] = products.sum() / scale
                # From the products themselves, so that quiet and noisy stretches raise no false alarm.
                error[lag - 1] = max(np.sqrt(products @ products) / scale, 1 / np.sqrt(len(values)))
        overlap = 1 if self.horizon is None else np.sqrt(max(2 / 3 * float(self.horizon.mean()), 1))
        return correlation, error * overlap


def has_memory(values: Floats) -> bool:
    """Whether neighbours agree, or disagree, by over three standard errors that allow for uneven spread."""
    centred = values - values.mean()
    products = centred[1:] * centred[:-1]
    # Rare events seldom meet, which the products alone would take for certainty.
    variance = max(products @ products, (centred @ centred) ** 2 / len(values))
    return bool(abs(products.sum()) > 3 * np.sqrt(variance))
