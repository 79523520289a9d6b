"""Predictions in other units, or left on the scale of a transformation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding, price_of_correction
from regdiag.causes.residual_state import Errors, Sample
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Floats, correlation, fraction, winsorised

# On a wrong scale, the squared error is over this much of the actuals' variance, and usually over all of it.
LEAST_ERROR, NO_SKILL = 0.6, 1.05
# A model can be timid or bold by a factor of two. Beyond this factor it is on another scale...
OTHER_SCALE = 2.8
# ...as it is when it lies this many standard deviations of the actuals away from them.
FAR_AWAY = 4.0
# An inverse is named when it comes within this factor of the error of the best straight line...
AS_GOOD = 1.25
# ...and it proves the fault by itself when it leaves under this much of the error, or beats that line.
DECISIVE = 0.3
# Larger exponents overflow once squared.
LARGEST_LOG = 100


@dataclass(frozen=True)
class Inverse:
    diagnosis: str
    action: str
    apply: Callable[[Floats], Floats]


def _exp(values: Floats) -> Floats:
    return np.exp(np.minimum(values, LARGEST_LOG))


TRANSFORMS = [
    Inverse("still be logarithms", "taking exp of them", _exp),
    Inverse("still be log(1 + y)", "taking exp of them, less 1,", lambda values: _exp(values) - 1),
    Inverse("still be base-10 logarithms", "raising 10 to them", lambda values: _exp(values * np.log(10))),
    Inverse("still be square roots", "squaring them", lambda values: np.square(np.clip(values, -1e50, 1e50))),
]


def find(errors: Errors, sample: Sample) -> Fault | None:
    actual, predicted = winsorised(sample.rows.actual), winsorised(sample.rows.predicted)
    related = correlation(actual, predicted)
    error = float(np.mean((actual - predicted) ** 2))
    if abs(related) < min(4 / np.sqrt(sample.size), 0.9) or error < LEAST_ERROR * actual.var():
        return None
    slope = related * float(actual.std() / predicted.std())
    line = _line(slope, actual, predicted)

    def left(inverse: Inverse) -> float:
        return float(np.mean((actual - inverse.apply(predicted)) ** 2))

    away = fraction(abs(actual.mean() - predicted.mean()), actual.std())
    off_scale = predicted.std() > OTHER_SCALE * actual.std() or away > FAR_AWAY or abs(slope) > OTHER_SCALE
    best = min([*TRANSFORMS, _factor(actual, predicted)], key=left)
    named = left(best) <= AS_GOOD * left(line)
    undone = best in TRANSFORMS and (left(best) < DECISIVE * error or left(best) < left(line) < 0.8 * error)
    if not ((off_scale and error > NO_SKILL * actual.var()) or (named and undone)):
        return None
    return Fault(_describe(errors, sample, best if named else line, related), None)


def _factor(actual: Floats, predicted: Floats) -> Inverse:
    factor = fraction(float(actual.sum() * np.sign(predicted.sum())), abs(predicted.sum())) or 1.0
    power = 10.0 ** round(np.log10(abs(factor)))
    if 0.9 < factor / power < 1.1:
        factor = power
    times, verb = (factor, "multiplying") if abs(factor) >= 1 else (1 / factor, "dividing")
    return Inverse("be in other units", f"{verb} them by {words.plain(times, 3)}", lambda values: values * factor)


def _line(slope: float, actual: Floats, predicted: Floats) -> Inverse:
    centre, target = float(predicted.mean()), float(actual.mean())
    standard = abs(centre) < 0.3 and 0.1 < predicted.std() < 1.3
    return Inverse(
        "still be standardised" if standard else "be on another scale",
        f"multiplying them by {words.number(slope)} and adding {words.number(target - slope * centre)}",
        lambda values: target + slope * (values - centre),
    )


def _describe(errors: Errors, sample: Sample, inverse: Inverse, related: float) -> Finding:
    rows = errors.rows
    after = rows.actual - inverse.apply(rows.predicted)
    removed = max(errors.total - float((errors.weight * after) @ after), 0)
    hypothesis = Hypothesis(
        kind="wrong_scale",
        title=f"Predictions may {inverse.diagnosis}",
        where="all rows",
        evidence=f"Predictions average {words.number(errors.mean(rows.predicted))} and actuals "
        f"{errors.amount(errors.mean(rows.actual))}, yet they move together (correlation {words.number(related, 2)}).",
        verify="Follow one row from the model's raw output to this table, and compare with the training target.",
        fix="Undo the target's transformation or convert the units before scoring, then run the report again.",
        **price_of_correction(errors, removed, inverse.action[0].upper() + inverse.action[1:]),
    )
    return Finding(hypothesis, figures.actual_by_prediction("The two move together, on different scales.", sample.rows))
