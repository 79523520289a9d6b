"""What LightGBM, XGBoost and CatBoost do differently from scikit-learn. They are known by their classes' modules."""

import sys
from typing import Any

import pyarrow as pa

from regdiag.errors import InputError
from regdiag.inputs.models.columns import as_lightgbm
from regdiag.inputs.models.fitted import WAY_OUT
from regdiag.inputs.models.tables import column_names, is_from

BOOSTERS = ("lightgbm", "xgboost", "catboost")


def native_columns(model: Any) -> tuple[list[str] | None, int] | None:
    """The names and the number of a native Booster's columns."""
    if is_from(model, "lightgbm") and hasattr(model, "num_feature"):
        return model.feature_name(), model.num_feature()
    if _is_native_xgboost(model):
        return model.feature_names, model.num_features()
    return None


def check_columns(model: Any, features: Any, names: list[Any]) -> None:
    """LightGBM stores "sq ft" as "sq_ft", and cannot tell which it saw."""
    labels = column_names(features) or []
    for label in labels if is_from(model, "lightgbm") else ():
        if (stored := as_lightgbm(label)) != str(label) and stored in labels and stored in names:
            raise InputError(f'LightGBM knows both "{label}" and "{stored}" as "{stored}". Drop the other from X.')


def check_width(inputs: Any, width: int | None) -> None:
    """CatBoost ignores surplus columns and XGBoost takes absent ones as missing, both in silence."""
    shape: Any = (inputs.num_row(), inputs.num_col()) if hasattr(inputs, "num_col") else getattr(inputs, "shape", ())
    if width and len(shape) == 2 and shape[1] != width:
        way_out = "Pass just those, in the training order, or a table of just those as train=."
        raise InputError(f"The model takes {width} columns by position, and X has {shape[1]}. {way_out}")


def predict(model: Any, inputs: Any) -> Any:
    """The model's predictions on the scale of its target."""
    if _is_native_xgboost(model) and not is_from(inputs, "xgboost"):
        names = model.feature_names if column_names(inputs) is None else None
        return model.predict(sys.modules["xgboost"].DMatrix(inputs, feature_names=names, enable_categorical=True))
    if is_from(model, "catboost"):
        inputs = inputs.to_pandas() if isinstance(inputs, pa.Table) else inputs
        # Unlike its subclasses, the base class returns raw scores whatever the loss.
        if type(model).__name__ == "CatBoost" and model.is_fitted():
            loss = model.get_all_params().get("loss_function", "")
            if loss.startswith(("Logloss", "CrossEntropy")):
                raise InputError(f"A CatBoost fitted with {loss} predicts log-odds. Instead, {WAY_OUT}")
            if loss.startswith(("Poisson", "Tweedie")):
                return model.predict(inputs, prediction_type="Exponent")
    return model.predict(inputs)


def _is_native_xgboost(model: Any) -> bool:
    return is_from(model, "xgboost") and hasattr(model, "inplace_predict")
