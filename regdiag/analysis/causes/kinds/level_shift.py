"""An error that jumps on a date."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag import words
from regdiag.analysis import charts
from regdiag.analysis.causes import figures
from regdiag.analysis.causes.errors import Errors, Sample
from regdiag.analysis.causes.finding import Finding
from regdiag.analysis.causes.numeric import ratio, trimmed
from regdiag.analysis.causes.pattern import Pattern, centred, fixed
from regdiag.analysis.causes.places import SHARED_OFFSET, broken_error
from regdiag.predictions import SMALLEST_GROUP, Floats, Ints, Predictions, Timeline
from regdiag.record import Hypothesis

# Neighbouring dates give nearly the same split, so a scan counts as this many independent tries.
TRIES = 30
# An offset that starts in the first rows, or ends in the last, is a plain bias.
LEAST_SOUND = 0.05


def propose(sample: Sample) -> Iterator[Pattern]:
    if (time := sample.rows.time) is None:
        return
    starts = np.flatnonzero(np.diff(time.values)) + 1
    starts = starts[np.minimum(starts, sample.size - starts) >= sample.columns.fewest]
    if len(starts) == 0:
        return
    (mass, late_mass), (total, late_total) = (_split(values, starts) for values in (sample.weight, sample.weighted))
    early_gain, late_gain = ratio(total**2, mass), ratio(late_total**2, late_mass)

    def at(gains: Floats, late: bool = True) -> Pattern:
        start = float(time.values[starts[gains.argmax()]])
        return Pattern(
            "level_shift", (time.name,), fixed(partial(_side, start, late)), partial(_describe, start), tries=TRIES
        )

    early_offset, late_offset = np.abs(total / mass), np.abs(late_total / late_mass)
    if (sound := (mass >= LEAST_SOUND * sample.mass) & (early_offset < SHARED_OFFSET * late_offset)).any():
        yield at(late_gain * sound)
    if (sound := (late_mass >= LEAST_SOUND * sample.mass) & (late_offset < SHARED_OFFSET * early_offset)).any():
        yield replace(at(early_gain * sound, late=False), tries=3 * TRIES)
    both = at(early_gain + late_gain)
    yield replace(both, shape=centred(both.shape), tries=2 * TRIES)

    start = float(time.values[starts[_break_likelihood(sample, starts).argmax()]])
    broken = partial(_side, start, True)
    if excess := float(broken_error(sample, broken(sample.rows).astype(np.intp), 2)[1]):
        yield replace(both, shape=fixed(broken), describe=partial(_describe, start), broken_rows=broken, excess=excess)


def _split(values: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """The sums before and from each start."""
    running = np.cumsum(values)
    return running[starts - 1], running[-1] - running[starts - 1]


def _break_likelihood(sample: Sample, starts: Ints) -> Floats:
    """How well each start parts a sound stretch from one with a mean and a spread of its own."""
    residual = trimmed(sample.residual, tail=0.005)
    late_total, (early, late) = _split(residual, starts)[1], _split(residual**2, starts)
    late_rows = sample.size - starts
    floor = max(1e-9 * float(np.mean(residual**2)), 1e-300)
    early, late = np.maximum(early / starts, floor), np.maximum(late / late_rows - (late_total / late_rows) ** 2, floor)
    likelihood = -starts * np.log(early) - late_rows * np.log(late)
    return np.where((late > early) & (starts >= LEAST_SOUND * sample.size), likelihood, -np.inf)


def _side(start: float, late: bool, rows: Predictions) -> Floats:
    assert rows.time is not None
    return ((rows.time.values >= start) == late).astype(np.float64)


def _discreet_date(time: Timeline, row: int) -> str:
    """The finest of the day, the month and the year that enough rows share, or else a share of the rows."""
    if time.is_calendar:
        near = [
            time.label(other)
            for other in range(max(row - SMALLEST_GROUP, 0), min(row + SMALLEST_GROUP, len(time.values)))
        ]
        for width in (10, 7, 4):
            if sum(label[:width] == time.label(row)[:width] for label in near) >= SMALLEST_GROUP:
                return time.label(row)[:width]
    return f"{words.percent(round(row / len(time.values), 1))} of the way through"


def _describe(start: float, errors: Errors, sample: Sample) -> Finding:
    time = errors.rows.time
    assert time is not None
    row = int(np.searchsorted(time.values, start))
    lone = errors.rows.confidential and np.searchsorted(time.values, start, "right") - row < SMALLEST_GROUP
    date = f"about {_discreet_date(time, row)}" if lone else time.label(row)
    if not time.is_calendar and not lone:
        date = f"{time.name} {date}"
    levels = errors.by((time.values >= start).astype(np.int8))
    before, after = (f"{errors.offset(levels.mean[i])} (RMSE {errors.amount(levels.square[i] ** 0.5)})" for i in (0, 1))
    hypothesis = Hypothesis(
        kind="level_shift",
        title=f"Something may have changed at {date}: the error jumps by {errors.amount(abs(np.diff(levels.mean)[0]))}",
        columns=(time.name,),
        where=f"from {date}",
        at=None if lone else time.exact(row),
        evidence=f"Predictions run {before} before {date}, and {after} in the "
        f"{words.count(int(levels.rows[1]), 'row')} from then on.",
        verify="Look for a release, a stopped feed or a new definition at that time, and compare each input before and after.",
        fix="If the pipeline changed, mend it. If the world did, retrain on rows since then or add a term for the change.",
    )
    marks = [] if lone else [charts.mark("vline", x=time.local[row])]
    return Finding(hypothesis, figures.over_time(f"The mean residual jumps at {date}.", sample, *marks))
