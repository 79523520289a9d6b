"""The small figure beside each hypothesis. Its caption comes with the story."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdiag import words
from regdiag.causes.residual_state import Errors, Levels, Sample
from regdiag.data.rows import Predictions
from regdiag.plots import charts
from regdiag.privacy.disclosure import shown_range
from regdiag.record.schema import Axis, Mark, Plot
from regdiag.stats.groups import quantile_bins, sums
from regdiag.stats.numeric import Floats, Ints, Mask, ratio, winsorised

MOST_NAMES = 12
NAME_WIDTH = 14
# With fewer rows than this, the rows themselves show a shape better than their means.
FEW_ROWS = 50
HISTOGRAM_BARS = 25


@dataclass(frozen=True)
class Profile:
    """The residual along a number, in groups of about equal size, lowest first."""

    x: Floats
    levels: Levels

    @staticmethod
    def of(values: Floats, sample: Errors, most: int = 12) -> "Profile":
        """Rows whose value is NaN are left out."""
        known, fewest = np.isfinite(values), sample.rows.smallest_group
        part = replace(sample, residual=sample.residual[known], weight=sample.weight[known])
        rows_each = max(2 * fewest, 20 if part.size > 100 else 3)
        bins = quantile_bins(values[known], int(np.clip(part.size // rows_each, 2, most)))
        levels = part.by(bins)
        if levels.rows.min() < fewest:
            bins = _merged(levels.rows, fewest)[bins]
            levels = part.by(bins)
        return Profile(ratio(sums(bins, winsorised(values[known], tail=0.01)), levels.rows), levels)

    @property
    def turns(self) -> list[tuple[float, float]]:
        """Where the mean residual is lowest and highest, and what it is there."""
        mean = self.levels.mean
        ends = sorted({int(mean.argmin()), int(mean.argmax())})
        # A U has two arms: name the other one too, when it rises at least half as far.
        rims = ((0, ends[0]), (len(mean) - 1, ends[-1]))
        arms = [rim for rim, near in rims if abs(mean[rim] - mean[near]) > np.ptp(mean) / 2]
        return [(float(self.x[at]), float(mean[at])) for at in sorted({*ends, *arms})]

    def means(self, label: str = "") -> Mark:
        return _means(self.x, self.levels.mean, self.levels.margin, label)


def _merged(counts: Ints, fewest: int) -> Ints:
    """New codes that join each small group to the next, and a small last one to the one before."""
    codes, code, held = np.zeros(len(counts), dtype=np.intp), 0, 0
    for group, count in enumerate(counts):
        if held >= fewest and counts[group:].sum() >= fewest:
            code, held = code + 1, 0
        codes[group], held = code, held + count
    return codes


def _means(x: Floats | Ints, mean: Floats, margin: Floats, label: str = "") -> Mark:
    return charts.mark("means", label, x=x, y=mean, low=mean - margin, high=mean + margin)


def _mean_label(rows: Predictions) -> str:
    if rows.claim.quantile and not rows.claim.is_plain:
        return words.labelled("Too low by, roughly", rows.unit)
    labels = {"log": "Actual / expected − 1", "logit": "Change in log-odds"}
    return labels.get(rows.claim.working.link) or words.labelled("Mean residual", rows.unit)


def _residual_plot(title: str, x: Axis, rows: Predictions, *marks: Mark) -> Plot:
    heights = [part for mark in marks for part in (mark.low, mark.high) if part]
    y = charts.axis(_mean_label(rows), 0, *heights)
    return charts.plot(title, "", x, y, charts.mark("hline", y=0), *marks)


def _means_apart(values: Floats, inside: Mask | None, sample: Sample, most: int) -> list[Mark]:
    """Means along a number, with no group straddling the edge of a place, however small the place is."""
    known = np.isfinite(values)
    parts = [known] if inside is None else [known & ~inside, inside]
    bins = [max(round(most * one.mean()), 2) for one in parts]
    return [Profile.of(np.where(one, values, np.nan), sample, n).means() for one, n in zip(parts, bins, strict=True)]


def along(name: str | None, values: Floats, sample: Sample, inside: Mask | None = None) -> Plot:
    """The mean residual against a column, or without a name against the prediction."""
    known = np.isfinite(values)
    if known.sum() < FEW_ROWS and sample.rows.smallest_group == 1 and sample.rows.claim.is_plain:
        x = charts.axis(axis_label(name, sample.rows), values[known])
        y = charts.axis(words.labelled("Residual", sample.rows.unit), 0, sample.residual[known])
        points = charts.mark("points", x=values[known], y=sample.residual[known])
        return charts.plot(f"Residual by {name or 'prediction'}", "", x, y, charts.mark("hline", y=0), points)
    means = _means_apart(values, inside, sample, most=12)
    x = charts.axis(axis_label(name, sample.rows), *(mark.x for mark in means))
    return _residual_plot(f"Residual by {name or 'prediction'}", x, sample.rows, *means)


def axis_label(name: str | None, rows: Predictions) -> str:
    return name or words.labelled("Predicted", rows.unit)


def lines(label: str, title: str, profiles: dict[str, Profile], rows: Predictions) -> Plot:
    """The mean residual against a number, for each of a few sets of rows."""
    x = charts.axis(label, *(profile.x for profile in profiles.values()))
    y = charts.axis(_mean_label(rows), 0, *(one.levels.mean for one in profiles.values()))
    marks = [charts.mark("line", name, x=profile.x, y=profile.levels.mean) for name, profile in profiles.items()]
    return charts.plot(title, "", x, y, charts.mark("hline", y=0), *marks)


def over_time(sample: Sample, *marks: Mark, inside: Mask | None = None) -> Plot:
    time = sample.rows.timeline
    means = _means_apart(time.local, inside, sample, most=24)
    return _residual_plot("Residual over time", charts.time_axis(time), sample.rows, *means, *marks)


def shown_levels(levels: Levels, interest: Floats, fewest: int, most: int = MOST_NAMES) -> Ints:
    """The most interesting levels that have enough rows, in their own order."""
    enough = np.flatnonzero(levels.rows >= fewest)
    return np.sort(enough[np.argsort(-interest[enough], kind="stable")[:most]])


def by_level(
    name: str, labels: Sequence[str], levels: Levels, shown: Ints, rows: Predictions, *, in_order: bool = False
) -> Plot:
    """Levels with an order, such as hours, go along the bottom. Others get a line each, in order of their error."""
    title, mean, margin = f"Residual by {name}", levels.mean[shown], levels.margin[shown]
    if in_order:
        x = charts.named_axis(name, [labels[level] for level in shown])
        return _residual_plot(title, x, rows, _means(np.arange(len(shown)), mean, margin))
    order = np.argsort(mean, kind="stable")
    low, high = (mean - margin)[order], (mean + margin)[order]
    x = charts.axis(_mean_label(rows), 0, low, high)
    y = charts.named_axis("", [words.shorten(labels[level], 2 * NAME_WIDTH) for level in shown[order]])
    ranges = charts.mark("ranges", x=mean[order], y=np.arange(len(shown)), low=low, high=high)
    return charts.plot(title, "", x, y, charts.mark("vline", x=0), ranges)


def scores_by(name: str, labels: Sequence[str], scores: Floats, rows: Predictions) -> Plot:
    label = words.sentence(rows.loss.label)
    return bars(
        f"{label} by {name}", name, labels, words.labelled(label, rows.unit if rows.loss.has_unit else None), scores
    )


def bars(title: str, label: str, names: Sequence[str], y_label: str, heights: Floats) -> Plot:
    x = charts.named_axis(label, [words.shorten(name, NAME_WIDTH) for name in names])
    layer = charts.mark("bars", x=np.arange(len(names)), y=heights)
    return charts.plot(title, "", x, charts.axis(y_label, 0, heights), layer)


def histogram(label: str, values: Floats, rows: Predictions, marked: float) -> Plot:
    """The share of rows at each value, with one bar centred on the marked value."""
    low, high = shown_range(values, rows)
    width = float(f"{(max(high, marked) - min(low, marked)) / HISTOGRAM_BARS:.2g}") or 1.0
    cells, counts = np.unique(np.round((values - marked) / width), return_counts=True)
    shown = (np.abs(cells) <= HISTOGRAM_BARS + 2) & (counts >= rows.smallest_group)
    centres, heights = marked + cells[shown] * width, 100 * counts[shown] / len(values)
    x = charts.axis(words.labelled(label, rows.unit), marked - width, marked + width, np.append(centres, marked))
    y = charts.axis("Rows (%)", np.append(heights, 0))
    marks = charts.mark("bars", x=centres, y=heights), charts.mark("vline", x=marked)
    return charts.plot(f"Rows by {label.lower()}", "", x, y, *marks)


def actual_by_prediction(rows: Predictions, *marks: Mark, flagged: Mask | None = None) -> Plot:
    axes = []
    for label, values in (("Predicted", rows.predicted), ("Actual", rows.actual)):
        ends = shown_range(values, rows)
        shown = ends if flagged is None else np.append(ends, values[flagged])
        axes.append(charts.axis(words.labelled(label, rows.unit), shown))
    positions = None if flagged is None else np.flatnonzero(flagged)
    cloud = charts.cloud(rows.predicted, rows.actual, axes[0], axes[1], rows, flagged=positions)
    return charts.plot("Actual against predicted", "", axes[0], axes[1], *cloud, *marks)
