"""Columns that mix the actual with something else: revenue from units sold, or profit from revenue."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdiag.causes import thresholds
from regdiag.data.rows import Predictions
from regdiag.stats.numeric import Floats, Ints, correlation, fraction, ranks, varies
from regdiag.stats.regression import least_squares


@dataclass(frozen=True)
class Mixture:
    """A column beside the actual and the prediction in the same rows: as they are, or as logarithms."""

    rows: Ints
    column: Floats
    actual: Floats
    predicted: Floats

    @cached_property
    def rest(self) -> Floats:
        """What the actual would have been mixed with."""
        return self.column - self.actual

    @cached_property
    def fit(self) -> tuple[Floats, Floats]:
        """How the column follows the prediction and the error, and the standard errors of both."""
        terms = np.array([self.predicted, self.actual - self.predicted]) / self.actual.std()
        terms -= terms.mean(axis=1, keepdims=True)
        gram, column = terms @ terms.T, (self.column - self.column.mean()) / self.actual.std()
        slopes = least_squares(gram, terms @ column)
        return slopes, np.sqrt(np.var(column - slopes @ terms) * np.abs(np.diag(np.linalg.pinv(gram))))

    def agrees(self, values: Floats, order: Ints, tolerance: float) -> Floats:
        """For each line of values, the share of neighbours in this order that agree while their actuals differ."""
        differ = np.diff(self.actual[order]) != 0
        if np.count_nonzero(differ) < thresholds.FEWEST_FOR_PROXY / 2:
            return np.zeros(values.shape[:-1])
        return np.asarray((np.abs(np.diff(values))[..., differ] <= tolerance).mean(axis=-1))

    @cached_property
    def tolerance(self) -> float:
        return thresholds.ROUNDED * float(min(self.actual.std(), self.rest.std()))


def mixed_columns(numbers: Mapping[str, Floats], rows: Predictions) -> Iterator[tuple[str, str]]:
    """The names of such columns, each with its reason."""
    if not numbers:
        return
    names, table = list(numbers), np.array([rows.actual, rows.predicted, *numbers.values()])
    logs = np.log(np.where(table != 0, np.abs(table), np.nan))
    for i, name in enumerate(names):
        product, total = _mixture(logs, i), _mixture(table, i)
        if product and (
            _fits_a_column(product, logs, i)
            or _nearly_fits(product, logs, i)
            or _is_priced(product, numbers[name], rows)
        ):
            yield name, "the actual times another quantity"
        elif total and _fits_a_column(total, table, i):
            yield name, "the actual plus or minus another column"


def _mixture(table: Floats, index: int) -> Mixture | None:
    lines = table[[index + 2, 0, 1]]
    # Shuffled, so that the first few rows stand for all of them.
    usable = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(lines).all(axis=0)))
    column, actual, predicted = lines[:, usable]
    if len(usable) < thresholds.FEWEST_FOR_PROXY or not (varies(column) and varies(actual)):
        return None
    return Mixture(usable, column, actual, predicted)


def _fits_a_column(mixture: Mixture, table: Floats, index: int) -> bool:
    """Whether the rest is another column. Of the two, the disguise is the one that knows the error."""
    (_, exponent), (_, error) = mixture.fit
    if error < thresholds.EXPONENT_ERROR and exponent <= 0.5:  # Spares comparing most columns with every other.
        return False
    some = np.arange(min(len(mixture.rows), thresholds.IDENTITY_ROWS))
    others = table[2:, mixture.rows[some]]
    mixed = np.array([mixture.rest[some] + others, mixture.rest[some] - others])
    shares = mixture.agrees(mixed, some, mixture.tolerance).max(axis=0)
    shares[index] = 0
    if shares.max() < thresholds.MOSTLY_HOLDS:
        return False
    own, other = (len(np.unique(table[2 + line, mixture.rows])) for line in (index, shares.argmax()))
    # When that cannot be told, the product is the one with more distinct values.
    return bool(exponent > 0.5 if error < thresholds.EXPONENT_ERROR or 0.9 < own / other < 1 / 0.9 else own > other)


def _nearly_fits(mixture: Mixture, logs: Floats, index: int) -> bool:
    """Whether the price is close to another column, as a mean price is to the median."""
    (_, exponent), (_, error) = mixture.fit
    if error > thresholds.EXPONENT_ERROR or abs(exponent - 1) > 2 * thresholds.EXPONENT_ERROR:
        return False
    others = np.delete(logs[2:, mixture.rows], index, axis=0)
    left = (mixture.rest - other for other in others if np.isfinite(other).mean() > thresholds.MOSTLY_HOLDS)
    return any(np.nanstd(one) < thresholds.NEARLY * min(mixture.rest.std(), mixture.actual.std()) for one in left)


def _is_priced(mixture: Mixture, values: Floats, rows: Predictions) -> bool:
    """Whether the column is the actual times a price that is not in the table."""
    distinct = len(np.unique(mixture.actual))
    some = np.argsort(mixture.rest[: thresholds.IDENTITY_ROWS])
    repeats = mixture.agrees(mixture.rest[some], some, thresholds.SAME_PRICE * mixture.rest.std())
    if distinct >= thresholds.FEWEST_FOR_PROXY and repeats >= thresholds.MOSTLY_HOLDS:
        return True
    if any(_is_fixed_by_level(mixture, category.codes[mixture.rows]) for category in rows.categories.values()):
        return True
    # A product has as many distinct values as its factor, unless it is rounded.
    if len(np.unique(mixture.column)) < min(0.95 * distinct, 0.6 * len(mixture.rows)):
        return False
    slopes, errors = mixture.fit
    zero = rows.actual[np.isfinite(values)] == 0
    if np.count_nonzero(zero) >= thresholds.FEWEST_FOR_PROXY and np.array_equal(zero, values[np.isfinite(values)] == 0):
        return bool(abs(slopes[1] - 1) < 0.3 + 3 * errors[1])
    # Without a working model the two slopes are one, which an honest column can match by chance.
    spread = fraction(mixture.actual.std(), mixture.predicted.std())
    working = correlation(mixture.actual, mixture.predicted) > 0.5 and 0.7 < spread < 2
    fits = np.all(errors < thresholds.EXPONENT_ERROR * np.array([1, 2])) and np.all(np.abs(slopes - 1) < 3 * errors)
    is_varied = mixture.rest.std() > thresholds.LEAST_PRICE_SPREAD
    return bool(working and fits and is_varied and _is_unrelated(mixture, values, rows))


def _is_unrelated(mixture: Mixture, values: Floats, rows: Predictions) -> bool:
    """Whether the supposed price follows no other column. An honest feature usually has neighbours."""
    others = (ranks(other[mixture.rows]) for other in rows.numbers.values() if other is not values)
    limit = max(thresholds.UNRELATED, 4 / np.sqrt(len(mixture.rows)))
    return all(abs(correlation(mixture.rest, other)) < limit for other in others)


def _is_fixed_by_level(mixture: Mixture, codes: Ints) -> bool:
    order = np.argsort(codes[: 5 * thresholds.IDENTITY_ROWS], kind="stable")
    return bool(mixture.agrees(mixture.rest[order], order, mixture.tolerance) >= thresholds.MOSTLY_HOLDS)
