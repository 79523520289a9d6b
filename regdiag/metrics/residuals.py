"""The residuals' quantiles, the worst rows, and the residuals as series in time."""

import math

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.metrics.terms import Count, Sums, Term, Terms, one, size, square
from regdiag.privacy.disclosure import shown_quantile
from regdiag.record.schema import Residuals, Row
from regdiag.stats.groups import means
from regdiag.stats.lags import FEWEST_STEPS, TimeSeries
from regdiag.stats.numeric import Floats, Ints, Mask, fraction, standardised, varies

NORMAL_GAP = math.sqrt(math.pi / 2)


def _is_far(terms: Terms) -> Mask:
    moments = terms.facts.survey.residual
    return np.abs(terms.rows.residual - moments.mean) > 3 * math.sqrt(moments.squares / moments.rows)


def _worst_twentieth(terms: Terms) -> Floats:
    return square(terms) * (size(terms) >= terms.facts.survey.sizes.quantile(0.95))


RESIDUAL_TERMS: tuple[Term | Count, ...] = (Count(_is_far), _worst_twentieth)


def describe_residuals(rows: Predictions, sums: Sums) -> Residuals:
    survey, asked = sums.facts.survey, sums.facts.settings.asked
    quantiles = {f"p{share}": shown_quantile(survey.residuals, share / 100, asked) for share in (10, 25, 50, 75, 90)}
    return Residuals(
        quantiles={name: value for name, value in quantiles.items() if not math.isnan(value)},
        gap=_gap(len(rows), *(float(sums[term].sum()) for term in (one, size, square, _worst_twentieth))),
        worst=listed_rows(rows, survey.worst.positions),
        beyond_3_sigma=int(sums[Count(_is_far)].sum()) if survey.residual.varies else 0,
    )


def _gap(rows: int, weight: float, sizes: float, squares: float, worst: float) -> str:
    if not sizes:
        return "Every prediction is exact."
    ratio = math.sqrt(squares / weight) / (sizes / weight)
    opening = f"RMSE is {words.number(ratio)} times MAE, where normal errors give 1.25"
    if ratio < NORMAL_GAP + 0.1 or rows < 20:
        return opening + (": the errors are unusually alike in size." if ratio < NORMAL_GAP - 0.1 else ".")
    held = f"The worst 5% of rows hold {words.percent(worst / squares)} of the squared error."
    return f"{opening}: a minority of large misses drives it. {held}"


def listed_rows(rows: Predictions, positions: Ints) -> tuple[Row, ...]:
    return tuple(_row(rows, int(position)) for position in positions)


def _row(rows: Predictions, position: int) -> Row:
    actual, predicted, residual = (float(values[position]) for values in (rows.actual, rows.predicted, rows.residual))
    # Values far from zero need more than six digits to show their difference.
    digits = 6 if not residual or not actual else min(max(6, 4 + int(math.log10(abs(actual / residual)))), 17)
    segments = [category.labels[category.codes[position]] for category in list(rows.segments.values())[:2]]
    return Row(
        id=words.shorten(rows.name(position), 200),
        time=(rows.time and rows.time.label(position)) or None,
        segment=", ".join(words.shorten(label, 60) for label in segments) or None,
        actual=float(f"{actual:.{digits}g}"),
        predicted=float(f"{predicted:.{digits}g}"),
        residual=residual,
    )


def residual_series(rows: Predictions) -> TimeSeries | str:
    """The residuals in time order, or in file order without a time column; or why they form no sequence."""
    values, predicted = rows.diagnostic_residual, rows.predicted
    if rows.claim.quantile and not rows.misses_linger(sides := rows.working()[0]):
        values = (sides - fraction(sides.sum(), int((~rows.is_certain).sum()))) * ~rows.is_certain
    if rows.time is not None and not rows.is_series:
        values, predicted = (means(rows.time.step, column) for column in (values, predicted))
    if not varies(values):
        return "every residual is the same"
    values = standardised(values)
    sequence = TimeSeries(values, predicted)
    if rows.series is not None:
        order = rows.by_series
        step = None if rows.time is None else rows.time.step[order]
        horizon = None if rows.horizon is None else rows.horizon[order]
        sequence = TimeSeries(values[order], predicted[order], rows.series_in_order, step, horizon)
    return sequence if sequence.typical_length >= FEWEST_STEPS else f"it needs series of {FEWEST_STEPS} steps or more"
