"""An error that creeps over time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes import figures
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern, centred
from regdiag.data.rows import Timeline
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Floats

# With fewer distinct times, a creep cannot be told from a jump.
FEWEST_STEPS = 4
# A drift may be steady, or gather pace.
POWERS = (1, 2)


def propose(sample: Sample) -> Iterator[Pattern]:
    time = sample.rows.time
    if time is None or time.step[-1] + 1 < FEWEST_STEPS:
        return
    for power in POWERS:
        growth = partial(_elapsed, time, power)
        # From zero at the start, as when a model ages, or through zero, as when it was fitted to these rows.
        for shape, tries in ((growth, power), (centred(growth), 2 * power)):
            yield Pattern("drift", (time.name,), shape, partial(_describe, time), tries=tries)


def _elapsed(time: Timeline, power: int, errors: Errors) -> Floats:
    return np.asarray(((errors.rows.timeline.values - time.values[0]) / (time.values[-1] - time.values[0])) ** power)


def _describe(time: Timeline, errors: Errors, sample: Sample) -> Finding:
    levels = figures.Profile.of(time.values, sample, most=5).levels
    first, last = float(levels.mean[0]), float(levels.mean[-1])
    way = "below" if last > first else "above"
    hypothesis = Hypothesis(
        kind="drift",
        title=f"The model may be drifting: over time, predictions move {way} the actuals",
        columns=(time.name,),
        where=f"over {time.name}",
        evidence=f"Predictions run {errors.offset(first)} early in the period and {errors.offset(last)} late in it, "
        "and the change is gradual.",
        verify="Score newer rows and see whether the trend goes on. Look for an input or a target that trends too.",
        fix="Retrain more often, weight recent rows more, or model the trend or the change from a recent level.",
    )
    caption = f"The mean residual {'rises' if last > first else 'falls'} over the period."
    return Finding(hypothesis, figures.over_time(caption, sample))
