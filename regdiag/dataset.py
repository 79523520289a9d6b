"""The scored rows together with the account of how they were got."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from regdiag.predictions import Floats, Predictions
from regdiag.record import Record
from regdiag.settings import Settings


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
    missing_actuals: int = 0
    missing_predictions: int = 0
    set_aside: Mapping[str, int] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    splits: Mapping[str, Predictions] = field(default_factory=dict)
    design: Design | None = None


@dataclass(frozen=True)
class Baseline:
    """What a version is compared with: rows of predictions, a saved report, or nothing."""

    source: Dataset | Record | None = None
    # For rows, which have no version of their own.
    name: str | None = None
    # "previous" was asked for, and there is no earlier version.
    is_first_version: bool = False
