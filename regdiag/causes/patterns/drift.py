"""An error that creeps over time."""

from collections.abc import Iterator

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import TIME, Shape
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern


def propose(sample: Sample) -> Iterator[Pattern]:
    if (time := sample.rows.time) and time.step[-1] + 1 >= thresholds.FEWEST_DRIFT_STEPS:
        ramp = Shape.of(sample.rows, TIME, knots=tuple(time.values[[0, -1]].tolist()), heights=(0.0, 1.0))
        # From zero at the start, as when a model ages, or through zero, as when it was fitted to these rows.
        yield Pattern("drift", (time.name,), ramp, _describe)
        yield Pattern("drift", (time.name,), ramp, _describe, tries=2, is_centred=True)


def _describe(errors: Errors, sample: Sample) -> Finding:
    means = figures.Profile.of(sample.rows.timeline.values, sample, most=5).levels.mean
    return Finding("drift", {"first": means[0], "last": means[-1]}, figures.over_time(sample))
