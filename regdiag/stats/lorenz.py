"""The ordered Lorenz curve, and the Gini index from it."""

import numpy as np

from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats


def lorenz_curve(actual: Floats, order_by: Floats, weight: Floats | None) -> tuple[Floats, Floats]:
    """The cumulative shares of the weight and of the actuals, from the lowest `order_by` up. Ties make one step."""
    codes = np.unique(order_by, return_inverse=True)[1]
    parts = sums(codes, weight), sums(codes, actual if weight is None else actual * weight)
    mass, total = (np.append(0, np.cumsum(part)) / (part.sum() or np.nan) for part in parts)
    return mass, total


def gini(actual: Floats, predicted: Floats, weight: Floats | None) -> float:
    """Over that of a perfect order."""

    def area(order_by: Floats) -> float:
        mass, total = lorenz_curve(actual, order_by, weight)
        return 1 - float(np.diff(mass) @ (total[1:] + total[:-1]))

    return area(predicted) / perfect if (perfect := area(actual)) > 1e-12 else np.nan
