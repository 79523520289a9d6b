"""Counting the steps of a series, whatever its frequency: fixed lengths, months, or working days and hours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regdiag.data.timeline import DAY, Timeline
from regdiag.stats.numeric import Floats, Ints, Mask

WEEK, MONTH = 7 * DAY, 30.4 * DAY
# A calendar is closed at the times of the week that it never uses, if it is open on so many days.
OPEN_DAYS = 5
# When it also has this much of its slots, the others are holidays.
FULL = 0.9
# Times that seldom lie one step apart have no frequency, and are counted as they come.
REGULAR = 0.2


@dataclass(frozen=True)
class Steps:
    """A grid on which the times lie: `size` apart from `start`, in seconds, months or plain numbers."""

    start: float
    size: float
    in_months: bool = False
    is_local: bool = True
    # Which slots of the week are used, if not all.
    open_slots: Ints | None = None
    # Every slot that counts, where no rule gives them.
    slots: Floats | None = None

    @classmethod
    def of(cls, time: Timeline, series: Ints, cutoff: Timeline | None = None, step: float | None = None) -> Self:
        """From the gaps within each series. Those may be several steps, so cutoffs or a known step count too."""
        local = np.append(time.local, [] if cutoff is None else cutoff.local)
        series = series if cutoff is None else np.tile(series, 2)
        known = ~np.isnan(local)
        gaps = gaps_within(local[known], series[known])
        is_finer = step is not None and step < 0.6 * gaps.min(initial=np.inf)
        gaps = np.append(gaps, step or 0) if is_finer else gaps
        distinct, size = np.unique(local[known]), float(gaps.min()) if len(gaps) else 1.0
        if time.is_calendar and size >= 28 * DAY and (gaps % WEEK).any():
            months = _months(local[known])
            return cls(
                float(months.min()),
                float(
                    np.gcd.reduce(np.append(gaps_within(months, series[known]), round(size / MONTH)).astype(np.int64))
                    or 1
                ),
                True,
            )
        steps = cls(float(distinct[0]), size, is_local=not time.is_calendar or size >= DAY)
        if len(gaps) and (
            np.mean(np.isclose(gaps, size)) < REGULAR and not np.allclose(gaps / size, np.round(gaps / size))
        ):
            return replace(steps, size=0, is_local=True, slots=distinct)
        per_week, weekdays = WEEK / size, len(np.unique(distinct // DAY % 7))
        used = np.unique(replace(steps, is_local=True).of_values(distinct) % per_week).astype(np.int64)
        if (
            not time.is_calendar
            or per_week % 1
            or weekdays < OPEN_DAYS
            or len(used) == per_week
            or np.ptp(distinct) < 2 * WEEK
        ):
            return steps
        steps = replace(steps, open_slots=used, is_local=True)
        filled = np.unique(steps.of_values(distinct))
        return replace(steps, slots=filled) if len(filled) >= FULL * (np.ptp(filled) + 1) else steps

    def position(self, time: Timeline) -> Floats:
        """Of the last step at or before each time."""
        return self.of_values(time.local if self.is_local else time.values)

    def between(self, cutoff: Timeline, time: Timeline) -> Floats:
        """Series may keep different days, such as weeks that end on Saturday or on Sunday."""
        if self.in_months or self.open_slots is not None or self.slots is not None:
            return self.position(time) - self.position(cutoff) + self._is_early(cutoff, time)
        later, earlier = (one.local if self.is_local else one.values for one in (time, cutoff))
        return np.asarray(np.ceil(np.round((later - earlier) / self.size, 6)))

    def _is_early(self, cutoff: Timeline, time: Timeline) -> Floats:
        """Whether the cutoff falls before its month's own step, and by more than a weekend could move either."""
        if not self.in_months:
            return np.zeros(len(time.values))
        is_on_grid = (_months(cutoff.local) - self.start) % self.size == 0
        (cut, is_cut_last), (day, is_last) = _day_of_month(cutoff.local), _day_of_month(time.local)
        return np.where(is_on_grid & ~is_cut_last & (cut < np.where(is_last, 28, day) - 3), 1.0, 0.0)

    def of_values(self, values: Floats) -> Floats:
        if self.size:
            values = np.floor(np.round(((_months(values) if self.in_months else values) - self.start) / self.size, 6))
        if self.open_slots is not None:
            weeks, slot = np.divmod(values, WEEK / self.size)
            values = weeks * len(self.open_slots) + np.searchsorted(self.open_slots, slot, side="right") - 1
        if self.slots is None:
            return values
        # Outside the known slots, every step counts.
        beyond = (np.minimum(values - self.slots[0] + 1, 0) + np.maximum(values - self.slots[-1], 0)) * (self.size > 0)
        return np.asarray(np.searchsorted(self.slots, values, side="right") - 1 + beyond)


def gaps_within(values: Floats, series: Ints) -> Floats:
    order = np.lexsort([values, series])
    gaps = np.diff(values[order])[np.diff(series[order]) == 0]
    return np.asarray(gaps[gaps > 0])


def _dates(local: Floats) -> np.ndarray:
    return (np.nan_to_num(local) // DAY).astype(np.int64).astype("datetime64[D]")


def _months(local: Floats) -> Floats:
    return np.where(np.isnan(local), np.nan, _dates(local).astype("datetime64[M]").astype(np.int64))


def _day_of_month(local: Floats) -> tuple[Ints, Mask]:
    """From 0, and whether it is the last."""
    months = (dates := _dates(local)).astype("datetime64[M]")
    return (dates - months).astype(np.int64), (dates + 1).astype("datetime64[M]") != months
