"""A test set, prepared once, and the forecasts of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from regdiag.data.category import Category
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions, Rows
from regdiag.record.schema import Record
from regdiag.stats.numeric import Floats, Ints

Edges = Mapping[str, tuple[float, ...]]


class GateColumn(NamedTuple):
    """Whether its numbers are codes or measurements is left open, as a baseline may have cut them into ranges."""

    labels: Callable[[], Category]
    numbers: Floats | None


@dataclass(frozen=True)
class TestSet:
    """The rows that have an actual and a prediction from some forecast, with an account of all the others."""

    settings: Resolved
    rows: Rows
    missing_actuals: int = 0
    # Rows with an actual that no forecast predicts.
    unpredicted: int = 0
    # The columns of each segment that a gate must hold in, for the rows and then the unpredicted ones.
    gate_columns: Mapping[str, Mapping[str, GateColumn]] = field(default_factory=dict)
    # The columns that the user named, which are never ignored.
    named: frozenset[str] = frozenset()
    ignored: Mapping[str, str] = field(default_factory=dict)
    set_aside: Mapping[str, int] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    splits: Mapping[str, Rows] = field(default_factory=dict)
    unmatched: Mapping[Literal["predictions", "actuals"], int] = field(default_factory=dict)
    # For each column of labels, the spellings that were merged into another.
    respelled: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Design:
    """A linear fit's terms, a row for each scored row, with any weights already applied."""

    matrix: Floats
    residual: Floats
    names: tuple[str, ...]


@dataclass(frozen=True)
class Forecast:
    """One column of predictions, on the rows of its test set that it predicts."""

    test_set: TestSet
    rows: Predictions
    missing_predictions: int = 0
    ignored: Mapping[str, str] = field(default_factory=dict)
    # Columns in use whose labels are not shown, each with its reason.
    withheld: Mapping[str, str] = field(default_factory=dict)
    # Columns whose headers are such labels, each with the name that it is shown under.
    renamed: Mapping[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    splits: Mapping[str, Predictions] = field(default_factory=dict)
    design: Design | None = None
    # For each segment that a gate must hold in, each level's rows that have an actual and no prediction.
    unpredicted: Mapping[str, Ints] = field(default_factory=dict)
    # Where the gates' columns of measurements are cut into ranges.
    edges: Edges = field(default_factory=dict)

    @property
    def settings(self) -> Resolved:
        return self.test_set.settings


@dataclass(frozen=True)
class Baseline:
    """What a version is compared with: rows of predictions, a saved report, or nothing."""

    source: Forecast | Record | None = None
    # For rows, which have no version of their own.
    name: str | None = None
    # The rows behind a report that is still in memory.
    rows: Predictions | None = None
    # How it was chosen, or why there is none.
    remark: str = ""

    @property
    def edges(self) -> Edges:
        """Where a saved report cut its gates' measurements. The new rows are cut there too."""
        kept = self.source.gate_levels.values() if isinstance(self.source, Record) else ()
        return {name: cuts for levels in kept for name, cuts in levels.edges.items()}
