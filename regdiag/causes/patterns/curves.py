"""The shapes that a residual may take along one number: a line, a bend or a free curve."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.columns import Score
from regdiag.causes.corrections import Shape
from regdiag.causes.remedies import Remedy
from regdiag.causes.residual_state import Sample
from regdiag.data.rows import Predictions
from regdiag.stats.groups import cut_points, sums
from regdiag.stats.numeric import Floats, ratio
from regdiag.stats.regression import least_squares, powers


class Curve(NamedTuple):
    score: Score
    shape: Shape
    parameters: int

    def remedy(self, rows: Predictions) -> Remedy:
        line = self.score.shape(rows)
        return Remedy((line,) if self.parameters == 1 else (line, line * line), (self.score.source,))


def best_curve(score: Score, sample: Sample) -> Curve:
    """The curve that removes most of the centred residual, after a charge for each parameter."""
    sample, reach, curves = sample.centred, thresholds.TAIL_REACH * (score.high - score.low), list[Curve]()
    counts = [count for count in thresholds.PIECES if sample.size >= thresholds.ROWS_PER_PIECE * count]
    # Some effects level off in the tails, and others are strongest there.
    for one in (score, replace(score, low=score.low - reach, high=score.high + reach)):
        curves += [Curve(one, line := one.shape(sample.rows), 1), Curve(one, _parabola(line, sample), 2)]
        curves += [_linear_spline(one, line.values, count, sample) for count in counts]
    gains = np.array([sample.fit(sample.centre(curve.shape).values)[1] for curve in curves])
    gains[len(curves) // 2 :] *= thresholds.WIDE_PREFERENCE
    # In a large table every wiggle is significant, so a parameter must also earn 1% of the gain.
    charge = max(4 * (sample.total - gains.max()) / sample.size, 0.01 * gains.max())
    return curves[int(np.argmax(gains - charge * np.array([curve.parameters for curve in curves])))]


def binned_gains(sample: Sample) -> Floats:
    """For each number, roughly what a curve would gain: a cheap screen before any is fitted."""
    gains, noise = [], sample.total / sample.size
    for bins in sample.columns.bins.values():
        each = ratio(sums(bins.codes, sample.weighted) ** 2, sums(bins.codes, sample.weight))
        gains.append(each[: len(bins.cuts) + 1].sum() - 1.5 * noise * len(bins.cuts))
    return np.array(gains)


def _parabola(line: Shape, sample: Sample) -> Shape:
    terms = powers(line.values, 2).T
    _, slope, bend = least_squares((terms * sample.weight) @ terms.T, terms @ sample.weighted)
    return line * (line * float(bend) + float(slope))


def _linear_spline(score: Score, x: Floats, count: int, sample: Sample) -> Curve:
    """Straight pieces joined at knots. Each row touches two knots, so the fit needs only a few sums."""
    ordered = np.sort(x)
    knots = np.unique([ordered[0], *cut_points(ordered, np.arange(1, count) / count), ordered[-1]])
    size = len(knots) - 1
    piece = (x > knots[1:-1, None]).sum(axis=0, dtype=np.int8).astype(np.intp)
    right = (x - knots[piece]) / np.diff(knots)[piece]
    leaning = sample.weight * right
    mass, first, second = (sums(piece, values, size) for values in (sample.weight, leaning, leaning * right))
    total, toward = sums(piece, sample.weighted, size), sums(piece, sample.weighted * right, size)
    gram = np.diag(np.append(mass - 2 * first + second, 0) + np.append(0, second))
    gram += np.diag(first - second, 1) + np.diag(first - second, -1)
    target = np.append(total - toward, 0) + np.append(0, toward)
    heights = least_squares(gram, target)
    spline = {"knots": tuple((score.mean + score.deviation * knots).tolist()), "heights": tuple(heights.tolist())}
    at_mean = float(np.interp(0, knots, heights))
    return Curve(score, Shape.of(sample.rows, score.source, **spline, missing=at_mean), size)
