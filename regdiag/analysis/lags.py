"""The residuals as sequences in time, and how much each resembles the ones before it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdiag.analysis.charts import bulk
from regdiag.analysis.scales import standardised
from regdiag.predictions import Floats, Ints, Predictions, varies

FEWEST_STEPS = 8
MOST_LAGS = 30


@dataclass(frozen=True)
class Sequence:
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
        tamed = np.clip(self.values, *bulk(self.values))
        return self.correlations(min(MOST_LAGS, self.typical_length // 4), tamed - tamed.mean())

    @cached_property
    def typical_length(self) -> int:
        """The length of the series that a typical row is in."""
        return len(self.values) if self.series is None else int(np.median(np.bincount(self.series)[self.series]))

    def pairs(self, lag: int) -> np.ndarray | None:
        """Which rows have a row `lag` earlier that counts. A forecast h steps ahead could not know the last h − 1."""
        if self.series is None:
            return None
        counts = self.series[lag:] == self.series[:-lag]
        if self.horizon is not None and self.step is not None:
            counts &= self.step[lag:] - self.step[:-lag] >= self.horizon[lag:]
        return np.asarray(counts)

    def correlations(self, lags: int, values: Floats | None = None) -> tuple[Floats, Floats]:
        """The autocorrelation at lags 1 to `lags`, and its standard error if the errors are independent."""
        values = self.values if values is None else values
        total, squares = float(values @ values), values**2
        correlation, error = np.zeros(lags), np.ones(lags)
        for lag in range(1, lags + 1):
            pairs = self.pairs(lag)
            later = values[lag:] if pairs is None else values[lag:] * pairs
            scale = total if pairs is None else np.sqrt(float(later @ later) * float(squares[:-lag] @ pairs))
            if scale > 0:
                correlation[lag - 1] = later @ values[:-lag] / scale
                # From the products themselves, so that quiet and noisy stretches raise no false alarm.
                noise = (squares[lag:] if pairs is None else later**2) @ squares[:-lag]
                error[lag - 1] = max(np.sqrt(noise) / scale, 1 / np.sqrt(len(values)))
        overlap = 1 if self.horizon is None else np.sqrt(max(2 / 3 * float(self.horizon.mean()), 1))
        return correlation, error * overlap


def sequence_of(rows: Predictions) -> Sequence | str:
    """The residuals in time order, or in file order without a time column; or why they form no sequence."""
    values, predicted = rows.scaled_residual, rows.predicted
    if rows.time is not None and not rows.is_series:
        steps = np.bincount(rows.time.step)
        values, predicted = (np.bincount(rows.time.step, column) / steps for column in (values, predicted))
    if not varies(values):
        return "every residual is the same"
    values = standardised(values)
    sequence = Sequence(values, predicted)
    if rows.series is not None:
        order = rows.by_series
        step = None if rows.time is None else rows.time.step[order]
        horizon = None if rows.horizon is None else rows.horizon[order]
        sequence = Sequence(values[order], predicted[order], rows.series.codes[order], step, horizon)
    return sequence if sequence.typical_length >= FEWEST_STEPS else f"it needs series of {FEWEST_STEPS} steps or more"
