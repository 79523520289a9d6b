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
