"""What the `baseline` setting refers to."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from regdiag import words
from regdiag.api.report import Report
from regdiag.data.test_set import Baseline, Dataset
from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.files import read_file
from regdiag.inputs.frames import read_frame
from regdiag.inputs.prepare import prepare
from regdiag.inputs.table import Table
from regdiag.record.schema import Record, significant
from regdiag.settings import COLUMN_ROLES, Settings
from regdiag.store.archive import previous_version, versions_of
from regdiag.store.saved import is_saved_report, read_record

Kind = Literal["column", "file", "saved version"]
KINDS: tuple[Kind, ...] = ("column", "file", "saved version")


def find_baseline(table: Table, dataset: Dataset, given: Any, kinds: Sequence[Kind] = KINDS) -> Baseline:
    """`given` is a report or a frame from Python. Otherwise the setting names one of the `kinds`, tried in order."""
    settings = dataset.settings
    name, model = settings.baseline, settings.model or ""
    if isinstance(given, Report):
        return Baseline(given.record, rows=given._rows)
    if isinstance(given, Record):
        return Baseline(given)
    if given is not None:
        return Baseline(_other_table(read_frame(given, {}, _basic(settings), "the baseline"), dataset), "the baseline")
    if not name:
        return Baseline(remark="no --baseline is given")
    if name == "previous":
        return _previous(dataset)
    saved = versions_of(settings.out, model)
    for kind in kinds:
        if kind == "column" and (column := table.find(name)):
            return Baseline(_other_column(table, column, dataset), column)
        if kind == "file" and (path := Path(name)).is_file():
            if is_saved_report(path):
                return Baseline(read_record(path))
            return Baseline(_other_table(read_file(path, _basic(settings)), dataset), path.name)
        if kind == "saved version" and saved.path(name).is_file():
            return Baseline(read_record(saved.path(name)))
    hint = did_you_mean(name, [*(table.names if "column" in kinds else ()), *saved.paths, "previous"])
    known = f" The saved versions are {words.listing(reversed(saved.paths))}." if saved.paths else ""
    tried = words.listing((f"a {kind}" for kind in KINDS if kind in kinds), joint="or")
    raise InputError(f'--baseline "{name}" is not {tried} of {model}.{hint or known}')


def _previous(dataset: Dataset) -> Baseline:
    settings, rows = dataset.settings, dataset.rows

    def is_this_run(record: Record) -> bool:
        """By the errors, since the fingerprint also follows the settings."""
        return record.data.rows == len(rows) and np.allclose(
            [record.metrics[key].value or 0 for key in ("mse", "mae")],
            [significant(float(np.average(abs(rows.residual) ** power, weights=rows.weight))) for power in (2, 1)],
            rtol=2e-6,
            atol=0,
        )

    def is_trial(record: Record) -> bool:
        """A run with no name is one beside a named version, and one without gates beside a run that has them."""
        return bool(settings.model_version or (settings.gates and not record.gates))

    model, version = settings.model or "", settings.model_version
    found = previous_version(settings.out, model, version, is_this_run=is_this_run, is_trial=is_trial)
    if found is None:
        return Baseline(remark=f'no earlier version of "{settings.model}" is saved')
    if failed := found.passed_over:
        whose = "its" if len(failed) == 1 else "their"
        return Baseline(
            found.record, remark=f"The baseline passes over {words.listing(failed, 3)}, which failed {whose} gates."
        )
    return Baseline(found.record, remark="The baseline failed its own gates." if found.record.passed is False else "")


def _basic(settings: Settings) -> Settings:
    return settings.but(actual=None, predicted=None)


def _other_column(table: Table, column: str, new: Dataset) -> Dataset:
    settings = new.settings
    if column in (settings.actual, settings.predicted):
        raise InputError(f'--baseline names "{column}", which is being scored. Name the earlier predictions.')
    other = settings.but(
        predicted=column, baseline=settings.predicted, time=settings.time or "", lower=None, upper=None
    )
    return prepare(table, other, edges=new.edges)


def _other_table(table: Table, new: Dataset) -> Dataset:
    """An earlier file is read by the same settings, as far as it has the same columns."""

    def present(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in names if table.find(name) or all(map(table.find, name.split(":"))))

    settings = new.settings
    kept = {role: table.find(getattr(settings, role) or "") for role in COLUMN_ROLES if role != "time"}
    shared = settings.but(
        **kept,
        time=table.find(settings.time) if settings.time else "",
        entity=present(settings.entity),
        ignore=present(settings.ignore),
        features=settings.features and present(settings.features),
        segments=None if settings.segments is None else present(settings.segments),
        where={name: wanted for name, wanted in settings.where.items() if table.find(name)},
        gates=tuple(
            gate if present([gate.each or ""]) else gate.model_copy(update={"each": None}) for gate in settings.gates
        ),
        baseline=None,
    )
    try:
        return prepare(table, shared, edges=new.edges)
    except InputError as error:
        # The flags belong to the new table, so they are no way out here.
        same_names = "Give the baseline the same columns as the new table, actuals included."
        raise InputError(re.sub(r"(Name it|Say which) with --(actual|predicted)\.", same_names, str(error))) from None
