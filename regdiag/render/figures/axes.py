"""The frame of a plot. Its margins are worked out from the labels, as a layout engine would draw everything twice."""

import math
import unicodedata
from datetime import UTC
from typing import Any

from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from regdiag import words
from regdiag.data.timeline import DAY
from regdiag.record.schema import Axis, Plot
from regdiag.render.figures.style import GRID, MUTED, RULE, TYPE_SIZE

# In points.
LETTER, LINE, PAD = 0.6 * TYPE_SIZE, 1.5 * TYPE_SIZE, 3.0
Ticks = dict[float, str]


def add_axes(figure: Figure, plot: Plot) -> Axes:
    width, height = (float(inches) * 72 for inches in figure.get_size_inches())
    y_ticks, y_label = _ticks(plot.y, room=width * 0.42 if plot.y.names else height, upright=True)
    left = max(map(_width, y_ticks.values()), default=0) + PAD + (LINE + 1 if y_label else 1)
    x_ticks, x_label = _ticks(plot.x, room=width - left, upright=False)
    has_key = any(mark.label or mark.kind in ("heat", "density") for mark in plot.marks if mark.kind != "ranges")
    right, bottom, top = 2 * PAD, 2 * LINE + PAD, LINE + 2 if has_key else 2 * PAD
    axes = figure.add_axes((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))
    axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low, plot.y.high), autoscale_on=False)
    # matplotlib's own ticks are five artists each and most of a figure's time. Plain text and one path do the same.
    axes.set_axis_off()

    def write(x: float, y: float, text: str, **style: Any) -> None:
        figure.text(x / width, y / height, text, parse_math=False, **style)

    across, up = width - left - right, height - bottom - top
    for value, text in y_ticks.items():
        write(left - PAD, bottom + up * _fraction(value, plot.y) - 0.35 * TYPE_SIZE, text, ha="right")
    for value, text in x_ticks.items():
        centre = left + across * _fraction(value, plot.x)
        write(min(centre, width - _width(text) / 2), bottom - LINE, text, ha="center")
    write(left + across / 2, PAD - 1, _fitted(x_label, across), ha="center")
    write(TYPE_SIZE, bottom + up / 2, _fitted(y_label, up + 2 * top), ha="center", rotation=90, rotation_mode="anchor")
    gap, nib = math.nan, (plot.y.high - plot.y.low) * 2.5 / up
    heights = [y for y in y_ticks for _ in range(3)]
    axes.plot([plot.x.low, plot.x.high, gap] * len(y_ticks), heights, color=GRID, lw=0.5, zorder=0)
    baseline = [(plot.x.low, plot.y.low), (plot.x.high, plot.y.low)]
    baseline += [point for x in x_ticks for point in ((gap, gap), (x, plot.y.low), (x, plot.y.low - nib))]
    axes.plot(*zip(*baseline, strict=True), color=RULE, lw=0.6, clip_on=False)
    return axes


def write_key(axes: Axes, text: str) -> None:
    axes.annotate(text, (0, 1), (0, 6), "axes fraction", "offset points", color=MUTED, parse_math=False)


def _fraction(value: float, axis: Axis) -> float:
    return (value - axis.low) / (axis.high - axis.low)


def _width(text: str) -> float:
    return LETTER * sum(1.7 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _fitted(text: str, room: float) -> str:
    text = words.visible(text)
    return text if _width(text) * 0.88 <= room else words.shorten(text, max(int(len(text) * room / _width(text)), 4))


def _ticks(axis: Axis, *, room: float, upright: bool) -> tuple[Ticks, str]:
    """Where the ticks go and what they say, and the axis's title."""
    if axis.names:
        return _named_ticks(axis, room, upright=upright), axis.label
    if axis.kind == "time":
        return _time_ticks(axis, room)
    if axis.kind == "log":
        return _log_ticks(axis, room / (2 * LINE if upright else 6 * LETTER)), axis.label
    for most in (6, 5, 4, 3, 2):
        locator = MaxNLocator(most + (room > 300) * 3, steps=[1, 2, 2.5, 5, 10])
        values = [float(at) + 0.0 for at in locator.tick_values(axis.low, axis.high) if axis.low <= at <= axis.high]
        span = axis.high - axis.low
        ticks = {value: _tick_text(value if abs(value) > span * 1e-9 else 0, span, axis) for value in values}
        if upright or (max(map(_width, ticks.values()), default=0) + 2 * PAD) * len(ticks) <= room:
            break
    return ticks, axis.label


def _log_ticks(axis: Axis, most: float) -> Ticks:
    decades = range(math.floor(axis.low), math.ceil(axis.high) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        values = [step * 10.0**decade for decade in decades for step in steps]
        values = [value for value in values if axis.low <= math.log10(value) <= axis.high]
        if len(values) <= most:
            break
    every = math.ceil(len(values) / max(most, 1)) or 1
    return {math.log10(value): _tick_text(value, value, axis) for value in values[::every]}


def _tick_text(value: float, span: float, axis: Axis) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "m")):
        if size / 2 <= span < size * 1e3:
            return words.to_scale(value / size, span / size / 10) + (suffix if value else "")
    text = words.to_scale(value, span / 10)
    is_year = axis.low >= 1000 and axis.high < 3000
    return (text.replace(",", "") if is_year else text) + ("%" if axis.kind == "percent" else "")


def _named_ticks(axis: Axis, room: float, *, upright: bool) -> Ticks:
    if upright:
        return {position: _fitted(name, room) for position, name in enumerate(axis.names)}
    widest = min(max(_width(name) for name in axis.names), 8 * LETTER) + PAD
    every = 1 if len(axis.names) <= 7 else math.ceil(widest * len(axis.names) / room)
    shown = list(enumerate(axis.names))[::every]
    return {position: _fitted(name, every * room / len(axis.names) - PAD) for position, name in shown}


def _time_ticks(axis: Axis, room: float) -> tuple[Ticks, str]:
    low, high = (min(max(end / DAY, -719_000), 2_932_000) for end in (axis.low, axis.high))
    locator = dates.AutoDateLocator(tz=UTC, minticks=3, maxticks=max(int(room / 30), 7))
    days = [at for at in locator.tick_values(dates.num2date(low, UTC), dates.num2date(high, UTC)) if low <= at <= high]
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    at_zero, offsets = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"], ["", "%Y", "%Y", "%Y", "%d %b %Y", "%d %b %Y"]
    formatter = dates.ConciseDateFormatter(locator, UTC, formats, offset_formats=offsets, zero_formats=at_zero)
    labels = formatter.format_ticks(days) if days else []
    every = math.ceil((max(map(_width, labels), default=0) + PAD) * len(labels) / room) or 1
    context = formatter.get_offset() if dates.num2date(low).year == dates.num2date(high).year else ""
    ticks = {day * DAY: label for day, label in list(zip(days, labels, strict=True))[::every]}
    return ticks, words.labelled(axis.label, context)
