"""What each row adds to the sums from which the metrics are built."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.metrics.batches import Batch
from regdiag.metrics.survey import Survey
from regdiag.stats.groups import adder
from regdiag.stats.numeric import Floats, Ints


@dataclass(frozen=True)
class Facts:
    """What is known of the whole table after the first pass."""

    settings: Resolved
    survey: Survey
    missing_predictions: int
    is_series: bool
    has_many_zeros: bool
    training_mean: float | None
    naive_errors: Floats | None = None

    @property
    def has_both_signs(self) -> bool:
        return self.survey.actual.low < 0 < self.survey.actual.high


@dataclass(frozen=True)
class Terms:
    """A batch, as a term sees it."""

    batch: Batch
    facts: Facts
    # The actuals less their group's mean, so that their squares keep their digits.
    centred: Floats

    @property
    def rows(self) -> Predictions:
        return self.batch.rows


Term = Callable[[Terms], Any]
actual: Callable[[Terms], Floats] = operator.attrgetter("rows.actual")
residual: Callable[[Terms], Floats] = operator.attrgetter("rows.residual")
size: Callable[[Terms], Floats] = operator.attrgetter("batch.size")


@dataclass(frozen=True)
class Count:
    """In place of a term's weighted sum, the number of rows in which it is not zero."""

    term: Term


class Sums(dict[Term | Count, Floats]):
    """Each term's weighted sum in each group of rows."""

    def __init__(self, facts: Facts, found: Mapping[Term | Count, Floats]) -> None:
        super().__init__(found)
        self.facts = facts

    def each(self, change: Callable[..., Floats]) -> "Sums":
        return Sums(self.facts, {term: change(values) for term, values in self.items()})

    def mean(self, term: Term) -> Floats:
        return self[term] / self[one]


class Tracer(Sums):
    """Stands in for the sums, to learn which terms a formula reads."""

    def __missing__(self, term: Term | Count) -> Floats:
        return self.setdefault(term, np.ones(1))


def add_up(wanted: Iterable[Term | Count], terms: Terms, codes: Ints, size: int) -> dict[Term | Count, Floats]:
    by_group, weight = adder(codes, size), terms.rows.weight

    def added(term: Term | Count) -> Floats:
        if isinstance(term, Count):
            return by_group(term.term(terms) != 0)
        return by_group(weight if term is one else term(terms) if weight is None else term(terms) * weight)

    return {term: added(term) for term in wanted}


def one(terms: Terms) -> Floats:
    return np.ones(len(terms.rows))


def magnitude(terms: Terms) -> Floats:
    return np.abs(terms.rows.actual)


def square(terms: Terms) -> Floats:
    return terms.rows.residual**2
