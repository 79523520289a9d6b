"""Our metrics, each defined once."""

from collections.abc import Callable

import numpy as np

from regdiag import words
from regdiag.losses import LAST_DIGITS
from regdiag.metrics.definition import Definition, Formula, Need, Parameter
from regdiag.metrics.terms import Count, Facts, Sums, Term, Terms, actual, magnitude, one, residual, size, square
from regdiag.plugins import Better
from regdiag.record.schema import Scale
from regdiag.stats.numeric import ROUNDING_NOISE, Floats, Mask, fraction

# Where positive and negative actuals nearly cancel, a share of their total means nothing.
SMALLEST_NET_TOTAL = 0.01
# Of a backtest's rows. Fewer would stand for one window or one horizon, and not for the whole.
LEAST_KNOWN = 0.25


def mean_of(term: Term, over: Term = one) -> Formula:
    return lambda sums: sums[term] / sums[over]


def _is_zero(terms: Terms) -> Mask:
    return magnitude(terms) <= ROUNDING_NOISE * terms.facts.survey.magnitude.mean


def _share_of_actual(terms: Terms) -> Floats:
    return size(terms) / np.where(_is_zero(terms), np.nan, magnitude(terms))


def _time(terms: Terms) -> Floats:
    """About zero, on a span of 1. A row without a time lies at the mean, where a trend adds nothing."""
    times, known = terms.facts.survey.elapsed, terms.rows.timeline.known
    return (terms.batch.elapsed - times.mean) / (times.high - times.low or 1) * (1 if known is None else known)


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
    sums: Sums, product: Term = lambda t: _time(t) * t.centred, squared: Term = lambda t: _time(t) ** 2
) -> Floats:
    covariance = sums[product] - sums[_time] * sums.mean(_centred)
    variance = sums[squared] - sums[_time] * sums.mean(_time)
    return 1 - sums[square] / _beyond_noise(_variation(sums) - covariance**2 / variance, sums)


def _out_of_sample_r2(
    sums: Sums, naive: Term = lambda t: (t.rows.actual - (t.facts.training_mean or 0)) ** 2
) -> Floats:
    return 1 - sums[square] / _beyond_noise(sums[naive], sums)


def _bias(sums: Sums) -> Floats:
    return np.where(np.abs(sums[residual]) < ROUNDING_NOISE * sums[size], 0, sums.mean(residual))


def _relative_bias(sums: Sums) -> Floats:
    has_total = np.abs(sums[actual]) > SMALLEST_NET_TOTAL * sums[magnitude]
    return np.where(has_total, _bias(sums) / sums.mean(actual), np.nan)


def _huber(terms: Terms) -> Floats:
    capped = np.minimum(size(terms), terms.facts.settings.huber_delta or 0)
    return capped * (size(terms) - capped / 2)


def _is_tiny(terms: Terms) -> Mask:
    return magnitude(terms) < terms.facts.survey.magnitude.mean / 10


def _ruled_by_tiny(sums: Sums, theirs: Term = lambda t: _share_of_actual(t) * _is_tiny(t)) -> str | None:
    tiny, held = int(sums[Count(_is_tiny)][0]), fraction(sums[theirs][0], sums[_share_of_actual][0])
    is_ruled = tiny < sums.facts.survey.actual.rows / 4 and held > 0.5
    return f"ruled by {words.count(tiny, 'tiny actual')}; prefer WAPE" if is_ruled else None


def _rewards_low(sums: Sums) -> str | None:
    return "rewards a forecast that is too low, as so many actuals are zero" if sums.facts.has_many_zeros else None


def _across_gaps(sums: Sums) -> str | None:
    if sums.facts.settings.horizon:
        known = _known_share(sums.facts)
        return f"on the {words.percent(known)} of rows whose actual at the cutoff is given" if known < 1 else None
    return "against the last actual that has a prediction" if sums.facts.missing_predictions else None


def _known_share(facts: Facts) -> float:
    return fraction(facts.survey.followed_rows[0], facts.survey.actual.rows)


def _follows(terms: Terms) -> Mask:
    return np.isfinite(terms.batch.last_known)


def _moves(terms: Terms, values: Floats) -> Floats:
    return values - terms.batch.last_known


def _zeros(sums: Sums) -> str:
    return f"{words.count(int(sums[Count(_is_zero)][0]), 'actual is', 'actuals are')} zero"


def _directed_smape(sums: Sums) -> Floats:
    return _smape(sums) * (1 - (_right_sign if sums.facts.has_both_signs else _right_move)(sums))


def _quantile(label: str, meaning: str, share: float) -> Definition:
    below = mean_of(lambda t: size(t) <= t.facts.survey.sizes.quantile(share))
    return _error(label, meaning, below, quantile=share)


def _kind(scale: Scale, better: Better) -> Callable[..., Definition]:
    return lambda label, *rest, **more: Definition(label, scale, better, *rest, **more)


_error, _squared, _r_squared = _kind("target", "lower"), _kind("squared", "lower"), _kind("r2", "higher")
_relative, _hits = _kind("percent", "lower"), _kind("percent", "higher")

VARIES = Need(lambda facts: facts.survey.actual.varies, "the actuals do not vary")
TIME = Need(lambda facts: facts.survey.times, "there is no time column")
SERIES = TIME, Need(lambda facts: facts.is_series, "time steps repeat, and no --entity tells series apart")
KNOWN_ACTUALS = Need(
    lambda facts: not facts.settings.horizon or _known_share(facts) >= LEAST_KNOWN,
    "too few of the actuals at the cutoffs are in the table; give the history with --train",
)
SIGNS = Need(lambda facts: facts.has_both_signs, "the actuals do not take both signs")
DIRECTION = Need(lambda facts: facts.has_both_signs or facts.is_series, f"{SIGNS.otherwise}, and are not a series")
TRAINING = Need(lambda facts: facts.training_mean is not None, "there is no training table (--train)")
FEATURES = Need(lambda f: f.settings.asked.n_features is not None, "the number of features is not given (--n-features)")
DELTA = Need(lambda facts: facts.settings.huber_delta, "nearly every error is zero, which leaves no δ (--huber-delta)")

_smape = mean_of(lambda t: 2 * size(t) / np.maximum(magnitude(t) + np.abs(t.rows.predicted), 1e-300))
_right_sign = mean_of(lambda t: np.sign(t.rows.actual) == np.sign(t.rows.predicted))
_right_move = mean_of(lambda t: np.sign(_moves(t, t.rows.actual)) == np.sign(_moves(t, t.rows.predicted)), _follows)
_against_naive = mean_of(lambda t: size(t) * _follows(t), lambda t: np.fmax(np.abs(_moves(t, t.rows.actual)), 0))
_excess = mean_of(lambda t: np.maximum(-residual(t), 0), lambda t: residual(t) < 0)
_shortfall = mean_of(lambda t: np.maximum(residual(t), 0), lambda t: residual(t) > 0)
_asymmetric = mean_of(lambda t: np.maximum(-residual(t), t.facts.settings.asked.under_cost * residual(t)))
UNDER_COST = Parameter("the cost of predicting too low", lambda settings: settings.asked.under_cost)
HUBER_DELTA = Parameter("δ", lambda settings: settings.huber_delta)

METRICS = {
    "rmse": _error(
        "RMSE", "typical error; large ones count more", lambda sums: np.sqrt(sums.mean(square)), gloss="typical miss"
    ),
    "mae": _error("MAE", "mean size of the error", mean_of(size), note=_rewards_low, gloss="average miss"),
    "r2": _r_squared(
        "R²", "share of the actuals' variance explained", _r2, (VARIES,), VARIES.otherwise, gloss="variance explained"
    ),
    "bias": Definition(
        "Bias", "target", "zero", "mean residual; positive means too low", _bias, gloss="average offset"
    ),
    "mse": _squared("MSE", "mean squared error", mean_of(square)),
    "adjusted_r2": _r_squared(
        "Adjusted R²",
        "R² less a charge for each feature",
        _adjusted_r2,
        (VARIES, FEATURES),
        "there are too few rows for that many features",
    ),
    "trend_r2": _r_squared(
        "R² against the trend",
        "gain over a straight line in time",
        _trend_r2,
        (VARIES, TIME),
        "a straight line in time leaves nothing to explain",
    ),
    "out_of_sample_r2": _r_squared(
        "Out-of-sample R²",
        "gain over the training mean",
        _out_of_sample_r2,
        (TRAINING,),
        "every actual equals the training mean",
    ),
    "abs_bias": _error("Absolute bias", "bias without its sign", lambda sums: np.abs(_bias(sums))),
    "bias_pct": _kind("percent", "zero")(
        "Relative bias",
        "total residual over total actual",
        _relative_bias,
        undefined="the actuals add up to about zero",
        gloss="of the total",
    ),
    "mape": _relative(
        "MAPE", "mean error as a share of the actual", mean_of(_share_of_actual), undefined=_zeros, note=_ruled_by_tiny
    ),
    "smape": _relative("sMAPE", "the same, against actual and prediction", _smape, note=_rewards_low),
    "wape": _relative(
        "WAPE",
        "total error over total actual",
        mean_of(size, magnitude),
        (),
        "every actual is zero",
        _rewards_low,
        gloss="of the total",
    ),
    "relative_mae": _kind("ratio", "lower")(
        "Relative MAE",
        "below 1 beats repeating the last actual",
        _against_naive,
        (*SERIES, KNOWN_ACTUALS),
        "no actual differs from an earlier one of its series",
        _across_gaps,
        gloss="against naive",
    ),
    "over_mae": _error(
        "MAE when too high", "among rows predicted too high", _excess, (), "no row is predicted too high"
    ),
    "under_mae": _error(
        "MAE when too low", "among rows predicted too low", _shortfall, (), "no row is predicted too low"
    ),
    "asymmetric_mae": _error("Asymmetric MAE", "too low weighted by {}", _asymmetric, parameter=UNDER_COST),
    "huber": _squared(
        "Huber loss", "squared up to δ = {}, linear beyond", mean_of(_huber), (DELTA,), parameter=HUBER_DELTA
    ),
    "sign_accuracy": _hits("Sign accuracy", "rows with the right sign", _right_sign, (SIGNS,)),
    "directional_accuracy": _hits(
        "Directional accuracy",
        "right move from the last actual",
        _right_move,
        (*SERIES, KNOWN_ACTUALS),
        note=_across_gaps,
    ),
    "da_weighted_smape": _relative("Direction-weighted sMAPE", "sMAPE × (1 − accuracy)", _directed_smape, (DIRECTION,)),
    "abs_error_p50": _quantile("Median error", "half of the errors are smaller", 0.5),
    "abs_error_p75": _quantile("75th percentile error", "3 errors in 4 are smaller", 0.75),
    "abs_error_p90": _quantile("90th percentile error", "9 errors in 10 are smaller", 0.9),
    "abs_error_p95": _quantile("95th percentile error", "19 errors in 20 are smaller", 0.95),
    "max_error": _quantile("Largest error", "the worst row", 1),
    "missing_predictions": _kind("rows", "lower")(
        "Missing predictions",
        "an actual but no finite prediction",
        lambda sums: sums[one] * 0 + sums.facts.missing_predictions,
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
