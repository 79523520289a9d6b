"""The error still to be explained, on all rows and on the sample that is searched."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.columns import Columns, Grouping
from regdiag.causes.corrections import Shape, levels_of
from regdiag.data.claim import Claim
from regdiag.data.rows import Predictions
from regdiag.losses import SQUARED_ERROR, Loss
from regdiag.stats.groups import means, sums
from regdiag.stats.lags import lag_pairs
from regdiag.stats.numeric import (
    Floats,
    Ints,
    Mask,
    correlation,
    fraction,
    lowest_point,
    ratio,
    standardised,
    stratified_positions,
)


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
    """The working residuals after the causes found so far. Rows set aside have weight 0.

    Patterns are found by least squares on them, and priced on the loss itself.
    """

    rows: Predictions
    residual: Floats
    weight: Floats
    # The model's whole loss, of which every share is a fraction.
    whole: float
    # Error that is gone from the residual but that no listed fix would remove: luck in fitting, and symptoms.
    unfixed: float = 0.0
    # The corrected predictions, where the residual is not simply the actual less those.
    fitted: Floats | None = None

    @staticmethod
    def of(rows: Predictions) -> Errors:
        """The plain differences, whatever the claim: a broken pipeline shows best in them."""
        rows = _worked_on(rows, SQUARED_ERROR)
        residual, weight = rows.working()
        return Errors(rows, residual, weight, float(weight @ rows.losses()))

    def worked_on(self, loss: Loss, predicted: Floats | None = None) -> Errors:
        """The same errors, or those of other predictions, as this loss's working residuals."""
        rows, predicted = _worked_on(self.rows, loss), self.predictions if predicted is None else predicted
        residual, weight = rows.working(predicted)
        fitted = None if rows.claim.is_plain else predicted
        return Errors(rows, residual, weight * self.kept, self.whole, self.unfixed, fitted)

    def on_own_loss(self, loss: Loss) -> Errors:
        return self.without(self.rows.is_ruled_out).worked_on(loss)

    @property
    def predictions(self) -> Floats:
        return self.rows.actual - self.residual if self.fitted is None else self.fitted

    @property
    def is_squared(self) -> bool:
        """Whether the weighted squares are the loss itself."""
        return self.rows.loss == self.rows.claim.working == SQUARED_ERROR

    @cached_property
    def _row_weights(self) -> Floats:
        weight = self.rows.weight
        return self.weight if self.is_squared else self.kept * (1.0 if weight is None else weight / weight.mean())

    @cached_property
    def losses(self) -> Floats:
        """Each row's weighted loss."""
        return (
            self.weighted * self.residual if self.is_squared else self._row_weights * self.rows.losses(self.predictions)
        )

    @cached_property
    def loss(self) -> float:
        return self.total if self.is_squared else float(self.losses.sum())

    @property
    def least(self) -> float:
        """The smallest gain worth a reader's time: a real part of the error, or a noticeable change in every row."""
        noticeable = self.rows.claim.working.noticeable or np.inf
        return float(min(thresholds.LEAST_SHARE * self.total, noticeable**2 * self.mass))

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

    @cached_property
    def expected_variance(self) -> Floats | float:
        """Of each residual, up to a factor."""
        rows = self.rows
        if (curvature := rows.claim.working.curvature(rows.predicted)) is not None:
            return 1 / (curvature * rows.exposures)
        return 1.0 if rows.expected_spread is None or not rows.claim.is_plain else rows.expected_spread**2

    @property
    def rms(self) -> float:
        """The typical size of a residual."""
        return float(np.sqrt(fraction(self.total + self.unfixed * self.is_squared, self.mass)))

    def score(self, removed: float = 0) -> float:
        """The loss's own metric, such as RMSE, once so much more of the loss is gone."""
        left = max(self.loss + self.unfixed - removed, 0)
        return float(self.rows.loss.score(fraction(left, float(self._row_weights.sum()))))

    def scores(self, codes: Any, size: int = 0) -> Floats:
        """The same for each group."""
        return np.asarray(
            self.rows.loss.score(ratio(sums(codes, self.losses, size), sums(codes, self._row_weights, size)))
        )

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

    def held(self, inside: Mask | Ints) -> float:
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

    def as_plain(self, residual: Floats) -> Self:
        """Other values in place of the residual, to be searched as even errors of equal weight."""
        rows = replace(self.rows, expected_spread=None, claim=Claim())
        return replace(self, rows=rows, residual=residual, weight=np.ones(len(residual)), fitted=None)

    def corrected(self, change: Floats) -> Errors:
        """After the predictions have moved, which under a link also changes the weights."""
        working = self.rows.claim.working
        return (
            self.minus(change) if self.fitted is None else self.worked_on(working, working.shifted(self.fitted, change))
        )

    def best_multiple(self, shape: Floats) -> float:
        """Least squares give one Newton step. Other losses than squared error need a search along it."""
        multiple, working = self.fit(shape)[0], self.rows.claim.working
        if self.fitted is None:
            return multiple

        def loss(step: float) -> float:
            moved = working.shifted(self.predictions, step * multiple * shape)
            return float(self._row_weights @ working(self.rows.actual, moved))

        return multiple * lowest_point(loss, 0, 4, within=0.005)

    def absorbing(self, symptom: Floats) -> Self:
        """Hide a pattern from the rest of the search, without counting it as fixed in later scores."""
        left = self.minus(symptom)
        return replace(left, unfixed=self.unfixed + self.loss - left.loss)

    def restored(self) -> Errors:
        """The model's own errors again, on the rows that are kept."""
        return replace(self.worked_on(self.rows.claim.working, self.rows.predicted), unfixed=0)

    def without(self, rows: Mask) -> Self:
        return replace(self, weight=np.where(rows, 0.0, self.weight))

    def sample(self, earlier: Sample | None = None) -> Sample:
        """The rows to search. An earlier sample of the same rows lends its prepared columns."""
        positions = stratified_positions(self.size, sample_rows(self.rows))
        if self.size < len(self.rows):
            positions = np.flatnonzero(self.kept)[positions]
        if (
            earlier is not None
            and earlier.rows.claim == self.rows.claim
            and np.array_equal(earlier.positions, positions)
        ):
            columns = earlier.columns
        elif len(positions) == len(self.rows):
            columns = Columns(self.rows)
        else:
            columns = Columns(self.rows.take(positions))
        return self.at(positions, columns)

    def at(self, positions: Ints, columns: Columns) -> Sample:
        some = self.take(positions, columns.rows)
        return Sample(
            some.rows, some.residual, some.weight, self.whole, 0, some.fitted, columns=columns, positions=positions
        )

    def take(self, positions: Ints, rows: Predictions | None = None) -> Errors:
        """`rows` are those at the positions, if they are at hand."""
        rows, fitted = rows or self.rows.take(positions), None if self.fitted is None else self.fitted[positions]
        return Errors(rows, self.residual[positions], self.weight[positions], self.whole, fitted=fitted)


def sample_rows(rows: Predictions) -> int:
    """Where most actuals are zero, the others carry nearly all that can be learned."""
    informative = 1.0 if rows.claim.working.link == "identity" else 2 * float(np.mean(rows.actual != 0))
    return round(thresholds.SAMPLE_ROWS / min(max(informative, 1 / thresholds.SPARSE_SAMPLE), 1))


def _worked_on(rows: Predictions, loss: Loss) -> Predictions:
    return rows if rows.claim.working == loss else replace(rows, claim=replace(rows.claim, working=loss))


@dataclass(frozen=True, kw_only=True)
class Sample(Errors):
    """Up to `sample_rows` of the rows, none of them set aside, with their columns ready to search."""

    columns: Columns
    positions: Ints

    @cached_property
    def centred(self) -> Sample:
        return self.minus(self.mean(self.residual))

    @cached_property
    def local_variance(self) -> Floats:
        """The squared error to expect of each row, given its prediction."""
        bins = self.columns.prediction_bins
        return means(bins, self.residual**2 / self.expected_variance)[bins] * self.expected_variance

    @cached_property
    def actual_counts(self) -> tuple[Floats, Ints]:
        """The distinct actuals, ascending, and the rows that have each."""
        return np.unique(self.rows.actual, return_counts=True)

    @cached_property
    def predicted_counts(self) -> tuple[Floats, Ints]:
        return np.unique(self.rows.predicted, return_counts=True)

    def less(self, rows: Mask, fewest: int) -> Sample:
        """Without these rows, unless too few would be left."""
        if np.count_nonzero(inside := ~rows) < fewest:
            return self
        return replace(
            self.at(np.flatnonzero(inside), Columns(self.rows.take(inside))), positions=self.positions[inside]
        )

    @cached_property
    def is_only_a_trend(self) -> bool:
        """Whether the prediction does little but rise or fall with time."""
        time = self.rows.time
        return time is not None and abs(correlation(time.values, self.rows.predicted)) > thresholds.ONLY_A_TREND

    def holds_beyond_the_trend(self, slope: float) -> bool:
        """Whether the actual moves so far with the prediction also about their trends. Any two trends are in step."""
        if (time := self.rows.time) is None or abs(correlation(time.values, self.rows.predicted)) < thresholds.TRENDING:
            return True
        trend, pair = standardised(time.values), (self.rows.actual, self.rows.predicted)
        actual, predicted = (one - one.mean() - trend * np.mean(one * trend) for one in pair)
        own = fraction(actual @ predicted, predicted @ predicted)
        is_sure = abs(correlation(actual, predicted)) * np.sqrt(self.size) > thresholds.BEYOND_TREND
        return bool(is_sure and abs(own - slope) < abs(own - 1))

    def is_a_factor(self, place: Shape) -> bool:
        """Whether a place's errors are clearly more like a percentage of the prediction than like an offset."""
        predicted = self.rows.predicted
        if self.rows.claim.working != SQUARED_ERROR or predicted.min() < 0 < predicted.max():
            return False
        even = replace(self, weight=ratio(self.weight, self.local_variance))
        offset, factor = (even.fit(shape)[1] for shape in (place.values, place.values * predicted))
        return factor - offset > thresholds.FACTOR_LUCK * fraction(even.total - factor, self.size)
