"""A proposed correction, and the one yardstick by which all of them compete."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from regdiag.causes import thresholds
from regdiag.causes.corrections import PREDICTION, Shape
from regdiag.causes.finding import Finding
from regdiag.causes.remedies import Remedy
from regdiag.causes.residual_state import Errors, Sample
from regdiag.stats.groups import means, sums
from regdiag.stats.numeric import Floats, Mask, bonferroni, fraction, ratio


@dataclass(frozen=True)
class Pattern:
    """A shape that the residual may follow. Its size is fitted, first on the sample and then on all rows."""

    kind: str
    columns: tuple[str, ...]
    shape: Shape
    describe: Callable[[Errors, Sample], Finding]
    parameters: float = 1
    # How many such shapes were tried to find this one.
    tries: float = 1
    # Tells apart several causes of one kind in the same columns.
    level: int | None = None
    # Whether it leaves the mean residual alone, and so takes no credit for a constant offset.
    is_centred: bool = False
    # How to fit it afresh, where that is more than a multiple of the shape.
    remedy: Remedy | None = None
    # Whether it is a free shape over several columns, which can imitate almost anything.
    is_surface: bool = False
    # For a pattern in time, whether it is still there when the period ends.
    goes_on: bool = True
    # The rows in which the model is broken and not just offset, and its error there beyond the usual.
    broken: Mask | None = None
    excess: float = 0.0
    preference: float = 1.0
    # The gain from a constant offset that it removes in passing, and that says nothing for it against a column.
    borrowed: float = 0.0

    def on(self, errors: Errors) -> Shape:
        """The shape on other rows than the sample's."""
        shape = self.shape.on(errors.rows)
        return errors.centre(shape) if self.is_centred else shape

    @property
    def fix(self) -> Remedy:
        return self.remedy or Remedy((self.shape,))


@dataclass(frozen=True)
class Fit:
    pattern: Pattern
    # The squared error that it would remove from fresh rows.
    fresh_gain: float
    # The gain less what searching would have won by luck.
    merit: float
    p_value: float

    def counts(self, least_gain: float) -> bool:
        return self.p_value < thresholds.FALSE_ALARM and self.fresh_gain >= least_gain


def offset_or_factor(pattern: Pattern, sample: Sample) -> Pattern:
    """An offset in a place, or in all rows, as a percentage of the prediction if that is what it is."""
    if not sample.is_a_factor(pattern.shape):
        return pattern

    def describe(errors: Errors, sample: Sample) -> Finding:
        finding, weight = pattern.describe(errors, sample), errors.weight * pattern.on(errors).values
        factor = 1 + fraction(
            weight @ errors.residual * np.sign(expected := weight @ errors.predictions), abs(expected)
        )
        return replace(finding, facts={**finding.facts, "factor": factor})

    return replace(pattern, shape=pattern.shape * Shape.of(sample.rows, PREDICTION), describe=describe)


def winner(fits: list[Fit]) -> Fit | None:
    """The fit with most merit. Against a missed feature, what it borrows does not count."""
    if not fits:
        return None
    leader, *others = sorted(fits, key=lambda fit: -fit.merit)
    own_merit = leader.merit - leader.pattern.borrowed * leader.pattern.preference
    is_beaten = any(fit.pattern.kind == "missed_feature" and fit.merit > own_merit for fit in others)
    # An input that goes bad in one level makes the error there follow every column that resembles it.
    broken = (fit for fit in others if fit.pattern.broken is not None)
    is_beaten |= leader.pattern.is_surface and any(fit.merit > thresholds.BROKEN_FIRST * leader.merit for fit in broken)
    return winner(others) if is_beaten else leader


def on_fresh_rows(gain: float, noise: float, pattern: Pattern) -> float:
    """Each parameter gains `noise` by luck here and loses as much elsewhere, unless it is shrunk (James-Stein)."""
    luck = noise * (pattern.parameters + math.log(pattern.tries) / 2)
    return gain * max(1 - fraction(luck, gain), 0) ** 2


def assess(pattern: Pattern, sample: Sample) -> Fit:
    gain, noise, luck, p_value = _f_test(pattern.shape.values, sample, pattern.is_centred, pattern.parameters)
    credit = max(gain * pattern.preference, thresholds.EXCESS_CREDIT * pattern.excess)
    merit = credit - (luck + noise) * pattern.parameters - 2 * luck * math.log(pattern.tries)
    return Fit(pattern, on_fresh_rows(gain, noise, pattern), merit, bonferroni(p_value, pattern.tries))


def beats_chance(shape: Floats, sample: Sample, parameters: float, tries: float) -> float:
    """What the shape gains, or 0 if the best of so many tries could have gained as much by luck."""
    gain, _, _, p_value = _f_test(shape, sample, False, parameters)
    return gain if bonferroni(p_value, tries) < thresholds.FALSE_ALARM else 0.0


def _f_test(shape: Floats, sample: Sample, is_centred: bool, parameters: float) -> tuple[float, float, float, float]:
    """The gain; what one parameter gains among even, independent errors, and by luck here; the F test's p-value."""
    shape = shape - sample.mean(shape) if is_centred else shape
    multiple, gain = sample.fit(shape)
    freedom = sample.size - parameters - 1
    if gain <= 0 or freedom < 3:
        return 0, 0, 0, 1
    noise = (sample.total - gain) / freedom
    luck = noise * variance_inflation(multiple * shape, sample)
    return gain, noise, luck, float(fdtrc(parameters, freedom, gain / parameters / luck)) if luck > 0 else 0


def variance_inflation(correction: Floats, sample: Sample) -> float:
    """A sandwich estimate, clustered by series or time step and with an AR(1) factor, over the variance if iid.

    It is greater where the shape rests on noisy or heavily weighted rows, on rows that share a
    moment or a series, or on errors that linger.
    """
    left = sample.residual - correction
    shape = correction / np.abs(correction).max()
    lever, remaining = sample.weight * shape, float((sample.weight * left) @ left)
    pull = lever * left
    observed = float(pull @ pull)
    # A few rows can agree by accident, so they count as no less noisy than others predicted alike.
    expected = _expected_square(lever, left, sample) * fraction(remaining, sample.total)
    if (entity := sample.rows.entity) is not None and np.count_nonzero(entity.counts) >= thresholds.FOLDS:
        observed = max(observed, float(np.sum(sums(entity.codes, pull) ** 2)))
    if sample.rows.time is not None:
        pulls, lefts, levers = (sums(sample.rows.time.step, values) for values in (pull, left, lever))
        observed = max(observed, float(pulls @ pulls) * _ar1_factor(_lag_one_correlation(pulls)))
        # A short stretch shows little of its own wandering, so that of the whole period counts too.
        shared = fraction(float(lefts @ lefts), len(left)) * fraction(float(levers @ levers), len(left) / len(lefts))
        expected = max(expected, shared * _ar1_factor(_lag_one_correlation(lefts) * _lag_one_correlation(levers)))
    return max(fraction(max(observed, expected), float(lever @ shape) * remaining / sample.size), 1)


def _expected_square(lever: Floats, left: Floats, sample: Sample) -> float:
    """In a backtest, with the correlation within one window that all the series show (Moulton's factor)."""
    rows, spread = sample.rows, np.sqrt(sample.local_variance)
    alone = float(lever**2 @ sample.local_variance)
    if rows.origin is None:
        return alone
    window = np.unique(
        rows.origin.codes.astype(np.int64) * len(rows.entities.labels) + rows.entities.codes, return_inverse=True
    )[1]
    scaled, sizes = ratio(left, np.sqrt(means(rows.entities.codes, left**2))[rows.entities.codes]), sums(window)
    shared = np.clip(fraction(np.sum(sums(window, scaled) ** 2) - scaled @ scaled, sizes @ (sizes - 1)), 0, 1)
    return float((1 - shared) * alone + shared * np.sum(sums(window, lever * spread) ** 2)) * rows.forecasts_per_actual


def _lag_one_correlation(values: Floats) -> float:
    return max(fraction(float(values[1:] @ values[:-1]), float(values @ values)), 0)


def _ar1_factor(memory: float) -> float:
    """How many times the variance of a long sum grows when each term keeps this much of the last."""
    memory = min(memory, thresholds.MOST_MEMORY)
    return (1 + memory) / (1 - memory)
