"""An error that creeps over time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import TIME, Shape
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern
from regdiag.privacy.disclosure import shown_time


def propose(sample: Sample) -> Iterator[Pattern]:
    if (time := sample.rows.time) and time.step[-1] + 1 >= thresholds.FEWEST_DRIFT_STEPS:
        ramp = Shape.of(sample.rows, TIME, knots=tuple(time.values[[0, -1]].tolist()), heights=(0.0, 1.0))
        # From zero at the start, as when a model ages, or through zero, as when it was fitted to these rows.
        yield Pattern("drift", (time.name,), ramp, partial(_describe, 0))
        yield Pattern("drift", (time.name,), ramp, partial(_describe, 0), tries=2, is_centred=True)
        yield from _from_a_date(sample)


def _from_a_date(sample: Sample) -> Iterator[Pattern]:
    """Level up to some time, and growing steadily from then on."""
    time, centred = sample.rows.timeline, sample.centred
    rows = (np.array(thresholds.RAMP_STARTS) * sample.size).astype(np.intp)
    rows = rows[(time.step[-1] - time.step[rows] >= 2 * thresholds.FEWEST_DRIFT_STEPS) & (time.step[rows] > 0)]
    if len(rows):
        ramps = (np.maximum(time.values - time.values[row], 0) for row in rows)
        row = int(rows[np.argmax([centred.fit(ramp - sample.mean(ramp))[1] for ramp in ramps])])
        ramp = Shape.of(sample.rows, TIME, knots=tuple(time.values[[row, -1]].tolist()), heights=(0.0, 1.0))
        pattern = Pattern("drift", (time.name,), ramp, partial(_describe, row), 2, thresholds.STEPS_TRIED)
        pattern = replace(pattern, preference=thresholds.RAMP_PREFERENCE)
        yield from (pattern, replace(pattern, is_centred=True, tries=2 * pattern.tries))


def _describe(start: int, errors: Errors, sample: Sample) -> Finding:
    values = sample.rows.timeline.values
    means = figures.Profile.of(np.where(values >= values[start], values, np.nan), sample, most=5).levels.mean
    if not start:
        return Finding("drift", {"first": means[0], "last": means[-1]}, figures.over_time(sample))
    before = sample.by(values >= values[start]).mean[0]
    facts = {"first": before, "last": means[-1], "start": shown_time(sample.rows, start)}
    return Finding("drift.ramp", facts, figures.over_time(sample))
