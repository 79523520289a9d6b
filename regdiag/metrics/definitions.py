"""Each metric as a function of sums. One formula serves the whole table, its blocks and the levels of a segment."""

from collections.abc import Callable

import numpy as np

from regdiag.catalog import WITHIN
from regdiag.metrics.terms import Sums
from regdiag.stats.numeric import ROUNDING_NOISE, Floats

# Where positive and negative actuals nearly cancel, a share of their total means nothing.
SMALLEST_NET_TOTAL = 0.01


def _spread(sums: Sums) -> Floats:
    """The actuals' sum of squares about their mean."""
    return _beyond_noise(sums["centred_square"] - sums["centred"] ** 2 / sums["weight"], sums)


def _beyond_noise(squares: Floats, sums: Sums) -> Floats:
    noise = sums["weight"] * (ROUNDING_NOISE * sums.mean("actual")) ** 2 + ROUNDING_NOISE * sums["centred_square"]
    return np.where(squares > noise, squares, np.nan)


def _r2(sums: Sums) -> Floats:
    return 1 - sums["square"] / _spread(sums)


def _adjusted_r2(sums: Sums) -> Floats:
    rows, features = sums.counts, sums.terms.settings.n_features or 0
    return np.where(rows > features + 1, 1 - (1 - _r2(sums)) * (rows - 1) / (rows - features - 1), np.nan)


def _trend_r2(sums: Sums) -> Floats:
    covariance = sums["time_centred"] - sums["time"] * sums.mean("centred")
    variance = sums["time_square"] - sums["time"] * sums.mean("time")
    return 1 - sums["square"] / _beyond_noise(_spread(sums) - covariance**2 / variance, sums)


def _bias_pct(sums: Sums) -> Floats:
    has_total = np.abs(sums["actual"]) > SMALLEST_NET_TOTAL * sums["magnitude"]
    return np.where(has_total, 100 * sums["residual"] / sums["actual"], np.nan)


def _da_weighted_smape(sums: Sums) -> Floats:
    actual = sums.terms.rows.actual
    accuracy = FORMULAS["sign_accuracy" if actual.min() < 0 < actual.max() else "directional_accuracy"](sums)
    return FORMULAS["smape"](sums) * (1 - accuracy / 100)


FORMULAS: dict[str, Callable[[Sums], Floats]] = {
    "mse": lambda sums: sums.mean("square"),
    "rmse": lambda sums: np.sqrt(sums.mean("square")),
    "mae": lambda sums: sums.mean("size"),
    "r2": _r2,
    "adjusted_r2": _adjusted_r2,
    "trend_r2": _trend_r2,
    "out_of_sample_r2": lambda sums: 1 - sums["square"] / _beyond_noise(sums["from_training"], sums),
    "bias": lambda sums: sums.mean("residual"),
    "abs_bias": lambda sums: np.abs(sums.mean("residual")),
    "bias_pct": _bias_pct,
    "mape": lambda sums: 100 * sums.mean("relative"),
    "smape": lambda sums: 100 * sums.mean("symmetric"),
    "wape": lambda sums: 100 * sums["size"] / sums["magnitude"],
    "relative_mae": lambda sums: sums["following_size"] / sums["naive_size"],
    "over_mae": lambda sums: sums["excess"] / sums["too_high"],
    "under_mae": lambda sums: sums["shortfall"] / sums["too_low"],
    "asymmetric_mae": lambda sums: sums.mean("excess") + sums.terms.settings.under_cost * sums.mean("shortfall"),
    "huber": lambda sums: sums.mean("huber"),
    "sign_accuracy": lambda sums: 100 * sums.mean("right_sign"),
    "directional_accuracy": lambda sums: 100 * sums["right_move"] / sums["follows"],
    "da_weighted_smape": _da_weighted_smape,
}


def evaluate(key: str, sums: Sums) -> Floats:
    """The metric in each group, NaN where it is undefined."""
    with np.errstate(all="ignore"):
        values = 100 * sums.mean(key) if key.startswith(WITHIN) else FORMULAS[key](sums)
        if key in ("bias", "abs_bias", "bias_pct"):
            values = np.where(np.abs(sums["residual"]) < ROUNDING_NOISE * sums["size"], values * 0, values)
    values = np.where(np.abs(values) < ROUNDING_NOISE, 0, values) if key.endswith("r2") else values
    return np.where(np.isfinite(values), values, np.nan)
