"""An offset in one level at certain hours of the day."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.columns import HOUR, Grouping
from regdiag.causes.corrections import levels_of
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, ratio

# Each window is a first hour and a length, and may pass midnight. Shorter ones come first and win ties.
WINDOWS = [(first, length) for length in range(1, 13) for first in range(24)]
COVERS = np.array([(np.arange(24) - first) % 24 < length for first, length in WINDOWS], dtype=np.float64)


def propose(sample: Sample) -> Iterator[Pattern]:
    hours = next((cycle for cycle in sample.columns.cycles if cycle.source == HOUR and np.ptp(cycle.codes)), None)
    if hours is None:
        return
    groupings = [one for one in sample.columns.groupings if len(one.labels) <= thresholds.MOST_LEVELS_BY_HOUR]
    for grouping in groupings:
        gains = _gains(grouping, grouping.codes * 24 + hours.codes, sample)
        level, window = divmod(int(gains.argmax()), len(WINDOWS))
        if gains[level, window] > sample.least:
            during = hours.indicator(sample.rows, *np.flatnonzero(COVERS[window]))
            inside = grouping.indicator(sample.rows, level) * during
            columns = grouping.name, sample.rows.timeline.name
            describe = partial(_describe, grouping, level, hours, window)
            tries = thresholds.WINDOWS_TRIED * len(grouping.labels) * len(groupings)
            yield Pattern("segment_bias", columns, inside, describe, tries=tries, level=level)


def _gains(grouping: Grouping, cells: Ints, sample: Sample) -> Floats:
    """What an offset would gain for each level and window, where neither the level nor the hours alone explain it."""
    size = len(grouping.labels)
    parts = np.array([sums(cells, values, size * 24).reshape(size, 24) for values in (sample.weighted, sample.weight)])
    total, mass = within = parts @ COVERS.T
    mean = ratio(total, mass)
    allowed = np.bincount(cells, minlength=size * 24).reshape(size, 24) @ COVERS.T >= sample.columns.fewest
    allowed &= grouping.eligible[:, None]
    other_hours, other_levels = parts.sum(axis=2, keepdims=True) - within, within.sum(axis=1, keepdims=True) - within
    for other_total, other_mass in (other_hours, other_levels):
        allowed &= other_mass > mass / 10
        allowed &= ratio(other_total, other_mass) * np.sign(mean) < thresholds.SHARED_EFFECT * np.abs(mean)
    return np.asarray(total * mean * allowed)


def _describe(grouping: Grouping, level: int, hours: Grouping, window: int, errors: Errors, sample: Sample) -> Finding:
    (first, length), covered = WINDOWS[window], np.flatnonzero(COVERS[window])
    inside = grouping.indicator(errors.rows, level)
    by_hour = errors.by(np.where(inside.values > 0, levels_of(HOUR, errors.rows).codes, 24), 25)
    mean, rows = np.average(by_hour.mean[covered], weights=by_hour.mass[covered]), by_hour.rows[covered].sum()
    shown = np.flatnonzero(by_hour.rows[:24] >= sample.columns.fewest)
    plot = figures.by_level("hour", hours.labels, by_hour, shown, errors.rows, in_order=True)
    facts = {"first": first, "last": (first + length - 1) % 24, "mean": mean, "rows": rows}
    return Finding("segment_bias.hours", facts, plot, conditions=(grouping.condition(level), hours.condition(*covered)))
