"""Plots of how close the predictions come."""

import numpy as np

from regdiag import words
from regdiag.catalog import WITHIN, tolerance_label
from regdiag.data.rows import SMALLEST_GROUP, Predictions
from regdiag.metrics.terms import Terms
from regdiag.plots import charts
from regdiag.record.schema import Mark, Plot
from regdiag.rules import MetricRule
from regdiag.stats.numeric import Ints, thinned, varies
from regdiag.stats.quantiles import Distribution

HEAT_CELLS = (12, 8)


def actual_against_predicted(rows: Predictions, worst: Ints) -> Plot:
    span = (*charts.shown_range(rows.predicted, rows), *charts.shown_range(rows.actual, rows))
    x, y = (charts.axis(words.labelled(label, rows.unit), span) for label in ("Predicted", "Actual"))
    too_low, too_high = (words.percent(float(np.mean(side))) for side in (rows.residual > 0, rows.residual < 0))
    caption = f"{too_low} of rows lie above the line, predicted too low, and {too_high} below it."
    marks = charts.cloud(rows.predicted, rows.actual, x, y, confidential=rows.confidential, flagged=worst)
    exact = charts.mark("guide", x=[x.low, x.high], y=[x.low, x.high])
    return charts.plot("Actual against predicted", caption, x, y, *marks, exact)


def tolerance_curve(terms: Terms, sizes: Distribution) -> Plot:
    """In percent of the actual if that is how the tolerances are given."""
    rows, settings = terms.rows, terms.settings
    is_relative = all(name.endswith("%") for name in settings.required_tolerances or settings.tolerances)
    if is_relative:
        relative = np.where(terms.size == 0, 0, np.fmin(100 * terms.of("relative", 0), 1e6))
        sizes = Distribution(relative, rows.weight)
    shown = {name: float(name.removesuffix("%")) for name in settings.tolerances if name.endswith("%") == is_relative}
    reach = (
        max(min(float(sizes.quantile(0.98)), 3 * float(sizes.quantile(0.85)) or np.inf), 1.15 * max(shown.values()))
        or 1
    )
    x = charts.axis("Error (% of the actual)" if is_relative else words.labelled("Absolute error", rows.unit), 0, reach)
    y = charts.axis("Rows within that error", 0, 100, kind="percent")
    limits = np.linspace(0, x.high, min(max(len(rows) // SMALLEST_GROUP, 3), 25) if rows.confidential else 80)
    shares = {name: float(np.average(terms.within(name), weights=rows.weight)) for name in shown}
    marks = [
        charts.mark("line", x=limits, y=100 * sizes.share_up_to(limits)),
        charts.mark("means", x=list(shown.values()), y=[100 * share for share in shares.values()]),
        *_required_points(terms, shown),
    ]
    within = [f"{words.percent(share)} within {tolerance_label(name, rows.unit)}" for name, share in shares.items()]
    return charts.plot(
        "Share of rows within each error",
        f"Of all rows, {words.listing(within, most=4).replace(' within', ' are within', 1)}.",
        x,
        y,
        *marks,
    )


def _required_points(terms: Terms, shown: dict[str, float]) -> list[Mark]:
    points = [
        (shown[rule.metric.removeprefix(WITHIN)], rule.offset)
        for gate in terms.settings.gates
        if isinstance(rule := gate.parsed, MetricRule)
        and rule.factor is None
        and rule.metric.removeprefix(WITHIN) in shown
    ]
    return [charts.mark("required", "required", x=[x for x, _ in points], y=[y for _, y in points])] if points else []


def error_heat_map(terms: Terms) -> Plot | None:
    rows = terms.rows
    if not varies(rows.predicted) or not terms.size.any():
        return None
    x = charts.axis(words.labelled("Predicted", rows.unit), charts.shown_range(rows.predicted, rows))
    y = charts.axis(words.labelled("Absolute error", rows.unit), 0, charts.shown_range(terms.size, rows)[1]).model_copy(
        update={"low": 0.0}
    )
    least = SMALLEST_GROUP if rows.confidential else 1
    # Rows beyond the axes count in the outer cells, so that the map holds them all.
    inside = (
        np.clip(values, along.low, along.high - (along.high - along.low) / 1000)
        for values, along in ((rows.predicted, x), (terms.size, y))
    )
    heat = charts.density(
        next(inside), next(inside), x, y, HEAT_CELLS if len(rows) >= 200 else (6, 4), least=least, kind="heat"
    )
    large = terms.size >= np.quantile(thinned(terms.size), 0.9)
    upper = rows.predicted > (middle := float(np.median(thinned(rows.predicted))))
    above = "the median" if rows.confidential else words.with_unit(words.to_scale(middle, x.high - x.low), rows.unit)
    caption = (
        f"Predictions above {above} make up {words.percent(float(upper.mean()))} of the rows "
        f"and {words.percent(float(upper[large].mean()))} of the largest tenth of errors."
    )
    return charts.plot("Where the errors fall", caption, x, y, heat)
