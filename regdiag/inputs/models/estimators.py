"""Anything with .predict, scored on rows that the caller gives. The model is never refitted."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag import words
from regdiag.dataset import Design
from regdiag.errors import InputError
from regdiag.inputs.frames import aligned, one_dimensional
from regdiag.inputs.models.fitted import IN_SAMPLE, Fitted

UNKNOWN_SAMPLE = "If the model was fitted on these rows, the residuals are in-sample and flatter it."


def from_estimator(model: Any, features: Any, actual: Any, train: Any) -> Fitted:
    if not callable(getattr(model, "predict", None)):
        raise InputError(f"A {type(model).__name__} has no .predict. Pass a fitted model, or use regdiag.diagnose.")
    if features is None or actual is None:
        raise InputError("This model does not keep its data. Pass the rows too: diagnose_model(model, X, y).")
    names = column_names(features) or []
    inputs = in_training_order(
        features, [name for name in names if name != actual] if isinstance(actual, str) else None
    )
    inputs = in_training_order(inputs, _training_columns(model, inputs, train))
    frame, arrays = scored(model.predict, inputs, features, actual)
    design = _least_squares_design(model, inputs, frame, arrays)
    remarks = (IN_SAMPLE,) if design else () if train is not None else (UNKNOWN_SAMPLE,)
    return Fitted(type(model).__name__, frame, arrays, _count_features(model), remarks, design=design)


def scored(predict: Callable[[Any], Any], inputs: Any, features: Any, actual: Any) -> tuple[Any, dict[str, Any]]:
    """The features as a table, and the actuals and predictions that belong to its rows."""
    try:
        predicted = predict(inputs.copy() if hasattr(inputs, "copy") else copy(inputs))
    except Exception as error:
        raise InputError(f"The model could not predict these rows: {error}") from error
    frame = _as_table(features)
    predicted = one_dimensional("predicted", predicted)
    if isinstance(frame, pd.DataFrame) and frame is features and len(predicted) == len(frame):
        is_labelled = isinstance(predicted, pd.Series) and predicted.index.isin(frame.index).all()
        is_renumbered = is_labelled and predicted.index.equals(pd.RangeIndex(len(frame)))
        if not is_labelled or is_renumbered:
            predicted = pd.Series(np.asarray(predicted), index=frame.index)
    elif isinstance(predicted, pd.Series):
        predicted = predicted.to_numpy()
    return frame, {"actual": actual, "predicted": predicted}


def in_training_order(features: Any, trained_on: Sequence[Any] | None) -> Any:
    """Just the columns that the model was trained on, in that order."""
    names = column_names(features)
    if trained_on is None or names is None:
        return features
    if missing := [f'"{name}"' for name in trained_on if name not in names]:
        raise InputError(
            f"X lacks {words.listing(missing)}, which the model was trained on. Pass every feature by its name."
        )
    return features.select(list(trained_on)) if isinstance(features, pa.Table) else features[list(trained_on)]


def column_names(table: Any) -> list[Any] | None:
    names = getattr(table, "column_names", getattr(table, "columns", None))
    return None if names is None else list(names)


def _training_columns(model: Any, features: Any, train: Any) -> list[Any] | None:
    for attribute in ("feature_names_in_", "feature_names_", "feature_name_"):
        if (names := getattr(model, attribute, None)) is not None:
            return list(names)
    given, trained = column_names(features), column_names(train)
    if given and trained and set(given) <= set(trained):
        return [name for name in trained if name in given]
    # Columns labelled 0, 1, 2 came from an array, and their labels are their places in it.
    if given and set(given) == set(range(len(given))):
        return sorted(given)
    return None


def _count_features(model: Any) -> int | None:
    """What the last step of a pipeline sees, since encoding adds columns."""
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    count = getattr(last, "n_features_in_", None)
    return None if count is None else int(count)


def _as_table(features: Any) -> Any:
    if column_names(features) is not None:
        return features
    matrix = np.asarray(features)
    if matrix.ndim != 2:  # Sparse matrices, images and texts offer no columns to search.
        return None
    return pa.table(
        {f"x{position}": pa.array(pd.Series(column).infer_objects()) for position, column in enumerate(matrix.T)}
    )


def _least_squares_design(model: Any, inputs: Any, frame: Any, arrays: dict[str, Any]) -> Design | None:
    """The model's terms, if it is the least-squares fit to exactly these rows: then no term explains the residual."""
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    if not hasattr(last, "coef_"):
        return None
    try:
        terms = model[:-1].transform(inputs) if last is not model and len(model.steps) > 1 else inputs
        actual = (
            frame[arrays["actual"]] if isinstance(arrays["actual"], str) else one_dimensional("y", arrays["actual"])
        )
        actual = aligned("y", actual, frame.index) if isinstance(frame, pd.DataFrame) else actual
        matrix = np.asarray(terms, dtype=float)
        residual = np.asarray(actual, dtype=float) - np.asarray(arrays["predicted"], dtype=float)
    except (ValueError, TypeError, KeyError):  # Reported when the rows are read for scoring.
        return None
    names = list(map(str, column_names(terms) or [f"x{position}" for position in range(matrix.shape[1])]))
    if getattr(last, "fit_intercept", True):
        matrix, names = np.column_stack([np.ones(len(matrix)), matrix]), ["const", *names]
    sizes = np.linalg.norm(matrix, axis=0) * np.linalg.norm(residual)
    return Design(matrix, residual, tuple(names)) if (np.abs(residual @ matrix) <= 1e-8 * sizes).all() else None
