"""The delete-a-group jackknife."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from regdiag.stats.numeric import Floats


def without_each(sums: Floats) -> Floats:
    """For each block on the last axis, the sum of the others. Subtracting from the total would lose small ones."""
    return np.asarray(sums @ (1 - np.eye(sums.shape[-1])))


def standard_error(left_out: ArrayLike) -> float:
    """From the values, or their shifts, with each block left out in turn."""
    values = np.asarray(left_out, dtype=float)
    return math.hypot(*(values - values.mean())) * math.sqrt(1 - 1 / len(values))


def t_quantile(degrees: float, chance: float = 0.05) -> float:
    return float(stdtrit(degrees, 1 - chance / 2))


def skewed_margin(contributions: Floats) -> float:
    """How far a 95% interval reaches upward, by the Edgeworth expansion of t, if the blocks are skewed that way.

    A table that lacks the rare large errors also understates their skew, which is therefore doubled.
    """
    t, centred = t_quantile(len(contributions) - 1), contributions - contributions.mean()
    centred = centred / (np.abs(centred).max() or 1)
    skew = 2 * max(float(np.sum(centred**3) / max(centred @ centred, 1) ** 1.5), 0)
    return standard_error(contributions) * (t + skew * (2 * t**2 + 1) / 6)
