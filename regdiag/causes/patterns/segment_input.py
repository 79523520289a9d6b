"""One level in which the residual follows a number, as when an input is not delivered there."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes.columns import Grouping
from regdiag.causes.finding import Finding
from regdiag.causes.patterns import interaction, segment_bias
from regdiag.causes.patterns.bad_input import BadInput, bad_input
from regdiag.causes.places import LEAST_OFFSET, stands_alone
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, Pattern, scaled_to_fit
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Ints

LEVELS_TRIED = 2


def propose(sample: Sample) -> Iterator[Pattern]:
    worst = [_worst_level(grouping, codes, sample) for grouping, codes in sample.columns.groupings]
    for extra, grouping, level in sorted(worst, key=lambda one: -one[0])[:LEVELS_TRIED]:
        inside = partial(grouping.indicator, level)
        if extra < LEAST_SHARE * sample.total or (found := bad_input(sample, inside, grouping.name)) is None:
            continue
        offset, both = (scaled_to_fit(shape, sample)[1] for shape in (inside(sample.rows), found.shape(sample)))
        tries = len(worst) * len(grouping.labels) * len(sample.columns.numbers)
        proposal = partial(
            Pattern, shape=found.shape, parameters=found.parameters, tries=tries, place=inside, broken=True
        )
        alone = stands_alone(sample.by(inside(sample.rows).astype(np.intp)))[1]
        if (offset >= LEAST_OFFSET * both and alone) or grouping.only_missing:
            describe = partial(_describe_offset, grouping, level, found)
            yield proposal("segment_bias", (grouping.name,), describe=describe, level=level)
        elif (score := grouping.score(level, sample.rows)) and interaction.has_all_corners(
            found.curve.score, score, sample
        ):
            describe = partial(_describe_pair, grouping, level, found)
            yield proposal("interaction", (found.name, grouping.name), describe=describe)


def _worst_level(grouping: Grouping, codes: Ints, sample: Sample) -> tuple[float, Grouping, int]:
    """The level with most error beyond its share of the rows, and that extra error."""
    extra = sums(codes, sample.weighted * sample.residual - sample.weight * sample.total / sample.mass)
    if grouping.only_missing:
        extra[0] = -np.inf
    return float(extra.max()), grouping, int(extra.argmax())


def _describe_offset(grouping: Grouping, level: int, found: BadInput, errors: Errors, sample: Sample) -> Finding:
    finding = segment_bias.describe_level(grouping, level, errors, sample)
    return finding if grouping.only_missing else finding.with_evidence(found.clue)


def _describe_pair(grouping: Grouping, level: int, found: BadInput, errors: Errors, sample: Sample) -> Finding:
    score = grouping.score(level, sample.rows)
    assert score is not None
    title = f"The model may miss an effect of {found.name} where {grouping.place(level)}"
    return interaction.describe(found.curve.score, score, errors, sample).amended(title=title)
