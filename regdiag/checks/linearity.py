"""Does the error bend with the prediction?"""

from regdiag import words
from regdiag.checks.subject import Subject, not_run, statistic, verdict
from regdiag.record.schema import Check, Statistic
from regdiag.stats.regression import regression

# Shares of the loss that a curve removes beyond a straight line.
WARN, FAIL = 0.02, 0.10
BEND = slice(2, None)


def linearity(subject: Subject) -> Check:
    if subject.why_untestable:
        return not_run(subject.why_untestable)
    degree = subject.distinct_predictions - 1
    if degree < 2:
        return not_run("the prediction takes only two values" if degree else "every prediction is the same")
    if subject.line_is_exact:
        return not_run("the actuals lie exactly on a line through the predictions")
    cubic = regression(subject.residual, subject.score, degree)
    reset = Statistic(why="the powers of the prediction are collinear")
    if cubic is not None:
        f_value, chance, _ = cubic.compare_f_test(subject.line)
        reset = statistic(f_value, chance, degree - 1)
    size, p_value = float(subject.curve.shares(BEND).sum()), subject.curve.p_value(BEND)
    result = verdict(p_value, size=size, warn=WARN, fail=FAIL)
    if result != "pass":
        summary = f"The error bends with the prediction: a curve removes {words.percent(size)} of it."
    elif size < WARN:
        summary = f"A curve would remove under {words.percent(WARN)} of the {subject.rows.loss.name}."
    else:
        summary = "No bend stands out from noise."
    summary += subject.without_wild_rows
    return Check(verdict=result, summary=summary, size=round(size, 12), tests={"reset": reset})
