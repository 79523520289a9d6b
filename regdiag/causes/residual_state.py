"""The error still to be explained, on all rows and on the sample that is searched."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from regdiag import words
from regdiag.causes.columns import Columns
from regdiag.data.rows import Predictions
from regdiag.stats.groups import means, sums
from regdiag.stats.lags import lag_pairs
from regdiag.stats.numeric import Floats, Ints, Mask, fraction, ratio, stratified_positions

# Enough to see a pattern worth 1% of the error, and to hold 20 rows of a segment that has 0.1% of them.
SAMPLE_ROWS = 20_000
# An offset under this share of the RMSE is not worth its digits.
NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Levels:
    """The rows, weight, mean residual and mean squared residual of each group."""

    rows: Ints
    mass: Floats
    mean: Floats
    square: Floats

    @property
    def gain(self) -> Floats:
        """The squared error that subtracting each group's mean would remove."""
        return self.mass * self.mean**2

    @property
    def margin(self) -> Floats:
        """Half of each mean's 95% range."""
        return 1.96 * np.sqrt(ratio(np.maximum(self.square - self.mean**2, 0), self.rows - 1))


@dataclass(frozen=True)
class Errors:
    """Residuals after the causes found so far. Rows set aside have weight 0."""

    rows: Predictions
    residual: Floats
    weight: Floats
    # The model's whole squared error, of which every share is a fraction.
    whole: float
    # Error that is gone from the residual but that no listed fix would remove: luck in fitting, and symptoms.
    unfixed: float = 0.0

    @staticmethod
    def of(rows: Predictions) -> Errors:
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight / rows.weight.mean()
        return Errors(rows, rows.residual, weight, float((weight * rows.residual) @ rows.residual))

    @cached_property
    def weighted(self) -> Floats:
        return self.weight * self.residual

    @cached_property
    def total(self) -> float:
        return float(self.weighted @ self.residual)

    @cached_property
    def mass(self) -> float:
        return float(self.weight.sum())

    @cached_property
    def kept(self) -> Mask:
        return self.weight > 0

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.kept))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(fraction(self.total + self.unfixed, self.mass)))

    def mean(self, values: Floats) -> float:
        return fraction(float(self.weight @ values), self.mass)

    def held(self, inside: Mask) -> float:
        """The squared error in these rows."""
        return float(self.weighted[inside] @ self.residual[inside])

    def by(self, codes: Ints, size: int = 0) -> Levels:
        codes = codes.astype(np.intp, copy=False)
        mass = sums(codes, self.weight, size)
        rows = np.bincount(codes if self.size == len(codes) else codes[self.kept], minlength=len(mass))
        first, second = (sums(codes, values, size) for values in (self.weighted, self.weighted * self.residual))
        return Levels(rows, mass, ratio(first, mass), ratio(second, mass))

    def lag_pairs(self, lag: int | Ints, among: Ints | None = None) -> tuple[Ints, Ints]:
        """Row positions, and those `lag` steps earlier, with neither set aside. `among` counts along `by_series`."""
        order = self.rows.by_series
        later, earlier = (order[side] for side in lag_pairs(len(order), self.rows.series_in_order, lag, among))
        kept = self.kept[later] & self.kept[earlier]
        return later[kept], earlier[kept]

    def minus(self, correction: Floats | float) -> Self:
        return replace(self, residual=self.residual - correction)

    def absorbing(self, symptom: Floats) -> Self:
        """Hide a pattern from the rest of the search, without counting it as fixed in later RMSEs."""
        left = self.minus(symptom)
        return replace(left, unfixed=self.unfixed + self.total - left.total)

    def without(self, rows: Mask) -> Self:
        return replace(self, weight=np.where(rows, 0.0, self.weight))

    def sample(self, earlier: Sample | None = None) -> Sample:
        """The rows to search. An earlier sample of the same rows lends its prepared columns."""
        positions = stratified_positions(self.size, SAMPLE_ROWS)
        if self.size < len(self.rows):
            positions = np.flatnonzero(self.kept)[positions]
        if earlier is not None and np.array_equal(earlier.positions, positions):
            columns = earlier.columns
        elif len(positions) == len(self.rows):
            columns = Columns(self.rows)
        else:
            columns = Columns(self.rows.take(positions))
        residual, weight = self.residual[positions], self.weight[positions]
        return Sample(columns.rows, residual, weight, self.whole, columns=columns, positions=positions)

    def amount(self, value: float) -> str:
        return words.amount(value, self.rows.unit)

    def offset(self, mean_residual: float) -> str:
        """15.2 MW too high."""
        if abs(mean_residual) < NEGLIGIBLE * self.rmse:
            return "about right"
        return f"{self.amount(abs(mean_residual))} {words.direction(mean_residual)}"


@dataclass(frozen=True, kw_only=True)
class Sample(Errors):
    """Up to `SAMPLE_ROWS` of the rows, none of them set aside, with their columns ready to search."""

    columns: Columns
    positions: Ints

    @cached_property
    def centred(self) -> Sample:
        return self.minus(self.mean(self.residual))

    @cached_property
    def local_variance(self) -> Floats:
        """The squared error to expect of each row, given its prediction."""
        bins = self.columns.prediction_bins
        expected = 1.0 if self.rows.expected_spread is None else self.rows.expected_spread**2
        return means(bins, self.residual**2 / expected)[bins] * expected

    @cached_property
    def actual_counts(self) -> tuple[Floats, Ints]:
        """The distinct actuals, ascending, and the rows that have each."""
        return np.unique(self.rows.actual, return_counts=True)

    @cached_property
    def predicted_counts(self) -> tuple[Floats, Ints]:
        return np.unique(self.rows.predicted, return_counts=True)

    def only(self, inside: Mask) -> Sample:
        rows = self.rows.take(inside)
        parts = {name: getattr(self, name)[inside] for name in ("residual", "weight", "positions")}
        return replace(self, rows=rows, columns=Columns(rows), **parts)

    def exactly(self, value: float) -> str:
        """A value that rows share, with every digit that a search of the table needs."""
        return f"exactly {words.with_unit(words.plain(value, 15), self.rows.unit)}"

    def value(self, value: float) -> str:
        """An actual or a prediction, with the digits that tell it from its neighbours."""
        return words.with_unit(words.to_scale(value, float(self.rows.actual.std())), self.rows.unit)
