"""The four classic plots of the residuals."""

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.plots import charts
from regdiag.privacy.disclosure import shown_range
from regdiag.record.schema import Axis, Mark, Plot
from regdiag.stats.groups import quantile_bins
from regdiag.stats.numeric import Floats, Ints, range_without_outliers, thinned, varies
from regdiag.stats.quantiles import Distribution

ZERO = charts.mark("hline", y=0)
QQ_POINTS = 90


def plotted(rows: Predictions) -> Floats:
    """Under a family the plain residuals fall in stripes and fans, which say nothing."""
    return rows.diagnostic_residual if rows.claim.family else rows.residual


def _unit(rows: Predictions) -> str | None:
    return None if rows.claim.family else rows.unit


def _label(rows: Predictions) -> str:
    if rows.claim.family:
        return "Quantile residual" if rows.claim.has_distribution else "Pearson residual"
    return words.labelled("Residual", rows.unit)


def residual_axis(rows: Predictions) -> Axis:
    return charts.axis(_label(rows), shown_range(plotted(rows), rows), 0)


def against_fitted(rows: Predictions, y: Axis, worst: Ints) -> Plot:
    is_log = charts.is_skewed(rows.predicted) or (rows.loss.link == "log" and np.ptp(np.log10(rows.predicted)) > 1)
    along, label = np.log10(rows.predicted) if is_log else rows.predicted, words.labelled("Predicted", rows.unit)
    x = charts.axis(label, shown_range(along, rows), kind="log" if is_log else "number")
    marks = charts.cloud(along, plotted(rows), x, y, rows, flagged=worst)
    means = _means(rows, along, quantile_bins(rows.predicted, _bins(rows, 16), "up"))
    texts = (words.number(10**at, 2) if is_log else words.to_scale(at, (x.high - x.low) * 3) for at in means.x)
    places = [f"around a prediction of {text}" for text in texts]
    caption = _furthest(rows, means, places)
    return charts.plot("Residuals against fitted values", caption, x, y, *marks, ZERO, means)


def in_order(rows: Predictions, y: Axis, worst: Ints) -> Plot:
    if rows.time is None:
        position, title = rows.row_number.astype(float), "Residuals in file order"
        x = charts.axis("Row in the file (not time)", position)
        groups = quantile_bins(position, _bins(rows, 24), "down")
    else:
        position, title = rows.time.local, "Residuals in time order"
        x, groups = charts.time_axis(rows.time), quantile_bins(rows.time.values, _bins(rows, 24), "down")
    marks = charts.cloud(position, plotted(rows), x, y, rows, flagged=worst)
    means = _means(rows, position, groups)
    if rows.time is None:
        caption = "There is no time column, so a pattern here may only be how the file was sorted."
    else:
        nearest = np.minimum(np.searchsorted(position, means.x), len(rows) - 1)
        is_long = rows.time.is_calendar and x.high - x.low > 20 * 86_400
        width = (10 if rows.smallest_group == 1 else 7) if is_long else None
        places = [f"around {rows.time.label(row)[:width]}" for row in nearest]
        caption = _furthest(rows, means, places)
    return charts.plot(title, caption, x, y, *marks, ZERO, means)


def _bins(rows: Predictions, most: int) -> int:
    return min(max(len(rows) // 20, 1), most)


def _means(rows: Predictions, x: Floats, groups: Ints) -> Mark:
    if groups.max() < 2:
        return charts.mark("band")
    return charts.binned_means(x, plotted(rows), groups, rows.smallest_group)


def _furthest(rows: Predictions, means: Mark, places: list[str]) -> str:
    if not means.y:
        low, high = (words.number(float(end)) for end in np.quantile(plotted(rows), [0.1, 0.9]))
        middle = f"Four in five residuals lie between {low} and {words.with_unit(high, _unit(rows))}."
        return middle if rows.smallest_group == 1 else "Too few rows differ for a running mean."
    if rows.claim.quantile:
        return "The running mean (line) need not be zero for a quantile. A step or a drift in it is worth a look."
    mean, margin = np.array(means.y), np.subtract(means.high, means.y)
    # Three standard errors, because one stretch in twenty leaves a 95% band by chance.
    clear = np.abs(mean) * (np.abs(mean) > 1.55 * margin)
    if clear.max() <= 0.1 * np.sqrt(np.mean(plotted(rows) ** 2)):
        return "The running mean (line, with its 95% band) stays near zero throughout."
    if np.ptp(mean) < abs(level := float(mean.mean())) / 2:
        near = words.amount(level, _unit(rows))
        return f"The running mean (line) stays near {near}: predictions run {words.direction(level)} throughout."
    worst = int(np.argmax(clear))
    size = "" if rows.claim.family else f"{words.amount(abs(mean[worst]), rows.unit)} "
    offset = size + words.direction(mean[worst])
    return f"The running mean (line, with its 95% band) strays most {places[worst]}, where predictions run {offset}."


def quantile_quantile(rows: Predictions, ordered: Floats) -> Plot | None:
    count, group = len(rows), rows.smallest_group
    if count < (3 if group == 1 else 4 * group) or not varies(ordered) or rows.claim.quantile or rows.claim.recognised:
        return None
    reach = -ndtri(0.625 / (count + 0.25))
    spaced = np.round(ndtr(np.linspace(-reach, reach, QQ_POINTS)) * (count + 0.25) - 0.625)
    ranks = np.unique(np.clip(spaced, 0, count - 1).astype(int))
    ranks = np.arange(count) if count <= QQ_POINTS else ranks
    seen = ordered[ranks]
    if group > 1:
        starts = np.unique(ranks // group * group)
        starts = starts[starts + group <= count]
        members = np.clip(ordered[starts[:, None] + np.arange(group)], *shown_range(ordered, rows))
        ranks, seen = starts + group // 2, members.mean(axis=1)
    normal = ndtri((ranks + 0.625) / (count + 0.25))
    lower, upper = np.quantile(thinned(ordered), [0.25, 0.75])
    centre, spread = (lower + upper) / 2, (upper - lower) / 1.349 or float(ordered.std())
    centre, spread = (0.0, 1.0) if rows.claim.has_distribution else (centre, spread)
    low, high = (centre + spread * ndtri(betaincinv(ranks + 1, count - ranks, share)) for share in (0.025, 0.975))
    # The tails are the point of this plot, so only a lone row or two may fall off it.
    y = charts.axis(_label(rows), range_without_outliers(seen, most_wild=2))
    off_axis = (seen < y.low) | (seen > y.high)
    marks = [
        charts.mark("band", x=normal, low=low, high=high),
        charts.mark("guide", x=normal[[0, -1]], y=centre + spread * normal[[0, -1]]),
        charts.mark("points", x=normal[~off_axis], y=seen[~off_axis]),
        charts.mark("flagged", x=normal[off_axis], y=seen[off_axis]),
    ]
    tails = {"too low": (seen > high)[normal > 1.5][::-1], "too high": (seen < low)[normal < -1.5]}
    heavy = [side for side, beyond in tails.items() if len(beyond) > 1 and (beyond.mean() > 0.5 or beyond[:2].all())]
    if heavy:
        where = "both ends" if len(heavy) == 2 else "the top" if heavy == ["too low"] else "the bottom"
        misses = f"predictions far {' or far '.join(heavy)}"
        caption = f"Points leave the 95% band at {where}: {misses} are more common than a bell curve allows."
    else:
        caption = "Neither tail is clearly heavier than that of a bell curve (dashed, with a 95% band for each point)."
    if rows.claim.family and rows.claim.has_distribution:
        off = np.mean(((seen < low) | (seen > high)) & (np.abs(seen - normal) > 0.15)) > 0.2
        line = f"the dashed line, which the {rows.claim.family.title} family claims"
        caption = f"The points {'leave' if off else 'keep near'} {line}."
    x = charts.axis("Standard deviations of a bell curve", normal)
    return charts.plot("Residuals against a bell curve (QQ)", caption, x, y, *marks)


def histogram(rows: Predictions, x: Axis, ordered: Floats, residuals: Distribution) -> Plot | None:
    if not varies(plotted(rows)):
        return None
    edges = np.linspace(x.low, x.high, int(np.clip(np.sqrt(len(rows)) * 1.5, 6, 48)) + 1)
    counts = np.diff(np.searchsorted(ordered, edges))
    beyond = len(rows) - int(counts.sum())
    counts = np.where(counts >= rows.smallest_group, counts, 0)
    along = np.linspace(x.low, x.high, 60)
    mean, spread = plotted(rows).mean(), plotted(rows).std()
    density = np.exp(-(((along - mean) / spread) ** 2) / 2) / (spread * np.sqrt(2 * np.pi))
    bell = len(rows) * (edges[1] - edges[0]) * density
    y = charts.axis("Rows", 0, counts, bell).model_copy(update={"low": 0.0})
    residuals = Distribution.of(ordered) if rows.claim.family else residuals
    low, high = (words.number(end, 3 if rows.smallest_group == 1 else 2) for end in residuals.quantile([0.25, 0.75]))
    caption = f"The middle half lies between {low} and {words.with_unit(high, _unit(rows))}."
    caption += " The dashed bell curve has the same mean and spread."
    caption += f" {words.count(beyond, 'row lies', 'rows lie')} beyond the axis." if beyond else ""
    marks = [charts.mark("bars", x=(edges[1:] + edges[:-1]) / 2, y=counts), charts.mark("guide", x=along, y=bell)]
    return charts.plot("Histogram of the residuals", caption, x, y, *marks)
