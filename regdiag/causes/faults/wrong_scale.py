"""Predictions in other units, or left on the scale of a transformation."""

from typing import NamedTuple

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import PREDICTION, TRANSFORMS, Shape
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.residual_state import Errors, Sample
from regdiag.stats.numeric import Floats, correlation, fraction, winsorised


class Inverse(NamedTuple):
    """A way back to the actuals' scale: a line through the predictions, or through a transform of them."""

    form: str
    transform: str | None = None
    slope: float = 1.0
    intercept: float = 0.0


UNDOINGS = [Inverse("exp", "exp"), Inverse("expm1", "exp", 1, -1), *(Inverse(one, one) for one in ("exp10", "square"))]


def find(errors: Errors, sample: Sample) -> Fault | None:
    actual, predicted = winsorised(sample.rows.actual), winsorised(sample.rows.predicted)
    related = correlation(actual, predicted)
    error = float(np.mean((actual - predicted) ** 2))
    if abs(related) < min(4 / np.sqrt(sample.size), 0.9) or error < thresholds.SCALE_ERROR * actual.var():
        return None
    slope = related * float(actual.std() / predicted.std())
    is_standard = abs(predicted.mean()) < 0.3 and 0.1 < predicted.std() < 1.3
    line = Inverse("standardised" if is_standard else "line", None, slope, actual.mean() - slope * predicted.mean())

    def left(inverse: Inverse) -> float:
        undone = inverse.slope * TRANSFORMS[inverse.transform](predicted) + inverse.intercept
        return float(np.mean((actual - undone) ** 2))

    away = fraction(abs(actual.mean() - predicted.mean()), actual.std())
    times = max(fraction(predicted.std(), actual.std()), abs(slope))
    off_scale = times > thresholds.OTHER_SCALE or away > thresholds.FAR_AWAY
    best = min([*UNDOINGS, _factor(actual, predicted)], key=left)
    named = left(best) <= thresholds.AS_GOOD * left(line)
    undone = best in UNDOINGS and (left(best) < thresholds.DECISIVE * error or left(best) < left(line) < 0.8 * error)
    if not ((off_scale and error > thresholds.NO_SKILL * actual.var()) or (named and undone)):
        return None
    is_timid = away <= thresholds.FAR_AWAY and predicted.std() < actual.std() and not undone
    if is_timid and not _is_more_than_timid(best if named else line, sample):
        return None
    return Fault(_describe(errors, sample, best if named else line, related), None)


def _is_more_than_timid(inverse: Inverse, sample: Sample) -> bool:
    """Predictions that lie among the actuals and vary too little are in other units only if a conversion fits."""
    if inverse.form == "line":
        return False
    return np.log10(abs(inverse.slope)) % 1 == 0 or sample.holds_beyond_the_trend(inverse.slope)


def _factor(actual: Floats, predicted: Floats) -> Inverse:
    factor = fraction(float(actual.sum() * np.sign(predicted.sum())), abs(predicted.sum())) or 1.0
    power = 10.0 ** round(np.log10(abs(factor)))
    return Inverse("factor", None, power if 0.9 < factor / power < 1.1 else factor)


def _describe(errors: Errors, sample: Sample, inverse: Inverse, related: float) -> Finding:
    rows = errors.rows
    undone = Shape.of(rows, PREDICTION, transform=inverse.transform) * inverse.slope + inverse.intercept
    price = Price.of_correction(errors, max(errors.loss - errors.minus(undone.values - errors.predictions).loss, 0))
    facts = {"predicted": errors.mean(rows.predicted), "actual": errors.mean(rows.actual), "related": related}
    plot, change = figures.actual_by_prediction(sample.rows), undone + Shape.of(rows, PREDICTION) * -1
    return Finding("wrong_scale", facts | inverse._asdict(), plot, price=price, correction=change)
