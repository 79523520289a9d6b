"""Every metric, defined once: its name, its direction, and its formula on sums.

One formula serves the whole table, its blocks and the levels of a segment. Tracing it tells which sums it reads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regdiag import words
from regdiag.data.resolved import Resolved
from regdiag.losses import LAST_DIGITS
from regdiag.metrics.terms import (
    Count,
    Facts,
    Sums,
    Term,
    Terms,
    Tracer,
    actual,
    is_zero,
    magnitude,
    one,
    relative,
    residual,
    size,
    square,
    time,
)
from regdiag.plugins import Better
from regdiag.record.schema import Metric, Scale
from regdiag.stats.numeric import ROUNDING_NOISE, Floats, Mask, fraction, steady

Formula = Callable[[Sums], Floats]
# Where positive and negative actuals nearly cancel, a share of their total means nothing.
SMALLEST_NET_TOTAL = 0.01


class Parameter(NamedTuple):
    """What changes a metric's meaning, so that two versions cannot be compared."""

    name: str
    read: Callable[[Resolved], float | str | None]


@dataclass(frozen=True)
class Definition:
    label: str
    # A formula on the scale "percent" gives a fraction.
    scale: Scale
    better: Better
    meaning: str
    formula: Formula
    # Why it cannot be computed at all, and why its formula may give no number.
    unavailable: Callable[[Facts], str | None] = lambda facts: None
    undefined: str | Callable[[Sums], str] = "too few rows have what it needs"
    note: Callable[[Sums], str | None] = lambda sums: None
    # Under its name on page one.
    gloss: str | None = None
    parameter: Parameter | None = None
    # For a quantile of the absolute error. Its formula then gives the share of rows below it.
    quantile: float | None = None
    # In place of the unit that its scale implies.
    unit: str | None = None
    # Marks the rows that make a sum of sizes a signed one.
    negative: Term | None = None

    def terms(self, facts: Facts) -> list[Term | Count]:
        self.evaluate(sums := Tracer(facts, {}))
        return list(sums)

    def evaluate(self, sums: Sums) -> Floats:
        """The formula in each group, NaN where it is undefined."""
        with np.errstate(all="ignore"):
            values = self.formula(sums) * (100 if self.scale == "percent" else 1)
        values = np.where(np.abs(values) < ROUNDING_NOISE, 0, values) if self.scale == "r2" else values
        return steady(np.where(np.isfinite(values), values, np.nan))

    def described(self, settings: Resolved) -> Metric:
        """The metric as the record carries it, still without a value."""
        unit, value = (
            settings.unit and words.shorten(settings.unit, 30),
            self.parameter and self.parameter.read(settings),
        )
        squared = unit and (f"{unit}²" if unit.isalpha() or len(unit) == 1 else f"({unit})²")
        return Metric(
            value=None,
            label=self.label,
            unit=self.unit or {"target": unit, "squared": squared, "percent": "%"}.get(self.scale),
            scale=self.scale,
            better=self.better,
            meaning=self.meaning.format(words.plain(value, 3) if isinstance(value, int | float) else "none"),
            gloss=self.gloss,
            parameters={self.parameter.name: value} if self.parameter else {},
        )


def mean_of(term: Term, over: Term = one) -> Formula:
    return lambda sums: sums[term] / sums[over]


def _centred(terms: Terms) -> Floats:
    return terms.centred


def _centred_square(terms: Terms) -> Floats:
    return terms.centred**2


def _beyond_noise(squares: Floats, sums: Sums) -> Floats:
    noise = sums[one] * (ROUNDING_NOISE * sums.mean(actual)) ** 2 + ROUNDING_NOISE * sums[_centred_square]
    return np.where(squares > noise, squares, np.nan)


def _variation(sums: Sums) -> Floats:
    """The actuals' sum of squares about their mean."""
    return _beyond_noise(sums[_centred_square] - sums[_centred] * sums.mean(_centred), sums)


def _r2(sums: Sums) -> Floats:
    return 1 - sums[square] / _variation(sums)


def _adjusted_r2(sums: Sums) -> Floats:
    rows, features = sums[Count(one)], sums.facts.settings.asked.n_features or 0
    return np.where(rows > features + 1, 1 - (1 - _r2(sums)) * (rows - 1) / (rows - features - 1), np.nan)


def _trend_r2(
    sums: Sums, product: Term = lambda t: time(t) * t.centred, squared: Term = lambda t: time(t) ** 2
) -> Floats:
    covariance, variance = (
        sums[product] - sums[time] * sums.mean(_centred),
        sums[squared] - sums[time] * sums.mean(time),
    )
    return 1 - sums[square] / _beyond_noise(_variation(sums) - covariance**2 / variance, sums)


def _out_of_sample_r2(
    sums: Sums, naive: Term = lambda t: (t.rows.actual - (t.facts.training_mean or 0)) ** 2
) -> Floats:
    return 1 - sums[square] / _beyond_noise(sums[naive], sums)


def _bias(sums: Sums) -> Floats:
    return np.where(np.abs(sums[residual]) < ROUNDING_NOISE * sums[size], 0, sums.mean(residual))


def _relative_bias(sums: Sums) -> Floats:
    return np.where(
        np.abs(sums[actual]) > SMALLEST_NET_TOTAL * sums[magnitude], _bias(sums) / sums.mean(actual), np.nan
    )


def _huber(terms: Terms) -> Floats:
    capped = np.minimum(size(terms), terms.facts.settings.huber_delta or 0)
    return capped * (size(terms) - capped / 2)


def _follows(terms: Terms) -> Mask:
    return np.isfinite(terms.batch.last_known)


def _is_tiny(terms: Terms) -> Mask:
    return magnitude(terms) < terms.facts.survey.magnitude.mean / 10


def _ruled_by_tiny(sums: Sums, theirs: Term = lambda t: relative(t) * _is_tiny(t)) -> str | None:
    tiny, held = int(sums[Count(_is_tiny)][0]), fraction(sums[theirs][0], sums[relative][0])
    is_ruled = tiny < sums.facts.survey.actual.rows / 4 and held > 0.5
    return f"ruled by {words.count(tiny, 'tiny actual')}; prefer WAPE" if is_ruled else None


def _rewards_low(sums: Sums) -> str | None:
    return "rewards a forecast that is too low, as so many actuals are zero" if sums.facts.has_many_zeros else None


def _across_gaps(sums: Sums) -> str | None:
    return "against the last actual that has a prediction" if sums.facts.missing_predictions else None


def _if_constant(facts: Facts) -> str | None:
    return None if facts.survey.actual.varies else "the actuals do not vary"


def _if_timeless(facts: Facts) -> str | None:
    return None if facts.survey.times else "there is no time column"


def _if_no_series(facts: Facts) -> str | None:
    return None if facts.is_series else _if_timeless(facts) or "time steps repeat, and no --entity tells series apart"


def _quantile(label: str, meaning: str, share: float) -> Definition:
    below = mean_of(lambda t: size(t) <= t.facts.survey.sizes.quantile(share))
    return Definition(label, "target", "lower", meaning, below, quantile=share)


_smape = mean_of(lambda t: 2 * size(t) / np.maximum(magnitude(t) + np.abs(t.rows.predicted), 1e-300))
_right_sign = mean_of(lambda t: np.sign(t.rows.actual) == np.sign(t.rows.predicted))
_right_move = mean_of(
    lambda t: np.sign(t.rows.actual - t.batch.last_known) == np.sign(t.rows.predicted - t.batch.last_known), _follows
)

METRICS = {
    "rmse": Definition(
        "RMSE",
        "target",
        "lower",
        "typical error; large ones count more",
        lambda sums: np.sqrt(sums.mean(square)),
        gloss="typical miss",
    ),
    "mae": Definition(
        "MAE", "target", "lower", "mean size of the error", mean_of(size), note=_rewards_low, gloss="average miss"
    ),
    "r2": Definition(
        "R²",
        "r2",
        "higher",
        "share of the actuals' variance explained",
        _r2,
        _if_constant,
        "the actuals do not vary",
        gloss="variance explained",
    ),
    "bias": Definition(
        "Bias", "target", "zero", "mean residual; positive means too low", _bias, gloss="average offset"
    ),
    "mse": Definition("MSE", "squared", "lower", "mean squared error", mean_of(square)),
    "adjusted_r2": Definition(
        "Adjusted R²",
        "r2",
        "higher",
        "R² less a charge for each feature",
        _adjusted_r2,
        lambda facts: (
            _if_constant(facts)
            or (
                "the number of features is not given (--n-features)"
                if facts.settings.asked.n_features is None
                else None
            )
        ),
        "there are too few rows for that many features",
    ),
    "trend_r2": Definition(
        "R² against the trend",
        "r2",
        "higher",
        "gain over a straight line in time",
        _trend_r2,
        lambda facts: _if_constant(facts) or _if_timeless(facts),
        "a straight line in time leaves nothing to explain",
    ),
    "out_of_sample_r2": Definition(
        "Out-of-sample R²",
        "r2",
        "higher",
        "gain over the training mean",
        _out_of_sample_r2,
        lambda facts: "there is no training table (--train)" if facts.training_mean is None else None,
        "every actual equals the training mean",
    ),
    "abs_bias": Definition(
        "Absolute bias", "target", "lower", "bias without its sign", lambda sums: np.abs(_bias(sums))
    ),
    "bias_pct": Definition(
        "Relative bias",
        "percent",
        "zero",
        "total residual over total actual",
        _relative_bias,
        undefined="the actuals add up to about zero",
        gloss="of the total",
    ),
    "mape": Definition(
        "MAPE",
        "percent",
        "lower",
        "mean error as a share of the actual",
        mean_of(relative),
        undefined=lambda sums: f"{words.count(int(sums[Count(is_zero)][0]), 'actual is', 'actuals are')} zero",
        note=_ruled_by_tiny,
    ),
    "smape": Definition(
        "sMAPE", "percent", "lower", "the same, against actual and prediction", _smape, note=_rewards_low
    ),
    "wape": Definition(
        "WAPE",
        "percent",
        "lower",
        "total error over total actual",
        mean_of(size, magnitude),
        undefined="every actual is zero",
        note=_rewards_low,
    ),
    "relative_mae": Definition(
        "Relative MAE",
        "ratio",
        "lower",
        "below 1 beats repeating the last actual",
        mean_of(lambda t: size(t) * _follows(t), lambda t: np.fmax(np.abs(t.rows.actual - t.batch.last_known), 0)),
        _if_no_series,
        "no actual differs from an earlier one of its series",
        _across_gaps,
    ),
    "over_mae": Definition(
        "MAE when too high",
        "target",
        "lower",
        "among rows predicted too high",
        mean_of(lambda t: np.maximum(-residual(t), 0), lambda t: residual(t) < 0),
        undefined="no row is predicted too high",
    ),
    "under_mae": Definition(
        "MAE when too low",
        "target",
        "lower",
        "among rows predicted too low",
        mean_of(lambda t: np.maximum(residual(t), 0), lambda t: residual(t) > 0),
        undefined="no row is predicted too low",
    ),
    "asymmetric_mae": Definition(
        "Asymmetric MAE",
        "target",
        "lower",
        "too low weighted by {}",
        mean_of(lambda t: np.maximum(-residual(t), t.facts.settings.asked.under_cost * residual(t))),
        parameter=Parameter("the cost of predicting too low", lambda settings: settings.asked.under_cost),
    ),
    "huber": Definition(
        "Huber loss",
        "squared",
        "lower",
        "squared up to δ = {}, linear beyond",
        mean_of(_huber),
        lambda facts: (
            None if facts.settings.huber_delta else "nearly every error is zero, which leaves no δ (--huber-delta)"
        ),
        parameter=Parameter("δ", lambda settings: settings.huber_delta),
    ),
    "sign_accuracy": Definition(
        "Sign accuracy",
        "percent",
        "higher",
        "rows with the right sign",
        _right_sign,
        lambda facts: None if facts.has_both_signs else "the actuals do not take both signs",
    ),
    "directional_accuracy": Definition(
        "Directional accuracy",
        "percent",
        "higher",
        "right move from the last actual",
        _right_move,
        _if_no_series,
        note=_across_gaps,
    ),
    "da_weighted_smape": Definition(
        "Direction-weighted sMAPE",
        "percent",
        "lower",
        "sMAPE × (1 − accuracy)",
        lambda sums: _smape(sums) * (1 - (_right_sign if sums.facts.has_both_signs else _right_move)(sums)),
        lambda facts: (
            None
            if facts.has_both_signs or facts.is_series
            else "the actuals do not take both signs, and are not a series"
        ),
    ),
    "abs_error_p50": _quantile("Median error", "half of the errors are smaller", 0.5),
    "abs_error_p75": _quantile("75th percentile error", "3 errors in 4 are smaller", 0.75),
    "abs_error_p90": _quantile("90th percentile error", "9 errors in 10 are smaller", 0.9),
    "abs_error_p95": _quantile("95th percentile error", "19 errors in 20 are smaller", 0.95),
    "max_error": _quantile("Largest error", "the worst row", 1),
    "missing_predictions": Definition(
        "Missing predictions",
        "rows",
        "lower",
        "an actual but no finite prediction",
        lambda sums: np.full_like(sums[one], sums.facts.missing_predictions),
    ),
}


def tolerance_label(tolerance: str, unit: str | None) -> str:
    limit = words.plain(float(tolerance.removesuffix("%")))
    return f"{limit}% of the actual" if tolerance.endswith("%") else words.with_unit(limit, unit)


def within(tolerance: str, unit: str | None) -> Definition:
    def is_within(terms: Terms) -> Mask:
        limit = float(tolerance.removesuffix("%")) * (magnitude(terms) / 100 if tolerance.endswith("%") else 1)
        # 1.1 − 1.0 is a little over 0.1 in floating point, and still within 0.1.
        return size(terms) <= limit + LAST_DIGITS * (magnitude(terms) + size(terms))

    label = f"Within {tolerance_label(tolerance, unit and words.shorten(unit, 30))}"
    return Definition(label, "percent", "higher", "rows with an error no larger", mean_of(is_within))
