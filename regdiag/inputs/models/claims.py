"""What a fitted model says of itself: its family or its quantile, as the settings would name them."""

import json
from typing import Any

import numpy as np

from regdiag.inputs.models.tables import is_from

Stated = dict[str, Any]
FAMILIES = {
    "Poisson": "poisson",
    "Gamma": "gamma",
    "Binomial": "binomial",
    "NegativeBinomial": "negative_binomial",
    "Logit": "binomial",
    "Probit": "binomial",
    "PoissonRegressor": "poisson",
    "GammaRegressor": "gamma",
}
# The objectives of LightGBM, XGBoost and scikit-learn's trees.
OBJECTIVES = {
    "poisson": "poisson",
    "count:poisson": "poisson",
    "gamma": "gamma",
    "reg:gamma": "gamma",
    "cross_entropy": "binomial",
    "reg:logistic": "binomial",
}


def of_statsmodels(results: Any) -> tuple[Stated, float | None]:
    """With its own φ or α, if it has one."""
    model = results.model
    if (name := type(model).__name__) == "QuantReg":
        return {"quantile": float(results.q)}, None
    if name in ("NegativeBinomial", "NegativeBinomialP"):
        is_nb2 = getattr(model, "loglike_method", None) == "nb2" or getattr(model, "parameterization", None) == 2
        return ({"family": "negative_binomial"}, float(list(results.params)[-1])) if is_nb2 else ({}, None)
    family = getattr(model, "family", model)
    # Under weights φ is that of one unit, which new rows may not have.
    scale = getattr(results, "scale", None) if np.all(getattr(model, "var_weights", 1) == 1) else None
    if hasattr(family, "var_power") or type(family).__name__ == "Gamma":
        return _tweedie(getattr(family, "var_power", 2)), scale and float(scale)
    # A quasi-likelihood fit claims its mean, and leaves the variance free.
    is_quasi = getattr(results, "scale", 1) != 1
    if is_quasi or type(family).__name__ not in FAMILIES:
        return {}, None
    return {"family": FAMILIES[type(family).__name__]}, getattr(family, "alpha", None)


def is_of_counts(results: Any) -> bool:
    return of_statsmodels(results)[0].get("family") in ("poisson", "negative_binomial")


def of_estimator(model: Any) -> tuple[Stated, float | None]:
    """`model` is the last step, which predicts the target as it is."""
    if is_from(model, "lightgbm"):
        given = model.booster_.params if hasattr(model, "booster_") else model.params
        return _of_objective(
            given.get("objective"), given.get("tweedie_variance_power", 1.5), given.get("alpha", 0.9)
        ), None
    if is_from(model, "xgboost"):
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        given = json.loads(booster.save_config())["learner"]["objective"]
        power = given.get("tweedie_regression_param", {}).get("tweedie_variance_power")
        level = given.get("quantile_loss_param", {}).get("quantile_alpha", "").strip("([]) ")
        return _of_objective(given["name"], power, level), None
    if is_from(model, "glum"):
        family = model.family_instance
        name = type(family).__name__.removesuffix("Distribution")
        stated = {"family": FAMILIES[name]} if name in FAMILIES else _tweedie(getattr(family, "power", 0))
        return stated, getattr(family, "theta", None)
    if not is_from(model, "sklearn") or hasattr(model, "classes_"):
        return {}, None
    if (name := type(model).__name__) in FAMILIES or name == "TweedieRegressor":
        return {"family": FAMILIES[name]} if name in FAMILIES else _tweedie(model.power), None
    objective = "quantile" if name == "QuantileRegressor" else getattr(model, "loss", getattr(model, "criterion", None))
    return _of_objective(objective, None, getattr(model, "quantile", getattr(model, "alpha", None))), None


def _of_objective(objective: Any, power: Any, level: Any) -> Stated:
    if objective in ("quantile", "reg:quantileerror"):
        return {"quantile": float(f"{float(level):.6g}")}  # XGBoost keeps it in single precision.
    if objective in ("tweedie", "reg:tweedie"):
        return _tweedie(float(f"{float(power):.6g}"))
    return {"family": OBJECTIVES[objective]} if isinstance(objective, str) and objective in OBJECTIVES else {}


def _tweedie(power: float) -> Stated:
    if power in (1, 2):
        return {"family": "poisson" if power == 1 else "gamma"}
    return {"family": "tweedie", "power": float(power)} if 1 < power < 2 else {}
