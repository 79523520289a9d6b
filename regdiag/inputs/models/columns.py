"""Which columns of X a model was trained on, and in what order."""

from collections.abc import Sequence
from typing import Any

from regdiag import words
from regdiag.errors import InputError
from regdiag.inputs.models.tables import column_names, selected


def in_training_order(features: Any, trained_on: Sequence[Any]) -> Any:
    """Just the columns that the model was trained on, in that order, under the caller's own labels."""
    labels = column_names(features)
    if labels is None:
        return features
    by_name = by_spelling(labels)
    if missing := [f'"{name}"' for name in trained_on if name not in by_name]:
        lacking = words.listing(missing)
        raise InputError(f"X lacks {lacking}, which the model was trained on. Pass every feature by its name.")
    return selected(features, [by_name[name] for name in trained_on])


def by_spelling(labels: Sequence[Any]) -> dict[Any, Any]:
    """Each label under every name that a library may have stored for it. Its own spelling wins."""
    spellings = _as_lightgbm_array, as_lightgbm, _as_xgboost, str
    return {spell(label): label for spell in spellings for label in labels} | {label: label for label in labels}


def as_lightgbm(label: Any) -> str:
    return str(label).replace(" ", "_")


def _as_lightgbm_array(label: Any) -> str:
    return f"Column_{label}"


def _as_xgboost(label: Any) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def are_invented(names: Sequence[Any]) -> bool:
    """Fitted on an array, LightGBM makes up Column_0, Column_1, and CatBoost "0", "1"."""
    return any(list(names) == list(map(spell, range(len(names)))) for spell in (_as_lightgbm_array, str))


def by_position(features: Any, train: Any, width: int | None) -> Any:
    """For a model that keeps no names and takes `width` columns: the order of `train`, or else X as it is."""
    given, trained = column_names(features), column_names(train) or []
    if not given:
        return features
    shared = [name for name in trained if name in given]
    if len(shared) in (len(given), width):
        return selected(features, shared)
    places = list(range(width or len(given)))
    numbered = [name for name in given if name in places]
    if len(numbered) != len(places):
        return features
    if numbered != places:
        fact = "The columns of X are numbered out of order, and the model keeps no names to say which order it learned."
        raise InputError(f"{fact} Pass the training table as train=, or X in the training order as an array.")
    return selected(features, places)
