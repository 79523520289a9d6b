"""Fitted statsmodels time series: their own one-step predictions, or a forecast. Both are in levels."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from regdiag import words
from regdiag.errors import InputError
from regdiag.inputs.models.columns import in_training_order
from regdiag.inputs.models.fitted import IN_SAMPLE, WAY_OUT, Fitted, refusing_failure
from regdiag.inputs.models.supported import Kind
from regdiag.inputs.models.tables import actuals_of, as_pandas, numbers, same, without
from regdiag.stats.numeric import Floats

# A run this long, with this many different values, does not come round again by chance.
RUN_LENGTH, RUN_VARIETY = 20, 8


def own_series(results: Any, kind: Kind, features: Any = None) -> Fitted:
    if kind is Kind.FORECAST_ONLY:
        way_out = "Pass the actuals that follow them: diagnose_model(results, None, y)."
        raise InputError(f"This model has no predictions for its own rows. {way_out}")
    model, actual = results.model, _history(results)
    with refusing_failure("predict its own rows"):
        predicted = numbers(results.fittedvalues)
    # These two predict differences. One step ahead, what was subtracted is known and can be added back.
    if getattr(model, "simple_differencing", False):
        predicted = predicted + actual[-len(predicted) :] - np.ravel(model.endog)
    elif type(model).__name__ == "UECM":
        predicted = predicted + actual[-len(predicted) - 1 : -1]
    # The first predictions of a differenced or lagged model have nothing to go on, and gaps teach it nothing.
    needed = max(getattr(results, "loglikelihood_burn", 0), getattr(results, "nobs_diffuse", 0))
    rows = len(predicted) - int(np.flatnonzero(np.isfinite(actual[-len(predicted) :]))[:needed].max(initial=-1)) - 1
    start = len(actual) - rows
    features = features if isinstance(features, pd.DataFrame) else _regressors(model)
    frame = None if features is None else pd.DataFrame(features).rename(columns=str).iloc[-rows:].reset_index(drop=True)
    labels = model.data.row_labels
    time = labels if _is_dated(labels) else np.arange(1, len(actual) + 1)
    remark = f"The model needs {words.count(start, 'row')} to start up, left out here."
    arrays = {"actual": actual[-rows:], "predicted": predicted[-rows:], "time": time[-rows:]}
    return Fitted("", frame, arrays, remarks=(IN_SAMPLE, remark) if start else (IN_SAMPLE,))


def forecast(results: Any, kind: Kind, features: Any, actual: Any) -> Fitted:
    features, target = as_pandas(features), [actual] if isinstance(actual, str) else []
    actual = actuals_of(features if target else None, actual)
    features = without(features, target)
    if features is not None and len(features) != len(actual):
        raise InputError(f"X has {len(features):,} rows and y has {len(actual):,}. Pass one actual for each row.")
    if same(numbers(actual), _history(results)):
        return own_series(results, kind, features)
    _check_follows(results, actual)
    frame = features if isinstance(features, pd.DataFrame) else None
    has_dates = frame is not None and _is_dated(frame.index)
    with refusing_failure(f"forecast {words.count(len(actual), 'step')}"):
        predicted = _steps_ahead(results, kind, features.sort_index() if has_dates else features, len(actual))
    if has_dates and not _is_dated(getattr(predicted, "index", None)):
        predicted = np.asarray(predicted)[features.index.argsort().argsort()]
    elif not has_dates and not _is_labelled(actual):
        predicted = np.asarray(predicted)
    arrays = {"actual": actual, "predicted": predicted}
    if not has_dates and not _is_dated(getattr(actual, "index", None)):
        arrays["time"] = np.arange(1, len(actual) + 1)
    return Fitted("", frame, arrays)


def _steps_ahead(results: Any, kind: Kind, features: Any, steps: int) -> Any:
    if kind is Kind.FORECAST_ONLY:
        return results.forecast(steps)
    predicted = results.forecast(steps, **_future(results.model, features))
    if not getattr(results.model, "simple_differencing", False):
        return predicted
    levels = _integrated(results, numbers(predicted))
    return pd.Series(levels, predicted.index) if isinstance(predicted, pd.Series) else levels


def _history(results: Any) -> Floats:
    """The series as it was given, before any differencing or seasonal adjustment."""
    if hasattr(results, "stl"):
        return numbers(np.ravel(results.result.observed))
    model = results.model
    return numbers(np.ravel(model.endog_orig if hasattr(model, "endog_orig") else model.data.orig_endog))


def _regressors(model: Any) -> Any:
    """The caller's exog. ARIMA puts its trend terms in front."""
    if (exog := model.data.orig_exog) is None:
        return None
    trend = model.k_trend if type(model).__name__ == "ARIMA" else 0
    regressors = pd.DataFrame(exog).iloc[:, trend:]
    if not regressors.shape[1]:
        return None
    return regressors if isinstance(exog, pd.DataFrame | pd.Series) else regressors.to_numpy()


def _future(model: Any, features: Any) -> dict[str, Any]:
    """The regressors that a forecast needs, by keyword."""
    needed = {"exog": _regressors(model), "fixed": getattr(model, "fixed", None)}
    future = {}
    for keyword, past in needed.items():
        if past is not None and np.size(past) and features is not None:
            past = as_pandas(past)
            is_named = isinstance(past, pd.DataFrame) and not isinstance(past.columns, pd.RangeIndex)
            if is_named and not isinstance(features, pd.DataFrame):  # ARDL would refuse an array.
                future[keyword] = pd.DataFrame(np.asarray(features), columns=past.columns)
            else:
                future[keyword] = in_training_order(features, list(past)) if is_named else features
    return future


def _check_follows(results: Any, actual: Any) -> None:
    """Refuse actuals that a forecast is not about."""
    given = getattr(getattr(results.model, "data", None), "orig_endog", None)
    if hasattr(given, "design_info") and not (name := results.model.endog_names).isidentifier():
        raise InputError(f"The model forecasts {name}, and y may be on another scale. Instead, {WAY_OUT}")
    history = _history(results)
    run = numbers(actual)[: min(RUN_LENGTH, len(history))]
    is_telling = not _is_labelled(actual) and len(np.unique(run)) >= RUN_VARIETY
    if is_telling and (sliding_window_view(history, len(run)) == run).all(axis=1).any():
        way_out = "Pass just the rows that follow, or no rows to score the fit itself."
        fact = "y starts with rows that the model was fitted on, and a forecast starts after them."
        raise InputError(f"{fact} {way_out}")


def _integrated(results: Any, differences: Floats) -> Floats:
    """Levels from forecasts of (1 − L)^d (1 − L^s)^D y, starting from the last levels seen."""
    model, polynomial = results.model, np.ones(1)
    for lag in [1] * model.orig_k_diff + [model.seasonal_periods] * model.orig_k_seasonal_diff:
        polynomial = np.convolve(polynomial, np.r_[1, np.zeros(lag - 1), -1])
    lags, levels = np.flatnonzero(polynomial)[1:], np.r_[_history(results), differences]
    for step in range(len(levels) - len(differences), len(levels)):
        levels[step] -= polynomial[lags] @ levels[step - lags]
    return np.asarray(levels[-len(differences) :])


def _is_labelled(actual: Any) -> bool:
    """Labels that merely count from zero say nothing about where the rows lie in time."""
    return isinstance(actual, pd.Series) and not actual.index.equals(pd.RangeIndex(len(actual)))


def _is_dated(labels: Any) -> bool:
    return isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex)
