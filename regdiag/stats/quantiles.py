"""Quantiles of a column with or without weights, from one sort."""

import numpy as np
from numpy.typing import ArrayLike

from regdiag import words
from regdiag.data.rows import SMALLEST_GROUP
from regdiag.stats.numeric import Floats


class Distribution:
    def __init__(self, values: Floats, weight: Floats | None = None) -> None:
        self._cumulative: Floats | None = None
        if weight is None or not np.ptp(weight):
            self.sorted = np.sort(values)
        else:
            order = np.argsort(values)
            self.sorted, self._cumulative = values[order], np.cumsum(weight[order])

    def quantile(self, shares: ArrayLike) -> Floats:
        """As numpy gives them: interpolated, or with weights the first value that reaches the share."""
        shares, last = np.clip(np.asarray(shares, dtype=float), 0, 1), len(self.sorted) - 1
        if self._cumulative is not None:
            return np.asarray(
                self.sorted[np.minimum(np.searchsorted(self._cumulative, shares * self._cumulative[-1]), last)]
            )
        below = (shares * last).astype(int)
        low, high = self.sorted[below], self.sorted[np.minimum(below + 1, last)]
        return np.asarray(low + (high - low) * (shares * last - below))

    def share_up_to(self, limits: ArrayLike) -> Floats:
        rows = np.searchsorted(self.sorted, np.asarray(limits, dtype=float), side="right")
        if self._cumulative is None:
            return np.asarray(rows / len(self.sorted))
        return np.where(rows > 0, self._cumulative[rows - 1] / self._cumulative[-1], 0.0)


def shown_quantile(value: float, share: float, rows: int, *, confidential: bool) -> float:
    """A quantile is one row's value, so a confidential report withholds it among the last few rows.

    Elsewhere it is rounded: up, so that the rounding cannot pass a gate.
    """
    if not confidential:
        return value
    return words.rounded_up(value, digits=3) if min(share, 1 - share) * rows >= SMALLEST_GROUP / 2 else np.nan
