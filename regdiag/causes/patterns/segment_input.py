"""One level in which the residual follows a number, as when an input is not delivered there."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.columns import Grouping
from regdiag.causes.patterns import interaction, segment_bias
from regdiag.causes.patterns.bad_input import bad_input
from regdiag.causes.places import stands_alone
from regdiag.causes.residual_state import Sample
from regdiag.causes.scoring import Pattern
from regdiag.stats.groups import sums


def propose(sample: Sample) -> Iterator[Pattern]:
    worst = [_worst_level(grouping, sample) for grouping in sample.columns.groupings]
    for extra, grouping, level in sorted(worst, key=lambda one: -one[0])[: thresholds.LEVELS_FITTED]:
        place = grouping.indicator(sample.rows, level)
        if extra < thresholds.LEAST_SHARE * sample.total or (found := bad_input(sample, place, grouping.name)) is None:
            continue
        offset, both = (sample.fit(shape.values)[1] for shape in (place, found.shape))
        tries, inside = len(worst) * len(grouping.labels) * len(sample.columns.numbers), place.values > 0
        proposal = partial(Pattern, shape=found.shape, parameters=found.parameters, tries=tries, broken=inside)
        is_gap = not grouping.eligible.all()
        if is_gap or (offset >= thresholds.BROKEN_OFFSET * both and stands_alone(sample.by(inside))[1]):
            describe = partial(segment_bias.describe_level, grouping, level, None if is_gap else found.score.name)
            yield proposal("segment_bias", (grouping.name,), describe=describe, level=level)
        elif (score := grouping.score(level, sample.rows)) and interaction.has_all_corners(found.score, score, sample):
            describe = partial(interaction.describe, "interaction.in_level", found.score, score)
            yield proposal("interaction", (found.score.name, grouping.name), describe=describe)


def _worst_level(grouping: Grouping, sample: Sample) -> tuple[float, Grouping, int]:
    """The level with most error beyond its share of the rows, and that extra error."""
    beyond = sample.weighted * sample.residual - sample.weight * sample.total / sample.mass
    extra = np.where(grouping.eligible, sums(grouping.codes, beyond, len(grouping.labels)), -np.inf)
    return float(extra.max()), grouping, int(extra.argmax())
