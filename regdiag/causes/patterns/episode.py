"""An error that jumps on one date and returns on another, as in an outage."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes import figures
from regdiag.causes.finding import Finding, rows_and_share
from regdiag.causes.patterns.level_shift import VERIFY
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern, fixed
from regdiag.data.rows import Predictions
from regdiag.plots import charts
from regdiag.privacy.disclosure import is_private_time, shown_time
from regdiag.record.schema import Hypothesis
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, correlation

# An episode is offset by this many times the RMSE of the other rows, and by up to this many more if errors linger.
LEAST_OFFSET, WANDER = 1.5, 2.0
# It has sharp edges: the rows beside it, for this much of its length, show under this much of its offset.
EDGE_ROWS, EDGE = 0.25, 0.25


def propose(sample: Sample) -> Iterator[Pattern]:
    if (time := sample.rows.time) is None:
        return
    for sign in (1, -1):
        # The stretch in which the residual most exceeds half the least offset is the best-fitting episode.
        running = np.append(0, np.cumsum(sums(time.step, sign * sample.residual - LEAST_OFFSET / 2 * sample.rmse)))
        end = int(np.argmax(running - np.minimum.accumulate(running)))
        first, stop = (int(np.searchsorted(time.step, step)) for step in (int(running[: end + 1].argmin()), end))
        if min(first, stop - first, sample.size - stop) >= 2 * sample.columns.fewest and _is_sharp(sample, first, stop):
            ends = float(time.values[first]), float(time.values[stop - 1])
            during, describe = partial(_during, *ends), partial(_describe, *ends)
            yield Pattern(
                "level_shift", (time.name,), fixed(during), describe, tries=10 * sample.size, level=sign, place=during
            )


def _is_sharp(sample: Sample, first: int, stop: int) -> bool:
    residual, margin = sample.residual, max(int(EDGE_ROWS * (stop - first)), sample.columns.fewest)
    offset, others = residual[first:stop].mean(), np.delete(residual, slice(first, stop))
    beside = np.append(residual[max(first - margin, 0) : first], residual[stop : stop + margin])
    least = LEAST_OFFSET + WANDER * max(correlation(others[1:], others[:-1]), 0)
    return bool(offset**2 >= least**2 * np.mean(others**2) and abs(beside.mean()) < EDGE * abs(offset))


def _during(start: float, end: float, rows: Predictions) -> Floats:
    values = rows.timeline.values
    return ((start <= values) & (values <= end)).astype(np.float64)


def _describe(start: float, end: float, errors: Errors, sample: Sample) -> Finding:
    rows, time = errors.rows, errors.rows.timeline
    ends = [int(row) for row in np.searchsorted(time.values, [start, end])]
    where = f"from {shown_time(rows, ends[0])} to {shown_time(rows, ends[1])}"
    levels = errors.by(_during(start, end, rows).astype(np.int8))
    hypothesis = Hypothesis(
        kind="level_shift",
        title=f"Something may have gone wrong {where}",
        columns=(time.name,),
        where=where,
        at=None if is_private_time(rows, ends[0]) else time.exact(ends[0]),
        evidence=f"Predictions run {errors.offset(levels.mean[1])} in the {rows_and_share(levels.rows[1], errors)} "
        f"{where}, and {errors.offset(levels.mean[0])} before and after.",
        verify=VERIFY,
        fix="If it was an outage, mend those rows and guard against the next. If it was an event, give it a feature.",
    )
    marks = [charts.mark("vline", x=time.local[row]) for row in ends if not is_private_time(rows, row)]
    return Finding(
        hypothesis,
        figures.over_time(
            "The residual stands apart for a while.", sample, *marks, inside=_during(start, end, sample.rows) > 0
        ),
    )
