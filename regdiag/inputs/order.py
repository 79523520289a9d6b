"""Putting rows in time order, such that the file's order leaves no trace."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Rows
from regdiag.data.timeline import DAY, Timeline
from regdiag.errors import InputError
from regdiag.inputs.arrow import Times, counted_times, typed_times
from regdiag.inputs.columns import as_labels, is_mostly_distinct, numbers_if_any
from regdiag.inputs.roles import free_columns, time_candidates
from regdiag.inputs.table import Table
from regdiag.stats.numeric import Ints, is_whole

# A clock change or a late correction repeats a few keys. More than this share means that a key is missing.
STRAY_REPEATS = 0.01
# Dates that more of the rows lack may be those of some event, such as a cancellation.
MOST_UNDATED = 0.2
TELLING_ROWS = 5_000
FIRST_AND_LAST_YEAR = (-62_135_000_000, 253_402_000_000)


def read_time(table: Table, rows: Ints, settings: Resolved) -> tuple[Timeline | None, list[str]]:
    """The times of these rows, not yet sorted, or a remark on why there are none."""
    candidates = list(filter(None, [settings.time])) if settings.time is not None else time_candidates(table, settings)
    if len(candidates) != 1:
        why = f"{words.listing(candidates)} could each be the time column" if candidates else "There is no time column"
        usual = "date", "time", "datetime", "timestamp"
        likely = (one for one in free_columns(table, settings) if one.lower() in usual)
        unread = [name for name in likely if table.kind(name) == "text"]
        if unread and not candidates and settings.time is None:
            fact = f'Column "{unread[0]}" cannot be read as times, so nothing is judged over time.'
            return None, [f"{fact} Give its spelling with --date-format."]
        return None, [f"{why}, so nothing is judged over time." + (" Name one with --time." if candidates else "")]
    name, scored = candidates[0], table.take(rows)
    time = timeline(scored, name)
    if not (missing := np.isnan(time.values)).any():
        return time, []
    fact = f'Column "{name}" has no time in {words.count(int(missing.sum()), "row")}'
    if settings.time is None and missing.mean() > MOST_UNDATED:
        return None, [f"{fact}, so nothing is judged over time. If it does order the rows, name it with --time."]
    if missing.all():
        raise InputError(f'{fact}, which is all of them. Name another, or score without time order with --time "".')
    # A moment after all others keeps them last, and out of every real step.
    values = np.where(missing, np.nanmax(time.values) + (DAY if time.is_calendar else 1), time.values)
    offsets = None if time.utc_offset is None else np.where(missing, 0, time.utc_offset)
    they_are = "It is" if missing.sum() == 1 else "They are"
    remark = f"{fact}. {they_are} scored, and left out of what is judged over time."
    return replace(time, values=values, utc_offset=offsets, known=~missing), [remark]


def timeline(table: Table, name: str) -> Timeline:
    steps = None if table.spelling.date_format else numbers_if_any(replace(table, categorical=frozenset()), name)
    times: Times | None = None
    if steps is None:
        with table.explaining(name):
            times = table.times(name)
            if ((times.values < FIRST_AND_LAST_YEAR[0]) | (times.values > FIRST_AND_LAST_YEAR[1])).any():
                raise InputError(f'Column "{name}" has times outside the years 1 to 9998. Correct them.')
    elif is_whole(steps) and not ((steps < 18_000_000) | (steps > 22_000_000)).any():
        days = pd.to_datetime(pd.Series(steps).astype("Int64").astype(str), format="%Y%m%d", errors="coerce")
        # 20240102 is a date, unless its neighbours are not.
        times = typed_times(pa.array(days)) if days.isna().sum() == np.isnan(steps).sum() else None
    else:
        times = counted_times(name, steps)
    if times is None:
        assert steps is not None
        return Timeline(name, steps, is_calendar=False)
    return Timeline(name, times.values, is_calendar=True, utc_offset=times.utc_offset)


def time_order(rows: Rows) -> Ints | None:
    """Positions by time and series, with ties settled by the values. None if the rows are in that order."""
    assert rows.time is not None
    times = rows.time.values
    if (np.diff(times) > 0).all():
        return None
    series = [] if rows.series is None else [rows.series.codes]
    order = np.lexsort([*series, times])
    if not _tied([times, *series], order).any():
        return order
    ids = [] if rows.ids is None else [np.asarray(pc.rank(rows.ids, tiebreaker="dense"))]
    weight = [] if rows.weight is None else [rows.weight]
    keys = [times, *series, *ids, rows.actual, *weight, *rows.forecasts.values()]
    return _sorted_by(keys, order, len(series) + 1)


def feature_order(rows: Rows) -> Ints | None:
    """Positions that put rows alike in time, series, actual and prediction in the order of their features."""
    if rows.time is None or rows.ids is not None:
        return None
    series = [] if rows.series is None else [rows.series.codes]
    keys = [rows.time.values, rows.actual, next(iter(rows.forecasts.values())), *series]
    tied = _tied(keys, slice(None))
    categories = {**rows.categories, **rows.segments}
    features = {**rows.numbers, **{f"{name} level": category.codes for name, category in categories.items()}}
    if not features or not tied.any():
        return None
    content = pd.util.hash_pandas_object(pd.DataFrame(dict(sorted(features.items())), copy=False), index=False)
    return np.lexsort([content.to_numpy(), _runs(tied)])


def _sorted_by(keys: list[np.ndarray], order: Ints, settled_keys: int) -> Ints:
    """Finish a sort by the later keys. Only tied rows are sorted again, and after the actual those are few."""
    for count in range(settled_keys, len(keys)):
        tied = _tied(keys[:count], order)
        within = np.flatnonzero(np.append(tied, False) | np.append(False, tied))
        group = _runs(tied)[within]
        order[within] = order[within][np.lexsort([keys[count][order[within]], group])]
    return order


def _tied(keys: list[np.ndarray], order: Ints | slice) -> np.ndarray:
    return np.asarray(np.logical_and.reduce([np.diff(key[order]) == 0 for key in keys]))


def _runs(tied: np.ndarray) -> Ints:
    """A number for each row, shared by neighbours that are tied."""
    return np.cumsum(np.append(False, ~tied))


def repeated_keys(table: Table, positions: Ints, rows: Rows, settings: Resolved) -> list[str]:
    """Refuse series with two rows at one time if a column tells them apart. Otherwise remark on them."""
    if rows.time is None:
        return []
    if rows.series is None:
        return [] if rows.is_series or rows.ids is not None else [_shared_times(table, positions, rows, settings)]
    tied = _tied([rows.time.values, rows.series.codes], slice(None))
    tied[max(rows.time.dated - 1, 0) :] = False
    if not tied.any():
        return []
    keys = words.listing([rows.time.name, *settings.entity, *filter(None, [settings.horizon])])
    fact = f"{words.count(int(tied.sum()), 'row')} repeat the {keys} of another"
    if tied.mean() > STRAY_REPEATS:
        key = _runs(tied)
        if apart := [name for name in free_columns(table, settings) if _tells_apart(table, name, positions, key)]:
            first = replace(rows, ids=None, smallest_group=1).name(int(np.argmax(tied)))
            names = words.listing(f'"{name}"' for name in apart)
            raise InputError(
                f"{fact} (first {first}). They differ in {names}. Name that with --horizon if it counts the steps"
                " ahead, add it with --entity, or keep one value with --where."
            )
    return [f"{fact}. All are scored; check for a join that doubled them."]


def _shared_times(table: Table, positions: Ints, rows: Rows, settings: Resolved) -> str:
    time, first = rows.timeline, slice(TELLING_ROWS)
    repeats = words.count(time.dated - int(time.step[time.dated - 1]) - 1, "row repeats", "rows repeat")
    fact = f"{repeats} the {time.name} of another"
    start = table.take(np.sort(positions[first]))
    order = np.argsort(np.argsort(positions[first]))
    names = [
        name
        for name in free_columns(table, settings)
        if start.kind(name) == "text" and _tells_apart(start, name, order, time.step[first])
    ]
    way_out = (
        f'"{names[0]}" tells them apart: name it with --entity if it marks series'
        if names
        else "If they are series, name what tells them apart with --entity"
    )
    return f"{fact}, so no forecast is compared with the last actual. {way_out}."


def _tells_apart(table: Table, name: str, positions: Ints, key: Ints) -> bool:
    if table.kind(name) == "other" or is_mostly_distinct(table, name, positions):
        return False
    values = numbers_if_any(table, name)
    if values is not None and not is_whole(values):
        return False
    category = as_labels(table, name, positions)
    return bool(pd.Index(key * len(category.labels) + category.codes).is_unique)
