"""The cycles of the calendar, as groupings of the rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regdiag.causes.columns import Grouping
from regdiag.data.rows import DAY, Predictions
from regdiag.stats.numeric import Ints

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# What happened once is an episode. A pattern repeats only if the table spans about two of its periods.
LEAST_PERIODS = 1.9
# Few test sets hold two years, and one is enough for the seasons to be the likeliest reading of a pattern by month.
LEAST_YEARS = 0.95
# Step numbers carry no calendar, so the usual periods are tried: quarters, weekdays, months and hours.
STEP_PERIODS = (4, 7, 12, 24)
# Such a period is only a guess, so it must be seen more often.
LEAST_STEP_PERIODS = 4


@dataclass(frozen=True)
class Cycle:
    grouping: Grouping
    period: float
    least_periods: float = LEAST_PERIODS


def _position(length: float, count: int, start: int, rows: Predictions) -> Ints:
    return (np.floor(rows.timeline.local / length).astype(np.int64) + start) % count


def _month(rows: Predictions) -> Ints:
    return rows.timeline.local.astype(np.int64).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12


HOURS = Cycle(Grouping("hour", tuple(map(str, range(24))), partial(_position, 3600, 24, 0)), DAY)
CALENDAR = [
    HOURS,
    # 1 January 1970 was a Thursday.
    Cycle(Grouping("weekday", WEEKDAYS, partial(_position, DAY, 7, 3)), 7 * DAY),
    Cycle(Grouping("month", MONTHS, _month), 365 * DAY, LEAST_YEARS),
]
STEPS = [
    Cycle(Grouping(f"step in a cycle of {size}", tuple(map(str, range(size))), partial(_position, 1, size, 0)), size)
    for size in STEP_PERIODS
]


def cycles(rows: Predictions) -> list[Cycle]:
    """The cycles that these rows go through often enough."""
    if rows.time is None or np.abs(rows.time.values[[0, -1]]).max() > 2**53:
        return []
    span = rows.time.values[-1] - rows.time.values[0]
    if rows.time.is_calendar:
        return [cycle for cycle in CALENDAR if span >= cycle.least_periods * cycle.period]
    return [cycle for cycle in STEPS if min(span, rows.time.step[-1]) >= LEAST_STEP_PERIODS * cycle.period]
