"""Fixed blocks of rows, and the jackknife over them that gives every interval.

Leaving out a whole block at a time keeps intervals honest when errors linger in time or cluster by entity.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from regdiag.data.rows import SMALLEST_GROUP, Predictions
from regdiag.stats.groups import quantile_bins
from regdiag.stats.numeric import Ints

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
            ways["time"] = quantile_bins(rows.time.values, most, "down")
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


def _dealt(order: Ints, blocks: int) -> Ints:
    """Rows dealt to blocks by a fixed scramble. A random generator could change between releases of numpy."""
    scrambled = np.arange(1, len(order) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        scrambled = (scrambled ^ (scrambled >> np.uint64(shift))) * np.uint64(factor)
    block = np.empty(len(order), np.int64)
    # Few rows must be dealt evenly; many come out even by themselves.
    block[order] = (np.argsort(scrambled) if len(order) < 100_000 else scrambled >> np.uint64(32)) % blocks
    return block
