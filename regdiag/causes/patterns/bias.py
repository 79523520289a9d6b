"""An offset, or a percentage, in all rows."""

from collections.abc import Iterator

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import Shape
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern, offset_or_factor
from regdiag.stats.numeric import correlation


def propose(sample: Sample) -> Iterator[Pattern]:
    offset = Pattern("bias", (), Shape.of(sample.rows), _describe, preference=thresholds.BIAS_PREFERENCE)
    yield offset_or_factor(offset, sample) if is_one_factor(sample) else offset


def is_one_factor(sample: Sample) -> bool:
    """Any line helps where the actual does not follow the prediction."""
    follows = correlation(sample.rows.actual, sample.rows.predicted) * np.sqrt(sample.size) > thresholds.NO_SKILL_SURE
    factor = 1 + sample.fit(sample.rows.predicted)[0]
    return follows and sample.is_a_factor(Shape.of(sample.rows)) and sample.holds_beyond_the_trend(factor)


def _describe(errors: Errors, sample: Sample) -> Finding:
    return Finding("bias", {"mean": errors.mean(errors.residual)}, figures.along(None, sample.rows.predicted, sample))
