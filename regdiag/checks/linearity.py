"""Does the error bend with the prediction?"""

import numpy as np

from regdiag import words
from regdiag.checks.subject import FAIL_SHARE, WARN_SHARE, Subject, not_run, statistic, verdict
from regdiag.record.schema import Check, Statistic
from regdiag.stats.numeric import standardised, varies
from regdiag.stats.regression import regression

BEND = slice(2, None)


def linearity(subject: Subject) -> Check:
    if subject.why_untestable:
        return not_run(subject.why_untestable)
    degree = subject.distinct_predictions - 1
    if degree < 2:
        return not_run("the prediction takes only two values" if degree else "every prediction is the same")
    if subject.line_is_exact:
        return not_run("the actuals lie exactly on a line through the predictions")
    claim, residual, line = subject.rows.claim, subject.residual, subject.line
    if claim.quantile:  # Its error bends wherever the spread does. Which side the actual falls on must not.
        if not varies(residual := subject.rows.working()[0]):
            return not_run("every actual lies on one side of its prediction")
        line = regression(residual := standardised(residual), subject.score, 1)
    cubic = regression(residual, subject.score, degree)
    reset = Statistic(why="the powers of the prediction are collinear")
    if cubic is not None:
        f_value, chance, _ = cubic.compare_f_test(line)
        reset = statistic(f_value, chance, degree - 1)
    size, p_value = subject.curve.size(BEND, claim.working.noticeable), subject.curve.p_value(BEND)
    result = verdict(p_value, size=size, warn=WARN_SHARE, fail=FAIL_SHARE)
    if result != "pass" and not claim.is_plain:
        change = float(np.sqrt(subject.curve.shares(BEND).sum())) * subject.curve.typical
        by = f", typically by {words.percent(change)} of it" if claim.working.link == "log" and change < 0.5 else ""
        summary = f"The error bends with the prediction{by}."
    elif result != "pass":
        summary = f"The error bends with the prediction: a curve removes {words.percent(size)} of it."
    elif size < WARN_SHARE:
        plain = f"A curve would remove under {words.percent(WARN_SHARE)} of the {claim.loss.name}."
        summary = plain if claim.is_plain else "No bend is large enough to matter."
    else:
        summary = "No bend stands out from noise."
    summary += subject.without_wild_rows
    return Check(verdict=result, summary=summary, size=round(size, 12), tests={"reset": reset})
