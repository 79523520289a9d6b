"""Fitted statsmodels results, on their own rows or on new ones. They are never refitted."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regdiag.dataset import Design
from regdiag.errors import InputError
from regdiag.inputs.frames import one_dimensional
from regdiag.inputs.models.estimators import column_names, in_training_order, scored
from regdiag.inputs.models.fitted import IN_SAMPLE, Fitted
from regdiag.inputs.models.series_results import forecast, own_series
from regdiag.predictions import Floats, Ints

SCALED = "The tests use residuals divided by the spread that the model expects; the metrics use them as they are."


def is_results(model: Any) -> bool:
    return type(model).__module__.startswith("statsmodels.")


def from_results(results: Any, features: Any, actual: Any) -> Fitted:
    if not hasattr(results, "model"):
        raise InputError("This statsmodels model is not fitted. Pass what its .fit() returns.")
    if getattr(results.model, "endog", None) is None:
        raise InputError("These results do not keep their data. Pass their predictions to regdiag.diagnose.")
    is_series = type(results.model).__module__.startswith("statsmodels.tsa")
    if features is None and actual is None:
        fitted = own_series(results) if is_series else _own_rows(results)
    elif actual is None:
        raise InputError("Pass the actuals of the new rows too: diagnose_model(results, X, y).")
    else:
        fitted = forecast(results, features, actual) if is_series else _new_rows(results, features, actual)
    terms = None if is_series else getattr(results, "df_model", None)
    return replace(fitted, name=type(results.model).__name__, n_features=None if terms is None else round(terms))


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
    try:
        # A mixed model's predict() leaves out the random effects.
        predicted = results.fittedvalues if type(model).__name__ == "MixedLM" else results.predict()
    except ValueError as error:
        raise InputError(f"The model could not predict its own rows: {error}") from error
    predicted = np.asarray(one_dimensional("the model's predictions", predicted))
    actual, frame, remarks = every_row(model.endog), _formula_frame(model, kept), [IN_SAMPLE]
    if frame is None:
        frame = pd.DataFrame(every_row(model.exog), columns=_terms(model)).drop(columns=_constants(model))
        if not dropped and model.data.row_labels is not None:
            frame.index = model.data.row_labels
    elif model.endog_names in list(frame):
        actual, frame = frame[model.endog_names].to_numpy(float, na_value=np.nan), frame.drop(columns=model.endog_names)
    else:
        remarks.append(f"Every figure is on the scale of the model's target, {model.endog_names}.")
    arrays = {"actual": actual, "predicted": every_row(predicted)}
    # WLS weights only scale the tests, but a row with none was not fitted.
    counts = getattr(model, "freq_weights", 1) * (np.asarray(model.weights) > 0 if type(model).__name__ == "WLS" else 1)
    if np.ptp(counts):
        arrays["weight"] = np.nan_to_num(every_row(counts))
    spread = _expected_spread(results, predicted)
    is_least_squares = type(model).__name__ in ("OLS", "WLS") and hasattr(results, "wresid")
    return Fitted(
        "",
        frame,
        arrays,
        remarks=tuple(remarks) if spread is None else (*remarks, SCALED),
        expected_spread=None if spread is None else every_row(spread),
        design=Design(every_row(model.wexog), every_row(results.wresid), tuple(model.exog_names))
        if is_least_squares
        else None,
    )


def _formula_frame(model: Any, kept: Ints) -> pd.DataFrame | None:
    """The table that a formula was fitted on. It is the caller's own, and may have been sorted or changed since."""
    frame = getattr(model.data, "frame", None)
    if (
        not isinstance(frame, pd.DataFrame)
        or len(frame) <= kept[-1]
        or not frame.index[kept].equals(model.data.row_labels)
    ):
        return None
    if len(frame) != len(kept) + len(getattr(model.data, "missing_row_idx", None) or []):
        return None
    is_unchanged = model.endog_names not in list(frame) or np.array_equal(
        frame[model.endog_names].iloc[kept], model.endog
    )
    return frame if is_unchanged else None


def _expected_spread(results: Any, predicted: Floats) -> Floats | None:
    model = results.model
    if type(model).__name__ == "WLS":
        variance = 1 / np.where(model.weights > 0, model.weights, np.inf)
    elif type(model).__name__ == "GLS" and np.ndim(model.sigma):
        variance = model.sigma if model.sigma.ndim == 1 else np.diag(model.sigma)
    elif hasattr(model, "family"):
        variance = model.family.variance(predicted) / getattr(model, "var_weights", 1) / getattr(model, "n_trials", 1)
    elif type(model).__module__.startswith("statsmodels.discrete") and hasattr(model, "get_distribution"):
        variance = results.get_distribution().var()
    else:
        return None
    return np.sqrt(np.asarray(variance, dtype=float)) if np.ptp(variance) else None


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
    given = frame[actual] if isinstance(actual, str) and actual in (column_names(frame) or ()) else actual
    is_same = np.array_equal(np.ravel(np.asarray(given)), model.endog)
    return Fitted("", frame, arrays, remarks=(IN_SAMPLE,) if is_same else ())


def _terms(model: Any) -> list[str]:
    """Without the names of further parameters, such as a dispersion."""
    return list(model.data.xnames[: model.exog.shape[1]])


def _constants(model: Any) -> list[str]:
    return [name for name, column in zip(_terms(model), model.exog.T, strict=True) if (column == 1).all()]
