"""Finding the rows that two tables of predictions share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from regdiag.data.rows import Predictions
from regdiag.privacy.disclosure import shown_match
from regdiag.stats.numeric import Ints

# With less in common than this, the shared rows say little about the new test set.
SMALLEST_OVERLAP, FEWEST_SHARED = 0.1, 10
# Two exports of the same actuals may be rounded differently, or held in 32 bits.
SAME_ACTUAL = 1e-6
# Tried in this order. The first whose keys both tables have, and never repeat, decides.
WAYS = (("id",), ("time",), ("time", "series"), ("id", "time"), ("position",))


@dataclass(frozen=True)
class Match:
    """Positions of the shared rows on each side, ascending on the new one."""

    old: Ints
    new: Ints
    by: str
    revised: int
    # Whether every row of both tables is shared.
    is_whole: bool


def match_rows(old: Predictions, new: Predictions, *, is_one_table: bool = False) -> Match | None:
    """By id, by time and entity, or by position if every actual agrees."""
    before, after = ({"position": rows.row_number} if is_one_table else _keys(rows) for rows in (old, new))
    for names in WAYS:
        if not all(name in before and name in after for name in names):
            continue
        codes = _numbered([pa.chunked_array([before[name], after[name]]) for name in names])
        old_codes, new_codes = codes[: len(old)], codes[len(old) :]
        if max(np.bincount(old_codes).max(), np.bincount(new_codes).max()) == 1:
            row_of = np.full(codes.max() + 1, -1)
            row_of[old_codes] = np.arange(len(old))
            new_rows = np.flatnonzero(row_of[new_codes] >= 0)
            return _agreeing(old, new, row_of[new_codes[new_rows]], new_rows, " and ".join(names))
    return None


def _keys(rows: Predictions) -> dict[str, Any]:
    keys = {"position": rows.row_number}
    if rows.ids is not None:
        keys["id"] = rows.ids
    if rows.time is not None:
        keys["time"] = pa.array(rows.time.values)
    if rows.series is not None:
        keys["series"] = pa.array(rows.series.labels, pa.large_string()).take(rows.series.codes)
    return keys


def _numbered(columns: list[Any]) -> Ints:
    """One number for each distinct combination of the columns' values."""
    if len(columns) > 1:
        first, second = (_numbered([column]).astype(np.int64) for column in columns)
        return _numbered([pa.chunked_array([first * (second.max() + 1) + second])])
    return np.asarray(columns[0].combine_chunks().dictionary_encode().indices)


def _agreeing(old: Predictions, new: Predictions, old_rows: Ints, new_rows: Ints, by: str) -> Match | None:
    slack = np.minimum(SAME_ACTUAL * np.abs(new.actual[new_rows]), 1e-3 * new.actual.std() or np.inf)
    shared = np.flatnonzero(np.abs(old.actual[old_rows] - new.actual[new_rows]) <= slack)
    revised = len(new_rows) - len(shared)
    shared = shown_match(shared, old, new)
    if (by == "position" and revised) or len(shared) < max(SMALLEST_OVERLAP * len(new), min(FEWEST_SHARED, len(new))):
        return None
    return Match(old_rows[shared], new_rows[shared], by, revised, len(shared) == len(old) == len(new))
