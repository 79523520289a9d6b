"""A statsmodels regression on the rows that it was fitted on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from regdiag.data.test_set import Design
from regdiag.inputs.models.claims import is_of_counts, of_statsmodels
from regdiag.inputs.models.fitted import IN_SAMPLE, Fitted, refusing_failure
from regdiag.inputs.models.responses import Response, formula_table
from regdiag.inputs.models.supported import Kind
from regdiag.inputs.models.tables import same
from regdiag.stats.numeric import Floats, Ints


@dataclass(frozen=True)
class Layout:
    """Where the fitted rows stand among the `length` rows that the model was given."""

    kept: Ints
    length: int

    @classmethod
    def of(cls, model: Any) -> "Layout":
        dropped, table = getattr(model.data, "missing_row_idx", None) or [], formula_table(model)
        length = len(model.data.endog) + len(dropped)
        kept = np.delete(np.arange(length), dropped)
        # GEE keeps no note of the rows that its formula dropped.
        if not dropped and table is not None and len(table) > length and table.index.is_unique:
            places = np.flatnonzero(table.index.isin(model.data.row_labels))
            kept, length = (places, len(table)) if len(places) == length else (kept, length)
        return cls(kept[model.data.endog > model.truncation] if hasattr(model, "truncation") else kept, length)

    def every_row(self, values: Any) -> Floats:
        """With gaps where the fit dropped a row, so that rows keep their numbers and the gaps are counted."""
        full = np.full((self.length, *np.shape(values)[1:]), np.nan)
        full[self.kept] = values
        return full


def own_rows(results: Any, kind: Kind, response: Response) -> Fitted:
    model, layout = results.model, Layout.of(results.model)
    fitted, table = own_scores(results, kind, layout), unchanged_table(response, layout)
    if table is None:
        frame = pd.DataFrame(layout.every_row(model.exog), columns=list(map(str, term_names(model))))
        if model.data.row_labels is not None and len(model.data.row_labels) == layout.length:
            frame.index = model.data.row_labels
        return replace(fitted, features=frame.loc[:, ~is_constant(model)])
    # Unlike the model, the table has the actuals of rows that were dropped for a missing feature.
    actual = response.computed(table)
    arrays = fitted.arrays if actual is None else {**fitted.arrays, "actual": actual}
    return replace(fitted, features=table.drop(columns=response.outcomes), arrays=arrays)


def own_scores(results: Any, kind: Kind, layout: Layout) -> Fitted:
    """All that the fit knows about its rows, but for the features."""
    model, every_row = results.model, layout.every_row
    with refusing_failure("predict its own rows"):
        # A count model's fittedvalues are on the log scale, and a mixed model's predict() has no random effects.
        predicted = np.asarray(results.fittedvalues if kind is Kind.MIXED else results.predict())
        variance = np.asarray(_expected_variance(results, kind, predicted), dtype=float)
    arrays = {"actual": every_row(model.endog), "predicted": every_row(predicted)}
    # WLS weights only scale the tests, but a row with none was not fitted.
    counts = np.asarray(model.weights) > 0 if kind is Kind.LEAST_SQUARES else getattr(model, "freq_weights", 1)
    if kind is Kind.GLM and of_statsmodels(results)[0]:  # Each actual is then a mean of so many trials or units.
        counts = counts * model.var_weights * getattr(model, "n_trials", 1)
    if getattr(model, "exposure", None) is not None and is_of_counts(results):
        arrays["exposure"] = every_row(np.exp(model.exposure))
    if np.ptp(1.0 * counts) or np.max(getattr(model, "n_trials", 1)) > 1:
        arrays["weight"] = np.nan_to_num(every_row(counts))
    fitted = Fitted("", None, arrays, remarks=(IN_SAMPLE,))
    if np.ptp(variance) and (variance >= 0).all():
        fitted = replace(fitted, expected_spread=every_row(np.sqrt(variance)))
    if kind is Kind.LEAST_SQUARES and hasattr(results, "wresid"):  # A regularized fit has none.
        names = tuple(map(str, term_names(model)))
        fitted = replace(fitted, design=Design(every_row(model.wexog), every_row(results.wresid), names))
    return fitted


def unchanged_table(response: Response, layout: Layout) -> pd.DataFrame | None:
    """The formula's table, unless it was sorted or changed after the fit."""
    table, model = response.table, response.model
    if table is None or len(table) != layout.length:
        return None
    labels, actual = model.data.row_labels, response.computed(table)
    # A truncated model keeps the labels of the rows that it cut off.
    if len(labels) == len(layout.kept) and not table.index[layout.kept].equals(labels):
        return None
    return table if actual is None or same(actual[layout.kept], model.endog) else None


def term_names(model: Any) -> list[Any]:
    """Of the columns of exog. exog_names will not do: it also lists inflation and dispersion parameters."""
    if isinstance(given := model.data.orig_exog, pd.DataFrame | pd.Series):
        return list(pd.DataFrame(given))[: model.exog.shape[1]]
    constant = is_constant(model)
    return ["const" if one else f"x{count}" for one, count in zip(constant, np.cumsum(~constant), strict=True)]


def is_constant(model: Any) -> Any:
    return (model.exog == 1).all(axis=0)


def _expected_variance(results: Any, kind: Kind, predicted: Floats) -> Any:
    model = results.model
    match kind:
        case Kind.LEAST_SQUARES:
            return 1 / np.where(model.weights > 0, model.weights, np.inf)
        case Kind.GLS if model.sigma is not None:
            return np.diag(model.sigma) if np.ndim(model.sigma) == 2 else model.sigma
        case Kind.GLM:
            return model.family.variance(predicted) / model.var_weights / getattr(model, "n_trials", 1)
        case Kind.DISCRETE:
            return results.get_distribution().var()
        case Kind.TWO_PART | Kind.TRUNCATED:
            return results.predict(which="var")
    return 1
