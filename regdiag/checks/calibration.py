"""Are the predictions right on average, at every level?"""

import numpy as np

from regdiag import words
from regdiag.checks.subject import Subject, not_run, statistic, verdict
from regdiag.record.schema import Check
from regdiag.stats.numeric import Floats

# Shares of the loss that shifting and stretching the predictions would remove.
WARN, FAIL = 0.02, 0.10
OFFSET_AND_TILT = slice(2)


def calibration(subject: Subject) -> Check:
    if subject.why_untestable:
        return not_run(subject.why_untestable)
    terms = len(subject.line.params)
    if subject.line_is_exact:
        test = statistic(np.inf)
    else:
        joint = subject.line.f_test(np.eye(terms))
        test = statistic(float(joint.fvalue), float(joint.pvalue), terms)
    shares, p_value = subject.curve.shares(OFFSET_AND_TILT), subject.curve.p_value(OFFSET_AND_TILT)
    size = float(shares.sum())
    result = verdict(p_value, size=size, warn=WARN, fail=FAIL)
    if result != "pass":
        summary = _fault(subject, shares) + subject.without_wild_rows
    elif size < WARN:
        summary = "Predictions have no offset or tilt large enough to matter."
    else:
        summary = "No offset or tilt stands out from noise."
    return Check(verdict=result, summary=summary, size=round(size, 12), tests={"mincer_zarnowitz": test})


def _fault(subject: Subject, shares: Floats) -> str:
    """The offset, the tilt or both: whichever hold a fair part of the fault."""
    rows, tame = subject.rows, subject.tame
    residual, weight = (part[tame] for part in rows.working())
    named, faults = shares >= shares.sum() / 5, []
    if named[0]:
        bias = float(np.average(residual, weights=weight))
        faults.append(f"predictions run {words.amount(abs(bias), rows.unit)} {words.direction(bias)}")
    if named[1:].any():
        covariance = np.cov(rows.predicted[tame], rows.actual[tame], aweights=weight)
        faults.append(f"actuals move {words.number(covariance[0, 1] / covariance[0, 0])} times as far as predictions")
    return f"{words.sentence(', and '.join(faults))}: {words.percent(shares[named].sum())} of the {rows.loss.name}."
