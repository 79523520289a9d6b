"""From any model to its scored rows. The model is never refitted, and the caller's data is only read."""

import re
from dataclasses import replace
from typing import Any

from regdiag.errors import InputError
from regdiag.inputs.models.claims import of_statsmodels
from regdiag.inputs.models.estimators import from_estimator
from regdiag.inputs.models.fitted import WAY_OUT, Fitted
from regdiag.inputs.models.new_rows import new_rows
from regdiag.inputs.models.own_rows import own_rows
from regdiag.inputs.models.responses import Response
from regdiag.inputs.models.series import forecast, own_series
from regdiag.inputs.models.supported import Kind, identify
from regdiag.inputs.models.tables import is_from


def read_model(model: Any, features: Any, actual: Any, train: Any) -> Fitted:
    if not is_from(model, "statsmodels"):
        return from_estimator(model, features, actual, train)
    name, kind = identify(model)
    if kind is not Kind.FORECAST_ONLY and model.model.endog is None:
        raise InputError(f"These results do not keep their data. Instead, {WAY_OUT}")
    if actual is None and features is not None:
        raise InputError("Pass the actuals of the new rows too: diagnose_model(results, X, y).")
    if kind in (Kind.SERIES, Kind.FORECAST_ONLY):
        fitted = own_series(model, kind) if actual is None else forecast(model, kind, features, actual)
        return replace(fitted, name=name)
    return replace(_regression(model, kind, features, actual, train), name=name)


def _regression(results: Any, kind: Kind, features: Any, actual: Any, train: Any) -> Fitted:
    if results.model.endog.ndim > 1:
        raise InputError(f"The model has several targets. Take one at a time, and {WAY_OUT}")
    response = Response(results.model)
    if actual is None:
        fitted = own_rows(results, kind, response)
    elif features is None:
        raise InputError("Pass the new rows too: diagnose_model(results, X, y).")
    else:
        fitted = new_rows(results, kind, response, features, actual, train)
    terms = getattr(results, "df_model", None)
    claim, dispersion = of_statsmodels(results)
    words_in_terms = {
        word for term in results.model.exog_names or () for word in (term, *re.findall(r"\w+", str(term)))
    }
    return replace(
        fitted,
        claim=claim,
        dispersion=dispersion,
        shrinks_groups=kind is Kind.MIXED,
        inputs=frozenset(words_in_terms),
        n_features=None if terms is None else round(terms),
        remarks=(*fitted.remarks, *response.remarks),
        train=response.training_rows(train),
        scale=None if response.is_plain else response.terms[0],
    )
