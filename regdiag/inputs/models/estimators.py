"""Anything with .predict, scored on rows that the caller gives."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regdiag.data.test_set import Design
from regdiag.errors import InputError
from regdiag.inputs.frames import one_dimensional
from regdiag.inputs.models import boosters
from regdiag.inputs.models.claims import of_estimator
from regdiag.inputs.models.columns import are_invented, by_position, by_spelling, in_training_order
from regdiag.inputs.models.fitted import IN_SAMPLE, WAY_OUT, Fitted, refusing_failure
from regdiag.inputs.models.tables import actuals_of, column_names, is_from, numbers, searchable, without

UNKNOWN_SAMPLE = "If the model was fitted on these rows, the residuals are in-sample and flatter it."
CLASSIFIER = (
    "The model is a classifier. Its predicted labels are scored as numbers, and its probabilities are not used."
)


def from_estimator(model: Any, features: Any, actual: Any, train: Any) -> Fitted:
    if not callable(getattr(model, "predict", None)):
        raise InputError(f"A {type(model).__name__} has no .predict. Pass a fitted model, or use regdiag.diagnose.")
    if features is None or actual is None:
        raise InputError("This model does not keep its data. Pass the rows too: diagnose_model(model, X, y).")
    with refusing_failure("predict these rows"):
        inputs = _inputs(model, features, actual, train)
        predicted = _one_for_each_row(boosters.predict(model, _copy(inputs)), features)
    frame = searchable(features)
    design = _least_squares_design(model, inputs, frame, actual, predicted)
    remarks = [IN_SAMPLE] if design else [] if train is not None else [UNKNOWN_SAMPLE]
    if np.size(classes := getattr(model, "classes_", ())) > 1:
        if np.isnan(numbers(classes)).any():
            raise InputError(f"The model is a classifier of labels that are not numbers. For probabilities, {WAY_OUT}")
        remarks.append(CLASSIFIER)
    arrays = {"actual": actual, "predicted": predicted}
    fitted = Fitted(
        type(model).__name__, frame, arrays, _columns_of(_last_step(model))[1], tuple(remarks), design=design
    )
    claim, dispersion = of_estimator(last := _last_step(getattr(model, "best_estimator_", model)))
    # A pipeline may drop columns, so only a bare model is known to use all that it is given.
    used = frozenset(() if _steps(model) or _first_step(model) is not model else map(str, column_names(inputs) or ()))
    return replace(
        fitted, claim=claim, dispersion=dispersion, inputs=used, transforms_back=hasattr(last, "transformer_")
    )


def _inputs(model: Any, features: Any, actual: Any, train: Any) -> Any:
    """X as the model saw it in training."""
    first, labels = _first_step(model), column_names(features)
    names, width = _columns_of(first)
    names = names or _columns_of(model)[0]
    if names and are_invented(names) and by_spelling(labels or []).keys().isdisjoint(names):
        names = None
    if names and labels:
        boosters.check_columns(first, features, names)
        return in_training_order(features, names)
    if names and is_from(features, "catboost") and any(features.get_feature_names()):
        return features  # CatBoost matches the names of a Pool itself.
    inputs = by_position(without(features, [actual] if isinstance(actual, str) else []), train, width)
    if is_from(first, *boosters.BOOSTERS):
        boosters.check_width(inputs, width)
    elif type(first).__module__.startswith("sklearn.") and width:
        # scikit-learn warns unless names are present or absent as they were in training.
        if names and isinstance(inputs, np.ndarray) and inputs.shape[1:] == (width,):
            return pd.DataFrame(inputs, columns=names).infer_objects()
        if all(isinstance(label, str) for label in column_names(inputs) or [None]):
            return np.asarray(inputs)
    return inputs


def _first_step(model: Any) -> Any:
    """The estimator inside searches, target transformers and pipelines that is handed X."""
    for attribute in ("best_estimator_", "regressor_"):
        if is_from(model, "sklearn") and hasattr(model, attribute):
            return _first_step(getattr(model, attribute))
    steps = [step for _, step in _steps(model) if step not in (None, "passthrough")]
    return _first_step(steps[0]) if steps else model


def _last_step(model: Any) -> Any:
    """Encoding adds columns, so the last step's count of features is the one that matters."""
    return _steps(model)[-1][1] if _steps(model) else model


def _steps(model: Any) -> list[tuple[str, Any]]:
    return list(model.steps) if hasattr(model, "named_steps") else []


def _columns_of(model: Any) -> tuple[list[Any] | None, int | None]:
    """The names and the number of the columns that it was fitted on, as far as it keeps them."""
    if native := boosters.native_columns(model):
        return native
    for attribute in ("feature_names_in_", "feature_names_", "feature_name_"):
        if (names := getattr(model, attribute, None)) is not None:
            return list(names), len(names)
    return None, int(getattr(model, "n_features_in_", None) or 0) or None


def _copy(inputs: Any) -> Any:
    """Since a model may write to its input. Never copy.copy: a copied DMatrix frees the original's memory."""
    for method in ("copy", "clone"):
        if callable(duplicate := getattr(inputs, method, None)):
            return duplicate()
    return inputs


def _one_for_each_row(predicted: Any, features: Any) -> Any:
    """With the labels of X, if it has any."""
    if len(shape := np.shape(predicted)) == 2 and shape[1] > 1:
        raise InputError(f"The model predicts {shape[1]} values for each row. Take one output at a time, and {WAY_OUT}")
    predicted = one_dimensional("predicted", predicted)
    if not isinstance(features, pd.DataFrame) or len(predicted) != len(features):
        return predicted.to_numpy() if isinstance(predicted, pd.Series) else predicted
    is_labelled = isinstance(predicted, pd.Series) and predicted.index.isin(features.index).all()
    if is_labelled and not predicted.index.equals(pd.RangeIndex(len(features))):
        return predicted
    return pd.Series(np.asarray(predicted), index=features.index)


def _least_squares_design(model: Any, inputs: Any, frame: Any, actual: Any, predicted: Any) -> Design | None:
    """The model's terms, if it is the least-squares fit to exactly these rows: then no term explains the residual."""
    last = _last_step(model)
    if not hasattr(last, "coef_"):
        return None
    try:
        terms = model[:-1].transform(_copy(inputs)) if len(_steps(model)) > 1 else inputs
        matrix = np.asarray(terms, dtype=float)
        residual = numbers(actuals_of(frame, actual)) - numbers(predicted)
        names = list(map(str, column_names(terms) or [f"x{position}" for position in range(matrix.shape[1])]))
        if getattr(last, "fit_intercept", True):
            matrix, names = np.column_stack([np.ones(len(matrix)), matrix]), ["const", *names]
        sizes = np.linalg.norm(matrix, axis=0) * np.linalg.norm(residual)
        return Design(matrix, residual, tuple(names)) if (np.abs(residual @ matrix) <= 1e-8 * sizes).all() else None
    except (ValueError, TypeError, LookupError):  # Faults of the rows are reported when they are read for scoring.
        return None
