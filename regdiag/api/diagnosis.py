"""From a table, arrays or a fitted model to a report."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import Parameter
from pathlib import Path
from typing import Any, TypeVar, Unpack

import pandas as pd

from regdiag import pipeline
from regdiag.api.arrays import is_names, read_rows, take_arrays
from regdiag.api.keywords import Keywords
from regdiag.api.report import Report
from regdiag.data.test_set import Baseline
from regdiag.errors import InputError
from regdiag.inputs.frames import is_table, read_frame
from regdiag.inputs.models.fitted import Fitted
from regdiag.inputs.models.reading import read_model
from regdiag.inputs.table import Table
from regdiag.record.schema import Record
from regdiag.settings import OPTIONS, Settings, make_settings

Function = TypeVar("Function", bound=Callable[..., Any])


def with_keywords(function: Function) -> Function:
    """Spell the settings out for `help` and for notebooks, which do not look inside `Unpack`."""
    signature, fields = inspect.signature(function), Settings.model_fields
    keywords = [Parameter(name, Parameter.KEYWORD_ONLY, default=fields[name].default) for name in OPTIONS]
    function.__signature__ = signature.replace(parameters=[*list(signature.parameters.values())[:-1], *keywords])  # type: ignore[attr-defined]
    function.__doc__ = f"{function.__doc__}" + "".join(f"\n    {name}: {one.help}" for name, one in OPTIONS.items())
    return function


@with_keywords
def diagnose(table: Any = None, /, **settings: Unpack[Keywords]) -> Report:
    """Analyse a table of predictions. Nothing is drawn or written until the report is asked for a document.

    `table` is a pandas, polars or Arrow table, or a file's path. The keywords are the settings of
    `regdiag report --help`. Any that names a column can be given as an array instead:

        regdiag.diagnose(table, time="timestamp", segments=["region"])
        regdiag.diagnose(actual=y, predicted=model.predict(X))
    """
    return _diagnose(table, dict(settings))


@with_keywords
def diagnose_model(fitted_model: Any, /, X: Any = None, y: Any = None, **settings: Unpack[Keywords]) -> Report:
    """Analyse fitted statsmodels results, or anything with `.predict` on the rows X with actuals y.

    The model is never refitted. The keywords are those of `diagnose`.
    """
    fitted = read_model(fitted_model, X, y, settings.get("train"))
    known = {"model": fitted.name, "n_features": fitted.n_features, **fitted.arrays}
    if settings.get("family") or settings.get("quantile"):  # The caller's claim replaces the model's.
        fitted = fitted if settings.get("family") == fitted.claim.get("family") else replace(fitted, dispersion=None)
    else:
        known |= fitted.claim
    given = {name: value for name, value in settings.items() if value is not None or name not in fitted.claim}
    train = {} if fitted.train is None else {"train": fitted.train}
    return _diagnose(fitted.features, {**known, **given, **train}, fitted)


def _diagnose(table: Any, given: dict[str, Any], fitted: Fitted | None = None) -> Report:
    if is_names(given.get("predicted")):
        raise InputError("A report has one prediction. Name one, or rank them all with regdiag.compare.")
    source, settings, objects = read_arguments(table, given, fitted)
    return report_of(pipeline.load(source, settings, objects))


def report_of(case: pipeline.Case) -> Report:
    forecast = case.rival.forecast
    return Report(
        pipeline.review(case),
        forecast.settings.asked.templates,
        forecast.settings.asked.out,
        forecast.rows.kept_for_later(),
    )


def read_arguments(
    table: Any, given: dict[str, Any], fitted: Fitted | None = None, more: Mapping[str, Any] = {}
) -> tuple[Path | Table, Settings, pipeline.Given]:
    """`more` holds further columns."""
    arrays = {**more, **take_arrays(given)}
    baseline, train, actuals = (_take_object(given, name) for name in ("baseline", "train", "actuals"))
    settings = make_settings(given)
    if table is None and not ("actual" in arrays and len(arrays) > 1 and (more or "predicted" in arrays)):
        raise InputError("There is nothing to diagnose. Pass a table, a path, or both actual= and predicted= arrays.")
    if isinstance(baseline, Report):
        baseline = Baseline(baseline.record, rows=baseline._rows)
    baseline = Baseline(baseline) if isinstance(baseline, Record) else baseline
    actuals = actuals.to_frame() if isinstance(actuals, pd.Series) else actuals
    late = None if actuals is None else read_frame(actuals, {}, settings, "the table of actuals")
    train = _training_table(train, getattr(arrays.get("actual"), "name", None), settings)
    return read_rows(table, arrays, settings), settings, pipeline.Given(baseline, train, late, fitted)


def _take_object(given: dict[str, Any], name: str) -> Any:
    """A setting given as an object, and not by a name or a path."""
    if isinstance(given.get(name), os.PathLike):
        given[name] = os.fspath(given[name])
    return None if isinstance(given.get(name), str | int | float | None) else given.pop(name)


def _training_table(train: Any, target: Any, settings: Settings) -> Table | None:
    """`target` is the name of the Series that gave the actuals, if one did."""
    if isinstance(train, pd.DataFrame) and target in list(train):
        train = train.drop(columns=target).assign(actual=train[target])
    if is_table(train):
        return read_frame(train, {}, settings, "the training table")
    return None if train is None else read_frame(None, {"actual": train}, settings, "the training table")
