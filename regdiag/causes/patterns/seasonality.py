"""An error that repeats with the hour, the weekday or the month."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.columns import Grouping
from regdiag.causes.corrections import levels_of
from regdiag.causes.finding import Finding
from regdiag.causes.remedies import Remedy
from regdiag.causes.residual_state import Errors, Levels, Sample
from regdiag.causes.scoring import Pattern
from regdiag.data.timeline import DAY
from regdiag.stats.regression import least_squares


def propose(sample: Sample) -> Iterator[Pattern]:
    for number, cycle in enumerate(cycles := sample.columns.cycles):
        levels = sample.centred.by(cycle.codes)
        is_sizeable = levels.gain.sum() >= sample.least
        if (
            is_sizeable
            and (_repeats(cycle, sample) or _is_smooth(levels))
            and np.sum(levels.rows >= sample.columns.fewest) >= 2
        ):
            shape, parameters = sample.group_means(cycle), int(np.count_nonzero(levels.rows)) - 1
            columns, describe = (sample.rows.timeline.name,), partial(_describe, cycle)
            pattern = Pattern("seasonality", columns, shape, describe, parameters, len(cycles), number)
            yield replace(
                pattern, remedy=Remedy(axes=(cycle.source,)), is_centred=True, preference=thresholds.SEASON_PREFERENCE
            )


def _repeats(cycle: Grouping, sample: Sample) -> bool:
    return cycle.name != "month" or float(np.ptp(sample.rows.timeline.values)) >= thresholds.LEAST_PERIODS * 365 * DAY


def _is_smooth(months: Levels) -> bool:
    angles = np.outer((1, 2), np.arange(len(months.mean))) * np.pi / 6
    waves = np.vstack([np.sin(angles), np.cos(angles)])
    along = waves @ (months.mass * months.mean)
    return bool(
        along @ least_squares((waves * months.mass) @ waves.T, along) > thresholds.SMOOTH_YEAR * months.gain.sum()
    )


def _describe(cycle: Grouping, errors: Errors, sample: Sample) -> Finding:
    levels = errors.by(levels_of(cycle.source, errors.rows).codes, len(cycle.labels))
    shown = np.flatnonzero(levels.rows >= sample.columns.fewest)
    peak, trough = ends = shown[[levels.mean[shown].argmax(), levels.mean[shown].argmin()]]
    highest, lowest = cycle.labels[peak], cycle.labels[trough]
    facts = {"cycle": cycle.name, "peak": highest, "trough": lowest, "means": levels.mean[ends]}
    plot = figures.by_level(cycle.name, cycle.labels, levels, shown, errors.rows, in_order=True)
    return Finding(
        "seasonality" if _repeats(cycle, sample) else "seasonality.once", facts, plot, conditions=(cycle.condition(),)
    )
