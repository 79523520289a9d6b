"""Finding the rows that two tables of predictions share."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from regdiag.predictions import SMALLEST_GROUP, Ints, Predictions

# With less in common than this, the shared rows say little about the new test set.
SMALLEST_OVERLAP = 0.1
# Two exports of the same actuals may be rounded differently, or held in 32 bits.
SAME_ACTUAL = 1e-6


@dataclass(frozen=True)
class Match:
    """Positions of the shared rows on each side, ascending on the new one."""

    old: Ints
    new: Ints
    by: str
    revised: int


def match_rows(old: Predictions, new: Predictions) -> Match | None:
    """By id, by time and entity, or by position if every actual agrees."""
    keys = [_keys(rows) for rows in (old, new)]
    ways = {
        "id": ["id"],
        "time": ["time"],
        "time and series": ["time", "series"],
        "id and time": ["id", "time"],
        "position": ["row"],
    }
    for by, names in ways.items():
        if not all(name in side for side in keys for name in names):
            continue
        before, after = (
            pa.table({name: side[name] for name in names} | {label: side["position"]})
            for side, label in zip(keys, ("old", "new"), strict=True)
        )
        if any(table.group_by(names).aggregate([]).num_rows < table.num_rows for table in (before, after)):
            continue
        joined = after.join(before, names, join_type="inner").sort_by("new")
        old_rows, new_rows = np.asarray(joined["old"]), np.asarray(joined["new"])
        slack = np.minimum(SAME_ACTUAL * np.abs(new.actual[new_rows]), 1e-3 * new.actual.std() or np.inf)
        agree = np.abs(old.actual[old_rows] - new.actual[new_rows]) <= slack
        if by == "position" and not agree.all():
            return None
        if agree.sum() < max(SMALLEST_OVERLAP * len(new), min(SMALLEST_GROUP, len(new))):
            return None
        shared = np.flatnonzero(agree)
        # Subtracting the shared rows' figures from the whole table's must not leave a lone row.
        if new.confidential and any(0 < len(side) - len(shared) < SMALLEST_GROUP for side in (old, new)):
            shared = shared[:-SMALLEST_GROUP]
        if new.confidential and len(shared) < SMALLEST_GROUP:
            return None
        return Match(old_rows[shared], new_rows[shared], by, int((~agree).sum()))
    return None


def _keys(rows: Predictions) -> dict[str, object]:
    keys: dict[str, object] = {"position": np.arange(len(rows)), "row": rows.row_number}
    if rows.ids is not None:
        keys["id"] = rows.ids
    if rows.time is not None:
        keys["time"] = rows.time.values
    if rows.series is not None:
        keys["series"] = pa.array(rows.series.labels, pa.large_string()).take(rows.series.codes)
    return keys
