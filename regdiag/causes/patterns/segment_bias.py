"""An offset in one level, in the rows that miss a feature, or in each level of a category."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.columns import Grouping
from regdiag.causes.finding import Finding, may_be_used, rows_and_share
from regdiag.causes.group_means import group_means
from regdiag.causes.patterns.neighbours import with_and_without_neighbours
from regdiag.causes.places import MOST_ROWS, broken_error, stands_alone
from regdiag.causes.residual_state import Errors, Levels, Sample
from regdiag.causes.scoring import LEAST_SHARE, Pattern, fixed, offset_everywhere
from regdiag.data.rows import MISSING
from regdiag.record.schema import Hypothesis, Plot
from regdiag.stats.numeric import Ints

# One level is a plainer story than all of them or than a curve, and wins when it does nearly as well.
LEVEL_PREFERENCE = 1.15
LEVELS_NAMED = 3


def propose(sample: Sample) -> Iterator[Pattern]:
    groupings = sample.columns.groupings
    for grouping, codes in groupings:
        levels = sample.by(codes, len(grouping.labels))
        if levels.gain.sum() < LEAST_SHARE / 2 * sample.total:
            continue
        yield from _single_levels(grouping, codes, levels, sample)
        present = int(np.count_nonzero(levels.rows))
        if not grouping.only_missing and np.count_nonzero(levels.rows >= sample.columns.fewest) >= 2:
            shape, describe = partial(group_means, grouping), partial(_describe_all, grouping)
            whole = Pattern("segment_bias", (grouping.name,), shape, describe, present - 1, len(groupings))
            yield from with_and_without_neighbours(whole, sample)


def _single_levels(grouping: Grouping, codes: Ints, levels: Levels, sample: Sample) -> Iterator[Pattern]:
    allowed = (np.minimum(levels.rows, sample.size - levels.rows) >= sample.columns.fewest) & (
        levels.rows <= MOST_ROWS * sample.size
    )
    allowed[0] &= not grouping.only_missing
    if not allowed.any():
        return
    excess = broken_error(sample, codes, len(allowed))
    tries = len(sample.columns.groupings) * int(np.count_nonzero(allowed))
    for level in sorted({int(np.where(allowed, size, -1).argmax()) for size in (levels.gain, levels.gain + excess)}):
        inside, describe = partial(grouping.indicator, level), partial(describe_level, grouping, level)
        pattern = Pattern(
            "segment_bias",
            (grouping.name,),
            fixed(inside),
            describe,
            tries=tries,
            level=level,
            preference=LEVEL_PREFERENCE,
        )
        if stands_alone(levels)[level]:
            yield replace(pattern, place=inside, broken=bool(excess[level]), excess=float(excess[level]))
        yield offset_everywhere(pattern)


def _plot(grouping: Grouping, levels: Levels, caption: str, sample: Sample) -> Plot:
    shown = figures.shown_levels(levels, levels.gain, sample.columns.fewest)
    return figures.by_level(grouping.name, caption, grouping.labels, levels, shown, sample.rows)


def describe_level(grouping: Grouping, level: int, errors: Errors, sample: Sample) -> Finding:
    name, codes = grouping.name, grouping.read(errors.rows)
    levels = errors.by(codes, len(grouping.labels))
    others = np.arange(len(levels.rows)) != level
    rest = float(np.average(levels.mean[others], weights=levels.mass[others]))
    offset = errors.offset(levels.mean[level])
    if grouping.labels[level] == MISSING:
        place, title = f"{name} is missing", f"Missing {name} may be mishandled: predictions there run {offset}"
        fix = f"Find out why {name} is missing, and treat missing values the same way in training and in serving."
    else:
        place = grouping.place(level)
        title = f"The model may be off for {place}: predictions there run {offset}"
        fix = f"Check that the inputs arrive intact there. If so, give the model a term for it. {may_be_used(name)}"
    hypothesis = Hypothesis(
        kind="segment_bias",
        title=title,
        columns=(name,),
        where=grouping.place(level),
        conditions=(grouping.condition(level),),
        evidence=f"Predictions run {offset} in the {rows_and_share(levels.rows[level], errors)} where {place}, "
        f"and {errors.offset(rest)} in the rest.",
        verify=f"Take other rows where {place}, and check that their mean residual is also near "
        f"{errors.amount(levels.mean[level])}.",
        fix=fix,
    )
    return Finding(hypothesis, _plot(grouping, levels, f"The residual stands apart where {place}.", sample))


def _describe_all(grouping: Grouping, errors: Errors, sample: Sample) -> Finding:
    name, levels = grouping.name, errors.by(grouping.read(errors.rows), len(grouping.labels))
    worst = figures.shown_levels(levels, levels.gain, sample.columns.fewest, most=LEVELS_NAMED)
    worst = worst[np.argsort(-levels.gain[worst], kind="stable")]
    offsets = [f"{errors.offset(levels.mean[level])} for {grouping.labels[level]}" for level in worst]
    hypothesis = Hypothesis(
        kind="segment_bias",
        title=f"The model may miss differences by {name}, most of all for {grouping.labels[worst[0]]}",
        columns=(name,),
        where=f"{name} = {', '.join(grouping.labels[level] for level in worst)}",
        conditions=(grouping.condition(*worst),),
        evidence=f"The mean residual differs among the {words.count(int(np.count_nonzero(levels.rows)), 'level')} "
        f"of {name}. Predictions run {words.listing(offsets)}.",
        verify=f"Take the mean residual by {name} on one half of the rows, and check that it holds on the other.",
        fix=f"Add {name} to the model, or check how it is encoded if it is there already. {may_be_used(name)}",
    )
    return Finding(hypothesis, _plot(grouping, levels, f"The mean residual differs by {name}.", sample))
