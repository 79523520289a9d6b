"""Fixed blocks of rows, and the jackknife over them that gives every interval.

Leaving out a whole block at a time keeps intervals honest when errors linger in time or cluster by entity.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from regdiag.predictions import SMALLEST_GROUP, Floats, Ints, Predictions

BLOCKS = 20
# Independent rows need no long blocks, and more of them give a steadier interval.
INDEPENDENT_BLOCKS = 200
# Fewer time steps or entities than this are the fixed setting of the test, not a sample.
FEWEST_CLUSTERS = 10
FEWEST_BLOCKS = 4


@dataclass(frozen=True)
class Blocks:
    rows: Predictions

    @cached_property
    def key_order(self) -> Ints:
        """Row positions in an order that two models' files on one test set share."""
        if self.rows.time is not None:
            return np.arange(len(self.rows))
        keys: list[np.ndarray] = [self.rows.actual]
        keys += [] if self.rows.series is None else [self.rows.series.codes]
        keys += [] if self.rows.ids is None else [np.asarray(pc.rank(self.rows.ids, tiebreaker="dense"))]
        return np.lexsort(keys)

    @cached_property
    def shared(self) -> dict[str, Ints]:
        """Each way of blocking the rows. None depends on the predictions, so saved reports can be paired."""
        rows, ways = self.rows, {}
        most = min(BLOCKS, self._most)
        if rows.time is not None and rows.time.step[-1] + 1 >= FEWEST_CLUSTERS:
            ways["time"] = equal_spans(rows.time.step, most)
        if rows.entity is not None and np.count_nonzero(rows.entity.counts) >= FEWEST_CLUSTERS:
            ways["entity"] = (np.cumsum(rows.entity.counts > 0) - 1)[rows.entity.codes] % most
        ways = {name: block for name, block in ways.items() if block.max() + 1 >= FEWEST_BLOCKS}
        return ways or ({"rows": _dealt(self.key_order, most)} if most >= FEWEST_BLOCKS else {})

    @cached_property
    def own(self) -> dict[str, Ints]:
        """The blocks for this report's own intervals, which the order of equal actuals in the file cannot change."""
        if "rows" not in self.shared:
            return self.shared
        order = np.lexsort([self.rows.predicted, self.rows.actual])
        return {"independent": _dealt(order, min(INDEPENDENT_BLOCKS, self._most))}

    @property
    def _most(self) -> int:
        return len(self.rows) // SMALLEST_GROUP if self.rows.confidential else len(self.rows)


def equal_spans(step: Ints, spans: int) -> Ints:
    """Numbers from 0 for up to `spans` runs with about equal rows. A time step is never cut in two."""
    starts = np.unique(np.searchsorted(step, step[np.arange(spans) * len(step) // spans]))
    return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(step)))


def _dealt(order: Ints, blocks: int) -> Ints:
    """Rows dealt to blocks by a fixed scramble. A random generator could change between releases of numpy."""
    scrambled = np.arange(1, len(order) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        scrambled = (scrambled ^ (scrambled >> np.uint64(shift))) * np.uint64(factor)
    block = np.empty(len(order), np.int64)
    # Few rows must be dealt evenly; many come out even by themselves.
    block[order] = (np.argsort(scrambled) if len(order) < 100_000 else scrambled >> np.uint64(32)) % blocks
    return block


def without_each(sums: Floats) -> Floats:
    """For each block on the last axis, the sum of the others. Subtracting from the total would lose small ones."""
    return np.asarray(sums @ (1 - np.eye(sums.shape[-1])))


def standard_error(left_out: ArrayLike) -> float:
    """From the values, or their shifts, with each block left out in turn."""
    values = np.asarray(left_out, dtype=float)
    return math.hypot(*(values - values.mean())) * math.sqrt(1 - 1 / len(values))


def t_quantile(degrees: float, chance: float = 0.05) -> float:
    return float(stdtrit(degrees, 1 - chance / 2))
