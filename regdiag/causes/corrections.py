"""Corrections as data: how to read one on any rows, and the arithmetic by which the search builds one."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regdiag.causes import thresholds
from regdiag.data.category import MISSING, Category
from regdiag.data.rows import Predictions
from regdiag.data.timeline import DAY
from regdiag.families import Binomial, Family, Poisson
from regdiag.losses import SQUARED_ERROR
from regdiag.record.schema import Correction, Factor, Summand, significant
from regdiag.stats.numeric import Floats, Ints
from regdiag.stats.smoothing import Axis, Grid, along

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
DAYS = (*map(str, range(1, 29)), "third last", "second last", "last")
PREDICTION, TIME = Factor(of="prediction"), Factor(of="time")
# The limits keep their squares from overflowing.
TRANSFORMS: dict[str | None, Callable[[Floats], Floats]] = {
    None: lambda values: values,
    "exp": lambda values: np.exp(np.minimum(values, 100)),
    "exp10": lambda values: np.exp(np.minimum(values * np.log(10), 100)),
    "square": lambda values: np.square(np.clip(values, -1e50, 1e50)),
}


def corrected(rows: Predictions, correction: Correction, so_far: Floats | None = None) -> Floats:
    """These rows' predictions, or those that earlier corrections left, corrected. The actuals are not read."""
    floor, so_far = correction.floor, rows.predicted if so_far is None else so_far
    link = {"identity": SQUARED_ERROR, "log": Poisson(floor=floor), "logit": Binomial(floor=floor)}[correction.link]
    moved = link.shifted(so_far, Shape.of_terms(correction.terms, rows).values)
    return np.maximum(moved, np.minimum(so_far, 0)) if correction.non_negative else moved


def numbers_of(factor: Factor, rows: Predictions) -> Floats:
    if factor.of == "time":
        return rows.timeline.values
    return rows.predicted if factor.of == "prediction" else rows.numbers[factor.column or ""]


def levels_of(factor: Factor, rows: Predictions) -> Category:
    if factor.of == "level":
        return rows.categories[factor.column or ""]
    if factor.of == "missing":
        return Category(np.isnan(rows.numbers[factor.column or ""]).astype(np.int8), ("present", MISSING))
    is_missing = np.isnan(local := rows.timeline.local)
    codes, labels = _calendar(factor, np.floor(np.nan_to_num(local) if is_missing.any() else local).astype(np.int64))
    return (
        Category(np.where(is_missing, len(labels), codes), (*labels, MISSING))
        if is_missing.any()
        else Category(codes, labels)
    )


def _calendar(factor: Factor, time: Ints) -> tuple[Ints, tuple[str, ...]]:
    if factor.of in ("hour", "step"):
        length, count = (3600, 24) if factor.of == "hour" else (1, factor.period or 1)
        return time // length % count, tuple(map(str, range(count)))
    if factor.of == "weekday":  # 1 January 1970 was a Thursday.
        return (time // DAY + 3) % 7, WEEKDAYS
    codes, distinct = pd.factorize(time // DAY, sort=True)
    dates = distinct.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    if factor.of == "date":
        return codes, tuple(dates.astype(str).tolist())
    if factor.of == "month":
        return (months.astype(np.int64) % 12)[codes], MONTHS
    left = ((months + 1).astype("datetime64[D]") - dates).astype(np.int64)
    return np.where(left <= 3, len(DAYS) - left, (dates - months).astype(np.int64))[codes], DAYS


def grid_of(factors: Sequence[Factor], rows: Predictions) -> Grid:
    """Where these rows lie among the axes. A label that an axis lacks gives 0."""
    axes, scale = [], np.ones(len(rows))
    for factor in factors:
        if factor.labels:
            category, known = levels_of(factor, rows), {label: node for node, label in enumerate(factor.labels)}
            node = np.array([known.get(label, -1) for label in category.labels])[category.codes]
            axes.append(Axis(factor.nodes, np.maximum(node, 0)))
            scale *= node >= 0
        elif factor.nodes:
            axes.append(along(numbers_of(factor, rows), factor.knots))
        else:
            scale *= _values(factor, rows)
    return Grid(axes, scale)


def _term_values(term: Summand, rows: Predictions) -> Any:
    if term.grid:
        return grid_of(term.factors, rows).values(term.coefficient * np.array(term.grid))
    return term.coefficient * math.prod(_values(one, rows) for one in term.factors)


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
        return Shape(tuple(terms), sum((_term_values(term, rows) for term in terms), np.zeros(len(rows))))

    def on(self, rows: Predictions) -> Shape:
        return Shape.of_terms(self.terms, rows)

    def __add__(self, other: Shape | float) -> Shape:
        if isinstance(other, Shape):
            return Shape((*self.terms, *other.terms), self.values + other.values)
        return Shape((*self.terms, Summand(coefficient=other)), self.values + other)

    def __mul__(self, other: Shape | float) -> Shape:
        terms = other.terms if isinstance(other, Shape) else [Summand(coefficient=other)]
        values = other.values if isinstance(other, Shape) else other
        products = (
            Summand(coefficient=one.coefficient * two.coefficient, factors=one.factors + two.factors, grid=one.grid)
            for one in self.terms
            for two in terms
        )
        return Shape(tuple(products), self.values * values)

    @property
    def factors(self) -> list[Factor]:
        return [factor for term in self.terms for factor in term.factors]

    def saved(self, withheld: Collection[str], rows: Predictions) -> Correction | None:
        """With like terms gathered. None if it is too large, or needs labels that the report does not show."""
        most, working = thresholds.MOST_SAVED_LEVELS, rows.claim.working
        if any(one.column in withheld or len(one.levels or one.labels) > most for one in self.factors):
            return None
        gathered: dict[object, dict[str, Any]] = {}
        for term in self.terms:
            like = gathered.setdefault((repr(term.factors), term.grid), term.model_dump() | {"coefficient": 0})
            like["coefficient"] = float(f"{like['coefficient'] + term.coefficient:.12g}")
        scale = {"link": working.link, "floor": significant(working.floor) if isinstance(working, Family) else 0}
        non_negative = bool(min(rows.actual.min(), rows.predicted.min()) >= 0)
        return Correction.model_validate({"terms": list(gathered.values()), **scale, "non_negative": non_negative})
