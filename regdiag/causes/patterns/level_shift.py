"""An error that jumps on a date."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Finding
from regdiag.causes.patterns.bad_input import bad_input
from regdiag.causes.places import SHARED, broken_error
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern, fixed, offset_everywhere
from regdiag.data.rows import Predictions
from regdiag.plots import charts
from regdiag.privacy.disclosure import is_private_time, shown_time
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Floats, Ints, winsorised

# Neighbouring dates give nearly the same split, so a scan counts as this many independent tries.
TRIES = 30
# An offset that starts in the first rows, or ends in the last, is a plain bias.
LEAST_SOUND = 0.12

VERIFY = "Look for a release, a stopped feed or a new definition at that time. Compare each input before and after."


def propose(sample: Sample) -> Iterator[Pattern]:
    if (time := sample.rows.time) is None:
        return
    starts = np.flatnonzero(np.diff(time.values)) + 1
    starts = starts[np.minimum(starts, sample.size - starts) >= sample.columns.fewest]
    if len(starts):
        yield from _jumps(sample, starts)
        yield from _breaks(sample, starts[starts >= LEAST_SOUND * sample.size])


def _shift(sample: Sample, row: int, *, late: bool = True, tries: float = TRIES) -> Pattern:
    time = sample.rows.timeline
    start = float(time.values[row])
    side = partial(_side, start, late)
    return Pattern("level_shift", (time.name,), fixed(side), partial(_describe, start), tries=tries, place=side)


def _jumps(sample: Sample, starts: Ints) -> Iterator[Pattern]:
    """An offset that begins, one that ends, and one that changes sign."""
    mass, total = _split(sample.weight, starts), _split(sample.weighted, starts)
    offset = np.abs(total / np.maximum(mass, 1e-300))
    gain = offset**2 * mass
    for off, sound in ((1, 0), (0, 1)):
        allowed = (mass[sound] >= LEAST_SOUND * sample.mass) & (offset[sound] < SHARED * offset[off])
        if allowed.any():
            row = starts[np.argmax(gain[off] * allowed)]
            yield _shift(sample, row, late=bool(off), tries=TRIES if off else 3 * TRIES)
    yield offset_everywhere(_shift(sample, starts[gain.sum(axis=0).argmax()]))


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
    late = partial(_side, float(sample.rows.timeline.values[row]), True)
    excess = float(broken_error(sample, late(sample.rows).astype(np.intp), 2)[1])
    broken = replace(_shift(sample, row), broken=True, excess=excess)
    if excess:
        yield broken
    if found := bad_input(sample, late, sample.rows.timeline.name):
        yield replace(
            broken,
            shape=found.shape,
            parameters=found.parameters,
            describe=lambda *tables: broken.describe(*tables).with_evidence(found.clue),
        )


def _split(values: Floats, starts: Ints) -> Floats:
    """Two lines: the sums before each start, and from it on."""
    running = np.cumsum(values)
    return np.array([running[starts - 1], running[-1] - running[starts - 1]])


def _side(start: float, late: bool, rows: Predictions) -> Floats:
    return np.where(rows.timeline.values >= start, float(late), float(not late))


def _describe(start: float, errors: Errors, sample: Sample) -> Finding:
    time = errors.rows.timeline
    row = int(np.searchsorted(time.values, start))
    when, private = shown_time(errors.rows, row), is_private_time(errors.rows, row)
    levels = errors.by((time.values >= start).astype(np.int8))
    before, after = (f"{errors.offset(levels.mean[i])} (RMSE {errors.amount(levels.square[i] ** 0.5)})" for i in (0, 1))
    hypothesis = Hypothesis(
        kind="level_shift",
        title=f"Something may have changed at {when}: the error jumps",
        columns=(time.name,),
        where=f"from {when}",
        at=None if private else time.exact(row),
        evidence=f"Predictions run {before} before {when}, and {after} in the "
        f"{words.count(int(levels.rows[1]), 'row')} from then on.",
        verify=VERIFY,
        fix="If the pipeline changed, mend it. If the world did, retrain on newer rows or add a term for the change.",
    )
    late = _side(start, True, sample.rows) > 0
    marks = [] if private else [charts.mark("vline", x=time.local[row])]
    return Finding(hypothesis, figures.over_time(f"The residual changes at {when}.", sample, *marks, inside=late))
