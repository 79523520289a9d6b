"""An error that grows or bends with the prediction."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Finding
from regdiag.causes.patterns.curves import Curve, best_curve
from regdiag.causes.phrases import course
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, Pattern, assess, centred, fixed, scaled_to_fit
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Floats, fraction

# The model's strongest feature mirrors the prediction, and must do clearly better to take the blame from it.
PREFERENCE = 1.12
# Predictions this much too timid come from the fit as a whole, whichever column shows it best.
VERY_TIMID, TIMID_PREFERENCE = 1.5, 1.4
# A curve is called a bend when a straight line gets under this much of its gain.
STRAIGHT = 0.75


def propose(sample: Sample) -> Iterator[Pattern]:
    if sample.columns.prediction is None:
        return
    curve = best_curve(sample.columns.prediction, sample)
    tilt = Pattern("miscalibration", (), centred(fixed(curve)), partial(_describe, curve), curve.parameters, tries=3)

    def with_offset(errors: Errors) -> Floats:
        return scaled_to_fit(tilt.shape(errors), errors)[0] + errors.mean(errors.residual)

    # Recalibrating removes the offset too, but an offset alone is a bias.
    if assess(tilt, sample.centred).counts(LEAST_SHARE * sample.total):
        preference = TIMID_PREFERENCE if _slope(sample) > VERY_TIMID else PREFERENCE
        # A wrong slope moves the mean too. A bend and an offset may both come from a curve in one feature.
        borrowed = scaled_to_fit(np.ones(sample.size), sample)[1] if _is_bend(curve, sample) else 0.0
        yield replace(
            tilt, shape=with_offset, parameters=curve.parameters + 1, preference=preference, borrowed=borrowed
        )


def _is_bend(curve: Curve, sample: Sample) -> bool:
    line, bent = (scaled_to_fit(centred(fixed(read))(sample), sample)[1] for read in (curve.score, curve))
    return line < STRAIGHT * bent


def _slope(errors: Errors) -> float:
    """How far the actual moves for each unit that the prediction moves."""
    predicted = errors.rows.predicted - errors.mean(errors.rows.predicted)
    return 1 + fraction(float(errors.weighted @ predicted), float((errors.weight * predicted) @ predicted))


def _describe(curve: Curve, errors: Errors, sample: Sample) -> Finding:
    slope = _slope(errors)
    profile = figures.Profile.of(sample.rows.predicted, sample)
    evidence = course(profile, sample, "at predictions near", sample.value)
    if _is_bend(curve, sample):
        title, caption = "The error bends with the prediction: a curve may be missing", "The mean residual is curved."
        fix = "Transform the target or add curved terms, or recalibrate on held-out rows with a curve."
    else:
        fault, cause = ("timid", "underfitting or growth since training") if slope > 1 else ("extreme", "overfitting")
        title = f"Predictions may be too {fault}: actuals move {words.number(slope)} times as far"
        caption = f"The mean residual {'rises' if slope > 1 else 'falls'} with the prediction."
        evidence += f" The actual moves {words.number(slope)} for each 1 that the prediction moves."
        fix = f"Recalibrate with a line fitted on held-out rows, and look for {cause}."
    hypothesis = Hypothesis(
        kind="miscalibration",
        title=title,
        where="along the prediction",
        evidence=evidence,
        verify="Fit the actual to the prediction on one half of the rows, and check that the error falls on the other.",
        fix=fix,
    )
    return Finding(hypothesis, figures.along(None, caption, sample.rows.predicted, sample))
