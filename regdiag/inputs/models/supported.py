"""The statsmodels classes that are scored. Any other may predict on another scale, so it is refused."""

from enum import Enum, auto
from typing import Any

from regdiag.errors import InputError
from regdiag.inputs.models.fitted import WAY_OUT


class Kind(Enum):
    LEAST_SQUARES = auto()
    GLS = auto()
    MEAN_ONLY = auto()  # Expects no particular spread.
    GLM = auto()
    DISCRETE = auto()
    TWO_PART = auto()
    TRUNCATED = auto()
    MIXED = auto()
    SERIES = auto()
    FORECAST_ONLY = auto()


SUPPORTED = {
    "regression.linear_model.OLS": Kind.LEAST_SQUARES,
    "regression.linear_model.WLS": Kind.LEAST_SQUARES,
    "regression.linear_model.GLS": Kind.GLS,
    "regression.linear_model.GLSAR": Kind.MEAN_ONLY,
    "regression.quantile_regression.QuantReg": Kind.MEAN_ONLY,
    "robust.robust_linear_model.RLM": Kind.MEAN_ONLY,
    "regression.mixed_linear_model.MixedLM": Kind.MIXED,
    "genmod.generalized_linear_model.GLM": Kind.GLM,
    "genmod.generalized_estimating_equations.GEE": Kind.GLM,
    "othermod.betareg.BetaModel": Kind.MEAN_ONLY,
    "discrete.discrete_model.Logit": Kind.DISCRETE,
    "discrete.discrete_model.Probit": Kind.DISCRETE,
    "discrete.discrete_model.Poisson": Kind.DISCRETE,
    "discrete.discrete_model.GeneralizedPoisson": Kind.DISCRETE,
    "discrete.discrete_model.NegativeBinomial": Kind.DISCRETE,
    "discrete.discrete_model.NegativeBinomialP": Kind.DISCRETE,
    "discrete.count_model.ZeroInflatedPoisson": Kind.TWO_PART,
    "discrete.count_model.ZeroInflatedGeneralizedPoisson": Kind.TWO_PART,
    "discrete.count_model.ZeroInflatedNegativeBinomialP": Kind.TWO_PART,
    "discrete.truncated_model.HurdleCountModel": Kind.TWO_PART,
    "discrete.truncated_model.TruncatedLFPoisson": Kind.TRUNCATED,
    "discrete.truncated_model.TruncatedLFNegativeBinomialP": Kind.TRUNCATED,
    "tsa.arima.model.ARIMA": Kind.SERIES,
    "tsa.statespace.sarimax.SARIMAX": Kind.SERIES,
    "tsa.statespace.structural.UnobservedComponents": Kind.SERIES,
    "tsa.statespace.exponential_smoothing.ExponentialSmoothing": Kind.SERIES,
    "tsa.exponential_smoothing.ets.ETSModel": Kind.SERIES,
    "tsa.holtwinters.model.ExponentialSmoothing": Kind.SERIES,
    "tsa.holtwinters.model.SimpleExpSmoothing": Kind.SERIES,
    "tsa.holtwinters.model.Holt": Kind.SERIES,
    "tsa.ar_model.AutoReg": Kind.SERIES,
    "tsa.ardl.model.ARDL": Kind.SERIES,
    "tsa.ardl.model.UECM": Kind.SERIES,
    "tsa.forecasting.theta.ThetaModel": Kind.FORECAST_ONLY,
    "tsa.forecasting.stl.STLForecast": Kind.FORECAST_ONLY,
}


def identify(results: Any) -> tuple[str, Kind]:
    """The name and kind of the class that was fitted."""
    if hasattr(results, "fit"):
        raise InputError("This statsmodels model is not fitted. Pass what its .fit() returns.")
    is_results = hasattr(results, "predict") or hasattr(results, "forecast")
    fitted = type(getattr(results, "model", results) if is_results else results)
    path = f"{fitted.__module__}.{fitted.__name__}".removeprefix("statsmodels.")
    if type(results).__name__ == "STLForecastResults":  # Its .model knows nothing of the season.
        path = "tsa.forecasting.stl.STLForecast"
    if path not in SUPPORTED:
        fact = f"{fitted.__name__} is not among the statsmodels classes that regdiag scores."
        raise InputError(f"{fact} Instead, {WAY_OUT}")
    return path.rpartition(".")[2], SUPPORTED[path]
