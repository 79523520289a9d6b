"""An error that grows or bends with the prediction."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import Shape
from regdiag.causes.finding import Finding
from regdiag.causes.patterns.bias import is_one_factor
from regdiag.causes.patterns.curves import best_curve
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern, assess


def propose(sample: Sample) -> Iterator[Pattern]:
    if sample.columns.prediction is None:
        return
    curve = best_curve(sample.columns.prediction, sample)
    line, bent = (sample.centre(shape) for shape in (curve.score.shape(sample.rows), curve.shape))
    multiple, gain = sample.fit(bent.values)
    is_bend = sample.fit(line.values)[1] < thresholds.STRAIGHT * gain
    tilt = Pattern("miscalibration", (), bent, partial(_describe, is_bend), curve.parameters, thresholds.SHAPES_TRIED)
    if sample.rows.claim.shrinks_groups and not is_bend and _slope(sample) > 1:
        return  # A mixed model draws its groups toward their mean on purpose.
    # Recalibrating removes the offset too, but an offset or a percentage alone is a bias.
    if assess(tilt, sample.centred).counts(sample.least) and _is_more_than_a_factor(tilt, multiple, sample):
        is_timid = _slope(sample) > thresholds.VERY_TIMID
        preference = thresholds.TIMID_PREFERENCE if is_timid else thresholds.CALIBRATION_PREFERENCE
        preference = thresholds.TREND_PREFERENCE if sample.is_only_a_trend else preference
        # A wrong slope moves the mean too. A bend and an offset may both come from a curve in one feature.
        borrowed = sample.fit(np.ones(sample.size))[1] if is_bend else 0.0
        remedy = curve.remedy(sample.rows)
        remedy = replace(remedy, shapes=(Shape.of(sample.rows), *remedy.shapes))
        whole = replace(tilt, shape=bent * multiple + sample.mean(sample.residual), remedy=remedy)
        yield replace(whole, parameters=curve.parameters + 1, preference=preference, borrowed=borrowed)


def _is_more_than_a_factor(tilt: Pattern, multiple: float, sample: Sample) -> bool:
    if not is_one_factor(sample):
        return True
    factor = sample.fit(sample.rows.predicted)[0] * sample.rows.predicted
    beyond = Shape((), tilt.shape.values * multiple + sample.mean(sample.residual) - factor)
    return assess(replace(tilt, shape=beyond), sample.minus(factor)).counts(sample.least)


def _slope(errors: Errors) -> float:
    """How far the actual moves for each unit that the prediction moves, on the link's scale."""
    linked = errors.rows.claim.working.linked(errors.rows.predicted)
    return 1 + errors.fit(linked - errors.mean(linked))[0]


def _describe(is_bend: bool, errors: Errors, sample: Sample) -> Finding:
    facts = {"slope": _slope(errors), "turns": figures.Profile.of(sample.rows.predicted, sample).turns}
    story = "miscalibration.bend" if is_bend else "miscalibration"
    story = "miscalibration.quantile" if errors.rows.claim.quantile else story
    return Finding(story, facts, figures.along(None, sample.rows.predicted, sample))
