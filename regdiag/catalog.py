"""The names of the metrics, checks, tests and symptoms: their keys, and what readers call them."""

import math
from typing import Literal, NamedTuple

from regdiag import words


class MetricKind(NamedTuple):
    label: str
    unit: Literal["target", "squared", "percent", "r2", "ratio", "rows"]
    better: Literal["lower", "higher", "zero"]
    meaning: str


METRICS = {
    "rmse": MetricKind("RMSE", "target", "lower", "typical error; large ones count more"),
    "mae": MetricKind("MAE", "target", "lower", "mean size of the error"),
    "r2": MetricKind("R²", "r2", "higher", "share of the actuals' variance explained"),
    "bias": MetricKind("Bias", "target", "zero", "mean residual; positive means too low"),
    "mse": MetricKind("MSE", "squared", "lower", "mean squared error"),
    "adjusted_r2": MetricKind("Adjusted R²", "r2", "higher", "R² less a charge for each feature"),
    "trend_r2": MetricKind("R² against the trend", "r2", "higher", "gain over a straight line in time"),
    "out_of_sample_r2": MetricKind("Out-of-sample R²", "r2", "higher", "gain over the training mean"),
    "abs_bias": MetricKind("Absolute bias", "target", "lower", "bias without its sign"),
    "bias_pct": MetricKind("Relative bias", "percent", "zero", "total residual over total actual"),
    "mape": MetricKind("MAPE", "percent", "lower", "mean error as a share of the actual"),
    "smape": MetricKind("sMAPE", "percent", "lower", "the same, against actual and prediction"),
    "wape": MetricKind("WAPE", "percent", "lower", "total error over total actual"),
    "relative_mae": MetricKind("Relative MAE", "ratio", "lower", "below 1 beats repeating the last actual"),
    "over_mae": MetricKind("MAE when too high", "target", "lower", "among rows predicted too high"),
    "under_mae": MetricKind("MAE when too low", "target", "lower", "among rows predicted too low"),
    "asymmetric_mae": MetricKind("Asymmetric MAE", "target", "lower", "too low weighted by its cost"),
    "huber": MetricKind("Huber loss", "squared", "lower", "squared up to δ, linear beyond"),
    "sign_accuracy": MetricKind("Sign accuracy", "percent", "higher", "rows with the right sign"),
    "directional_accuracy": MetricKind("Directional accuracy", "percent", "higher", "right move from the last actual"),
    "da_weighted_smape": MetricKind("Direction-weighted sMAPE", "percent", "lower", "sMAPE × (1 − accuracy)"),
    "abs_error_p50": MetricKind("Median error", "target", "lower", "half of the errors are smaller"),
    "abs_error_p75": MetricKind("75th percentile error", "target", "lower", "3 errors in 4 are smaller"),
    "abs_error_p90": MetricKind("90th percentile error", "target", "lower", "9 errors in 10 are smaller"),
    "abs_error_p95": MetricKind("95th percentile error", "target", "lower", "19 errors in 20 are smaller"),
    "max_error": MetricKind("Largest error", "target", "lower", "the worst row"),
    "missing_predictions": MetricKind("Missing predictions", "rows", "lower", "an actual but no finite prediction"),
}
# The settings that change what a metric means.
PARAMETERS = {"huber": ("huber_delta", "δ"), "asymmetric_mae": ("under_cost", "the cost of predicting too low")}
MAIN_METRICS = ("rmse", "mae", "r2", "bias")
# With many zeros, MAE rewards a forecast that is too low.
MAIN_METRICS_FOR_COUNTS = ("rmse", "bias_pct", "r2", "bias")

CHECKS = {
    "calibration": "Calibration",
    "linearity": "Linearity",
    "heteroscedasticity": "Even spread",
    "autocorrelation": "Independence",
    "stability": "Stability",
    "normality": "Normality",
    "bounds": "Bounds",
    "interval_coverage": "Interval coverage",
    "target_shift": "Target shift",
}
TESTS = {
    "mincer_zarnowitz": "Mincer-Zarnowitz",
    "reset": "Ramsey RESET",
    "breusch_pagan": "Breusch-Pagan",
    "white": "White",
    "goldfeld_quandt": "Goldfeld-Quandt",
    "spearman": "Spearman",
    "breusch_pagan_features": "Breusch-Pagan on features",
    "durbin_watson": "Durbin-Watson",
    "ljung_box": "Ljung-Box",
    "breusch_godfrey": "Breusch-Godfrey",
    "jarque_bera": "Jarque-Bera",
    "shapiro_wilk": "Shapiro-Wilk",
    "kolmogorov_smirnov": "Kolmogorov-Smirnov",
    "binomial": "Binomial",
}
WITHIN = "within_"

BIAS = "a bias in the average prediction"
SLOPE = "an error that follows the prediction"
SPREAD = "an uneven spread of the errors"
MEMORY = "errors that linger from step to step"
# These kinds of cause can also be the symptom of another, and are then worded so.
OWN_SIGN = {"bias": BIAS, "miscalibration": SLOPE, "heteroscedasticity": SPREAD, "autocorrelation": MEMORY}


def tolerance_name(typed: object) -> str:
    """One spelling for each tolerance, so that 5.0 and 5 name the same metric."""
    text = str(typed).strip()
    try:
        size = float(text.removesuffix("%"))
    except ValueError:
        size = math.nan
    if not 0 <= size < math.inf:
        raise ValueError(f'"{text}" is not a tolerance. Give an error such as 5, or a share of the actual such as 15%')
    return f"{size:.15g}" + "%" * text.endswith("%")


def tolerance_label(tolerance: str, unit: str | None) -> str:
    size = words.plain(float(tolerance.removesuffix("%")))
    return f"{size}% of the actual" if tolerance.endswith("%") else words.with_unit(size, unit)


def kind_of(key: str, unit: str | None = None) -> MetricKind:
    if key.startswith(WITHIN):
        label = f"Within {tolerance_label(key.removeprefix(WITHIN), unit)}"
        return MetricKind(label, "percent", "higher", "rows with an error no larger")
    return METRICS[key]


def unit_of(key: str, unit: str | None) -> str | None:
    squared = unit and (f"{unit}²" if unit.isalpha() or len(unit) == 1 else f"({unit})²")
    return {"target": unit, "squared": squared, "percent": "%"}.get(kind_of(key).unit)


def digits_of(key: str, value: float, digits: int = 3) -> str:
    """A metric's value as text, without its unit."""
    measure = kind_of(key).unit
    if measure == "rows":
        return f"{value:,.0f}".replace("-", "−")
    return words.r_squared(value) if measure == "r2" and digits == 3 else words.number(value, digits)


def value_of(key: str, value: float, unit: str | None, digits: int = 3) -> str:
    return words.with_unit(digits_of(key, value, digits), unit_of(key, unit))
