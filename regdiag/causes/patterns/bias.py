"""An offset, or a percentage, in all rows."""

from collections.abc import Iterator

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import Shape
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern, offset_or_factor


def propose(sample: Sample) -> Iterator[Pattern]:
    offset = Pattern("bias", (), Shape.of(sample.rows), _describe, preference=thresholds.BIAS_PREFERENCE)
    yield offset_or_factor(offset, sample)


def _describe(errors: Errors, sample: Sample) -> Finding:
    return Finding("bias", {"mean": errors.mean(errors.residual)}, figures.along(None, sample.rows.predicted, sample))
