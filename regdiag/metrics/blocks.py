"""Fixed blocks of rows, for the jackknife that gives every interval.

Leaving out a whole block at a time keeps intervals honest when errors linger in time or cluster by entity.
No block depends on the predictions, so two saved reports on one test set can be paired.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from regdiag.data.rows import Predictions
from regdiag.metrics.batches import Batch, summarised
from regdiag.metrics.survey import ENTITY, Survey, groupings
from regdiag.stats.hashing import splitmix64
from regdiag.stats.numeric import Floats, Ints
from regdiag.stats.quantiles import EXACT_ROWS, Distribution

BLOCKS = 20
# Independent rows need no long blocks, and more of them give a steadier interval.
INDEPENDENT_BLOCKS = 200
# Fewer time steps or entities than this are the fixed setting of the test, not a sample.
FEWEST_CLUSTERS = 10
FEWEST_BLOCKS = 4
# Actuals serve as a key if, on average, a row shares its own with no more rows than this, itself included.
MOST_ALIKE = 1.1


class Way(NamedTuple):
    """One way to block the rows."""

    size: int
    of: Callable[[Batch], Ints]


@dataclass(frozen=True)
class Blocks:
    # The ways that the record keeps, and those for this report's own intervals.
    shared: Mapping[str, Way]
    own: Mapping[str, Way]
    follows_position: bool = False

    @classmethod
    def of(cls, survey: Survey, batches: Sequence[Batch]) -> Self:
        rows, ways = batches[0].rows, {}
        most = survey.actual.rows // rows.smallest_group
        if survey.times and len(survey.times.repeats) >= FEWEST_CLUSTERS:
            ways["time"] = time_slices(survey.times, min(BLOCKS, most))
        if ENTITY in survey.groups and (present := survey.groups[ENTITY].rows > 0).sum() >= FEWEST_CLUSTERS:
            block = (np.cumsum(present) - 1) % min(BLOCKS, most)
            ways["entity"] = Way(
                min(BLOCKS, most, int(present.sum())), lambda one: block[groupings(one.rows)[ENTITY].codes]
            )
        elif windows := window_blocks(rows):
            ways["window"] = _by_window(*windows, min(BLOCKS, most))
        if ways := {name: way for name, way in ways.items() if way.size >= FEWEST_BLOCKS}:
            return cls(ways, ways)
        lot, lots = _by_identity, summarised(batches, lambda batch: Distribution.of(_by_identity(batch)))
        has_key = rows.ids is not None or (rows.time is not None and rows.series is not None)
        if not has_key and (lots.rows > EXACT_ROWS or lots.repeats @ lots.repeats > MOST_ALIKE * lots.rows):
            # By their values, 0/1 outcomes would fill two blocks.
            lot, lots = _by_position, summarised(batches, lambda batch: Distribution.of(_by_position(batch)))
        few, many = (_between(lots.cuts(min(count, most)), lot) for count in (BLOCKS, INDEPENDENT_BLOCKS))
        if few.size < FEWEST_BLOCKS:
            return cls({}, {})
        return cls({"rows": few}, {"independent": many}, lot is _by_position)

    @property
    def ways(self) -> dict[str, Way]:
        return {**self.shared, **self.own}

    @property
    def shape(self) -> list[int]:
        """A cell is one block of each way."""
        return [way.size for way in self.ways.values()] or [1]

    def cells(self, batch: Batch) -> Ints:
        blocks = [way.of(batch) for way in self.ways.values()] or [np.zeros(len(batch.rows), np.intp)]
        return np.asarray(np.ravel_multi_index(blocks, self.shape))

    def by_block(self, cells: Floats, way: str) -> Floats:
        """One line for each block of this way, with its cells."""
        position = list(self.ways).index(way)
        return np.moveaxis(cells.reshape(self.shape), position, 0).reshape(self.shape[position], -1)


def time_slices(times: Distribution, most: int) -> Way:
    """Runs of about equal rows. A time step is never cut in two."""
    return _between(times.cuts(most), lambda batch: batch.elapsed)


def window_blocks(rows: Predictions) -> tuple[int, int] | None:
    """For forecasts of several steps: into how many runs of cutoffs, and how many series, the rows fall apart.

    The steps after one cutoff err together, and so do windows that overlap. Few runs are told apart by series too.
    """
    if rows.origin is None:
        return None
    runs = max(int(len(rows.origin.labels) / (2 * rows.forecasts_per_actual - 1)), 1)
    return runs, 1 if runs >= FEWEST_CLUSTERS else len(rows.entities.labels)


def _by_window(runs: int, apart: int, most: int) -> Way:
    def block(batch: Batch) -> Ints:
        origin = batch.rows.origin
        assert origin is not None
        run = origin.codes.astype(np.int64) * runs // len(origin.labels)
        return np.asarray((run * apart + batch.rows.entities.codes % apart) * size // (runs * apart))

    return Way(size := min(runs * apart, most), block)


def _between(cuts: Floats, read: Callable[[Batch], Floats]) -> Way:
    return Way(len(cuts) + 1, lambda batch: np.searchsorted(cuts, read(batch)))


def _by_identity(batch: Batch) -> Floats:
    return batch.identity / 2.0**64


def _by_position(batch: Batch) -> Floats:
    return splitmix64(batch.position.astype(np.uint64)) / 2.0**64
