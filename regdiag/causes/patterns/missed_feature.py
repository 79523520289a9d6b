"""A residual that follows one numeric column, in any shape."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.columns import Score
from regdiag.causes.finding import Finding, may_be_used, rows_and_share
from regdiag.causes.patterns.curves import best_curve, binned_gains
from regdiag.causes.patterns.neighbours import with_and_without_neighbours
from regdiag.causes.phrases import course, feature_value
from regdiag.causes.places import stands_alone
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, Pattern, centred, fixed, offset_everywhere
from regdiag.data.rows import Predictions
from regdiag.record.schema import Condition, Hypothesis
from regdiag.stats.numeric import Floats, ratio

# Every column is screened cheaply, and only the best few are fitted.
FITTED = 4
# Keeps the screen stable when columns are sums of one another.
RIDGE = 0.01
SHAPES_TRIED, STEPS_TRIED = 3, 10
# A range with up to this much of the rows may be off by itself. A wider one is half of a step.
NARROW = 0.3


def propose(sample: Sample) -> Iterator[Pattern]:
    numbers = sample.columns.numbers
    promise = _screen(sample.centred)
    for index in np.argsort(-promise, kind="stable")[:FITTED]:
        if promise[index] < LEAST_SHARE / 4 * sample.total:
            return
        score = numbers[index]
        curve = best_curve(score, sample)
        shape, tries = centred(fixed(curve)), SHAPES_TRIED * len(numbers)
        pattern = Pattern("missed_feature", (score.name,), shape, partial(_describe, score), curve.parameters, tries)
        yield from with_and_without_neighbours(pattern, sample)
        if curve.parameters > 1:
            # When stand-ins hide the effect, the curve that fits best by itself may be fitted to noise.
            yield from with_and_without_neighbours(replace(pattern, shape=centred(fixed(score)), parameters=1), sample)
        yield from _steps(score, sample)


def _screen(sample: Sample) -> Floats:
    """For each number, about what a line or its bins would gain."""
    columns = sample.columns
    matrix = columns.matrix[: len(columns.numbers)]
    along = matrix @ sample.weighted
    gains = np.maximum(along**2 / sample.size, binned_gains(sample))
    if columns.prediction is None or len(matrix) > sample.size / 10:
        return np.asarray(gains)
    # What each would add to a regression on the prediction and all the others.
    predicted = columns.prediction(sample.rows)
    shared = (matrix @ predicted)[:, None]
    gram = np.block([[columns.gram[: len(matrix), : len(matrix)], shared], [shared.T, np.array([[sample.size]])]])
    inverse = np.linalg.inv(gram + RIDGE * sample.size * np.eye(len(gram)))
    own = (inverse @ np.append(along, predicted @ sample.weighted)) ** 2 / np.diag(inverse)
    return np.asarray(np.maximum(gains, own[:-1]))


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
    side = partial(_past, score, cut, above)
    sides = sample.by(side(sample.rows).astype(np.intp), 2)
    if min(sides.rows[1], count[-1] - sides.rows[1]) >= sample.columns.fewest:
        describe, tries = partial(_describe_step, score, cut, above), STEPS_TRIED * len(sample.columns.numbers)
        pattern = Pattern("missed_feature", (score.name,), fixed(side), describe, parameters=2, tries=tries)
        yield offset_everywhere(pattern)
        if stands_alone(sides)[1] and sides.rows[1] <= NARROW * sample.size:
            yield replace(pattern, place=side)


def _exact_cut(score: Score, sample: Sample, near: int) -> tuple[float, bool]:
    """The best threshold within the two bins beside a cut, and whether the rows further off are above it."""
    codes, values = sample.columns.bins[score.name].codes, score.read(sample.rows)
    known, residual = ~np.isnan(values), sample.centred.weighted
    close = np.flatnonzero((codes == near) | (codes == near + 1))
    close = close[np.argsort(values[close])]
    (total, total_above), (mass, mass_above) = (
        (below := part[codes < near].sum() + np.cumsum(part[close])[:-1], part[known].sum() - below)
        for part in (residual, sample.weight)
    )
    gains = (ratio(total**2, mass) + ratio(total_above**2, mass_above)) * (np.diff(values[close]) > 0)
    best, offset = int(gains.argmax()), sample.mean(sample.residual)
    above = abs(total_above[best] / mass_above[best] + offset) >= abs(total[best] / mass[best] + offset)
    return _roundest(float(values[close[best]]), float(values[close[best + 1]])), bool(above)


def _roundest(low: float, high: float) -> float:
    """A number with few digits that lies strictly between two others."""
    middle = low / 2 + high / 2
    rounded = (float(f"{middle:.{digits}e}") for digits in range(16))
    return next((value for value in rounded if low < value < high), middle)


def _past(score: Score, cut: float, above: bool, rows: Predictions) -> Floats:
    values = score.read(rows)
    return (values > cut if above else values < cut).astype(np.float64)


def _describe(score: Score, errors: Errors, sample: Sample) -> Finding:
    name, profile = score.name, figures.Profile.of(score.read(sample.rows), sample)
    hypothesis = Hypothesis(
        kind="missed_feature",
        title=f"The model may miss an effect of {name}",
        columns=(name,),
        where=f"along {name}",
        evidence=course(profile, errors, f"at {name} near", partial(feature_value, score)),
        verify=f"Fit the residual to {name} on one half of the rows, and check that the error falls on the other.",
        fix=f"Add {name} to the model, or give it a freer shape if it is there already. {may_be_used(name)}",
    )
    caption = f"The mean residual changes with {name}."
    return Finding(hypothesis, figures.along(name, caption, score.read(sample.rows), sample))


def _describe_step(score: Score, cut: float, above: bool, errors: Errors, sample: Sample) -> Finding:
    levels = errors.by(_past(score, cut, above, errors.rows).astype(np.int8), 2)
    where = f"{score.name} {'above' if above else 'below'} {words.to_scale(cut, score.deviation)}"
    inside = _past(score, cut, above, sample.rows) > 0
    plot = figures.along(
        score.name, f"The residual stands apart with {where}.", score.read(sample.rows), sample, inside
    )
    return replace(_describe(score, errors, sample), plot=plot).amended(
        title=f"The model may miss a step at {where}",
        where=where,
        conditions=(Condition(column=score.name, low=cut if above else None, high=None if above else cut),),
        evidence=f"Predictions run {errors.offset(levels.mean[1])} in the {rows_and_share(levels.rows[1], errors)} "
        f"with {where}, and {errors.offset(levels.mean[0])} in the rest.",
    )
