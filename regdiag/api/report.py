"""A finished report, and the difference between two."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from regdiag.api.document import Document
from regdiag.data.rows import Predictions
from regdiag.errors import InputError
from regdiag.record import json_text
from regdiag.record.schema import Check, Comparison, Gate, Headroom, Hypothesis, Level, Metric, Record, Slice
from regdiag.record.verification import Verification, Verified
from regdiag.render import documents
from regdiag.settings import FORMATS, Settings, checked_formats, make_settings
from regdiag.store import saving
from regdiag.store.saved import read_record

if TYPE_CHECKING:
    from regdiag.api.keywords import Keywords
    from regdiag.inputs.table import Table


ENDS = {"": "value", "_low": "low", "_high": "high"}


@dataclass(frozen=True, repr=False)
class Report(Document):
    """One model version's diagnostics. Every document is drawn from `record` alone."""

    record: Record
    templates: Path | None = None
    out: Path = Path("reports")
    # The scored rows without their features, so that this report can be the baseline of a gate on any level.
    _rows: Predictions | None = field(default=None, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        """A pickled report holds no more than its documents do."""
        return vars(self) | {"_rows": None}

    @property
    def passed(self) -> bool | None:
        """Whether every gate holds, or None when there are none."""
        return self.record.passed

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return self.record.metrics

    @property
    def checks(self) -> Mapping[str, Check]:
        return self.record.checks

    @property
    def segments(self) -> Mapping[str, Mapping[str, Level]]:
        return self.record.segments

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        return self.record.hypotheses

    @property
    def gates(self) -> tuple[Gate, ...]:
        return self.record.gates

    @property
    def comparison(self) -> Comparison | None:
        return self.record.comparison

    @property
    def slices(self) -> tuple[Slice, ...]:
        return self.record.slices or ()

    @property
    def headroom(self) -> Headroom:
        return self.record.headroom

    def flat_metrics(self) -> dict[str, float]:
        """Every metric that has a value, with the ends of its interval, under keys that MLflow accepts."""
        figures = {f"{key}{end}": getattr(one, part) for key, one in self.metrics.items() for end, part in ENDS.items()}
        figures |= {"headroom": self.headroom.value, "rows": self.record.data.rows, "passed": self.passed}
        return {
            re.sub(r"[^\w.-]", "_", key.replace("%", "pct"), flags=re.ASCII): float(one)
            for key, one in figures.items()
            if one is not None
        }

    def assert_passed(self) -> None:
        """Raise an AssertionError that names each failed gate. Without gates nothing has passed, so it raises."""
        if not self.passed:
            raise AssertionError(documents.failures(self.record))

    def corrected(self, new_rows: Any = None, /, **settings: Unpack["Keywords"]) -> Any:
        """Their predictions with every listed correction applied, in their own order. They need no actuals.

        A pandas table gives a Series with its index, and anything else an array. Columns are read by the names in
        this report, and the keywords of `diagnose` override those: `report.corrected(X, predicted=model.predict(X))`.
        """
        from regdiag import aftercare

        if lost := aftercare.unapplied(self.record):
            why = "it is confidential, is from an earlier release, or withholds labels that --segment would show"
            raise InputError(f'This report holds no correction for "{lost[0]}": {why}. Make it again.')
        values = aftercare.corrected_predictions(self.record, *self._new_rows(new_rows, dict(settings)))
        import pandas as pd

        return pd.Series(values, new_rows.index, name="corrected") if isinstance(new_rows, pd.DataFrame) else values

    def verify(self, new_rows: Any = None, /, **settings: Unpack["Keywords"]) -> "Verdicts":
        """For each hypothesis, what it promised, what it delivers on these rows, and whether it held."""
        from regdiag import aftercare

        return Verdicts(aftercare.verify(self.record, *self._new_rows(new_rows, dict(settings))), self.record)

    def _new_rows(self, rows: Any, given: dict[str, Any]) -> tuple["Table", Settings]:
        from regdiag.aftercare import settings_for
        from regdiag.api.arrays import read_rows, take_arrays
        from regdiag.inputs.files import read_file

        arrays = take_arrays(given)
        named = {name: self.record.settings.get(name) for name in ("actual", "predicted", "unit")}
        source = read_rows(rows, arrays, reading := make_settings(named | given))
        table = read_file(source, reading) if isinstance(source, Path) else source
        return table, settings_for(self.record, table, given)

    def save(
        self, out: str | os.PathLike[str] | None = None, *, formats: str | Iterable[str] = FORMATS, force: bool = False
    ) -> list[Path]:
        """Write the same files as the command, and return their paths."""
        formats, out = checked_formats(formats), Path(out or self.out)
        named = replace(self, record=saving.under_free_name(self.record, out, force=force))
        return saving.save(named.record, named._documents([*formats]), out, named.to_markdown(), force=force)

    def __repr__(self) -> str:
        return f"<regdiag.Report {self.record.model.name!r} version {self.record.model.version!r}>"


@dataclass(frozen=True, repr=False)
class Diff:
    """What changed between two reports. Its attributes are those of the record's `comparison`."""

    comparison: Comparison
    new: Record

    def __getattr__(self, name: str) -> Any:
        if name not in Comparison.model_fields:
            raise AttributeError(name)
        return getattr(self.comparison, name)

    def to_dict(self) -> dict[str, Any]:
        return dict(json_text.as_dict(self.comparison))

    def to_json(self) -> str:
        return json_text.as_text(self.comparison)

    def to_markdown(self) -> str:
        return documents.difference(self.new, self.comparison, "md")

    def __repr__(self) -> str:
        return documents.difference(self.new, self.comparison, "txt")

    _repr_markdown_ = to_markdown


@dataclass(frozen=True, repr=False)
class Verdicts(Sequence[Verified]):
    """What new rows say of each of a report's hypotheses, in its order."""

    verification: Verification
    record: Record

    def __getitem__(self, at: Any) -> Any:
        return self.verification.hypotheses[at]

    def __len__(self) -> int:
        return len(self.verification.hypotheses)

    def to_dict(self) -> dict[str, Any]:
        return dict(json_text.as_dict(self.verification))

    def to_json(self) -> str:
        return json_text.as_text(self.verification)

    def to_markdown(self) -> str:
        return documents.verdicts(self.record, self.verification, "md")

    def __repr__(self) -> str:
        return documents.verdicts(self.record, self.verification, "txt")

    _repr_markdown_ = to_markdown


def load(path: str | os.PathLike[str]) -> Report:
    """Open a saved report: its .json, or the .pdf that carries it."""
    return Report(read_record(Path(path)))


def diff(old: Report | str | os.PathLike[str], new: Report | str | os.PathLike[str]) -> Diff:
    """Compare two reports, or the saved reports at two paths."""
    from regdiag.review.comparison import baseline_name, compare, pairing_of

    before, after = _record_of(old), _record_of(new)
    saved = after.settings.get("scorecard") or before.settings.get("scorecard")
    weights = make_settings({"scorecard": saved}).scorecard
    return Diff(compare(before, after, pairing_of(before, after), baseline_name(before, after), weights), after)


def _record_of(report: object) -> Record:
    if isinstance(report, str | os.PathLike):
        return read_record(Path(report))
    if not isinstance(report, Report):
        raise InputError(f"Cannot compare a {type(report).__name__}. Pass a report, or the path of a saved one.")
    return report.record
