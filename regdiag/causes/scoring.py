"""A proposed correction, and the one yardstick by which all of them compete."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from regdiag.causes.columns import Reader
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, fraction

# The chance that one kind of cause accuses a sound model, after allowing for every place it looked.
FALSE_ALARM = 0.001
# Smaller patterns are in every real model, and not worth a reader's time.
LEAST_SHARE = 0.02
# Beyond this, the estimate of how long errors linger is itself too unsure to use.
MOST_MEMORY = 0.97
# A correction that really removes the extra error of a place beats the mere claim that the place is broken.
EXCESS_CREDIT = 0.8

Shape = Callable[[Errors], Floats]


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
    # For a cause confined to some rows: 1 in those rows.
    place: Reader | None = None
    # Whether the model is broken there and not just offset, and its error there beyond the usual.
    broken: bool = False
    excess: float = 0.0
    # Above 1 for a plain explanation that should win when a richer one fits hardly better.
    preference: float = 1.0
    # The gain from a constant offset that it removes in passing, and that says nothing for it against a column.
    borrowed: float = 0.0

    @property
    def key(self) -> tuple[str, tuple[str, ...], int | None]:
        return self.kind, self.columns, self.level


@dataclass(frozen=True)
class Fit:
    pattern: Pattern
    # The squared error that it would remove from fresh rows.
    fresh_gain: float
    # The gain less what searching would have won by luck.
    merit: float
    chance: float

    def counts(self, least_gain: float) -> bool:
        return self.chance < FALSE_ALARM and self.fresh_gain >= least_gain


def offset_everywhere(pattern: Pattern) -> Pattern:
    """The rival to an offset in one place: the same step, with the other rows offset the opposite way."""
    return replace(pattern, shape=centred(pattern.shape), tries=2 * pattern.tries, place=None)


def fixed(read: Reader) -> Shape:
    """A shape that depends on the rows alone."""
    return lambda errors: read(errors.rows)


def centred(shape: Shape) -> Shape:
    """The shape less its mean, so that it takes no credit for a constant offset."""

    def around_zero(errors: Errors) -> Floats:
        values = shape(errors)
        return values - errors.mean(values)

    return around_zero


def scaled_to_fit(shape: Floats, errors: Errors) -> tuple[Floats, float]:
    """The multiple of a shape that is nearest to the residual, and the squared error that it removes."""
    along = float(errors.weighted @ shape)
    size = fraction(along, float((errors.weight * shape) @ shape))
    return size * shape, min(size * along, errors.total)


def on_fresh_rows(gain: float, noise: float, pattern: Pattern) -> float:
    """Each parameter gains `noise` by luck here and loses as much elsewhere, unless it is shrunk (James-Stein)."""
    luck = noise * (pattern.parameters + math.log(pattern.tries) / 2)
    return gain * max(1 - fraction(luck, gain), 0) ** 2


def assess(pattern: Pattern, sample: Sample) -> Fit:
    gain, noise, luck, chance = _judge(pattern.shape(sample), sample, pattern.parameters)
    credit = max(gain * pattern.preference, EXCESS_CREDIT * pattern.excess)
    merit = credit - (luck + noise) * pattern.parameters - 2 * luck * math.log(pattern.tries)
    return Fit(pattern, on_fresh_rows(gain, noise, pattern), merit, chance * pattern.tries)


def beats_chance(shape: Floats, sample: Sample, parameters: float, tries: float) -> float:
    """What the shape gains, or 0 if the best of so many tries could have gained as much by luck."""
    gain, _, _, chance = _judge(shape, sample, parameters)
    return gain if chance * tries < FALSE_ALARM else 0.0


def _judge(shape: Floats, sample: Sample, parameters: float) -> tuple[float, float, float, float]:
    """The gain; what one parameter gains among even, independent errors, and by luck here; the F test's p-value."""
    correction, gain = scaled_to_fit(shape, sample)
    freedom = sample.size - parameters - 1
    if gain <= 0 or freedom < 3:
        return 0, 0, 0, 1
    noise = (sample.total - gain) / freedom
    luck = noise * inflation(correction, sample)
    return gain, noise, luck, float(fdtrc(parameters, freedom, gain / parameters / luck)) if luck > 0 else 0


def inflation(correction: Floats, sample: Sample) -> float:
    """How many times more a shape gains by luck than it would among even, independent errors.

    Luck is greater where the shape rests on noisy or heavily weighted rows, on rows that share a
    moment, or on errors that linger.
    """
    left = sample.residual - correction
    shape = correction / np.abs(correction).max()
    lever, remaining = sample.weight * shape, float((sample.weight * left) @ left)
    pull = lever * left
    observed = float(pull @ pull)
    # A few rows can agree by accident, so they count as no less noisy than others predicted alike.
    expected = float(lever**2 @ sample.local_variance) * fraction(remaining, sample.total)
    if sample.rows.horizon is not None:
        expected *= len(np.unique(sample.rows.horizon))
    if sample.rows.time is not None:
        pulls, lefts, levers = (sums(sample.rows.time.step, values) for values in (pull, left, lever))
        observed = max(observed, float(pulls @ pulls) * _lingering(_memory(pulls)))
        # A short stretch shows little of its own wandering, so that of the whole period counts too.
        shared = fraction(float(lefts @ lefts), len(left)) * fraction(float(levers @ levers), len(left) / len(lefts))
        expected = max(expected, shared * _lingering(_memory(lefts) * _memory(levers)))
    return max(fraction(max(observed, expected), float(lever @ shape) * remaining / sample.size), 1)


def _memory(values: Floats) -> float:
    return max(fraction(float(values[1:] @ values[:-1]), float(values @ values)), 0)


def _lingering(memory: float) -> float:
    """How many times the variance of a long sum grows when each term keeps this much of the last."""
    memory = min(memory, MOST_MEMORY)
    return (1 + memory) / (1 - memory)
