"""Plots of how close the predictions come."""

import numpy as np

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.metrics.builtin import tolerance_label
from regdiag.metrics.catalog import required_tolerances
from regdiag.metrics.scores import Scores
from regdiag.plots import charts
from regdiag.privacy.disclosure import shown_range
from regdiag.record.schema import Mark, Plot
from regdiag.rules import WITHIN, MetricRule
from regdiag.stats.numeric import Ints, thinned, varies
from regdiag.stats.quantiles import Distribution

HEAT_CELLS = (12, 8)


def actual_against_predicted(rows: Predictions, worst: Ints) -> Plot:
    is_log = charts.is_skewed(rows.actual) and rows.predicted.min() > 0
    predicted, actual = (np.log10(values) if is_log else values for values in (rows.predicted, rows.actual))
    span, labels = (*shown_range(predicted, rows), *shown_range(actual, rows)), ("Predicted", "Actual")
    x, y = (charts.axis(words.labelled(one, rows.unit), span, kind="log" if is_log else "number") for one in labels)
    too_low, too_high = (words.percent(float(np.mean(side))) for side in (rows.residual > 0, rows.residual < 0))
    meaning = "" if rows.claim.title else " predicted too low,"
    caption = f"{too_low} of rows lie above the line,{meaning} and {too_high} below it."
    caption += " The axes are logarithmic." if is_log else ""
    marks = charts.cloud(predicted, actual, x, y, rows, flagged=worst)
    exact = charts.mark("guide", x=[x.low, x.high], y=[x.low, x.high])
    return charts.plot("Actual against predicted", caption, x, y, *marks, exact)


def tolerance_curve(scores: Scores) -> Plot:
    """In percent of the actual if that is how the tolerances are given."""
    rows, settings, sizes = scores.forecast.rows, scores.facts.settings, scores.facts.survey.sizes
    if is_relative := all(name.endswith("%") for name in required_tolerances(settings.asked) or settings.tolerances):
        percent = 100 * np.abs(rows.residual) / np.maximum(np.abs(rows.actual), 1e-200)
        sizes = Distribution.of(np.minimum(percent, 1e6), rows.weight)
    shown = {name: float(name.removesuffix("%")) for name in settings.tolerances if name.endswith("%") == is_relative}
    large, extreme = sizes.quantile([0.85, 0.98]).tolist()
    reach = max(min(extreme, 3 * large or np.inf), 1.15 * max(shown.values())) or 1
    x = charts.axis("Error (% of the actual)" if is_relative else words.labelled("Absolute error", rows.unit), 0, reach)
    y = charts.axis("Rows within that error", 0, 100, kind="percent")
    steps = 80 if rows.smallest_group == 1 else min(max(len(rows) // rows.smallest_group, 3), 25)
    limits = np.linspace(0, x.high, steps)
    shares = {name: (scores.measures.metrics[WITHIN + name].value or 0) / 100 for name in shown}
    points = charts.mark("means", x=list(shown.values()), y=[100 * share for share in shares.values()])
    curve = charts.mark("line", x=limits, y=100 * sizes.share_up_to(limits))
    marks = [curve, points, *_required_points(settings, shown)]
    within = [f"{words.percent(share)} within {tolerance_label(name, rows.unit)}" for name, share in shares.items()]
    caption = f"Of all rows, {words.listing(within, most=4).replace(' within', ' are within', 1)}."
    return charts.plot("Share of rows within each error", caption, x, y, *marks)


def _required_points(settings: Resolved, shown: dict[str, float]) -> list[Mark]:
    fixed = [rule for gate in settings.gates if isinstance(rule := gate.parsed, MetricRule) and rule.factor is None]
    points = [(shown[name], rule.offset) for rule in fixed if (name := rule.metric.removeprefix(WITHIN)) in shown]
    return [charts.mark("required", "required", x=[x for x, _ in points], y=[y for _, y in points])] if points else []


def error_heat_map(rows: Predictions) -> Plot | None:
    size = np.abs(rows.residual)
    if not varies(rows.predicted) or not size.any():
        return None
    x = charts.axis(words.labelled("Predicted", rows.unit), shown_range(rows.predicted, rows))
    y = charts.axis(words.labelled("Absolute error", rows.unit), 0, shown_range(size, rows)[1])
    y = y.model_copy(update={"low": 0.0})
    # Rows beyond the axes count in the outer cells, so that the map holds them all.
    both = (rows.predicted, x), (size, y)
    inside = (np.clip(values, along.low, along.high - (along.high - along.low) / 1000) for values, along in both)
    heat = charts.density(next(inside), next(inside), x, y, HEAT_CELLS if len(rows) >= 200 else (6, 4), kind="heat")
    large = size >= np.quantile(thinned(size), 0.9)
    upper = rows.predicted > (middle := float(np.median(thinned(rows.predicted))))
    above = words.with_unit(words.to_scale(middle, x.high - x.low), rows.unit)
    above = above if rows.smallest_group == 1 else "the median"
    of_all, of_large = words.percent(float(upper.mean())), words.percent(float(upper[large].mean()))
    caption = f"Predictions above {above} make up {of_all} of the rows and {of_large} of the largest tenth of errors."
    return charts.plot("Where the errors fall", caption, x, y, heat)
