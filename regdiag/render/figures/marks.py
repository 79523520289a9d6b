"""How each kind of layer is drawn. Many points or bars go into one path, which a PDF takes in quickly."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from regdiag import words
from regdiag.record.schema import Mark, Plot
from regdiag.render.figures.axes import write_key
from regdiag.render.figures.style import BLUE, DEEP_BLUE, GREEN, INK, LIGHT_BLUE, MUTED, ORANGE, RED

SHADES = LinearSegmentedColormap.from_list("rows", [LIGHT_BLUE, BLUE, DEEP_BLUE], N=32)
# The first labelled layer of a kind, the second, and so on.
SERIES = ((BLUE, "o", "-"), (ORANGE, "s", "--"), (INK, "^", ":"), (MUTED, "D", "-."))
VERDICTS = {"better": (GREEN, "<"), "worse": (RED, ">")}


def draw_mark(axes: Axes, mark: Mark, plot: Plot) -> None:
    if mark.x or mark.y or mark.counts:
        DRAWERS[mark.kind](axes, mark, plot)


def _named(mark: Mark) -> dict[str, Any]:
    """A legend drops a label that starts with an underscore, so each gets a space of no width before it."""
    return {"label": "\u200b" + words.shorten(words.visible(mark.label), 24)} if mark.label else {}


def _series(mark: Mark, plot: Plot) -> tuple[str, str, str]:
    alike = [other for other in plot.marks if other.kind == mark.kind]
    return SERIES[alike.index(mark) % len(SERIES)]


def _apart(*ends: Sequence[float] | np.ndarray) -> np.ndarray:
    """Coordinates of separate strokes in one path."""
    return np.column_stack([*ends, np.full(len(ends[0]), np.nan)]).ravel()


def _dots(axes: Axes, x: Any, y: Any, plot: Plot, **style: Any) -> None:
    nudge = (plot.x.high - plot.x.low) / 20_000
    axes.plot(_apart(x, np.add(x, nudge)), _apart(y, y), solid_capstyle="round", **style)


def _points(axes: Axes, mark: Mark, plot: Plot) -> None:
    size = 4.2 if len(mark.x) < 40 else 2.8 if len(mark.x) < 300 else 2
    _dots(axes, mark.x, mark.y, plot, color=_series(mark, plot)[0], lw=size, alpha=0.8, **_named(mark))


def _flagged(axes: Axes, mark: Mark, plot: Plot) -> None:
    """Rings around the rows that matter. One that lies off the axes becomes an arrowhead at the edge."""
    x, y = np.array(mark.x), np.array(mark.y)
    shapes = np.select([y > plot.y.high, y < plot.y.low, x > plot.x.high, x < plot.x.low], ["^", "v", ">", "<"], "o")
    x, y = np.clip(x, plot.x.low, plot.x.high), np.clip(y, plot.y.low, plot.y.high)
    for position, shape in enumerate(np.unique(shapes).tolist()):
        style: dict[str, Any] = {"mfc": "none" if shape == "o" else RED, "mec": RED, "ms": 4 if len(x) < 40 else 2.5}
        style |= {} if position else _named(mark)
        axes.plot(x[shapes == shape], y[shapes == shape], shape, mew=0.7, clip_on=False, zorder=4, **style)


def _density(axes: Axes, mark: Mark, plot: Plot) -> None:
    counts = np.array(mark.counts, dtype=float)
    # A cloud must show its lone rows, and a heat map its hot spots.
    depth = np.sqrt(counts) if mark.kind == "heat" else np.log(np.maximum(counts, 1))
    lightest = depth[counts > 0].min() if counts.any() else 0
    shades = SHADES((depth - lightest) / (depth.max() - lightest or 1), bytes=True)
    shades[counts == 0] = (255, 255, 255, 0)
    extent = (plot.x.low, plot.x.high, plot.y.low, plot.y.high)
    axes.imshow(shades, extent=extent, origin="lower", aspect="auto", interpolation="none", zorder=1)
    darkest = f"Darkest cell: {words.count(int(counts.max()), 'row')}"
    write_key(axes, darkest if counts.any() else "No cell has enough rows to show")


def _line(axes: Axes, mark: Mark, plot: Plot) -> None:
    colour, _, dashes = _series(mark, plot)
    rows = (other for other in plot.marks if other.kind in ("points", "density", "means", "bars"))
    is_over_rows = any(len(other.x) != len(mark.x) for other in rows)
    is_lone = sum(other.kind == "line" for other in plot.marks) == 1
    colour = ORANGE if is_lone and is_over_rows and plot.y.kind != "percent" else colour
    axes.plot(mark.x, mark.y, color=colour, ls=dashes, lw=1.3, zorder=3, **_named(mark))


def _guide(axes: Axes, mark: Mark, plot: Plot) -> None:
    across, up = ((plot.x.low, plot.x.high), mark.y[:1] * 2), (mark.x[:1] * 2, (plot.y.low, plot.y.high))
    x, y = {"hline": across, "vline": up}.get(mark.kind, (mark.x, mark.y))
    is_zero = mark.kind != "guide" and not mark.label and not any((*mark.x, *mark.y))
    width, dashes = (0.6, "-") if is_zero else (0.8, (0, (4, 2.5)))
    axes.plot(x, y, color=INK, lw=width, ls=dashes, zorder=2.5, **_named(mark))


def _band(axes: Axes, mark: Mark, plot: Plot) -> None:
    colour = ORANGE if mark.y else MUTED
    outline = [*mark.x, *mark.x[::-1]], [*mark.low, *mark.high[::-1]]
    alpha, zorder = (0.28, 2.6) if mark.y else (0.16, 1)
    axes.fill(*outline, color=colour, alpha=alpha, lw=0, zorder=zorder)
    if mark.y:
        axes.plot(mark.x, mark.y, color=colour, lw=1.3, zorder=3, **_named(mark))


def _bars(axes: Axes, mark: Mark, plot: Plot) -> None:
    x, y = np.array(mark.x), np.array(mark.y)
    half = 0.42 * (np.diff(np.sort(x)).min() if len(x) > 1 else 1)
    corners = np.column_stack([x - half, x - half, x + half, x + half]), np.column_stack([0 * y, y, y, 0 * y])
    axes.fill(*map(np.ravel, corners), color=_series(mark, plot)[0], alpha=0.85, lw=0, zorder=2, **_named(mark))


def _means(axes: Axes, mark: Mark, plot: Plot) -> None:
    colour, shape, _ = _series(mark, plot)
    colour = ORANGE if any(other.kind in ("points", "density") for other in plot.marks) else colour
    if mark.low:
        axes.plot(_apart(mark.x, mark.x), _apart(mark.low, mark.high), color=colour, lw=0.8, zorder=3)
    if mark.label:
        axes.plot(mark.x, mark.y, shape, color=colour, ms=3.4, mew=0, zorder=3.5, **_named(mark))
    else:
        _dots(axes, mark.x, mark.y, plot, color=colour, lw=4, zorder=3.5)


def _required(axes: Axes, mark: Mark, plot: Plot) -> None:
    axes.plot(mark.x, mark.y, "D", mfc="none", mec=RED, mew=1.1, ms=5.5, zorder=4)
    write_key(axes, "Diamond: what the gate requires")


def _ranges(axes: Axes, mark: Mark, plot: Plot) -> None:
    colour, shape = VERDICTS.get(mark.label, (MUTED if mark.label else BLUE, "o"))
    axes.plot(_apart(mark.low, mark.high), _apart(mark.y, mark.y), color=colour, lw=1.2, zorder=3)
    axes.plot(mark.x, mark.y, shape, color=colour, ms=5.5 if mark.label else 4, mew=0, zorder=3)
    axes.annotate(mark.label, (mark.x[0], mark.y[0]), (0, 4.5), textcoords="offset points", ha="center", color=colour)


DRAWERS: dict[str, Callable[[Axes, Mark, Plot], None]] = {
    "points": _points,
    "flagged": _flagged,
    "density": _density,
    "heat": _density,
    "line": _line,
    "guide": _guide,
    "hline": _guide,
    "vline": _guide,
    "band": _band,
    "bars": _bars,
    "means": _means,
    "required": _required,
    "ranges": _ranges,
}
