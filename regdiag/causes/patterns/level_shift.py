"""An error that jumps on a date: for good, or for a while, as in an outage."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import TIME, Shape
from regdiag.causes.finding import Finding
from regdiag.causes.patterns.bad_input import bad_input, remedy_in
from regdiag.causes.places import broken_error
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern
from regdiag.data.rows import Predictions
from regdiag.plots import charts
from regdiag.privacy.disclosure import is_private_time, shown_time
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, winsorised


def propose(sample: Sample) -> Iterator[Pattern]:
    if (time := sample.rows.time) is None:
        return
    starts = np.flatnonzero(np.diff(time.values)) + 1
    starts = starts[np.minimum(starts, sample.size - starts) >= sample.columns.fewest]
    if len(starts):
        yield from _jumps(sample, starts)
        yield from _breaks(sample, starts[starts >= thresholds.LEAST_SOUND * sample.size])


def propose_episodes(sample: Sample) -> Iterator[Pattern]:
    """The maximum subarray: the stretch in which the residual most exceeds half the least offset fits best."""
    if (time := sample.rows.time) is None:
        return
    for sign in (1, -1):
        beyond = sign * sample.residual - thresholds.EPISODE_OFFSET / 2 * sample.rms
        running = np.append(0, np.cumsum(sums(time.step, beyond)))
        end = int(np.argmax(running - np.minimum.accumulate(running)))
        first, stop = (int(np.searchsorted(time.step, step)) for step in (int(running[: end + 1].argmin()), end))
        if min(first, stop - first, sample.size - stop) >= 2 * sample.columns.fewest:
            ends = time.values[[first, stop - 1]].tolist()
            during, describe = _between(sample.rows, *ends), partial(_describe, ends, None)
            yield Pattern(
                "level_shift", (time.name,), during, describe, tries=10 * sample.size, level=sign, goes_on=False
            )


def _between(rows: Predictions, first: float, last: float | None = None) -> Shape:
    return Shape.of(rows, TIME, low=math.nextafter(first, -math.inf), high=last)


def _shift(sample: Sample, row: int, *, late: bool = True, tries: float = thresholds.DATES_TRIED) -> Pattern:
    time = sample.rows.timeline
    after, describe = _between(sample.rows, start := float(time.values[row])), partial(_describe, [start], None)
    return Pattern("level_shift", (time.name,), after if late else after * -1 + 1, describe, tries=tries, goes_on=late)


def _jumps(sample: Sample, starts: Ints) -> Iterator[Pattern]:
    """An offset that begins, one that ends, and one that changes sign."""
    mass, total = _split(sample.weight, starts), _split(sample.weighted, starts)
    offset = np.abs(total / np.maximum(mass, 1e-300))
    gain = offset**2 * mass
    for off, sound in ((1, 0), (0, 1)):
        allowed = mass[sound] >= thresholds.LEAST_SOUND * sample.mass
        allowed &= offset[sound] < thresholds.SHARED_EFFECT * offset[off]
        if allowed.any():
            row = starts[np.argmax(gain[off] * allowed)]
            yield _shift(sample, row, late=bool(off), tries=thresholds.DATES_TRIED * (1 if off else 3))
    yield replace(_shift(sample, starts[gain.sum(axis=0).argmax()], tries=2 * thresholds.DATES_TRIED), is_centred=True)


def _breaks(sample: Sample, starts: Ints) -> Iterator[Pattern]:
    """A date from which the errors scatter too, as when a feed stops."""
    residual = winsorised(sample.residual, tail=0.005)
    if len(starts) == 0 or not residual.any():
        return
    residual /= np.abs(residual).max()
    rows = np.array([starts, sample.size - starts])
    variance = _split(residual**2, starts) / rows
    worse = variance[1] > variance[0]
    variance[1] -= (_split(residual, starts)[1] / rows[1]) ** 2
    if not worse.any():
        return
    # The likelihood of a sound stretch followed by one with a mean and a spread of its own.
    row = starts[worse][np.argmin((rows * np.log(np.maximum(variance, 1e-12))).sum(axis=0)[worse])]
    shift, start = _shift(sample, row), float(sample.rows.timeline.values[row])
    excess = float(broken_error(sample, shift.shape.values.astype(np.intp), 2)[1])
    broken = replace(shift, broken=shift.shape.values > 0, excess=excess)
    if excess:
        yield broken
    if found := bad_input(sample, shift.shape, sample.rows.timeline.name):
        describe = partial(_describe, [start], found.score.name)
        remedy = remedy_in(shift.shape, found, sample.rows)
        yield replace(broken, shape=found.shape, parameters=found.parameters, describe=describe, remedy=remedy)


def _split(values: Floats, starts: Ints) -> Floats:
    """Two lines: the sums before each start, and from it on."""
    running = np.cumsum(values)
    return np.array([running[starts - 1], running[-1] - running[starts - 1]])


def _describe(times: list[float], bad_input: str | None, errors: Errors, sample: Sample) -> Finding:
    """`times` holds when it starts and, for an episode, when it ends."""
    rows, time = errors.rows, errors.rows.timeline
    ends, inside = np.searchsorted(time.values, times).tolist(), _between(rows, *times).values > 0
    levels, shown = errors.by(inside), [row for row in ends if not is_private_time(rows, row)]
    facts = {"start": shown_time(rows, ends[0]), "end": shown_time(rows, ends[-1]), "bad_input": bad_input}
    numbers = {"rows": int(levels.rows[1]), "means": levels.mean, "scores": errors.scores(inside)}
    marks = (charts.mark("vline", x=time.local[row]) for row in shown)
    plot = figures.over_time(sample, *marks, inside=inside[sample.positions])
    at = time.exact(ends[0]) if ends[0] in shown else None
    return Finding("level_shift.episode" if times[1:] else "level_shift", {**facts, **numbers}, plot, at=at)
