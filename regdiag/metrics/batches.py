"""Rows in batches. A summary of one reads nothing but that batch, so neither the cuts nor the order can matter."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from regdiag.data.category import Category, Selection
from regdiag.data.rows import Predictions
from regdiag.stats.hashing import Hashes, number_bits, row_hashes, text_hashes
from regdiag.stats.numeric import Floats, Ints
from regdiag.stats.summaries import Summary, merge

# A table up to this size is one batch. Past it, batches keep the work in the processor's cache.
BATCH_ROWS = 2**17


@dataclass(frozen=True)
class Batch:
    """Some of the rows, with what each row knows of the whole table."""

    rows: Predictions
    position: Ints
    # The time since the table's first, or with no time column 0.
    elapsed: Floats
    # Lags need whole stretches of a series, so they are found before the rows are cut.
    last_known: Floats

    @cached_property
    def size(self) -> Floats:
        return np.abs(self.rows.residual)

    @cached_property
    def identity(self) -> Hashes:
        """A hash of what the test set holds of each row: its keys, weight and actual."""
        rows = self.rows
        return hashed([rows.time and rows.time.values, rows.series, rows.ids, rows.weight, rows.actual], len(rows))


def partition(rows: int) -> list[Selection]:
    return [slice(start, start + BATCH_ROWS) for start in range(0, rows, BATCH_ROWS)]


def batches_of(rows: Predictions) -> list[Batch]:
    position, elapsed = (
        np.arange(len(rows)),
        np.zeros(len(rows)) if rows.time is None else rows.time.values - rows.time.values[0],
    )
    parts = partition(len(rows))
    return [Batch(rows.take(at), position[at], elapsed[at], rows.last_known[at]) for at in parts]


def summarised(batches: Iterable[Batch], summarise: Callable[[Batch], Summary]) -> Summary:
    return reduce(merge, map(summarise, batches))


def hashed(columns: Iterable[Any], rows: int) -> Hashes:
    """Of numbers, categories and Arrow text. A column may be None."""

    def bits(column: Any) -> Hashes:
        if isinstance(column, Category):
            return text_hashes(column.labels)[column.codes]
        return number_bits(column) if isinstance(column, np.ndarray) else text_hashes(column)

    return row_hashes((bits(column) for column in columns if column is not None), rows)
