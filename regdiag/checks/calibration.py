"""Are the predictions right on average, at every level? For a quantile: does its share of the actuals lie below?"""

import numpy as np

from regdiag import words
from regdiag.checks.subject import FAIL_SHARE, FEWEST_ROWS, WARN_SHARE, Subject, not_run, statistic, verdict
from regdiag.data.rows import Predictions
from regdiag.families import actual_over_expected
from regdiag.losses import Pinball
from regdiag.record.schema import Check
from regdiag.stats.numeric import Floats, Ints, fraction

OFFSET, OFFSET_AND_TILT = slice(1), slice(2)
# The odds of lying below a quantile, over those claimed: a 90% quantile warns at 87.8% and fails at 85.7%.
WARN_ODDS, FAIL_ODDS = 1.25, 1.5


def calibration(subject: Subject) -> Check:
    if subject.why_untestable:
        return not_run(subject.why_untestable)
    if quantile := subject.rows.claim.quantile:
        return _of_quantile(subject, quantile)
    terms, working = len(subject.line.params), subject.rows.claim.working
    if subject.line_is_exact:
        test = statistic(np.inf)
    else:
        joint = subject.line.f_test(np.eye(terms))
        test = statistic(float(joint.fvalue), float(joint.pvalue), terms)
    shares, p_value = subject.curve.shares(OFFSET_AND_TILT), subject.curve.p_value(OFFSET_AND_TILT)
    size = subject.curve.size(OFFSET_AND_TILT, working.noticeable)
    result = verdict(p_value, size=size, warn=WARN_SHARE, fail=FAIL_SHARE)
    if result != "pass":
        summary = _fault(subject, shares) + subject.without_wild_rows
    elif size < WARN_SHARE:
        summary = "Predictions have no offset or tilt large enough to matter."
    else:
        summary = "No offset or tilt stands out from noise."
    return Check(verdict=result, summary=summary, size=round(size, 12), tests={"mincer_zarnowitz": test})


def _fault(subject: Subject, shares: Floats) -> str:
    """The offset, the tilt or both: whichever hold a fair part of the fault."""
    rows, tame, is_plain = subject.rows, subject.tame, subject.rows.claim.is_plain
    residual, weight = (part[tame] for part in rows.working())
    named, faults, bias = shares >= shares.sum() / 5, [], float(np.average(residual, weights=weight))
    if named[0] and is_plain:
        faults.append(f"predictions run {words.amount(abs(bias), rows.unit)} {words.direction(bias)}")
    elif named[0]:
        ratio = actual_over_expected(rows.actual, rows.predicted, rows.weight)
        faults.append(f"the actuals add up to {words.number(ratio)} times the expected")
    if named[1:].any() and is_plain:
        covariance = np.cov(rows.predicted[tame], rows.actual[tame], aweights=weight)
        faults.append(f"actuals move {words.number(covariance[0, 1] / covariance[0, 0])} times as far as predictions")
    elif named[1:].any():
        count = min(max(len(rows) // 5, rows.smallest_group), len(rows))
        low, high = (_against(rows, at) for at in (rows.by_prediction[:count], rows.by_prediction[-count:]))
        faults.append(f"the lowest fifth of predictions averages {low}, and the highest {high}")
    held = f": {words.percent(shares[named].sum())} of the {rows.loss.name}" if is_plain else ""
    return f"{words.sentence(', and '.join(faults))}{held}."


def _against(rows: Predictions, at: Ints) -> str:
    weight = None if rows.weight is None else rows.weight[at]
    predicted, actual = (words.number(np.average(part[at], weights=weight)) for part in (rows.predicted, rows.actual))
    return f"{predicted} against an actual {actual}"


def _of_quantile(subject: Subject, quantile: Pinball) -> Check:
    from scipy.stats import binomtest

    rows, level, certain = subject.rows, quantile.level, int(subject.rows.is_certain.sum())
    if certain := certain if len(rows) - certain >= max(FEWEST_ROWS, rows.smallest_group) else 0:
        rows = rows.without(rows.numbers, "numbers").take(~rows.is_certain)
    below = float(np.average(quantile.is_below(rows.actual, rows.predicted), weights=rows.weight))
    effective = len(rows) if rows.weight is None else round(rows.weight.sum() ** 2 / (rows.weight @ rows.weight))
    test = statistic(100 * below, p_value := float(binomtest(round(below * effective), effective, level).pvalue))
    odds = min(max(fraction(below * (1 - level), (1 - below) * level), 0.01) if below < 1 else 100, 100)
    size = max(odds, 1 / odds)
    result = verdict(max(p_value, subject.curve.p_value(OFFSET)), size=size, warn=WARN_ODDS, fail=FAIL_ODDS)
    summary = f"{words.plain(100 * below, 3)}% of actuals lie below the {words.plain(100 * level)}% quantile"
    if result != "pass":
        summary += f", so it runs {words.direction(level - below)}"
    elif size >= WARN_ODDS:
        summary += ", which may be chance"
    summary += f", leaving out {words.count(certain, 'row')} whose value is certain" if certain else ""
    return Check(verdict=result, summary=f"{summary}.", size=size, tests={"binomial": test})
