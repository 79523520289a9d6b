"""The checked rows that every input becomes and every analysis reads."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from regdiag.data.category import WITHHELD, Category, Selection
from regdiag.data.claim import Claim
from regdiag.data.timeline import Timeline
from regdiag.losses import Loss, Pinball, difference
from regdiag.stats.lags import has_memory, latest_known
from regdiag.stats.numeric import Floats, Ints, Mask


@dataclass(frozen=True, kw_only=True)
class Rows:
    """A test set's rows. Actuals are finite, and weights positive.

    With a time column the rows are sorted by time and then series, whatever the file's order was.
    Without one they are in the file's order, which no cause may rely on.
    """

    actual: Floats
    row_number: Ints
    weight: Floats | None = None
    # The years or trials behind each row. Its actual and predictions are then rates, and its weight includes this.
    exposure: Floats | None = None
    time: Timeline | None = None
    # The entity columns and the horizon, crossed. A series has at most one row at each time.
    series: Category | None = None
    entity: Category | None = None
    horizon: Ints | None = None
    # In a backtest of several steps, the rows that were forecast from one cutoff.
    origin: Category | None = None
    # In any backtest, the series' actual at the cutoff, or NaN.
    at_cutoff: Floats | None = None
    # Where windows overlap, each actual is predicted several times.
    forecasts_per_actual: float = 1.0
    # An Arrow array of text, which stays compact at millions of rows.
    ids: Any = None
    # Each column of predictions, or of an interval's ends, with its gaps.
    forecasts: Mapping[str, Floats] = field(default_factory=dict)
    segments: Mapping[str, Category] = field(default_factory=dict)
    # The segments that gates must hold in, with every level as given: also small ones, and those never predicted.
    gated: Mapping[str, Category] = field(default_factory=dict)
    # The features. Numbers are NaN where missing; a column of a few whole numbers is in both.
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    categories: Mapping[str, Category] = field(default_factory=dict)
    training: Training | None = None
    unit: str | None = None
    # No figure may describe fewer rows than this.
    smallest_group: int = 1

    def __len__(self) -> int:
        return len(self.actual)

    @property
    def timeline(self) -> Timeline:
        """The time column, for code that runs only when there is one."""
        assert self.time is not None
        return self.time

    @cached_property
    def exposures(self) -> Floats:
        return np.ones(len(self)) if self.exposure is None else self.exposure

    @cached_property
    def entities(self) -> Category:
        """Without an entity column, all rows are one."""
        return self.entity or Category(np.zeros(len(self), np.int8), ("",))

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
    def dated(self) -> Self:
        """Without the rows that lack a time, if there is a time column. Whatever rests on time reads these."""
        return self if self.time is None or self.time.dated == len(self) else self._with_a_time

    @cached_property
    def _with_a_time(self) -> Self:
        return self.take(np.arange(self.timeline.dated)) if self.timeline.dated else replace(self, time=None)

    @cached_property
    def is_sparse_counts(self) -> bool:
        """Whole numbers from zero up, a fifth or more of them zero."""
        actual = self.actual if self.exposure is None else np.round(self.actual * self.exposure, 9)
        return bool(actual.min() == 0 < actual.max() and np.mean(actual == 0) >= 0.2 and not (actual % 1).any())

    @cached_property
    def last_known(self) -> Floats:
        """The latest actual of the same entity that was known when each row was predicted, or NaN."""
        rows, known = self.dated, np.full(len(self), np.nan)
        if self.at_cutoff is not None:
            return self.at_cutoff
        if self.is_series and rows.series is None:
            known[1 : len(rows)] = rows.actual[:-1]
        elif self.is_series and rows.time is not None:
            known[: len(rows)] = latest_known(rows.actual, rows.entities.codes, rows.time.step)
        return known

    def is_horizon(self, column: Category) -> bool:
        if self.horizon is None:
            return False
        steps = np.array([max(int(label), 1) if label.isdigit() else 0 for label in column.labels])
        return np.array_equal(steps[column.codes], self.horizon)

    def name(self, row: int) -> str:
        """What the user would call this row: its id, its time and series, or its number in the table."""
        if self.smallest_group > 1:
            return WITHHELD
        if self.ids is not None:
            return str(self.ids[int(row)].as_py())
        if self.time is None or row >= self.time.dated:
            return f"row {self.row_number[row]}"
        series = "" if self.series is None else f", {self.series.labels[self.series.codes[row]]}"
        return self.time.label(row) + series

    def without(self, names: Collection[str], *groups: str) -> Self:
        kept: Any = {kind: {key: one for key, one in vars(self)[kind].items() if key not in names} for kind in groups}
        return replace(self, **kept)

    def take(self, rows: Selection) -> Self:
        """Some of the rows. Positions must ascend, so that time order holds."""
        rows = np.flatnonzero(rows) if isinstance(rows, np.ndarray) and rows.dtype == np.bool_ else rows
        return replace(self, **{part.name: _taken(getattr(self, part.name), rows) for part in fields(self)})


@dataclass(frozen=True, kw_only=True)
class Predictions(Rows):
    """The rows that one forecast scores. Its predictions are finite."""

    predicted: Floats
    # The predicted quantiles by level, and the ends of each central interval by the percentage that it should hold.
    quantiles: Mapping[float, Floats] = field(default_factory=dict)
    intervals: Mapping[float, tuple[Floats, Floats]] = field(default_factory=dict)
    # How wide each row's error is meant to be, up to a factor: from a fit or an interval, or for counts.
    expected_spread: Floats | None = None
    claim: Claim = field(default_factory=Claim)

    @property
    def loss(self) -> Loss:
        return self.claim.loss

    def losses(self, predicted: Floats | None = None) -> Floats:
        """Each row's loss, perhaps at other predictions. Several quantiles move together, and share it."""
        predicted = self.predicted if predicted is None else predicted
        if self.claim.quantile and self.quantiles:
            return self.pinball(predicted - self.predicted)
        return self.loss(self.actual, predicted)

    @property
    def all_quantiles(self) -> dict[float, Floats]:
        """With the prediction itself, if it is one."""
        return {**self.quantiles, **({self.claim.quantile.level: self.predicted} if self.claim.quantile else {})}

    def pinball(self, shift: Floats | float = 0.0) -> Floats:
        given = self.all_quantiles
        return np.asarray(sum(Pinball(level)(self.actual, given[level] + shift) for level in given) / len(given))

    @cached_property
    def residual(self) -> Floats:
        """Actual minus predicted, in the target's unit, as readers are shown it."""
        return difference(self.actual, self.predicted)

    @cached_property
    def diagnostic_residual(self) -> Floats:
        """What the checks test: a sound model leaves it centred and even."""
        if family := self.claim.family:
            residual_of = family.quantile_residual if self.claim.has_distribution else family.pearson_residual
            return residual_of(self.actual, self.predicted, self.exposures)
        residual = self.residual if self.expected_spread is None else self.residual / self.expected_spread
        return residual - residual.mean() if self.claim.quantile else residual

    def working(self, predicted: Floats | None = None) -> tuple[Floats, Floats]:
        """The residual and the weights on which least squares finds what would lower the loss."""
        predicted, loss = self.predicted if predicted is None else predicted, self.claim.working
        weight = np.ones(len(self)) if self.weight is None else self.weight / self.weight.mean()
        curvature = loss.curvature(predicted)
        return loss.working_residual(self.actual, predicted), weight if curvature is None else weight * curvature

    @cached_property
    def is_ruled_out(self) -> Mask:
        """The few predictions that the family rules out. They fail the check of bounds, and must not sway others."""
        if self.claim.family and 0 < self.claim.impossible < len(self) / 10:
            return self.claim.family.cannot_predict(self.actual, self.predicted)
        return np.zeros(len(self), bool)

    @cached_property
    def is_certain(self) -> Mask:
        """Rows whose prediction is all but always exact, as zero is for solar power at night. They test no quantile."""
        exact = self.residual == 0
        values, hits = np.unique(self.predicted[exact], return_counts=True)
        among = np.isin(self.predicted, values)
        rows = np.bincount(np.searchsorted(values, self.predicted[among]), minlength=len(values))
        return np.isin(self.predicted, values[(hits >= 0.99 * rows) & (rows >= 10)])

    @cached_property
    def has_coarse_quantiles(self) -> bool:
        """Quantiles of counts, or of values that are often certain. Their piles and their widths say little."""
        ends = self.intervals.get(max(self.intervals, default=0))
        is_narrow = ends is not None and np.mean(ends[0] == ends[1]) > 0.05
        return bool(is_narrow or (self.claim.quantile and np.mean(self.residual == 0) > 0.05))

    def misses_linger(self, sides: Floats) -> bool:
        """Whether an actual's side of its quantile foretells the next. The error itself also follows the spread."""
        order = self.by_series[~self.is_certain[self.by_series]]
        return len(order) > 0 and has_memory(sides[order])

    @cached_property
    def by_prediction(self) -> Ints:
        """Row positions from the lowest prediction to the highest."""
        return np.argsort(self.predicted)

    def is_covered(self, coverage: float) -> Mask:
        """Whether each actual lies inside that interval. A row without one is not covered."""
        lower, upper = self.intervals[coverage]
        return (lower <= self.actual) & (self.actual <= upper)

    def with_predictions_of(self, other: Predictions, rows: Selection) -> Predictions:
        """Another forecast, whose `rows` are these."""
        names = "predicted", "quantiles", "intervals", "expected_spread", "exposure", "claim"
        return replace(self, **{name: _taken(getattr(other, name), rows) for name in names})

    def kept_for_later(self) -> Predictions:
        """Without the features, and with copies of the numbers, which may be views of the caller's table."""
        names = "actual", "predicted", "weight", "exposure", "quantiles", "intervals"
        copies: dict[str, Any] = {name: deepcopy(getattr(self, name)) for name in names}
        return replace(self, **copies, numbers={}, categories={}, training=None)


@dataclass(frozen=True)
class Training:
    """What the model learned from: the finite actuals, and the features that the scored rows also have."""

    actual: Floats
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    categories: Mapping[str, Category] = field(default_factory=dict)
    weight: Floats | None = None
    # For each entity of the scored rows, the MAE and the MSE of the seasonal naive forecast here, or NaN.
    naive_errors: Floats | None = None

    @property
    def naive_digest(self) -> str:
        scales = () if self.naive_errors is None else np.sort(self.naive_errors[0])
        return hashlib.sha256(" ".join(f"{scale:.5g}" for scale in scales).encode()).hexdigest()[:8]

    @property
    def mean(self) -> float:
        return float(np.average(self.actual, weights=self.weight))


def _taken(column: Any, rows: Selection) -> Any:
    if isinstance(column, Mapping):
        return {name: _taken(one, rows) for name, one in column.items()}
    if isinstance(column, tuple):
        return tuple(_taken(one, rows) for one in column)
    if isinstance(column, Category | Timeline):
        return column.take(rows)
    if not hasattr(column, "take"):  # A fact about all the rows.
        return column
    return column[rows] if isinstance(column, np.ndarray) or isinstance(rows, slice) else column.take(rows)
