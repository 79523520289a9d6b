"""Fitted statsmodels time series: their own one-step predictions, or a forecast."""

from typing import Any

import numpy as np
import pandas as pd

from regdiag import words
from regdiag.errors import InputError
from regdiag.inputs.frames import one_dimensional
from regdiag.inputs.models.estimators import in_training_order
from regdiag.inputs.models.fitted import IN_SAMPLE, Fitted


def own_series(results: Any) -> Fitted:
    model = results.model
    actual = np.asarray(one_dimensional("the model's target", model.endog))
    predicted = np.asarray(results.fittedvalues)
    # The first predictions of a differenced or lagged model have nothing to go on, and gaps teach it nothing.
    needed = max(getattr(results, "loglikelihood_burn", 0), getattr(results, "nobs_diffuse", 0))
    start = max(len(actual) - len(predicted), int(np.flatnonzero(np.isfinite(actual))[:needed].max(initial=-1)) + 1)
    rows = len(actual) - start
    exog = model.data.orig_exog
    frame = None if exog is None else pd.DataFrame(exog).rename(columns=str).iloc[-rows:].reset_index(drop=True)
    labels = model.data.row_labels
    time = labels if _is_dated(labels) else np.arange(1, len(actual) + 1)
    remark = f"The model needs {words.count(start, 'row')} to start up, left out here."
    arrays = {"actual": actual[-rows:], "predicted": predicted[-rows:], "time": time[-rows:]}
    return Fitted("", frame, arrays, remarks=(IN_SAMPLE, remark) if start else (IN_SAMPLE,))


def forecast(results: Any, features: Any, actual: Any) -> Fitted:
    features = features.to_pandas() if hasattr(features, "to_pandas") else features
    if isinstance(actual, str) and isinstance(features, pd.DataFrame) and actual in features:
        actual, features = features[actual], features.drop(columns=actual)
    actual = one_dimensional("y", actual)
    if np.array_equal(np.asarray(actual), np.ravel(results.model.endog)):
        return own_series(results)
    trained_on = results.model.data.orig_exog
    inputs = in_training_order(features, list(trained_on) if isinstance(trained_on, pd.DataFrame) else None)
    try:
        predicted = results.forecast(len(actual), **({} if trained_on is None else {"exog": inputs}))
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"The model could not forecast {len(actual):,} steps: {error}") from error
    # Labels that merely count from zero say nothing about where the rows lie in time.
    is_labelled = isinstance(actual, pd.Series) and not actual.index.equals(pd.RangeIndex(len(actual)))
    arrays = {"actual": actual, "predicted": predicted if is_labelled else np.asarray(predicted)}
    if not _is_dated(getattr(actual, "index", None)):
        arrays["time"] = np.arange(1, len(actual) + 1)
    return Fitted("", features if isinstance(features, pd.DataFrame) else None, arrays)


def _is_dated(labels: Any) -> bool:
    return isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex)
