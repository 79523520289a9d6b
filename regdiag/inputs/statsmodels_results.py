"""Fitted statsmodels results, on their own rows or on new ones. They are never refitted."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regdiag import words
from regdiag.dataset import Design
from regdiag.errors import InputError
from regdiag.inputs.estimators import in_training_order, scored
from regdiag.inputs.fitted import IN_SAMPLE, Fitted
from regdiag.inputs.frames import one_dimensional
from regdiag.predictions import Floats

SCALED = "The tests use residuals divided by the spread that the model expects; the metrics use them as they are."


def is_results(model: Any) -> bool:
    return type(model).__module__.startswith("statsmodels.")


def from_results(results: Any, features: Any, actual: Any) -> Fitted:
    if not hasattr(results, "model"):
        raise InputError("This statsmodels model is not fitted. Pass what its .fit() returns.")
    if results.model.endog is None:
        raise InputError("These results were stripped of their data. Pass their predictions to regdiag.diagnose.")
    is_series = type(results.model).__module__.startswith("statsmodels.tsa")
    if features is None and actual is None:
        fitted = _own_series(results) if is_series else _own_rows(results)
    elif actual is None:
        raise InputError("Pass the actuals of the new rows too: diagnose_model(results, X, y).")
    else:
        fitted = _forecast(results, features, actual) if is_series else _new_rows(results, features, actual)
    return replace(fitted, name=type(results.model).__name__, n_features=None if is_series else round(results.df_model))


def _own_rows(results: Any) -> Fitted:
    model = results.model
    dropped = getattr(model.data, "missing_row_idx", None) or []
    kept = np.delete(np.arange(len(model.endog) + len(dropped)), dropped)

    def every_row(values: Any) -> Floats:
        """With gaps where the fit dropped a row, so that rows keep their numbers and the gaps are counted."""
        full = np.full((len(kept) + len(dropped), *np.shape(values)[1:]), np.nan)
        full[kept] = values
        return full

    # A count model's fittedvalues are on the log scale; predict() is always on the target's.
    predicted = np.asarray(one_dimensional("the model's predictions", results.predict()))
    actual, frame = every_row(model.endog), getattr(model.data, "frame", None)
    if isinstance(frame, pd.DataFrame) and len(frame) == len(actual):
        if model.endog_names in list(frame) and pd.api.types.is_numeric_dtype(frame[model.endog_names]):
            actual, frame = (
                frame[model.endog_names].to_numpy(float, na_value=np.nan),
                frame.drop(columns=model.endog_names),
            )
    else:
        frame = pd.DataFrame(every_row(model.exog), columns=_terms(model)).drop(columns=_constants(model))
        if not dropped and model.data.row_labels is not None:
            frame.index = model.data.row_labels
    arrays = {"actual": actual, "predicted": every_row(predicted)}
    if np.ptp(frequencies := getattr(model, "freq_weights", 1)):
        arrays["weight"] = np.nan_to_num(every_row(frequencies))
    spread = _expected_spread(results, predicted)
    is_least_squares = type(model).__name__ in ("OLS", "WLS") and hasattr(results, "wresid")
    return Fitted(
        "",
        frame,
        arrays,
        remarks=(IN_SAMPLE,) if spread is None else (IN_SAMPLE, SCALED),
        expected_spread=None if spread is None else every_row(spread),
        design=Design(every_row(model.wexog), every_row(results.wresid), tuple(model.exog_names))
        if is_least_squares
        else None,
    )


def _expected_spread(results: Any, predicted: Floats) -> Floats | None:
    model = results.model
    if type(model).__name__ == "WLS":
        variance = 1 / np.where(model.weights > 0, model.weights, np.inf)
    elif hasattr(model, "family"):
        variance = model.family.variance(predicted) / getattr(model, "var_weights", 1) / getattr(model, "n_trials", 1)
    elif type(model).__module__.startswith("statsmodels.discrete") and hasattr(model, "get_distribution"):
        variance = results.get_distribution().var()
    else:
        return None
    return np.sqrt(np.asarray(variance, dtype=float)) if np.ptp(variance) else None


def _own_series(results: Any) -> Fitted:
    model = results.model
    actual = np.asarray(one_dimensional("the model's target", model.endog))
    predicted = np.asarray(results.fittedvalues)
    # The first predictions of a differenced or lagged model have nothing to go on.
    start = max(
        len(actual) - len(predicted), getattr(results, "loglikelihood_burn", 0), getattr(results, "nobs_diffuse", 0)
    )
    rows = len(actual) - start
    exog = model.data.orig_exog
    frame = None if exog is None else pd.DataFrame(exog).rename(columns=str).iloc[-rows:].reset_index(drop=True)
    labels = model.data.row_labels
    time = labels if isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex) else np.arange(1, len(actual) + 1)
    remark = f"The model needs {words.count(start, 'row')} to start up, left out here."
    arrays = {"actual": actual[-rows:], "predicted": predicted[-rows:], "time": time[-rows:]}
    return Fitted("", frame, arrays, remarks=(IN_SAMPLE, remark) if start else (IN_SAMPLE,))


def _new_rows(results: Any, features: Any, actual: Any) -> Fitted:
    model = results.model
    if any(np.any(getattr(model, name, None)) for name in ("offset", "exposure")):
        raise InputError(
            "This model needs an offset or exposure for new rows. Pass its predictions to regdiag.diagnose."
        )
    inputs = features.to_pandas() if hasattr(features, "to_pandas") else features
    if getattr(model, "formula", None) is None and isinstance(inputs, pd.DataFrame):
        trained_on = model.data.orig_exog
        if isinstance(trained_on, pd.DataFrame):
            constants = {name: 1.0 for name in _constants(model) if name not in inputs}
            inputs = in_training_order(inputs.assign(**constants), list(trained_on))
    frame, arrays = scored(results.predict, inputs, features, actual)
    given = frame[actual] if isinstance(actual, str) and actual in list(frame) else actual
    is_same = np.array_equal(np.ravel(np.asarray(given)), model.endog)
    return Fitted("", frame, arrays, remarks=(IN_SAMPLE,) if is_same else ())


def _forecast(results: Any, features: Any, actual: Any) -> Fitted:
    actual = one_dimensional("y", actual)
    trained_on = results.model.data.orig_exog
    inputs = in_training_order(features, list(trained_on) if isinstance(trained_on, pd.DataFrame) else None)
    forecast = results.forecast(len(actual), exog=inputs)
    is_dated = isinstance(actual, pd.Series) and isinstance(actual.index, pd.DatetimeIndex | pd.PeriodIndex)
    if is_dated and isinstance(forecast, pd.Series):
        return Fitted("", features, {"actual": actual, "predicted": forecast})
    arrays = {"actual": actual, "predicted": np.asarray(forecast), "time": np.arange(1, len(actual) + 1)}
    return Fitted("", features if isinstance(features, pd.DataFrame) else None, arrays)


def _terms(model: Any) -> list[str]:
    """Without the names of further parameters, such as a dispersion."""
    return list(model.data.xnames[: model.exog.shape[1]])


def _constants(model: Any) -> list[str]:
    return [name for name, column in zip(_terms(model), model.exog.T, strict=True) if (column == 1).all()]
