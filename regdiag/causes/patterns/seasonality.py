"""An error that repeats with the hour, the weekday or the month."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes import figures
from regdiag.causes.columns import Grouping
from regdiag.causes.cycles import cycles
from regdiag.causes.finding import Finding
from regdiag.causes.group_means import group_means
from regdiag.causes.patterns.neighbours import with_and_without_neighbours
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, Pattern
from regdiag.record.schema import Hypothesis

# A column that carries the same rhythm and fits about as well is the more direct fix.
PREFERENCE = 0.93


def propose(sample: Sample) -> Iterator[Pattern]:
    if (time := sample.rows.time) is None:
        return
    found = cycles(sample.rows)
    for number, cycle in enumerate(found):
        grouping = cycle.grouping
        levels = sample.centred.by(grouping.read(sample.rows))
        if np.count_nonzero(levels.rows >= sample.columns.fewest) < 2 or levels.gain.sum() < LEAST_SHARE * sample.total:
            continue
        shape, describe = partial(group_means, grouping), partial(_describe, grouping, time.name)
        parameters = int(np.count_nonzero(levels.rows)) - 1
        pattern = Pattern(
            "seasonality", (time.name,), shape, describe, parameters, len(found), number, preference=PREFERENCE
        )
        yield from with_and_without_neighbours(pattern, sample)


def _describe(cycle: Grouping, time: str, errors: Errors, sample: Sample) -> Finding:
    levels = errors.by(cycle.read(errors.rows), len(cycle.labels))
    shown = np.flatnonzero(levels.rows >= sample.columns.fewest)
    ends = shown[[levels.mean[shown].argmax(), levels.mean[shown].argmin()]]
    moments = {"hour": "at {:0>2}:00", "weekday": "on {}", "month": "in {}"}.get(cycle.name, "at position {}")
    high, low = (f"{errors.offset(levels.mean[level])} {moments.format(cycle.labels[level])}" for level in ends)
    hypothesis = Hypothesis(
        kind="seasonality",
        title=f"The model may miss a pattern by {cycle.name}",
        columns=(time,),
        where=f"by {cycle.name}",
        conditions=(cycle.condition(),),
        evidence=f"The mean residual follows the {cycle.name}: predictions run {high}, and {low}.",
        verify=f"Take the mean residual by {cycle.name} in another period, and see if the same ones stand out.",
        fix=f"Add the {cycle.name} to the model, as a category or as sine and cosine terms. "
        f"If it is there already, check its {'' if cycle.name == 'month' else 'time zone and '}encoding.",
    )
    caption = "The mean residual peaks {} and is lowest {}.".format(
        *(moments.format(cycle.labels[end]) for end in ends)
    )
    return Finding(
        hypothesis, figures.by_level(cycle.name, caption, cycle.labels, levels, shown, errors.rows, in_order=True)
    )
