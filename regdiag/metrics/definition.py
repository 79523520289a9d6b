"""What defines a metric: its name, its direction, and its formula on sums.

One formula serves the whole table, its blocks and the levels of a segment. Tracing it tells which sums it reads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.metrics.terms import Count, Facts, Sums, Term, Tracer
from regdiag.plugins import Better
from regdiag.record.schema import Metric, Scale
from regdiag.stats.numeric import ROUNDING_NOISE, Floats, steady

Formula = Callable[[Sums], Floats]


class Need(NamedTuple):
    is_met: Callable[[Facts], object]
    otherwise: str


class Parameter(NamedTuple):
    """What changes a metric's meaning, so that two versions cannot be compared."""

    name: str
    read: Callable[[Resolved], float | str | None]


@dataclass(frozen=True)
class Definition:
    label: str
    # A formula on the scale "percent" gives a fraction.
    scale: Scale
    better: Better
    meaning: str
    formula: Formula
    # What the table must have, and why the formula may still give no number.
    needs: tuple[Need, ...] = ()
    undefined: str | Callable[[Sums], str] = "too few rows have what it needs"
    note: Callable[[Sums], str | None] = lambda sums: None
    # Under its name on page one.
    gloss: str | None = None
    parameter: Parameter | None = None
    # For a quantile of the absolute error. Its formula then gives the share of rows below it.
    quantile: float | None = None
    # In place of the unit that its scale implies.
    unit: str | None = None
    # Marks the rows that make a sum of sizes a signed one.
    negative: Term | None = None
    ideal: float | None = None
    # For a metric of ranks, its value on some of the rows. Its formula takes the ranks of the whole table.
    of_rows: Callable[[Predictions], float] | None = None

    def unavailable(self, facts: Facts) -> str | None:
        return next((need.otherwise for need in self.needs if not need.is_met(facts)), None)

    def terms(self, facts: Facts) -> list[Term | Count]:
        self.evaluate(sums := Tracer(facts, {}))
        return list(sums)

    def evaluate(self, sums: Sums) -> Floats:
        """The formula in each group, NaN where it is undefined."""
        with np.errstate(all="ignore"):
            values = self.formula(sums) * (100 if self.scale == "percent" else 1)
        values = np.where(np.abs(values) < ROUNDING_NOISE, 0, values) if self.scale == "r2" else values
        return steady(np.where(np.isfinite(values), values, np.nan))

    def described(self, settings: Resolved) -> Metric:
        """The metric as the record carries it, still without a value."""
        unit = settings.unit and words.shorten(settings.unit, 30)
        value = self.parameter and self.parameter.read(settings)
        squared = unit and (f"{unit}²" if unit.isalpha() or len(unit) == 1 else f"({unit})²")
        return Metric(
            value=None,
            label=self.label,
            unit=self.unit or {"target": unit, "squared": squared, "percent": "%"}.get(self.scale),
            scale=self.scale,
            better=self.better,
            ideal=self.ideal,
            meaning=self.meaning.format(words.plain(value, 3) if isinstance(value, int | float) else "none"),
            gloss=self.gloss,
            parameters={self.parameter.name: value} if self.parameter else {},
        )
