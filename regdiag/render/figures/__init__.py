"""Plots as SVG, drawn with matplotlib. It is not thread-safe and its settings are global, so one lock guards it."""

import io
import threading
import warnings
from functools import lru_cache
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from regdiag.record.schema import Plot
from regdiag.render.figures.axes import add_axes
from regdiag.render.figures.marks import draw_mark
from regdiag.render.figures.style import PAGE_FONT, STYLE

_LOCK = threading.Lock()


@lru_cache(maxsize=32)
def svg(plot: Plot, size: tuple[float, float]) -> bytes:
    """`size` is in millimetres, as it will be printed, so that type has one size in every figure."""
    defaults: dict[Any, Any] = {key: value for key, value in dict.items(matplotlib.rcParamsDefault) if key != "backend"}
    with _LOCK, matplotlib.rc_context(defaults | STYLE), warnings.catch_warnings():
        # Text stays text in the SVG, and the page finds a font for what matplotlib's own lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(figsize=(size[0] / 25.4, size[1] / 25.4), frameon=False)
        axes = add_axes(figure, plot)
        for mark in plot.marks:
            draw_mark(axes, mark, plot)
        named = sum(bool(mark.label) for mark in plot.marks if mark.kind not in ("ranges", "required"))
        if named:
            legend = figure.legend(loc="upper right", ncols=min(named, 4), borderaxespad=0)
            for text in legend.get_texts():
                text.set_parse_math(False)
        out = io.BytesIO()
        figure.savefig(out, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return out.getvalue().replace(b"font-family: 'DejaVu Sans'", PAGE_FONT)
