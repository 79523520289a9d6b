"""What the `baseline` setting refers to."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from regdiag import words
from regdiag.analysis.assemble import default_version, examined
from regdiag.api.archive import previous_version, saved_version, saved_versions
from regdiag.dataset import Baseline, Dataset
from regdiag.errors import InputError, did_you_mean
from regdiag.filenames import model_folder
from regdiag.inputs.files import read_file
from regdiag.inputs.frames import read_frame
from regdiag.inputs.prepare import prepare
from regdiag.inputs.saved import is_saved_report, read_record
from regdiag.inputs.table import Table
from regdiag.record import Record
from regdiag.settings import COLUMN_ROLES, Settings


def find_baseline(table: Table, dataset: Dataset, given: Any, *, may_be_file: bool) -> Baseline:
    """`given` is a saved record or a frame from Python. Otherwise the setting names the baseline."""
    settings = dataset.settings
    name, model = settings.baseline, settings.model or ""
    if isinstance(given, Record):
        return Baseline(given)
    if given is not None:
        return Baseline(_other_table(read_frame(given, {}, _basic(settings), "the baseline"), settings), "the baseline")
    if not name:
        return Baseline()
    if name != "previous" and (column := table.find(name)):
        if column in (settings.actual, settings.predicted):
            raise InputError(f'--baseline names "{column}", which is being scored. Name the earlier predictions.')
        other = settings.but(
            predicted=column, baseline=settings.predicted, time=settings.time or "", lower=None, upper=None
        )
        return Baseline(prepare(table, other), column)
    if name == "previous":
        fingerprint = "" if settings.model_version else default_version(examined(dataset))
        found = previous_version(settings.out, model, settings.model_version, fingerprint)
        return Baseline(found, is_first_version=found is None)
    if may_be_file and (path := Path(name)).is_file():
        if is_saved_report(path):
            return Baseline(read_record(path))
        return Baseline(_other_table(read_file(path, _basic(settings)), settings), path.name)
    if found := saved_version(settings.out, model, name):
        return Baseline(found)
    versions = [record.model.version for record in saved_versions(model_folder(settings.out, model), model)]
    hint = did_you_mean(name, [*table.names, *versions, "previous"])
    known = f" The saved versions are {words.listing(versions[::-1])}." if versions else ""
    raise InputError(
        f'--baseline "{name}" is not a column{", a file" * may_be_file} or a saved version of {model}.{hint or known}'
    )


def _basic(settings: Settings) -> Settings:
    return settings.but(actual=None, predicted=None)


def _other_table(table: Table, settings: Settings) -> Dataset:
    """An earlier file is read by the same settings, as far as it has the same columns."""

    def present(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in names if table.find(name) or all(map(table.find, name.split(":"))))

    kept = {role: table.find(getattr(settings, role) or "") for role in COLUMN_ROLES if role != "time"}
    shared = settings.but(
        **kept,
        time=table.find(settings.time) if settings.time else "",
        entity=present(settings.entity),
        ignore=present(settings.ignore),
        features=settings.features and present(settings.features),
        segments=None if settings.segments is None else present(settings.named_segments),
        where={name: wanted for name, wanted in settings.where.items() if table.find(name)},
        gates=tuple(gate.model_copy(update={"each": None}) for gate in settings.gates),
        baseline=None,
    )
    try:
        return prepare(table, shared)
    except InputError as error:
        # The flags belong to the new table, so they are no way out here.
        same_names = "Give the baseline the same columns as the new table, actuals included."
        raise InputError(re.sub(r"(Name it|Say which) with --(actual|predicted)\.", same_names, str(error))) from None
