"""From a table, arrays or a fitted model to a report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag.api.report import Report
from regdiag.baselines import KINDS, Kind, find_baseline
from regdiag.data.test_set import Dataset
from regdiag.errors import InputError
from regdiag.evaluation import PlotsReady
from regdiag.inputs.files import STANDARD_INPUT, read_file, stem
from regdiag.inputs.frames import read_frame
from regdiag.inputs.models.fitted import Fitted
from regdiag.inputs.models.reading import read_model
from regdiag.inputs.prepare import prepare
from regdiag.inputs.table import Table
from regdiag.review.release import review
from regdiag.settings import COLUMN_ROLES, Settings, make_settings


def diagnose(table: Any = None, /, **settings: Any) -> Report:
    """Analyse a table of predictions. Nothing is drawn or written until the report is asked for a document.

    `table` is a pandas, polars or Arrow table, or a file's path. The keywords are the settings of
    `regdiag report --help`. Any that names a column can be given as an array instead:

        regdiag.diagnose(table, time="timestamp", segments=["region"])
        regdiag.diagnose(actual=y, predicted=model.predict(X))
    """
    return _diagnose(table, settings)


def diagnose_model(model: Any, X: Any = None, y: Any = None, /, **settings: Any) -> Report:
    """Analyse fitted statsmodels results, or anything with `.predict` on the rows X with actuals y.

    The model is never refitted. The keywords are those of `diagnose`.
    """
    X, y = settings.pop("X", X), settings.pop("y", y)
    fitted = read_model(model, X, y, settings.get("train"))
    if fitted.train is not None:
        settings["train"] = fitted.train
    known = {"model": fitted.name, "n_features": fitted.n_features, **fitted.arrays}
    return _diagnose(fitted.features, known | settings, fitted)


def diagnose_file(
    path: Path, settings: Settings, plots_ready: PlotsReady = lambda plots: None, objects: Mapping[str, Any] = {}
) -> Report:
    name = "model" if str(path) == STANDARD_INPUT else stem(path)
    return diagnose_table(
        read_file(path, settings), settings.but(model=settings.model or name), objects=objects, plots_ready=plots_ready
    )


def diagnose_table(
    table: Table,
    settings: Settings,
    *,
    objects: Mapping[str, Any] = {},
    fitted: Fitted | None = None,
    baseline_kinds: Sequence[Kind] = KINDS,
    plots_ready: PlotsReady = lambda plots: None,
) -> Report:
    """`objects` holds a baseline or a training table that came from Python and has no name."""
    settings = settings.but(model=settings.model or "model")
    dataset = prepare(table, settings, train := _training_table(objects.get("train"), settings))
    baseline = find_baseline(table, dataset, objects.get("baseline"), baseline_kinds)
    if (edges := {**dataset.edges, **baseline.edges}) != dataset.edges:
        dataset = prepare(table, settings, train, edges)
    dataset = fitted.attached_to(dataset) if fitted else dataset
    if fitted and isinstance(baseline.source, Dataset):
        fitted.check_scale(baseline.source)
    del table, train  # Its text may be larger than the numbers made from it.
    pa.default_memory_pool().release_unused()
    if settings.baseline:
        dataset = replace(
            dataset, settings=dataset.settings.but(baseline=baseline.name or Path(settings.baseline).name)
        )
    return Report(
        review(dataset, baseline, plots_ready), settings.templates, settings.out, dataset.rows.kept_for_later()
    )


def _diagnose(table: Any, given: dict[str, Any], fitted: Fitted | None = None) -> Report:
    arrays, objects = _take_arrays(given), _take_objects(given)
    settings = make_settings(given)
    target, train = getattr(arrays.get("actual"), "name", None), objects.get("train")
    if isinstance(train, pd.DataFrame) and target in list(train):
        objects["train"] = train.drop(columns=target).assign(actual=train[target])
    if isinstance(table, str | os.PathLike):
        if arrays:
            raise InputError(
                f'"{next(iter(arrays))}" must name a column of the file. To pass arrays, read the file first.'
            )
        return diagnose_file(Path(table), settings, objects=objects)
    if table is None and not {"actual", "predicted"} <= arrays.keys():
        raise InputError(
            "There is nothing to diagnose. Pass a table, a file's path, or both actual= and predicted= arrays."
        )
    return diagnose_table(read_frame(table, arrays, settings), settings, objects=objects, fitted=fitted)


def _take_arrays(given: dict[str, Any]) -> dict[str, Any]:
    """The settings given as data, by column name. Each is replaced in `given` by that name."""
    arrays = {}
    for role in (*COLUMN_ROLES, "entity", "baseline"):
        value = given.get(role)
        is_names = role == "entity" and isinstance(value, list | tuple)
        is_table = role == "baseline" and getattr(value, "shape", ())[1:] > (1,)
        if hasattr(value, "__len__") and not (isinstance(value, str | Mapping) or is_names or is_table):
            arrays[role], given[role] = value, role
    for role in ("segments", "features"):
        value = given.get(role)
        if isinstance(value, pd.Series | np.ndarray | pd.api.extensions.ExtensionArray):
            value = [value]
        if isinstance(value, list | tuple) and value and not any(isinstance(item, str | int) for item in value):
            value = {
                getattr(item, "name", None) or f"{role[:-1]} {position}": item for position, item in enumerate(value, 1)
            }
        if isinstance(value, Mapping | pd.DataFrame):
            columns = {str(name): column for name, column in value.items()}
            arrays, given[role] = columns | arrays, list(columns)
    return arrays


def _take_objects(given: dict[str, Any]) -> dict[str, Any]:
    if isinstance(given.get("baseline"), os.PathLike):
        given["baseline"] = os.fspath(given["baseline"])
    return {
        name: given.pop(name)
        for name in ("baseline", "train")
        if not isinstance(given.get(name), str | int | float | os.PathLike | None)
    }


def _training_table(train: Any, settings: Settings) -> Table | None:
    if train is None:
        return read_file(settings.train, settings) if settings.train else None
    if isinstance(train, Mapping) or hasattr(train, "columns"):
        return read_frame(train, {}, settings, "the training table")
    return read_frame(None, {"actual": train}, settings, "the training table")
