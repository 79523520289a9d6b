"""What an analysis asks before it states a figure, a time or a range that may belong to one row."""

from typing import Any

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.record.schema import RATIO, Record
from regdiag.rules import WITHIN
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, Ints, Mask, range_without_outliers
from regdiag.stats.quantiles import Distribution

# In a confidential report, no figure or level describes fewer rows than this.
SMALLEST_GROUP = 10
IS_WITHHELD = "a confidential report withholds it"
# Means over all rows. Any other metric is shown only if each of its sums rests on enough rows.
CLEARED_METRICS = frozenset(
    "rmse mae r2 bias mse adjusted_r2 trend_r2 out_of_sample_r2 abs_bias bias_pct mape smape wape relative_mae"
    " asymmetric_mae huber sign_accuracy directional_accuracy da_weighted_smape missing_predictions coverage"
    " deviance d2 log_score gini pinball share_below crossings mase rmsse".split()
)
# Steps of this size blur what one row adds to a level, and an unchanged model still passes a limit of 5%.
BLUR = 1.04


def smallest_group(settings: Settings) -> int:
    return SMALLEST_GROUP if settings.confidential else 1


def is_cleared(metric: str, settings: Settings) -> bool:
    return (
        not settings.confidential
        or metric in CLEARED_METRICS
        or metric.startswith((WITHIN, RATIO, "coverage_", "width_", "interval_score_"))
    )


def is_too_few(rows: Any) -> Any:
    """For a count of rows in a confidential report, or an array of counts."""
    return (rows > 0) & (rows < SMALLEST_GROUP)


def shown_quantile(values: Distribution, share: float, settings: Settings) -> float:
    """A quantile is one row's value, so a confidential report withholds it, as NaN, among the last few rows.

    Elsewhere it is rounded: up, so that the rounding cannot pass a gate.
    """
    value = float(values.quantile(share))
    if not settings.confidential:
        return value
    return words.rounded_up(value, digits=3) if min(share, 1 - share) * values.rows >= SMALLEST_GROUP / 2 else np.nan


def shown_parameter(value: float, settings: Settings) -> float:
    """A default that is taken from one row's error."""
    return float(f"{value:.{2 if settings.confidential else 6}g}")


def inherited_parameter(value: float | None, baseline: Record, settings: Settings) -> float | None:
    """The baseline's default, unless it has more digits than this report may show."""
    return value if baseline.is_confidential or not settings.confidential else None


def shown_range(values: Floats, rows: Predictions, most_wild: int | None = None) -> tuple[float, float]:
    """The extremes are single rows, so a confidential plot takes its range from further in."""
    if rows.smallest_group == 1:
        return range_without_outliers(values, most_wild)
    skipped = min(max(SMALLEST_GROUP, len(values) // 200), (len(values) - 1) // 3)
    low, high = (float(np.partition(values, rank)[rank]) for rank in (skipped, -1 - skipped))
    return low - (high - low) / 7, high + (high - low) / 7


def shown_period(rows: Predictions) -> tuple[str, str] | None:
    """In a confidential report only the months, since the first and last times belong to single rows."""
    time, is_open = rows.time, rows.smallest_group == 1
    if time is None or not (is_open or time.is_calendar):
        return None
    first, last = (time.label(row)[: None if is_open else 7] for row in (0, len(rows) - 1))
    return first, last


def is_private_time(rows: Predictions, row: int) -> bool:
    values = rows.timeline.values
    sharing = np.searchsorted(values, values[row], "right") - np.searchsorted(values, values[row])
    return bool(sharing < rows.smallest_group)


def shown_time(rows: Predictions, row: int) -> str:
    """The row's time. If that is private, the finest of its day, month and year that enough rows share."""
    time = rows.timeline
    if not is_private_time(rows, row):
        return time.label(row) if time.is_calendar else f"{time.name} {time.label(row)}"
    near = range(max(row - SMALLEST_GROUP, 0), min(row + SMALLEST_GROUP, len(rows)))
    for width in (10, 7, 4) if time.is_calendar else ():
        if sum(time.label(other)[:width] == time.label(row)[:width] for other in near) >= SMALLEST_GROUP:
            return f"about {time.label(row)[:width]}"
    return f"about {words.percent(round(row / len(rows), 1))} of the way through"


def shown_match(shared: Ints, old: Predictions, new: Predictions) -> Ints:
    """Subtracting the shared rows' figures from a whole table's must not leave a lone row."""
    leaves_few = any(0 < len(side) - len(shared) < new.smallest_group for side in (old, new))
    return shared[: -new.smallest_group] if leaves_few else shared


def private_levels(rows: Predictions, segment: str) -> Mask:
    """A gate's levels that a confidential report merges. Their values, with the merged one, would give rows away."""
    shown = set(rows.segments[segment].labels)
    return np.array([rows.smallest_group > 1 and label not in shown for label in rows.gated[segment].labels])


def blurred(errors: Floats) -> Floats:
    """Rounded down, so that the next version cannot pass by the rounding."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(BLUR ** np.floor(np.log(errors) / np.log(BLUR)))
