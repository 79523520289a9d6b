"""A residual that follows one numeric column, in any shape."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.columns import Score
from regdiag.causes.corrections import Shape
from regdiag.causes.finding import Finding
from regdiag.causes.patterns.curves import Curve, best_curve, binned_gains
from regdiag.causes.patterns.neighbours import with_and_without_neighbours
from regdiag.causes.places import stands_alone
from regdiag.causes.remedies import Remedy, cross_fitted, usual_folds
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern
from regdiag.record.schema import Condition
from regdiag.stats.numeric import Ints, ratio, roundest


def propose(sample: Sample) -> Iterator[Pattern]:
    numbers = sample.columns.numbers
    yield from _jagged(sample)
    along = sample.columns.matrix[: len(numbers)] @ sample.centred.weighted
    promise = np.maximum(along**2 / sample.size, binned_gains(sample.centred))
    for index in np.argsort(-promise, kind="stable")[: thresholds.CURVES_FITTED]:
        if promise[index] < sample.least / 4:
            return
        score = numbers[index]
        curve = best_curve(score, sample)
        describe, tries = partial(_describe, score), thresholds.SHAPES_TRIED * len(numbers)
        pattern = Pattern("missed_feature", (score.name,), curve.shape, describe, curve.parameters, tries)
        pattern = replace(pattern, is_centred=True, remedy=curve.remedy(sample.rows))
        yield from with_and_without_neighbours(pattern, sample)
        if curve.parameters > 1:
            # When stand-ins hide the effect, the curve that fits best by itself may be fitted to noise.
            straight = Curve(score, score.shape(sample.rows), 1)
            line = replace(pattern, shape=straight.shape, parameters=1, remedy=straight.remedy(sample.rows))
            yield from with_and_without_neighbours(line, sample)
        yield from _steps(score, sample)


def _jagged(sample: Sample) -> Iterator[Pattern]:
    """The number along which narrow bins gain most beyond wide ones. It competes by its held-out predictions."""
    centred, columns = sample.centred, sample.columns

    def gain(codes: Ints) -> float:
        return float(centred.by(codes).gain.sum() - thresholds.CELL_LUCK * centred.total / sample.size * codes.max())

    beyond = {name: gain(codes) - max(gain(columns.bins[name].codes), 0) for name, codes in columns.fine_bins.items()}
    if sample.size >= thresholds.FEWEST_FOR_SURFACE and max(beyond.values(), default=0) > sample.least / 2:
        score = next(one for one in columns.numbers if one.name == max(beyond, key=beyond.__getitem__))
        trial = cross_fitted(remedy := Remedy(axes=(score.source,)), sample, usual_folds(sample.rows), is_centred=True)
        shape, describe = Shape(trial.shape.terms, trial.held_out), partial(_describe, score)
        pattern = Pattern("missed_feature", (score.name,), shape, describe, tries=len(beyond), is_centred=True)
        if trial.shape.terms:
            yield replace(pattern, remedy=remedy, preference=thresholds.FINE_PREFERENCE)


def _steps(score: Score, sample: Sample) -> Iterator[Pattern]:
    """The best threshold, past which the rows are simply offset."""
    bins = sample.columns.bins[score.name]
    if len(bins.cuts) < 2:
        return
    levels = sample.centred.by(bins.codes, len(bins.cuts) + 2)
    mass, total, count = (np.cumsum(part[:-1]) for part in (levels.mass, levels.mass * levels.mean, levels.rows))
    gains = ratio(total**2, mass) + ratio((total[-1] - total) ** 2, mass[-1] - mass)
    best = int(np.argmax(gains[:-1] * (np.minimum(count, count[-1] - count) >= sample.columns.fewest)[:-1]))
    cut, above = _exact_cut(score, sample, best)
    place = Condition(column=score.name, low=cut if above else None, high=None if above else cut)
    side = Shape.of(sample.rows, score.source, low=place.low, high=place.high)
    sides = sample.by(side.values > 0, 2)
    if min(sides.rows[1], count[-1] - sides.rows[1]) >= sample.columns.fewest:
        describe = partial(_describe_step, score, place, side)
        tries = thresholds.STEPS_TRIED * len(sample.columns.numbers)
        pattern = Pattern("missed_feature", (score.name,), side, describe, parameters=2, tries=tries)
        yield replace(pattern, is_centred=True, tries=2 * tries)
        if stands_alone(sides)[1] and sides.rows[1] <= thresholds.NARROW_RANGE * sample.size:
            yield pattern


def _exact_cut(score: Score, sample: Sample, near: int) -> tuple[float, bool]:
    """The best threshold within the two bins beside a cut, and whether the rows further off are above it."""
    codes, values = sample.columns.bins[score.name].codes, score.read(sample.rows)
    known, residual = ~np.isnan(values), sample.centred.weighted
    close = np.flatnonzero((codes == near) | (codes == near + 1))
    close = close[np.argsort(values[close])]
    total, mass = (part[codes < near].sum() + np.cumsum(part[close])[:-1] for part in (residual, sample.weight))
    total_above, mass_above = residual[known].sum() - total, sample.weight[known].sum() - mass
    gains = (ratio(total**2, mass) + ratio(total_above**2, mass_above)) * (np.diff(values[close]) > 0)
    best, offset = int(gains.argmax()), sample.mean(sample.residual)
    above = abs(total_above[best] / mass_above[best] + offset) >= abs(total[best] / mass[best] + offset)
    return roundest(float(values[close[best]]), float(values[close[best + 1]])), bool(above)


def _describe(score: Score, errors: Errors, sample: Sample) -> Finding:
    values = score.read(sample.rows)
    facts = {"turns": figures.Profile.of(values, sample).turns, "deviation": score.deviation}
    return Finding("missed_feature", facts, figures.along(score.name, values, sample))


def _describe_step(score: Score, place: Condition, side: Shape, errors: Errors, sample: Sample) -> Finding:
    levels, is_above = errors.by(Shape.of_terms(side.terms, errors.rows).values > 0, 2), place.low is not None
    facts = {"is_above": is_above, "cut": place.low if is_above else place.high, "deviation": score.deviation}
    facts |= {"rows": levels.rows[1], "mean": levels.mean[1], "rest": levels.mean[0]}
    plot = figures.along(score.name, score.read(sample.rows), sample, side.values > 0)
    return Finding("missed_feature.step", facts, plot, conditions=(place,))
