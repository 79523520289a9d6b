"""Does one error tell you the next?"""

import numpy as np
from scipy.special import chdtrc, ndtr
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import acorr_breusch_godfrey
from statsmodels.stats.stattools import durbin_watson
from statsmodels.tsa.stattools import acovf, q_stat

from regdiag import words
from regdiag.analysis.checks.subject import Subject, powers, standardised
from regdiag.analysis.checks.verdicts import not_run, statistic, verdict
from regdiag.analysis.lags import Sequence
from regdiag.record import Check, Statistic

# The largest autocorrelation. At 0.2 the last error explains 4% of the next, at 0.4 a sixth.
WARN, FAIL = 0.2, 0.4
LJUNG_BOX_LAGS = 10


def autocorrelation(subject: Subject) -> Check:
    rows, sequence = subject.rows, subject.sequence
    if subject.why_untestable or isinstance(sequence, str):
        return not_run(subject.why_untestable or str(sequence))
    lags = LJUNG_BOX_LAGS if sequence.typical_length >= 20 else sequence.typical_length // 4
    tests = _one_series(subject, sequence, lags) if sequence.series is None else _several_series(sequence, lags)
    if rows.time is None:
        return not_run("there is no time column, and a file's order may mean anything", tests)
    correlations, errors = sequence.profile
    if (errors >= 1).all():
        return not_run("the series are shorter than the forecast's horizon", tests)
    # The first lag is where most faults show, so it gets half of the allowance for chance.
    allowance = np.append(2, np.full(len(errors) - 1, 2 * (len(errors) - 1)))
    p_values = 2 * ndtr(-np.abs(correlations) / errors) * allowance
    clear = np.abs(correlations) * (p_values < 0.01)
    lag = int(np.argmax(clear if clear.any() else np.abs(correlations)))
    size = abs(float(correlations[lag]))
    result = verdict(float(p_values[lag]), size=size, warn=WARN, fail=FAIL)
    what = "errors" if rows.is_series else "each step's mean errors"
    if result != "pass":
        summary = (
            f"{what.capitalize()} {words.count(lag + 1, 'step')} apart have a correlation of"
            f" {words.number(correlations[lag], 2)}."
        )
    elif size < WARN:
        summary = f"{what.capitalize()} up to {words.count(len(errors), 'step')} apart have a correlation under {WARN}."
    else:
        summary = f"No correlation between {what} stands out from noise."
    return Check(verdict=result, summary=summary, size=size, tests=tests)


def _one_series(subject: Subject, sequence: Sequence, lags: int) -> dict[str, Statistic]:
    values = sequence.values
    covariances = acovf(values, nlag=lags, fft=False)
    ljung_box, p_values = q_stat(covariances[1:] / covariances[0], len(values))
    if len(values) == len(subject.rows):
        line = subject.line
    else:
        score = standardised(sequence.predicted)
        line = OLS(values, powers(score, int(score.any()))).fit()
    is_exact = line.ssr < 1e-18 * len(values)
    breusch_godfrey = (np.nan, np.nan) if is_exact else acorr_breusch_godfrey(line, nlags=1, result_object=True)
    return {
        "durbin_watson": statistic(durbin_watson(values)),
        "ljung_box": statistic(ljung_box[-1], p_values[-1], lags),
        "breusch_godfrey": statistic(breusch_godfrey[0], breusch_godfrey[1], 1),
    }


def _several_series(sequence: Sequence, lags: int) -> dict[str, Statistic]:
    """The same three tests, pooled over pairs of rows within a series. statsmodels knows only one series."""
    values, pairs = sequence.values, sequence.pairs(1)
    assert pairs is not None
    correlations, errors = sequence.correlations(lags)
    tested = errors < 1
    portmanteau = float(((correlations / errors)[tested] ** 2).sum())
    ljung_box = statistic(portmanteau, float(chdtrc(tested.sum(), portmanteau)), int(tested.sum()))
    later, earlier = values[1:][pairs], values[:-1][pairs]
    if len(later) < 8 or not later.any() or not earlier.any():
        unpaired = Statistic(why="neighbouring forecasts share their unknown steps")
        return {"durbin_watson": unpaired, "ljung_box": ljung_box, "breusch_godfrey": unpaired}
    score = standardised(sequence.predicted[1:][pairs])
    left, lagged = (column - column.mean() - score * (score @ column) / len(score) for column in (later, earlier))
    multiplier = float(len(left) * (left @ lagged) ** 2 / ((left @ left) * (lagged @ lagged)))
    return {
        "durbin_watson": statistic(2 * np.sum((later - earlier) ** 2) / (later @ later + earlier @ earlier)),
        "ljung_box": ljung_box,
        "breusch_godfrey": statistic(multiplier, float(chdtrc(1, multiplier)), 1),
    }
