"""Short digests of the values used, the same whatever file they came in."""

import hashlib
import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdiag.data.rows import Category
from regdiag.data.test_set import Dataset
from regdiag.metrics.blocks import Blocks

CHUNK = 32_768


def fingerprints(dataset: Dataset, blocks: Blocks) -> tuple[str, str]:
    """One of everything used, and one of the test set alone: its keys, weights and actuals."""
    rows = dataset.rows
    order = slice(None) if rows.time else blocks.key_order
    keys = [rows.time and rows.time.values, rows.series, rows.ids, rows.weight, rows.actual]
    test = _digest([_in_order(column, order) for column in keys])
    features = [
        part
        for group in (rows.numbers, rows.categories, rows.segments)
        for item in sorted(group.items())
        for part in item
    ]
    rest = [rows.predicted, rows.lower, rows.upper, *features]
    return _digest(
        [test, dataset.missing_actuals, dataset.missing_predictions, *(_in_order(column, order) for column in rest)]
    ), test


def _in_order(column: Any, order: Any) -> Any:
    return column if column is None or isinstance(column, str) or isinstance(order, slice) else column.take(order)


def _digest(columns: list[Any]) -> str:
    digest = hashlib.sha256()
    for column in columns:
        if isinstance(column, Category):
            present = column.counts > 0
            digest.update(
                json.dumps([label for label, used in zip(column.labels, present, strict=True) if used]).encode()
            )
            digest.update((np.cumsum(present) - 1).astype("<i4")[column.codes].data)
        elif isinstance(column, pa.Array):
            whole = pa.LargeListArray.from_arrays([0, len(column)], column)
            digest.update(pc.binary_join(whole, pa.scalar("\0", column.type))[0].as_buffer())
        elif isinstance(column, np.ndarray):
            # One spelling each for zero and for missing, which have several in floating point.
            for start in range(0, len(column), CHUNK):
                digest.update(np.fmin(column[start : start + CHUNK] + 0.0, np.inf).astype("<f8", copy=False).data)
        else:
            digest.update(json.dumps(column).encode())
    return digest.hexdigest()[:16]
