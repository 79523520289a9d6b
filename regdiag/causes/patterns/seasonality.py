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
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern


def propose(sample: Sample) -> Iterator[Pattern]:
    for number, cycle in enumerate(cycles := sample.columns.cycles):
        levels = sample.centred.by(cycle.codes)
        is_sizeable = levels.gain.sum() >= sample.least
        if is_sizeable and np.sum(levels.rows >= sample.columns.fewest) >= 2:
            shape, parameters = sample.group_means(cycle), int(np.count_nonzero(levels.rows)) - 1
            columns, describe = (sample.rows.timeline.name,), partial(_describe, cycle)
            pattern = Pattern("seasonality", columns, shape, describe, parameters, len(cycles), number)
            yield replace(
                pattern, remedy=Remedy(axes=(cycle.source,)), is_centred=True, preference=thresholds.SEASON_PREFERENCE
            )


def _describe(cycle: Grouping, errors: Errors, sample: Sample) -> Finding:
    levels = errors.by(levels_of(cycle.source, errors.rows).codes, len(cycle.labels))
    shown = np.flatnonzero(levels.rows >= sample.columns.fewest)
    peak, trough = ends = shown[[levels.mean[shown].argmax(), levels.mean[shown].argmin()]]
    highest, lowest = cycle.labels[peak], cycle.labels[trough]
    facts = {"cycle": cycle.name, "peak": highest, "trough": lowest, "means": levels.mean[ends]}
    plot = figures.by_level(cycle.name, cycle.labels, levels, shown, errors.rows, in_order=True)
    return Finding("seasonality", facts, plot, conditions=(cycle.condition(),))
