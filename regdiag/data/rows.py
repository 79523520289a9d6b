"""The one checked table that every input becomes and every analysis reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from typing import Any

import numpy as np

from regdiag.stats.numeric import Floats, Ints, Mask

Selection = Ints | Mask

MISSING, MERGED = "(missing)", "(merged levels)"
# In a confidential report, no figure or level describes fewer rows than this.
SMALLEST_GROUP = 10
# A prediction this close to its actual differs only in the last digits that floating point holds.
LAST_DIGITS = 1e-14
DAY = 86_400
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Category:
    """A column of labels. Missing values form the level `MISSING`. After `take`, a level may have no rows."""

    codes: Ints
    labels: tuple[str, ...]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.labels))

    def take(self, rows: Selection) -> Category:
        return Category(self.codes[rows], self.labels)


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
        return replace(
            self, values=self.values[rows], utc_offset=_taken(self.utc_offset, rows), known=_taken(self.known, rows)
        )


@dataclass(frozen=True)
class Predictions:
    """The scored rows. Actuals and predictions are finite, and weights positive.

    With a time column the rows are sorted by time and then series, whatever the file's order was.
    Without one they are in the file's order, which no verdict or cause may rely on.
    """

    actual: Floats
    predicted: Floats
    row_number: Ints
    weight: Floats | None = None
    time: Timeline | None = None
    # The entity columns and the horizon, crossed. A series has at most one row at each time.
    series: Category | None = None
    entity: Category | None = None
    horizon: Ints | None = None
    # An Arrow array of text, which stays compact at millions of rows.
    ids: Any = None
    segments: Mapping[str, Category] = field(default_factory=dict)
    # The segments that gates must hold in, with every level as given: also small ones, and those never predicted.
    gated: Mapping[str, Category] = field(default_factory=dict)
    # The features. Numbers are NaN where missing; a column of a few whole numbers is in both.
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    categories: Mapping[str, Category] = field(default_factory=dict)
    lower: Floats | None = None
    upper: Floats | None = None
    # How wide each row's error is meant to be, up to a factor: from a WLS or GLM fit, or for counts.
    expected_spread: Floats | None = None
    training: Training | None = None
    unit: str | None = None
    confidential: bool = False

    def __len__(self) -> int:
        return len(self.actual)

    @cached_property
    def residual(self) -> Floats:
        """Actual minus predicted, with rounding noise as exactly 0."""
        residual = self.actual - self.predicted
        residual[np.abs(residual) < LAST_DIGITS * np.abs(self.actual)] = 0
        return residual

    @cached_property
    def scaled_residual(self) -> Floats:
        """The residual over its expected spread, which a sound model leaves even."""
        return self.residual if self.expected_spread is None else self.residual / self.expected_spread

    @cached_property
    def by_prediction(self) -> Ints:
        """Row positions from the lowest prediction to the highest."""
        return np.argsort(self.predicted)

    @cached_property
    def by_series(self) -> Ints:
        """Row positions series by series, each in time order."""
        return np.arange(len(self)) if self.series is None else np.argsort(self.series.codes, kind="stable")

    @cached_property
    def series_in_order(self) -> Ints | None:
        """The series of each row along `by_series`."""
        return None if self.series is None else self.series.codes[self.by_series]

    @cached_property
    def is_series(self) -> bool:
        """Whether each row has one row before it in time, so that lags mean something."""
        time = self.time
        return time is not None and (self.series is not None or int(time.step[time.dated - 1]) + 1 == time.dated)

    @property
    def dated(self) -> Predictions:
        """Without the rows that lack a time, if there is a time column. Whatever rests on time reads these."""
        return self if self.time is None or self.time.dated == len(self) else self._with_a_time

    @cached_property
    def _with_a_time(self) -> Predictions:
        assert self.time is not None
        return self.take(np.arange(self.time.dated)) if self.time.dated else replace(self, time=None)

    @cached_property
    def is_sparse_counts(self) -> bool:
        """Whole numbers from zero up, a fifth or more of them zero."""
        actual = self.actual
        return bool(actual.min() == 0 < actual.max() and np.mean(actual == 0) >= 0.2 and not (actual % 1).any())

    def name(self, row: int) -> str:
        """What the user would call this row: its id, its time and series, or its number in the table."""
        if self.ids is not None:
            return str(self.ids[int(row)].as_py())
        if self.time is None or row >= self.time.dated:
            return f"row {self.row_number[row]}"
        series = "" if self.series is None else f", {self.series.labels[self.series.codes[row]]}"
        return self.time.label(row) + series

    def take(self, rows: Selection) -> Predictions:
        """Some of the rows. Positions must ascend, so that time order holds."""
        positions = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        arrays = ("actual", "predicted", "row_number", "weight", "horizon", "lower", "upper", "expected_spread")
        columns: dict[str, Any] = {
            name: _taken(getattr(self, name), positions) for name in (*arrays, "time", "series", "entity", "ids")
        }
        for group in ("segments", "gated", "numbers", "categories"):
            columns[group] = {name: column.take(positions) for name, column in getattr(self, group).items()}
        return replace(self, **columns)

    def kept_for_later(self) -> Predictions:
        """Without the features, and with copies of the numbers, which may be views of the caller's table."""
        copies: dict[str, Any] = {
            name: values.copy()
            for name in ("actual", "predicted", "weight")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, **copies, numbers={}, categories={}, lower=None, upper=None, training=None)


@dataclass(frozen=True)
class Training:
    """What the model learned from: the finite actuals, and the features that the scored rows also have."""

    actual: Floats
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    categories: Mapping[str, Category] = field(default_factory=dict)
    weight: Floats | None = None

    @property
    def mean(self) -> float:
        return float(np.average(self.actual, weights=self.weight))


def _taken(column: Any, rows: Selection) -> Any:
    return None if column is None else column.take(np.flatnonzero(rows) if rows.dtype == np.bool_ else rows)
