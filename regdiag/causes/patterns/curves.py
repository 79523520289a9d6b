"""The shapes that a residual may take along one number: a line, a bend or a free curve."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from regdiag.causes.columns import Score
from regdiag.causes.residual_state import Sample
from regdiag.data.rows import Predictions
from regdiag.stats.groups import cut_points, sums
from regdiag.stats.numeric import Floats, ratio
from regdiag.stats.regression import least_squares

# A free curve has straight pieces, each resting on at least this many rows.
ROWS_PER_PIECE = 40
PIECES = (4, 10)
# A curve may follow the tails for this much of the main range, if that gains clearly more. Wild values stay out.
TAIL_REACH, WIDE_PREFERENCE = 0.6, 0.98


@dataclass(frozen=True)
class Curve:
    score: Score
    of_score: Callable[[Floats], Floats]
    parameters: int

    def __call__(self, rows: Predictions) -> Floats:
        return self.of_score(self.score(rows))


def best_curve(score: Score, sample: Sample) -> Curve:
    """The curve that removes most of the centred residual, after a charge for each parameter."""
    sample = sample.centred
    # Some effects level off in the tails, and others are strongest there.
    reach = TAIL_REACH * (score.high - score.low)
    wide = replace(score, low=score.low - reach, high=score.high + reach)
    fits = [*_fits(score, sample), *((curve, WIDE_PREFERENCE * gain) for curve, gain in _fits(wide, sample))]
    best_gain = max(gain for _, gain in fits)
    # In a large table every wiggle is significant, so a parameter must also earn 1% of the gain.
    charge = max(4 * (sample.total - best_gain) / sample.size, 0.01 * best_gain)
    return max(fits, key=lambda fit: fit[1] - charge * fit[0].parameters)[0]


def _fits(score: Score, sample: Sample) -> Iterator[tuple[Curve, float]]:
    x = score(sample.rows)
    for curve in (Curve(score, lambda values: values, 1), _parabola(score, x, sample)):
        yield curve, _gain(curve.of_score(x), sample)
    ordered = np.sort(x)
    yield from (_pieces(score, x, ordered, count, sample) for count in PIECES if sample.size >= ROWS_PER_PIECE * count)


def binned_gains(sample: Sample) -> Floats:
    """For each number, roughly what a curve would gain: a cheap screen before any is fitted."""
    gains, noise = [], sample.total / sample.size
    for bins in sample.columns.bins.values():
        each = ratio(sums(bins.codes, sample.weighted) ** 2, sums(bins.codes, sample.weight))
        gains.append(each[: len(bins.cuts) + 1].sum() - 1.5 * noise * len(bins.cuts))
    return np.array(gains)


def _gain(shape: Floats, sample: Sample) -> float:
    shape = shape - sample.mean(shape)
    return float(ratio((sample.weighted @ shape) ** 2, (sample.weight * shape) @ shape))


def _parabola(score: Score, x: Floats, sample: Sample) -> Curve:
    terms = np.array([np.ones(len(x)), x, x * x])
    _, slope, bend = least_squares((terms * sample.weight) @ terms.T, terms @ sample.weighted)
    return Curve(score, lambda values: values * (slope + bend * values), 2)


def _pieces(score: Score, x: Floats, ordered: Floats, count: int, sample: Sample) -> tuple[Curve, float]:
    """Straight pieces joined at knots. Each row touches two knots, so the fit needs only a few sums."""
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
    return Curve(score, lambda values: np.interp(values, knots, heights), size), float(heights @ target)
