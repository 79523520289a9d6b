"""Corrections as data: how to read one on any rows, and the arithmetic by which the search builds one."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regdiag.causes import thresholds
from regdiag.data.rows import DAY, MISSING, Category, Predictions
from regdiag.families import Binomial, Family, Poisson
from regdiag.losses import SQUARED_ERROR, Loss
from regdiag.record.schema import Correction, Factor, Summand, significant
from regdiag.stats.numeric import Floats

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
PREDICTION, TIME = Factor(of="prediction"), Factor(of="time")
# The limits keep their squares from overflowing.
TRANSFORMS: dict[str | None, Callable[[Floats], Floats]] = {
    None: lambda values: values,
    "exp": lambda values: np.exp(np.minimum(values, 100)),
    "exp10": lambda values: np.exp(np.minimum(values * np.log(10), 100)),
    "square": lambda values: np.square(np.clip(values, -1e50, 1e50)),
}


def corrected(rows: Predictions, correction: Correction) -> Floats:
    """These rows' predictions, corrected. Their actuals are not read."""
    links = {
        "identity": SQUARED_ERROR,
        "log": Poisson(floor=correction.floor),
        "logit": Binomial(floor=correction.floor),
    }
    return links[correction.link].shifted(rows.predicted, Shape.of_terms(correction.terms, rows).values)


def numbers_of(factor: Factor, rows: Predictions) -> Floats:
    if factor.of == "time":
        return rows.timeline.values
    return rows.predicted if factor.of == "prediction" else rows.numbers[factor.column or ""]


def levels_of(factor: Factor, rows: Predictions) -> Category:
    if factor.of == "level":
        return rows.categories[factor.column or ""]
    if factor.of == "missing":
        return Category(np.isnan(rows.numbers[factor.column or ""]).astype(np.int8), ("present", MISSING))
    time = np.floor(rows.timeline.local).astype(np.int64)
    if factor.of == "month":
        return Category(time.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12, MONTHS)
    if factor.of == "weekday":  # 1 January 1970 was a Thursday.
        return Category((time // DAY + 3) % 7, WEEKDAYS)
    length, count = (3600, 24) if factor.of == "hour" else (1, factor.period or 1)
    return Category(time // length % count, tuple(map(str, range(count))))


def _values(factor: Factor, rows: Predictions) -> Floats:
    if factor.levels:
        category = levels_of(factor, rows)
        return np.array([factor.levels.get(label, 0.0) for label in category.labels])[category.codes]
    numbers = numbers_of(factor, rows)
    if factor.knots:
        return np.where(np.isnan(numbers), factor.missing, np.interp(numbers, factor.knots, factor.heights))
    if factor.low is None and factor.high is None:
        return TRANSFORMS[factor.transform](numbers)
    low, high = -np.inf if factor.low is None else factor.low, np.inf if factor.high is None else factor.high
    return ((low < numbers) & (numbers <= high)).astype(np.float64)


@dataclass(frozen=True)
class Shape:
    """A correction's terms, with their sum on the rows at hand. Sums and products of shapes keep the two in step."""

    terms: tuple[Summand, ...]
    values: Floats

    @staticmethod
    def of(rows: Predictions, source: Factor | None = None, **function: Any) -> Shape:
        """One factor, or with none the constant 1."""
        factors = (source.model_copy(update=function),) if source else ()
        return Shape.of_terms([Summand(coefficient=1, factors=factors)], rows)

    @staticmethod
    def of_terms(terms: Sequence[Summand], rows: Predictions) -> Shape:
        products: Any = (term.coefficient * math.prod(_values(one, rows) for one in term.factors) for term in terms)
        return Shape(tuple(terms), sum(products, np.zeros(len(rows))))

    def __add__(self, other: Shape | float) -> Shape:
        if isinstance(other, Shape):
            return Shape((*self.terms, *other.terms), self.values + other.values)
        return Shape((*self.terms, Summand(coefficient=other)), self.values + other)

    def __mul__(self, other: Shape | float) -> Shape:
        terms = other.terms if isinstance(other, Shape) else [Summand(coefficient=other)]
        values = other.values if isinstance(other, Shape) else other
        pairs = ((one.coefficient * two.coefficient, one.factors + two.factors) for one in self.terms for two in terms)
        products = (Summand(coefficient=coefficient, factors=factors) for coefficient, factors in pairs)
        return Shape(tuple(products), self.values * values)

    def saved(self, withheld: Collection[str], working: Loss) -> Correction | None:
        """With like terms gathered. None if it is too large, or needs labels that the report does not show."""
        gathered: dict[str, Summand] = {}
        for term in self.terms:
            if any(one.column in withheld or len(one.levels) > thresholds.MOST_SAVED_LEVELS for one in term.factors):
                return None
            earlier = gathered[key].coefficient if (key := repr(term.factors)) in gathered else 0
            gathered[key] = Summand(coefficient=float(f"{earlier + term.coefficient:.12g}"), factors=term.factors)
        scale = {"link": working.link, "floor": significant(working.floor) if isinstance(working, Family) else 0}
        return Correction.model_validate({"terms": [term.model_dump() for term in gathered.values()], **scale})
