"""Does one error tell you the next?"""

import numpy as np
from scipy.special import chdtrc, ndtr

from regdiag import words
from regdiag.checks.subject import EVIDENCE, Subject, not_run, statistic, verdict
from regdiag.record.schema import Check, Statistic
from regdiag.stats.lags import FEWEST_STEPS, TimeSeries
from regdiag.stats.numeric import standardised
from regdiag.stats.regression import regression

# The largest autocorrelation. At 0.2 the last error explains 4% of the next, at 0.4 a sixth.
WARN, FAIL = 0.2, 0.4
LJUNG_BOX_LAGS = 10


def autocorrelation(subject: Subject) -> Check:
    rows, sequence = subject.rows, subject.sequence
    if subject.why_untestable or isinstance(sequence, str):
        return not_run(subject.why_untestable or str(sequence))
    lags = LJUNG_BOX_LAGS if sequence.typical_length >= 20 else sequence.typical_length // 4
    tests = _one_series(sequence, lags) if sequence.series is None else _several_series(sequence, lags)
    if rows.time is None:
        return not_run("there is no time column, and a file's order may mean anything", tests)
    if rows.claim.quantile and not rows.misses_linger(rows.working()[0]):
        summary = "An actual's side of its quantile does not foretell the next one's."
        return Check(verdict="pass", summary=summary, tests=tests)
    correlations, errors = sequence.profile
    if (errors >= 1).all():
        return not_run("the series are shorter than the forecast's horizon", tests)
    # The first lag is where most faults show, so it gets half of the allowance for chance.
    allowance = np.append(2, np.full(len(errors) - 1, 2 * (len(errors) - 1)))
    p_values = 2 * ndtr(-np.abs(correlations) / errors) * allowance
    clear = np.abs(correlations) * (p_values < EVIDENCE)
    lag = int(np.argmax(clear if clear.any() else np.abs(correlations)))
    size = abs(float(correlations[lag]))
    result = verdict(float(p_values[lag]), size=size, warn=WARN, fail=FAIL)
    what = "errors" if rows.is_series else "mean errors"
    if result != "pass":
        apart, correlation = words.count(lag + 1, "step"), words.number(correlations[lag], 2)
        summary = f"{what.capitalize()} {apart} apart have a correlation of {correlation}."
    elif size < WARN:
        summary = f"{what.capitalize()} up to {words.count(len(errors), 'step')} apart have a correlation under {WARN}."
    else:
        summary = f"No correlation between {what} stands out from noise."
    return Check(verdict=result, summary=summary, size=size, tests=tests)


def _one_series(sequence: TimeSeries, lags: int) -> dict[str, Statistic]:
    from statsmodels.stats.stattools import durbin_watson

    # Ljung and Box's Q. Importing statsmodels' own would slow every report.
    values, size = sequence.values, len(sequence.values)
    correlations = np.array([values[lag:] @ values[:-lag] for lag in range(1, lags + 1)]) / (values @ values)
    ljung_box = float(size * (size + 2) * np.sum(correlations**2 / (size - np.arange(1, lags + 1))))
    portmanteau = statistic(ljung_box, float(chdtrc(lags, ljung_box)), lags)
    tests = {"durbin_watson": statistic(durbin_watson(values)), "ljung_box": portmanteau}
    return tests | {"breusch_godfrey": _breusch_godfrey(sequence)}


def _several_series(sequence: TimeSeries, lags: int) -> dict[str, Statistic]:
    """The same tests, pooled over pairs of rows within a series. statsmodels' own know only one series."""
    correlations, errors = sequence.correlations(lags)
    tested = errors < 1
    portmanteau = float(((correlations / errors)[tested] ** 2).sum())
    ljung_box = statistic(portmanteau, float(chdtrc(tested.sum(), portmanteau)), int(tested.sum()))
    later, earlier = (sequence.values[rows] for rows in sequence.pairs(1))
    if len(later) < FEWEST_STEPS:
        unpaired = Statistic(why="neighbouring forecasts share their unknown steps")
        return {"durbin_watson": unpaired, "ljung_box": ljung_box, "breusch_godfrey": unpaired}
    pooled = statistic(float(2 * np.sum((later - earlier) ** 2) / (later @ later + earlier @ earlier)))
    return {"durbin_watson": pooled, "ljung_box": ljung_box, "breusch_godfrey": _breusch_godfrey(sequence)}


def _breusch_godfrey(sequence: TimeSeries) -> Statistic:
    """Of the first order. As in R, a row with none before it gets a lag of zero."""
    score = standardised(sequence.predicted)
    degree, (later, earlier) = int(score.any()), sequence.pairs(1)
    line = regression(sequence.values, score, degree)
    if line.ssr < 1e-18 * len(score):
        return statistic(np.nan)
    left = sequence.values - np.polynomial.polynomial.polyval(score, line.params)
    lagged = np.zeros(len(left))
    lagged[later] = left[earlier]
    if (with_lag := regression(left, score, degree, lagged)) is None:
        return statistic(np.nan)
    multiplier = max(len(left) * (1 - with_lag.ssr / line.ssr), 0)
    return statistic(multiplier, float(chdtrc(1, multiplier)), 1)
