"""The leaderboard's figures."""

from collections.abc import Mapping, Sequence

import numpy as np

from regdiag import words
from regdiag.metrics.scores import Scores
from regdiag.metrics.survey import Grouping
from regdiag.plots import charts
from regdiag.record.leaderboard import Standing
from regdiag.record.schema import Metric, Plot

MOST_MODELS, MOST_LINES = 10, 4


def _label(metric: Metric) -> str:
    return words.labelled(words.sentence(metric.label), metric.unit)


def gaps(models: Sequence[Standing], key: str) -> Plot:
    shown = models[:MOST_MODELS][::-1]
    ends = np.array([[one.gap, *(one.gap if end is None else end for end in (one.low, one.high))] for one in shown]).T
    x = charts.axis(f"{_label(models[0].metrics[key])}, less the best model's", 0, ends)
    y = charts.named_axis("", [words.shorten(one.name, 30) for one in shown])
    ranges = charts.mark("ranges", x=ends[0], y=np.arange(len(shown)), low=ends[1], high=ends[2])
    caption = "A model whose range reaches zero is tied with the best. The ranges allow for the number of models."
    return charts.plot("Behind the best", caption, x, y, charts.mark("vline", x=0), ranges)


def by_horizon(scores: Mapping[str, Scores], key: str) -> Plot | None:
    """`scores` come best first."""
    first = next(iter(scores.values()))
    if (name := first.given.horizon) not in first.tables:
        return None
    grouping: Grouping = "segment", name or ""
    labels = first.table(grouping).labels
    lines = {model: one.by_level(grouping, key) for model, one in list(scores.items())[:MOST_LINES]}
    known = np.isfinite(list(lines.values())).all(axis=0) & np.char.isdigit(labels)
    if known.sum() < 2:
        return None
    x, at = charts.step_axis([int(label) for label, kept in zip(labels, known, strict=True) if kept])
    y = charts.axis(_label(first.measures.metrics[key]), 0, *(line[known] for line in lines.values()))
    marks = (charts.mark("line", model, x=at, y=line[known]) for model, line in lines.items())
    caption = f"The {len(lines)} best models." if len(scores) > len(lines) else "Lower is better."
    return charts.plot("Error by horizon", caption, x, y, *marks)
