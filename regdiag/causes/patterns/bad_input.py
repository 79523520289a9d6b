"""A number that the residual follows in one place only: the mark of an input that goes bad there."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.columns import Grouping
from regdiag.causes.corrections import Shape
from regdiag.causes.patterns import interaction, segment_bias
from regdiag.causes.patterns.curves import Curve, best_curve, binned_gains
from regdiag.causes.places import stands_alone
from regdiag.causes.remedies import Remedy
from regdiag.causes.residual_state import Sample
from regdiag.causes.scoring import Pattern, beats_chance
from regdiag.data.rows import Predictions
from regdiag.stats.groups import sums


def bad_input(sample: Sample, place: Shape, besides: str) -> Curve | None:
    """The place's offset, and its curve along the number other than `besides` that explains its errors alone."""
    there, elsewhere = (replace(sample, weight=sample.weight * part) for part in (place.values, 1 - place.values))
    numbers, is_worse = sample.columns.numbers, there.rms**2 >= thresholds.BAD_INPUT_RATIO * elsewhere.rms**2
    most = min(thresholds.LARGEST_PLACE * sample.size, sample.size - thresholds.BAD_INPUT_ROWS)
    is_sized = thresholds.BAD_INPUT_ROWS <= there.size <= most
    if not (numbers and is_worse and is_sized):
        return None
    gains = binned_gains(there.centred) * [score.name != besides for score in numbers]
    if gains.max() < sample.least:
        return None
    curve = best_curve(numbers[int(gains.argmax())], there)
    bend, offset = there.centre(curve.shape), there.mean(sample.residual)
    here, away = there.fit(bend.values)[0], elsewhere.fit(elsewhere.centre(curve.shape).values)[0]
    if abs(away) >= thresholds.SHARED_EFFECT * abs(here):
        return None
    level, tries = sample.minus(offset * place.values), thresholds.SHAPES_TRIED * len(numbers)
    is_real = beats_chance(bend.values * place.values, level, curve.parameters, tries)
    return Curve(curve.score, (bend * here + offset) * place, curve.parameters + 1) if is_real else None


def remedy_in(place: Shape, found: Curve, rows: Predictions) -> Remedy:
    return Remedy((place, place * found.score.shape(rows)), (found.score.source,), tuple(place.factors))


def propose(sample: Sample) -> Iterator[Pattern]:
    worst = [_worst_level(grouping, sample) for grouping in sample.columns.groupings]
    for extra, grouping, level in sorted(worst, key=lambda one: -one[0])[: thresholds.LEVELS_FITTED]:
        place = grouping.indicator(sample.rows, level)
        if extra < sample.least or (found := bad_input(sample, place, grouping.name)) is None:
            continue
        offset, both = (sample.fit(shape.values)[1] for shape in (place, found.shape))
        tries, inside = len(worst) * len(grouping.labels) * len(sample.columns.numbers), place.values > 0
        proposal = partial(Pattern, shape=found.shape, parameters=found.parameters, tries=tries, broken=inside)
        proposal = partial(proposal, remedy=remedy_in(place, found, sample.rows))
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
