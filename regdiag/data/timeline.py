"""The time of each row."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property

import numpy as np

from regdiag.data.category import Selection
from regdiag.stats.numeric import Floats, Ints, Mask

DAY = 86_400
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Timeline:
    """When each row happened, in ascending order: seconds since 1970 in UTC, or plain step numbers."""

    name: str
    values: Floats
    is_calendar: bool
    utc_offset: Floats | None = None
    # Which rows have a time, if some lack one. Those come last, at a moment that is only a stand-in.
    known: Mask | None = None

    @cached_property
    def dated(self) -> int:
        """How many rows have a time."""
        return len(self.values) if self.known is None else int(self.known.sum())

    @cached_property
    def local(self) -> Floats:
        """What the clock on the wall showed, which is what hours and weekdays follow."""
        return self.values if self.utc_offset is None else self.values + self.utc_offset

    @cached_property
    def step(self) -> Ints:
        """The number of each row's time among the distinct times, from 0."""
        return np.cumsum(np.diff(self.values, prepend=self.values[:1]) != 0)

    @cached_property
    def _resolution(self) -> int:
        return next((unit for unit in (DAY, 60) if not (self.local % unit).any()), 1)

    def moment(self, row: int) -> datetime:
        """The row's date and time, with a zone only if the table had one."""
        instant = EPOCH + timedelta(seconds=float(self.values[row]))
        if self.utc_offset is None:
            return instant.replace(tzinfo=None)
        return instant.astimezone(timezone(timedelta(seconds=float(self.utc_offset[row]))))

    def exact(self, row: int) -> str | float:
        """The ISO time or the step number, for programs."""
        return self.moment(row).isoformat() if self.is_calendar else float(self.values[row])

    def label(self, row: int) -> str:
        """The time for readers, no finer than the column itself."""
        if row >= self.dated:
            return ""
        if not self.is_calendar:
            return f"{self.values[row]:.15g}"
        return self.moment(row).isoformat(" ")[: {DAY: 10, 60: 16, 1: 19}[self._resolution]]

    def take(self, rows: Selection) -> Timeline:
        parts = {name: getattr(self, name) for name in ("values", "utc_offset", "known")}
        return replace(self, **{name: part[rows] for name, part in parts.items() if part is not None})
