"""What the `baseline` setting refers to."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.data.test_set import Baseline, Forecast, TestSet
from regdiag.errors import InputError, NoColumnError, did_you_mean
from regdiag.forecasts import forecast_of, predicted_rows
from regdiag.inputs.files import read_file
from regdiag.inputs.folders import is_several
from regdiag.inputs.frames import read_frame
from regdiag.inputs.models.fitted import Fitted
from regdiag.inputs.prepare import prepare
from regdiag.inputs.table import Table
from regdiag.record.schema import Record, significant
from regdiag.settings import COLUMN_ROLES, make_settings
from regdiag.store.archive import previous_version, versions_of
from regdiag.store.saved import is_saved_report, read_record

Kind = Literal["column", "file", "saved version"]
KINDS: tuple[Kind, ...] = ("column", "file", "saved version")


# A baseline before the test set is prepared: a column's name, another table, or all that there is to know.
Located = str | Table | Baseline | None


def locate_baseline(table: Table, settings: Resolved, given: Any, kinds: Sequence[Kind]) -> Located:
    """`given` is a baseline or a frame from Python. Otherwise the setting names one of the `kinds`, tried in order.

    None stands for the previous version, which only the scored rows can tell.
    """
    name, asked = settings.baseline, settings.asked
    # The header of another table is found by its usual names.
    reading = make_settings(dict(asked) | {"actual": None, "predicted": None})
    if given is not None:
        return given if isinstance(given, Baseline) else read_frame(given, {}, reading, "the baseline")
    if not name or name == "previous":
        return None if name else Baseline(remark="no --baseline is given")
    saved = versions_of(asked.out, settings.model)
    for kind in kinds:
        if kind == "column" and (column := table.find(name)):
            return column
        if kind == "file" and (path := Path(name)).is_file():
            return Baseline(read_record(path)) if is_saved_report(path) else read_file(path, reading)
        # A bare word is a version first, even where a folder has that name.
        if kind == "file" and is_several(path) and not saved.path(name).is_file():
            return read_file(path, reading)
        if kind == "saved version" and saved.path(name).is_file():
            return Baseline(read_record(saved.path(name)))
    hint = did_you_mean(name, [*(table.names if "column" in kinds else ()), *saved.paths, "previous"])
    known = f" The saved versions are {words.listing(reversed(saved.paths))}." if saved.paths else ""
    tried = words.listing((f"a {kind}" for kind in KINDS if kind in kinds), joint="or")
    raise InputError(f'--baseline "{name}" is not {tried} of {settings.model}.{hint or known}')


def with_baseline(settings: Resolved, located: Located) -> Resolved:
    """A column becomes one more forecast of the test set. Of a path, only the file's name is recorded."""
    if isinstance(located, str):
        return replace(settings, baseline=located, rivals=(located,))
    return replace(settings, baseline=settings.baseline and Path(settings.baseline).name)


def saved_baseline(located: Located, test_set: TestSet) -> Baseline:
    """Empty if the baseline is rows, which are scored after the new forecast and at its edges."""
    return _previous(test_set) if located is None else located if isinstance(located, Baseline) else Baseline()


def scored_baseline(located: Located, new: Forecast, fitted: Fitted | None) -> Baseline | None:
    if isinstance(located, str):
        old, name = forecast_of(new.test_set, located, new.edges), located
    elif isinstance(located, Table):
        test_set = _other_table(located, new.settings)
        old, name = forecast_of(test_set, test_set.settings.predicted, new.edges), located.source
    else:
        return None
    if fitted:
        fitted.check_scale(old.rows)
    return Baseline(old, name)


def _previous(test_set: TestSet) -> Baseline:
    settings, asked = test_set.settings, test_set.settings.asked

    def is_this_run(record: Record) -> bool:
        """By the errors, since the fingerprint also follows the settings."""
        rows = predicted_rows(test_set.rows, settings.predicted, settings)
        errors = [significant(float(np.average(abs(rows.residual) ** power, weights=rows.weight))) for power in (2, 1)]
        saved = [record.metrics[key].value or 0 for key in ("mse", "mae")]
        return record.data.rows == len(rows) and np.allclose(saved, errors, rtol=2e-6, atol=0)

    def is_trial(record: Record) -> bool:
        """A run with no name is one beside a named version, and one without gates beside a run that has them."""
        return bool(asked.model_version or (settings.gates and not record.gates))

    found = previous_version(asked.out, settings.model, asked.model_version, is_this_run=is_this_run, is_trial=is_trial)
    if found is None:
        return Baseline(remark=f'no earlier version of "{settings.model}" is saved')
    if failed := found.passed_over:
        whose = "its" if len(failed) == 1 else "their"
        remark = f"The baseline passes over {words.listing(failed, 3)}, which failed {whose} gates."
        return Baseline(found.record, remark=remark)
    return Baseline(found.record, remark="The baseline failed its own gates." if found.record.passed is False else "")


def _other_table(table: Table, settings: Resolved) -> TestSet:
    """An earlier file is read by the same settings, as far as it has the same columns."""

    def present(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in names if table.find(name) or all(map(table.find, name.split(":"))))

    kept: dict[str, Any] = {role: table.find(getattr(settings, role) or "") for role in COLUMN_ROLES if role != "time"}
    kept |= {"exposure": settings.exposure, "coverage": settings.coverage if kept["lower"] else None}
    has_quantiles = all(map(table.find, (settings.quantile_columns or {}).values()))
    kept["quantile_columns"] = settings.quantile_columns if has_quantiles else None
    kept["horizon"] = kept["horizon"] if settings.asked.horizon else None
    kept["time"] = table.find(settings.time) if settings.time else ""
    for role in ("entity", "ignore", "features", "segments"):
        kept[role] = getattr(settings, role) and present(getattr(settings, role))
    where = {name: wanted for name, wanted in settings.where.items() if table.find(name)}
    gates = (gate if present([gate.each or ""]) else gate.model_copy(update={"each": None}) for gate in settings.gates)
    shared = replace(settings, **kept, where=where, gates=tuple(gates), rivals=())
    try:
        return prepare(table, shared)
    except NoColumnError as error:  # The flags belong to the new table, so they are no way out here.
        way_out = "Give the baseline the same columns as the new table, actuals included."
        raise InputError(f"{error.fact} {way_out}") from None
