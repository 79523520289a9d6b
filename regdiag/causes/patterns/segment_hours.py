"""An offset in one level at certain hours of the day."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes import figures
from regdiag.causes.columns import Grouping
from regdiag.causes.cycles import HOURS, cycles
from regdiag.causes.finding import Finding, may_be_used, rows_and_share
from regdiag.causes.places import SHARED
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, Pattern, fixed
from regdiag.data.rows import Predictions
from regdiag.record.schema import Hypothesis
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, ratio

# Each window is a first hour and a length, and may pass midnight. Shorter ones come first and win ties.
WINDOWS = [(first, length) for length in range(1, 13) for first in range(24)]
COVERS = np.array([(np.arange(24) - first) % 24 < length for first, length in WINDOWS], dtype=np.float64)
# Windows overlap, so they count as fewer independent tries.
TRIES_PER_LEVEL = 60
MOST_LEVELS = 500
# A level or an hour alone is a plainer story, and wins when it does nearly as well.
PREFERENCE = 0.92


def propose(sample: Sample) -> Iterator[Pattern]:
    time = sample.rows.time
    if time is None or HOURS not in cycles(sample.rows):
        return
    hours = HOURS.grouping.read(sample.rows)
    groupings = [pair for pair in sample.columns.groupings if len(pair[0].labels) <= MOST_LEVELS]
    for grouping, codes in groupings if hours.min() < hours.max() else []:
        size, gains = len(grouping.labels), _gains(grouping, codes * 24 + hours, sample)
        level, window = divmod(int(gains.argmax()), len(WINDOWS))
        if gains[level, window] > LEAST_SHARE * sample.total:
            inside = partial(_inside, grouping, level, window)
            yield Pattern(
                "segment_bias",
                (grouping.name, time.name),
                fixed(inside),
                partial(_describe, grouping, level, window, time.name),
                tries=TRIES_PER_LEVEL * size * len(groupings),
                level=level,
                place=inside,
                preference=PREFERENCE,
            )


def _gains(grouping: Grouping, cells: Ints, sample: Sample) -> Floats:
    """What an offset would gain for each level and window, where neither the level nor the hours alone explain it."""
    size = len(grouping.labels)
    parts = np.array([sums(cells, values, size * 24) for values in (sample.weighted, sample.weight)]).reshape(
        2, size, 24
    )
    total, mass = within = parts @ COVERS.T
    mean = ratio(total, mass)
    allowed = np.bincount(cells, minlength=size * 24).reshape(size, 24) @ COVERS.T >= sample.columns.fewest
    allowed[0] &= not grouping.only_missing
    for other_total, other_mass in (
        parts.sum(axis=2, keepdims=True) - within,
        within.sum(axis=1, keepdims=True) - within,
    ):
        allowed &= (other_mass > mass / 10) & (ratio(other_total, other_mass) * np.sign(mean) < SHARED * np.abs(mean))
    return np.asarray(total * mean * allowed)


def _inside(grouping: Grouping, level: int, window: int, rows: Predictions) -> Floats:
    return np.asarray(grouping.indicator(level, rows) * COVERS[window][HOURS.grouping.read(rows)])


def _describe(grouping: Grouping, level: int, window: int, time: str, errors: Errors, sample: Sample) -> Finding:
    first, length = WINDOWS[window]
    last, place = (first + length - 1) % 24, grouping.place(level)
    hours = np.where(grouping.read(errors.rows) == level, HOURS.grouping.read(errors.rows), 24)
    by_hour = errors.by(hours, 25)
    covered = np.flatnonzero(COVERS[window])
    mean = float(np.average(by_hour.mean[covered], weights=by_hour.mass[covered]))
    clock = f"from {first:02d}:00 to {last:02d}:59"
    hypothesis = Hypothesis(
        kind="segment_bias",
        title=f"The model may be off for {place} {clock}",
        columns=(grouping.name, time),
        where=f"{place}, hour {first}" + (f" to {last}" if length > 1 else ""),
        conditions=(grouping.condition(level), HOURS.grouping.condition(*covered)),
        evidence=f"Predictions run {errors.offset(mean)} for {place} {clock}, "
        f"in {rows_and_share(by_hour.rows[covered].sum(), errors)}.",
        verify=f"Take such rows from another period, and see if the mean residual stays near {errors.amount(mean)}.",
        fix=f"Add a feature for what happens there at those hours, or an hour-by-{grouping.name} term. "
        + may_be_used("it"),
    )
    shown = np.flatnonzero(by_hour.rows[:24] >= sample.columns.fewest)
    caption = f"For {place}, the residual stands apart {clock}."
    return Finding(
        hypothesis, figures.by_level("hour", caption, HOURS.grouping.labels, by_hour, shown, errors.rows, in_order=True)
    )
