"""A statsmodels regression on rows that the caller gives."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regdiag.errors import InputError
from regdiag.inputs.models.columns import by_position, in_training_order
from regdiag.inputs.models.extra_terms import Sources, predict_keywords, random_effects, sizes_of_rows
from regdiag.inputs.models.fitted import Fitted, refusing_failure
from regdiag.inputs.models.own_rows import Layout, is_constant, own_scores, term_names, unchanged_table
from regdiag.inputs.models.responses import Response, shares
from regdiag.inputs.models.supported import Kind
from regdiag.inputs.models.tables import actuals_of, as_pandas, column_names, numbers, same, searchable, without
from regdiag.stats.numeric import Floats


def new_rows(results: Any, kind: Kind, response: Response, features: Any, actual: Any, train: Any) -> Fitted:
    model, target = results.model, [actual] if isinstance(actual, str) else []
    with refusing_failure("predict these rows"):
        table = as_pandas(features)
        rows = pd.DataFrame(table).reset_index(drop=True)
        trials = {}
        if response.is_pair and np.shape(actual)[1:] == (2,):
            trials = {"weight": np.asarray(actual, dtype=float).sum(axis=1)}
            actual = pd.Series(shares(actual), actual.index) if isinstance(actual, pd.DataFrame) else shares(actual)
        given = actuals_of(table, actual)
        if len(given) != len(rows):
            raise InputError(f"X has {len(rows):,} rows and y has {len(given):,}. Pass one actual for each row.")
        inputs = rows if response.has_formula else _design_matrix(model, without(rows, target), table, train)
        fitted = _own_rows_again(results, kind, response, rows, inputs, given)
        if fitted is None:
            predicted = _predict(results, kind, inputs, sources := _sources(response, rows, inputs, train))
            fitted = _scored(model, kind, response.on_scale(rows, given, predicted), predicted)
            fitted = replace(fitted, arrays={**fitted.arrays, **sizes_of_rows(results, sources), **trials})
    # Labelled, so that any pandas object among the settings is matched to them.
    index = next((part.index for part in (table, given) if isinstance(part, pd.DataFrame | pd.Series)), None)
    arrays = {name: values if index is None else pd.Series(values, index) for name, values in fitted.arrays.items()}
    frame = searchable(features if column_names(features) else table)
    if response.is_plain and np.asarray(given).dtype != bool:
        # As the caller gave them, so that the report names their column and any cell that is not a number.
        arrays["actual"] = actual if target else given
        return replace(fitted, features=without(frame, {*response.outcomes} - {*target}), arrays=arrays)
    return replace(fitted, features=without(frame, [*response.outcomes, *target]), arrays=arrays)


def _design_matrix(model: Any, rows: pd.DataFrame, table: Any, train: Any) -> pd.DataFrame:
    """For a fit without a formula: its columns in its order, with the constant if X lacks it."""
    constant, names = is_constant(model), term_names(model)
    if column_names(table) and isinstance(model.data.orig_exog, pd.DataFrame | pd.Series):
        ones = {name: 1.0 for name, is_one in zip(names, constant, strict=True) if is_one and name not in rows}
        whole = pd.concat([rows, pd.DataFrame(ones, rows.index)], axis=1)
        return pd.DataFrame(in_training_order(whole, names), dtype=float)
    has_constant = any((numbers(column) == 1).all() for _, column in rows.items())
    width = len(names) if has_constant else int((~constant).sum())
    matrix = np.ones((len(rows), len(names)))
    given = by_position(rows, train if column_names(table) else None, width) if column_names(table) else rows
    if given.shape[1] == width:
        matrix[:, slice(None) if has_constant else ~constant] = given.to_numpy(float, na_value=np.nan)
    if given.shape[1] != width or (matrix[:, constant] != 1).any():
        fact = f"The model takes its columns by position ({', '.join(map(str, names))}), and those of X do not fit."
        raise InputError(f"{fact} Pass just those, in the training order.")
    return pd.DataFrame(matrix)


def _own_rows_again(
    results: Any, kind: Kind, response: Response, rows: pd.DataFrame, inputs: pd.DataFrame, given: Any
) -> Fitted | None:
    """If these are the fitted rows, with or without those that were dropped, then their offsets are known."""
    model, layout = results.model, Layout.of(results.model)
    if len(rows) == len(layout.kept):
        layout = Layout(np.arange(len(rows)), len(rows))
    if len(rows) != layout.length:
        return None
    keywords = {"exog_infl": model.exog_infl} if hasattr(model, "exog_infl") else {}
    from_terms = results.predict(model.exog, transform=False, **keywords)
    if not same(np.asarray(results.predict(inputs.iloc[layout.kept], **keywords)), from_terms):
        return None
    fitted = own_scores(results, kind, layout)
    actual = response.on_scale(rows, given, fitted.arrays["predicted"])
    is_same = same(actual[layout.kept], model.endog)
    return replace(fitted, arrays={**fitted.arrays, "actual": actual}) if is_same else None


def _sources(response: Response, rows: pd.DataFrame, inputs: pd.DataFrame, train: Any) -> Sources:
    model, layout = response.model, Layout.of(response.model)
    pairs: list[Any] = [] if response.has_formula else list(zip(model.exog.T, inputs.to_numpy().T, strict=True))
    tables = [unchanged_table(response, layout), as_pandas(train)]
    if hasattr(model, "model_infl"):
        tables.append(model.model_infl.data.orig_exog)
    for table in tables:
        if isinstance(table, pd.DataFrame) and len(table) in (layout.length, len(layout.kept)):
            fitted = table.iloc[layout.kept] if len(table) == layout.length else table
            pairs += [(column, rows[name]) for name, column in fitted.items() if name in rows]
    return Sources(pairs, len(rows))


def _predict(results: Any, kind: Kind, inputs: pd.DataFrame, sources: Sources) -> Floats:
    predicted = numbers(results.predict(inputs, **predict_keywords(results.model, sources)))
    return predicted + random_effects(results, sources) if kind is Kind.MIXED else predicted


def _scored(model: Any, kind: Kind, actual: Floats, predicted: Floats) -> Fitted:
    remarks = []
    if kind is Kind.TRUNCATED and (is_cut := actual <= model.truncation).any():
        predicted = np.where(is_cut, np.nan, predicted)
        remarks.append(f"The model describes counts above {model.truncation}, so other rows have no prediction.")
    if kind is Kind.MIXED:
        remarks.append("Predictions include the random effects of the groups that the model has seen.")
    return Fitted("", None, {"actual": actual, "predicted": predicted}, remarks=tuple(remarks))
