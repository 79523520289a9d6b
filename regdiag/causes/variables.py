"""Every column, cycle and number in one form, as codes, for the searches that cross several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdiag.causes.columns import Bins, Columns, Grouping
from regdiag.causes.corrections import PREDICTION, TIME
from regdiag.record.schema import Factor
from regdiag.stats.numeric import Floats, Ints


@dataclass(frozen=True)
class Variable:
    name: str
    source: Factor
    codes: Ints
    labels: tuple[str, ...] = ()
    # For a number. Missing values have the code after the last range.
    cuts: Floats | None = None

    @property
    def size(self) -> int:
        return len(self.labels) if self.cuts is None else len(self.cuts) + 2

    @property
    def is_cycle(self) -> bool:
        return self.source.of in ("hour", "weekday", "month", "step")

    def coarse(self, shares: Floats) -> "Variable":
        """A number with only the cuts nearest to these shares of the rows."""
        if self.cuts is None or not len(self.cuts):
            return self
        below = np.cumsum(np.bincount(self.codes, minlength=self.size)[:-1])
        kept = np.unique(np.abs(below[:-1] / below[-1] - shares[:, None]).round(9).argmin(axis=1))
        codes = np.append(np.searchsorted(kept, np.arange(self.size - 1)), len(kept) + 1)
        return replace(self, codes=codes[self.codes], cuts=self.cuts[kept])


def of_numbers(columns: Columns) -> list[Variable]:
    return [_number(score.name, score.source, columns.bins[score.name]) for score in columns.numbers]


def of_levels(columns: Columns) -> list[Variable]:
    """A cycle that a column already spells out is left to that column."""
    named = {name.lower() for name in (*columns.rows.numbers, *columns.rows.categories)}
    cycles = [cycle for cycle in columns.cycles if cycle.name not in named and np.ptp(cycle.codes)]
    return [_levels(grouping) for grouping in (*columns.groupings, *cycles)]


def of_time(columns: Columns) -> list[Variable]:
    time = columns.rows.time
    return [_number(time.name, TIME, columns.binned(time.values))] if time and time.step[-1] else []


def of_inputs(columns: Columns) -> list[Variable]:
    """What a model could be given, each once: the prediction, numbers, categories and cycles."""
    levels = (one for one in of_levels(columns) if one.name not in columns.bins)
    prediction = [_number("the prediction", PREDICTION, columns.prediction_ranges)] if columns.prediction else []
    return [*prediction, *of_numbers(columns), *levels]


def _number(name: str, source: Factor, bins: Bins) -> Variable:
    return Variable(name, source, bins.codes, cuts=bins.cuts)


def _levels(grouping: Grouping) -> Variable:
    return Variable(grouping.name, grouping.source, grouping.codes, grouping.labels)


def cells_of(variables: Sequence[Variable]) -> Ints:
    return np.ravel_multi_index(tuple(one.codes for one in variables), [one.size for one in variables])


def in_parts(variables: Sequence[Variable], parts: int) -> list[Variable]:
    return [one.coarse(np.arange(1, parts) / parts) for one in variables]
