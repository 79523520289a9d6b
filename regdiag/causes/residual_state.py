"""The error still to be explained, on all rows and on the sample that is searched."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.columns import Columns, Grouping
from regdiag.causes.corrections import Shape, levels_of
from regdiag.data.rows import Predictions
from regdiag.stats.groups import means, sums
from regdiag.stats.lags import lag_pairs
from regdiag.stats.numeric import Floats, Ints, Mask, fraction, ratio, stratified_positions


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
    """The loss's working residuals after the causes found so far. Rows set aside have weight 0.

    Their weighted squares are the loss to second order, and squared error exactly.
    """

    rows: Predictions
    residual: Floats
    weight: Floats
    # The model's whole loss, of which every share is a fraction.
    whole: float
    # Error that is gone from the residual but that no listed fix would remove: luck in fitting, and symptoms.
    unfixed: float = 0.0

    @staticmethod
    def of(rows: Predictions) -> Errors:
        residual, weight = rows.working()
        return Errors(rows, residual, weight, float((weight * residual) @ residual))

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
    def rms(self) -> float:
        """The typical size of a residual."""
        return float(np.sqrt(fraction(self.total + self.unfixed, self.mass)))

    def score(self, removed: float = 0) -> float:
        """The loss's own metric, such as RMSE, once so much more of the error is gone."""
        curvature = self.rows.loss.curvature(self.rows.predicted)
        mass = self.mass if curvature is None else float((self.weight / curvature).sum())
        return float(self.rows.loss.score(fraction(max(self.total + self.unfixed - removed, 0), mass)))

    def scores(self, codes: Any, size: int = 0) -> Floats:
        """The same for each group."""
        curvature = self.rows.loss.curvature(self.rows.predicted)
        mass = sums(codes, self.weight if curvature is None else self.weight / curvature, size)
        return np.asarray(self.rows.loss.score(ratio(sums(codes, self.weighted * self.residual, size), mass)))

    def mean(self, values: Floats) -> float:
        return fraction(float(self.weight @ values), self.mass)

    def centre(self, shape: Shape) -> Shape:
        """The shape less its mean, so that it takes no credit for a constant offset."""
        return shape + -self.mean(shape.values)

    def fit(self, shape: Floats) -> tuple[float, float]:
        """The multiple of a shape that is nearest to the residual, and the error that it removes."""
        along = float(self.weighted @ shape)
        multiple = fraction(along, float((self.weight * shape) @ shape))
        return multiple, min(multiple * along, self.total)

    def group_means(self, grouping: Grouping) -> Shape:
        """Each level's mean residual, less that of all rows."""
        levels, overall = self.by(levels_of(grouping.source, self.rows).codes), self.mean(self.residual)
        offsets = {grouping.labels[code]: float(levels.mean[code]) - overall for code in np.flatnonzero(levels.rows)}
        return Shape.of(self.rows, grouping.source, levels=offsets)

    def held(self, inside: Mask) -> float:
        """The squared error in these rows."""
        return float(self.weighted[inside] @ self.residual[inside])

    def by(self, codes: Ints | Mask, size: int = 0) -> Levels:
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
        """Hide a pattern from the rest of the search, without counting it as fixed in later scores."""
        left = self.minus(symptom)
        return replace(left, unfixed=self.unfixed + self.total - left.total)

    def without(self, rows: Mask) -> Self:
        return replace(self, weight=np.where(rows, 0.0, self.weight))

    def sample(self, earlier: Sample | None = None) -> Sample:
        """The rows to search. An earlier sample of the same rows lends its prepared columns."""
        positions = stratified_positions(self.size, thresholds.SAMPLE_ROWS)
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


@dataclass(frozen=True, kw_only=True)
class Sample(Errors):
    """Up to `thresholds.SAMPLE_ROWS` of the rows, none of them set aside, with their columns ready to search."""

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
