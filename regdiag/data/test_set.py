"""The scored rows together with the account of how they were got."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from regdiag.data.rows import Predictions
from regdiag.record.schema import Record
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, Ints

Edges = Mapping[str, tuple[float, ...]]


@dataclass(frozen=True)
class Design:
    """A linear fit's terms, a row for each scored row, with any weights already applied."""

    matrix: Floats
    residual: Floats
    names: tuple[str, ...]


@dataclass(frozen=True)
class Dataset:
    rows: Predictions
    # With the columns that were found filled in.
    settings: Settings
    # The columns that the user named, which are never ignored.
    named: frozenset[str] = frozenset()
    ignored: Mapping[str, str] = field(default_factory=dict)
    # Columns in use whose labels are not shown, each with its reason.
    withheld: Mapping[str, str] = field(default_factory=dict)
    # Columns whose headers are such labels, each with the name that it is shown under.
    renamed: Mapping[str, str] = field(default_factory=dict)
    missing_actuals: int = 0
    missing_predictions: int = 0
    set_aside: Mapping[str, int] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    splits: Mapping[str, Predictions] = field(default_factory=dict)
    design: Design | None = None
    # For each segment that a gate must hold in, each level's rows that have an actual and no prediction.
    unpredicted: Mapping[str, Ints] = field(default_factory=dict)
    # Where the gates' columns of measurements are cut into ranges.
    edges: Edges = field(default_factory=dict)


@dataclass(frozen=True)
class Baseline:
    """What a version is compared with: rows of predictions, a saved report, or nothing."""

    source: Dataset | Record | None = None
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
