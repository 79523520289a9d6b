"""An offset in one level, in the rows that miss a feature, or in each level of a category."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.columns import Grouping
from regdiag.causes.corrections import levels_of
from regdiag.causes.finding import Finding
from regdiag.causes.patterns.neighbours import with_and_without_neighbours
from regdiag.causes.places import broken_error, stands_alone
from regdiag.causes.remedies import Remedy
from regdiag.causes.residual_state import Errors, Levels, Sample
from regdiag.causes.scoring import Pattern, offset_or_factor
from regdiag.data.category import MISSING
from regdiag.record.schema import Plot

LEVELS_NAMED = 3


def propose(sample: Sample) -> Iterator[Pattern]:
    for grouping in (groupings := sample.columns.groupings):
        levels = sample.by(grouping.codes, len(grouping.labels))
        if levels.gain.sum() < sample.least / 2:
            continue
        yield from _single_levels(grouping, levels, sample)
        if grouping.eligible.all() and np.count_nonzero(levels.rows >= sample.columns.fewest) >= 2:
            shape, describe = sample.group_means(grouping), partial(_describe_each, grouping)
            parameters = np.count_nonzero(levels.rows) - 1
            each = Pattern("segment_bias", (grouping.name,), shape, describe, int(parameters), len(groupings))
            each = replace(each, remedy=Remedy(axes=(grouping.source,)), is_centred=True)
            yield from with_and_without_neighbours(each, sample)


def _single_levels(grouping: Grouping, levels: Levels, sample: Sample) -> Iterator[Pattern]:
    allowed = grouping.eligible & (np.minimum(levels.rows, sample.size - levels.rows) >= sample.columns.fewest)
    allowed &= levels.rows <= thresholds.LARGEST_PLACE * sample.size
    if not allowed.any():
        return
    excess = broken_error(sample, grouping.codes, len(allowed))
    tries = len(sample.columns.groupings) * int(allowed.sum())
    for level in sorted({int(np.where(allowed, size, -1).argmax()) for size in (levels.gain, levels.gain + excess)}):
        inside, describe = grouping.indicator(sample.rows, level), partial(describe_level, grouping, level, None)
        pattern = Pattern("segment_bias", (grouping.name,), inside, describe, 1, tries, level)
        pattern = replace(pattern, preference=thresholds.LEVEL_PREFERENCE)
        if stands_alone(levels)[level]:
            own = offset_or_factor(pattern, sample)
            yield replace(own, broken=inside.values > 0, excess=float(excess[level])) if excess[level] else own
        # A fit with an intercept leaves the other rows offset the opposite way.
        yield replace(pattern, is_centred=True, tries=2 * tries)


def _levels(grouping: Grouping, errors: Errors, sample: Sample) -> tuple[Levels, Plot]:
    levels = errors.by(levels_of(grouping.source, errors.rows).codes, len(grouping.labels))
    shown = figures.shown_levels(levels, levels.gain, sample.columns.fewest)
    return levels, figures.by_level(grouping.name, grouping.labels, levels, shown, sample.rows)


def describe_level(grouping: Grouping, level: int, bad_input: str | None, errors: Errors, sample: Sample) -> Finding:
    levels, plot = _levels(grouping, errors, sample)
    rest = np.average(np.delete(levels.mean, level), weights=np.delete(levels.mass, level))
    facts = {"rows": levels.rows[level], "mean": levels.mean[level], "rest": rest, "bad_input": bad_input}
    story = "segment_bias.missing" if grouping.labels[level] == MISSING else "segment_bias"
    return Finding(story, facts, plot, conditions=(grouping.condition(level),))


def _describe_each(grouping: Grouping, errors: Errors, sample: Sample) -> Finding:
    levels, plot = _levels(grouping, errors, sample)
    worst = figures.shown_levels(levels, levels.gain, sample.columns.fewest, most=LEVELS_NAMED)
    worst = worst[np.argsort(-levels.gain[worst], kind="stable")]
    facts = {"levels": np.count_nonzero(levels.rows), "means": levels.mean[worst]}
    return Finding("segment_bias.each", facts, plot, conditions=(grouping.condition(*worst),))
