"""What a forecaster looks at first: actual and forecast over time, and the error and coverage by horizon."""

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.metrics.scores import Scores
from regdiag.metrics.survey import SeriesSums
from regdiag.plots import charts
from regdiag.record.schema import Plot
from regdiag.stats.groups import means
from regdiag.stats.numeric import Floats, ratio

# More would merge into a smear.
MOST_STEPS = 200
FEWEST_STEPS = 4
WORST_SERIES = 2


def over_time(rows: Predictions) -> dict[str, Plot | None]:
    """For the whole, and for the series with the largest error beside their own size."""
    if not rows.is_series or (rows := rows.dated).timeline.step[-1] + 1 < FEWEST_STEPS:
        return {}
    if rows.entity is None or (count := np.count_nonzero(rows.entity.counts)) < 2:
        return {"forecast": _course(rows, "Actual and forecast", "")}
    sums, naive = SeriesSums.of(rows, rows.last_known), rows.training.naive_errors if rows.training else None
    scale = means(rows.entity.codes, np.abs(rows.actual), len(sums.size)) if naive is None else np.nan_to_num(naive[0])
    errors, measure = ratio(sums.size, sums.weight * scale), "WAPE" if naive is None else "MASE"
    plots = {"forecast": _course(rows, "Actual and forecast", f" Each line is the mean of the {count:,} series.")}
    for rank, code in enumerate(np.argsort(-errors, kind="stable")[:WORST_SERIES], 1):
        value = words.percent(errors[code]) if naive is None else words.number(errors[code])
        remark = f" Its {measure}, {value}, is the {'second ' if rank > 1 else ''}highest."
        title = f"Series {words.shorten(rows.entity.labels[code], 40)}"
        plots[f"worst_series_{rank}"] = _course(rows.take(rows.entity.codes == code), title, remark)
    return plots


def _course(rows: Predictions, title: str, remark: str) -> Plot | None:
    if len(rows) < 2:
        return None
    is_cut = rows.timeline.step[-1] >= MOST_STEPS
    rows = rows.take(slice(int(np.searchsorted(rows.timeline.step, rows.timeline.step[-1] - MOST_STEPS + 1)), None))
    caption = f"The last {MOST_STEPS} steps." if is_cut else "The whole period."
    if rows.horizon is not None and rows.forecasts_per_actual > 1:
        key = rows.timeline.step * len(rows.entities.labels) + rows.entities.codes
        order = np.lexsort([rows.horizon, key])
        rows = rows.take(np.sort(order[np.append(True, np.diff(key[order]) != 0)]))
        caption += " Of several forecasts for one time, the latest is drawn."

    def course(values: Floats) -> Floats:
        return means(rows.timeline.step, np.where(np.isfinite(values), values, rows.predicted))

    time, actual, predicted = course(rows.timeline.local), course(rows.actual), course(rows.predicted)
    marks = [charts.mark("line", name, x=time, y=one) for name, one in (("Actual", actual), ("Forecast", predicted))]
    ends = [course(end) for end in rows.intervals[min(rows.intervals)]] if rows.intervals else []
    if ends:
        marks.insert(0, charts.mark("band", x=time, low=ends[0], high=ends[1]))
        caption += f" The band joins the ends of the {min(rows.intervals):g}% interval."
    y = charts.axis(words.labelled("Actual", rows.unit), actual, predicted, *ends)
    return charts.plot(title, caption + remark, charts.time_axis(rows.timeline), y, *marks)


def by_horizon(scores: Scores) -> dict[str, Plot | None]:
    rows, name = scores.forecast.rows, scores.given.horizon or ""
    levels = {int(label): level for label, level in scores.segments.get(name, {}).items() if label.isdigit()}
    if len(levels) < 2:
        return {}
    x, at = charts.step_axis(steps := sorted(levels))

    def figures(key: str) -> Floats:
        return np.array([getattr(levels[step], key, None) for step in steps], dtype=float)

    key = "mase" if np.isfinite(figures("mase")).all() else rows.loss.metric
    metric, errors = scores.measures.metrics[key], figures(key)
    label, y = (
        words.sentence(metric.label),
        charts.axis(words.labelled(words.sentence(metric.label), metric.unit), 0, errors),
    )
    ends = [f"{metric.amount(errors[end])} at {words.count(steps[end], 'step')}" for end in (0, -1)]
    caption = f"{label} goes from {ends[0]} to {ends[1]} ahead."
    plots: dict[str, Plot | None] = {
        "horizon_error": charts.plot("Error by horizon", caption, x, y, charts.mark("line", x=at, y=errors))
    }
    if rows.intervals and np.isfinite(inside := figures("coverage")).all():
        claimed = max(rows.intervals)
        caption = f"The {claimed:g}% interval holds between {inside.min():.0f}% and {inside.max():.0f}% of the actuals."
        marks = charts.mark("hline", "claimed", y=claimed), charts.mark("line", x=at, y=inside)
        y = charts.axis("Actuals inside (%)", inside, [claimed - 10, 100])
        plots["horizon_coverage"] = charts.plot("Coverage by horizon", caption, x, y, *marks)
    return plots
