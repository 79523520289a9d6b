"""Plots of how the error behaves over time."""

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.metrics.windows import rolling_r2
from regdiag.plots import charts
from regdiag.record.schema import Plot
from regdiag.stats.lags import TimeSeries
from regdiag.stats.numeric import varies


def autocorrelation_function(rows: Predictions, sequence: TimeSeries | str) -> Plot | None:
    if rows.time is None or isinstance(sequence, str):
        return None
    correlations, errors = sequence.profile
    lags, noise = np.arange(1, len(errors) + 1), np.minimum(1.96 * errors, 1)
    x = charts.axis("Steps apart", 0.4, lags[-1] + 0.6)
    y = charts.axis("Correlation of residuals", correlations, noise, -noise, 0.25, -0.25)
    strongest = int(np.argmax(np.abs(correlations)))
    caption = f"Bars outside the band that chance allows: {int((np.abs(correlations) > noise).sum())} of {len(lags)}."
    apart = words.count(strongest + 1, "step")
    caption += f" The largest is {words.number(correlations[strongest], 2)}, for errors {apart} apart."
    band = np.resize(noise, max(len(lags), 2))
    by_chance = charts.mark("band", x=np.linspace(x.low, x.high, max(len(lags), 2)), low=-band, high=band)
    marks = [by_chance, charts.mark("bars", x=lags, y=correlations), charts.mark("hline", y=0)]
    return charts.plot("Autocorrelation", caption, x, y, *marks)


def rolling_fit(rows: Predictions, window: str | None) -> Plot | None:
    if rows.time is None or not varies(rows.actual):
        return None
    ends, r2 = rolling_r2(rows, window, least_rows=max(rows.smallest_group, 5))
    if len(ends) < 3 or not varies(times := rows.time.local[ends]):
        return None
    trend = np.minimum(np.polynomial.Polynomial.fit(times, r2, 1)(times[[0, -1]]), 1)
    x = charts.time_axis(rows.time)
    y = charts.axis("R² of the window", r2, trend, r2.mean() - 0.05, min(r2.mean() + 0.05, 1))
    span = "a tenth of the rows" if window is None else f"{window} steps" if window.isdigit() else window
    low, high, start, end = map(words.r_squared, (r2.min(), r2.max(), *trend))
    caption = f"Over windows of {span}, R² runs from {low} to {high}. Its trend (dashed) goes from {start} to {end}."
    marks = [charts.mark("line", x=times, y=r2), charts.mark("guide", x=times[[0, -1]], y=trend)]
    return charts.plot("Rolling R²", caption, x, y, *marks)
