"""Are the predictions right on average, at every level?"""

import numpy as np

from regdiag import words
from regdiag.analysis.checks.subject import Subject
from regdiag.analysis.checks.verdicts import not_run, statistic, verdict
from regdiag.record import Check

# Shares of the squared error that shifting and stretching the predictions would remove.
WARN, FAIL = 0.02, 0.10


def calibration(subject: Subject) -> Check:
    if subject.why_untestable:
        return not_run(subject.why_untestable)
    rows, terms = subject.rows, len(subject.line.params)
    if subject.line_is_exact:
        test = statistic(np.inf)
    else:
        result = subject.line.f_test(np.eye(terms))
        test = statistic(float(result.fvalue), float(result.pvalue), terms)
    shares, p_value = subject.polynomial(terms - 1, tested=slice(None))
    size = float(shares.sum())
    result_verdict = verdict(p_value, size=size, warn=WARN, fail=FAIL)
    if result_verdict == "pass":
        summary = (
            "No offset or tilt stands out from noise."
            if size >= WARN
            else "Predictions are right on average, from low to high."
        )
    else:
        tame = subject.tame
        weight = None if rows.weight is None else rows.weight[tame]
        bias = float(np.average(rows.residual[tame], weights=weight))
        faults = [f"Predictions run {words.amount(abs(bias), rows.unit)} {words.direction(bias)}"] * bool(
            shares[0] >= size / 5
        )
        if shares[1:].sum() >= size / 5:
            covariance = np.cov(rows.predicted[tame], rows.actual[tame], aweights=weight)
            faults.append(
                f"actuals move {words.number(covariance[0, 1] / covariance[0, 0])} times as far as predictions"
            )
        found = ", and ".join(faults)
        summary = (
            f"{found[0].upper()}{found[1:]}: {words.percent(size)} of the squared error.{subject.without_wild_rows}"
        )
    return Check(verdict=result_verdict, summary=summary, size=round(size, 12), tests={"mincer_zarnowitz": test})
