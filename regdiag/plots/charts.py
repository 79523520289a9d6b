"""Building blocks for plots: axes that one wild row cannot squash, clouds of rows and binned means."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regdiag.data.rows import Predictions
from regdiag.data.timeline import Timeline
from regdiag.record.schema import Axis, AxisKind, Mark, Plot
from regdiag.stats.groups import means, sums
from regdiag.stats.numeric import Floats, Ints, thinned, varies

# Past this many rows, points hide one another and swell the files, so density is drawn.
MOST_POINTS = 1_000
DENSITY_CELLS = (72, 44)
# For when a cell must hold several rows to be shown.
LARGE_CELLS = (24, 16)
MOST_AT_EDGE = 12
# The 99th percentile over the median.
SKEWED = 5


def axis(label: str, *values: ArrayLike, kind: AxisKind = "number") -> Axis:
    """An axis that spans all these values. Its ends are round, so they give away no row's value."""
    low = min(float(np.min(part)) for part in values)
    high = max(float(np.max(part)) for part in values)
    span = high - low if varies(np.array([low, high])) else abs(high) or 1.0
    digits = 1 - math.floor(math.log10(span) - 0.5)
    return Axis(label=label, low=round(low - span / 25, digits), high=round(high + span / 25, digits), kind=kind)


def is_skewed(values: Floats) -> bool:
    """Whether they are positive, and so skewed that a plain axis would crowd most of them into a corner."""
    low, middle, high = np.quantile(thinned(values), [0.01, 0.5, 0.99])
    return bool(values.min() > 0 and high > SKEWED * middle and middle > 2 * low)


def time_axis(time: Timeline) -> Axis:
    """The axis for `time.local`."""
    return axis(time.name, time.local, kind="time" if time.is_calendar else "number")


def named_axis(label: str, names: Sequence[str]) -> Axis:
    """An axis with one name at each of the positions 0, 1, 2 and so on."""
    return Axis(label=label, low=-0.6, high=len(names) - 0.4, names=tuple(names))


def step_axis(steps: Sequence[int]) -> tuple[Axis, Ints]:
    """With each step's position on it. A few are named one by one, so that no tick falls between two."""
    if len(steps) <= 14:
        return named_axis("Steps ahead", list(map(str, steps))), np.arange(len(steps))
    return axis("Steps ahead", steps), np.array(steps)


def mark(kind: Any, label: str = "", **coordinates: ArrayLike) -> Mark:
    """A layer from arrays: mark("line", x=..., y=...), mark("band", x=..., low=..., high=...), mark("hline", y=0)."""
    return Mark(kind=kind, label=label, **{name: np.atleast_1d(part).tolist() for name, part in coordinates.items()})


def cloud(
    x: Floats, y: Floats, x_axis: Axis, y_axis: Axis, rows: Predictions, flagged: Ints | None = None
) -> list[Mark]:
    """The rows as points, or as density when they are many. Flagged rows and those off the axes stay visible."""
    outside = np.flatnonzero((x < x_axis.low) | (x > x_axis.high) | (y < y_axis.low) | (y > y_axis.high))
    beyond = np.maximum(_overshoot(x[outside], x_axis), _overshoot(y[outside], y_axis))
    shown = outside[np.argsort(-beyond, kind="stable")[:MOST_AT_EDGE]]
    if flagged is not None:
        shown = np.union1d(shown, flagged)
    if rows.smallest_group > 1 or len(x) > MOST_POINTS:
        layer = density(x, y, x_axis, y_axis, LARGE_CELLS if rows.smallest_group > 1 else DENSITY_CELLS)
    else:
        layer = mark("points", x=np.delete(x, outside), y=np.delete(y, outside))
    return [layer, mark("flagged", x=x[shown], y=y[shown])] if len(shown) else [layer]


def density(x: Floats, y: Floats, x_axis: Axis, y_axis: Axis, cells: tuple[int, int], kind: Any = "density") -> Mark:
    """Rows per cell of a grid over both axes."""
    across, up = cells
    cell = cell_of(y, y_axis, up) * (across + 2) + cell_of(x, x_axis, across)
    counts = np.bincount(cell, minlength=(across + 2) * (up + 2)).reshape(up + 2, across + 2)[1:-1, 1:-1]
    return mark(kind, counts=counts)


def cell_of(values: Floats, along: Axis, cells: int) -> Ints:
    """Which of equal cells each value is in, from 1. Values off the axis get 0 or cells + 1."""
    return np.clip((values - along.low) * (cells / (along.high - along.low)) + 1, 0, cells + 1).astype(np.int32)


def binned_means(x: Floats, y: Floats, groups: Ints, fewest: int) -> Mark:
    """The mean of y in each group, at the group's mean x, joined up with their 95% ranges."""
    rows = np.bincount(groups)
    kept = rows >= max(fewest, 2)
    centre, mean = (means(groups, values) for values in (x, y))
    squares = sums(groups, (y - mean[groups]) ** 2)[kept]
    margin = 1.96 * np.sqrt(squares / (rows[kept] - 1) / rows[kept])
    return mark("band", x=centre[kept], y=mean[kept], low=mean[kept] - margin, high=mean[kept] + margin)


def plot(title: str, caption: str, x: Axis, y: Axis, *marks: Mark) -> Plot:
    """Assemble a plot, keeping each coordinate to a few digits of its axis's range."""
    rounded = []
    for layer in marks:
        ends = x if layer.kind == "ranges" else y
        axes = {"x": x, "y": y, "low": ends, "high": ends}
        rounded.append(layer.model_copy(update={name: _rounded(getattr(layer, name), on) for name, on in axes.items()}))
    return Plot(title=title, caption=caption, x=x, y=y, marks=tuple(rounded))


def _rounded(values: tuple[float, ...], along: Axis) -> tuple[float, ...]:
    digits = 3 - math.floor(math.log10(along.high - along.low))
    return tuple(round(value, digits) + 0.0 for value in values)


def _overshoot(values: Floats, along: Axis) -> Floats:
    return np.abs(values - (along.low + along.high) / 2) / (along.high - along.low) - 0.5
