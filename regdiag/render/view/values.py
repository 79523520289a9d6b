"""Metrics as text, with no more digits than matter."""

import math

from regdiag import words
from regdiag.record.schema import Change, Metric, Record


def beside(value: float, scale: float) -> str:
    """With the decimals of `scale`, so that a bias of 1e-9 beside an RMSE of 89.7 reads 0.0."""
    if not scale or not 1e-4 <= scale < 1e11 or abs(value) >= scale:
        return words.number(value) if abs(value) >= scale / 1000 else "0"
    places = 2 - math.floor(math.log10(float(f"{scale:.3g}")))
    return f"{round(value, places):z,.{max(places, 0)}f}".replace("-", "−")


def signed(text: str) -> str:
    return text if text.startswith("−") or not text.strip("0.,") else f"+{text}"


def digits(record: Record, key: str, value: float) -> str:
    metric = record.metrics[key]
    if key in ("bias", "abs_bias"):
        text = beside(value, record.metrics["rmse"].value or 0)
    elif key == "bias_pct":
        text = beside(value, min(record.metrics["wape"].value or 1, 10) if "wape" in record.metrics else 1)
    else:
        text = metric.digits(value)
    return signed(text) if metric.better == "zero" else text


def with_unit(record: Record, key: str, value: float | None) -> str:
    return "undefined" if value is None else words.with_unit(digits(record, key, value), record.metrics[key].unit)


def short_unit(record: Record) -> str | None:
    return record.unit and words.shorten(record.unit, 30)


def interval(record: Record, key: str, metric: Metric) -> str:
    if metric.low is None or metric.high is None:
        return ""
    ends = [digits(record, key, end) for end in (metric.low, metric.high)]
    for count in (4, 5, 6):  # With many rows, three digits may not tell the ends apart.
        if ends[0] == ends[1] and metric.low != metric.high:
            ends = [metric.digits(end, count - (metric.better == "zero")) for end in (metric.low, metric.high)]
    return " to ".join(ends)


def difference(metric: Metric, change: Change) -> str:
    """New minus old, with its interval."""
    if change.old is None or change.new is None:
        return ""
    moved = change.new - change.old
    if metric.scale == "rows":
        return signed(metric.digits(moved))
    if change.low is None or change.high is None:
        return signed(words.number(moved, 2))
    scale = max(abs(change.low), abs(change.high), abs(change.old) / 100)
    scale *= 10 if change.high - change.low > scale / 5 else 1
    moved_text, low, high = (signed(beside(value, scale)) for value in (moved, change.low, change.high))
    return f"{moved_text} ({low} to {high})"
