"""Are the errors bell-shaped? It matters only for intervals and tests that assume so, so it never fails."""

import numpy as np
from scipy.special import chdtrc

from regdiag import words
from regdiag.checks.subject import Subject, not_run, statistic, verdict
from regdiag.record.schema import Check, Statistic
from regdiag.stats.numeric import standardised, varies

# Beyond these, a 95% range from the normal curve misses noticeably often on one side or in the tails.
SKEW, EXCESS_KURTOSIS = 0.5, 1.0
# Beyond this, its p-value is no longer accurate.
MOST_FOR_SHAPIRO = 5_000
BELL = "The errors are close to bell-shaped."


def normality(subject: Subject) -> Check:
    from scipy.stats import shapiro
    from statsmodels.stats.stattools import jarque_bera

    if subject.why_untestable:
        return not_run(subject.why_untestable)
    rows, claim = subject.rows, subject.rows.claim
    if claim.quantile:
        return not_run("quantiles claim no bell curve")
    if not varies(rows.diagnostic_residual):
        return not_run("every residual is the same")
    residual = standardised(rows.diagnostic_residual)
    value, p_value, *_ = jarque_bera(residual)
    too_many = Statistic(why=f"over {MOST_FOR_SHAPIRO:,} rows")
    shapiro_wilk = statistic(*shapiro(residual)) if len(rows) <= MOST_FOR_SHAPIRO else too_many
    tests = {"jarque_bera": statistic(float(value), float(p_value), 2), "shapiro_wilk": shapiro_wilk}
    if rows.is_sparse_counts and not claim.family:
        return not_run("counts with many zeros are not meant to have bell-shaped errors", tests)
    if claim.recognised or (claim.family and not claim.has_distribution):
        return not_run("such actuals are not meant to have bell-shaped errors", tests)
    tame = standardised(residual[subject.tame])
    squares = tame**2
    skew, excess = float(np.mean(squares * tame)), float(np.mean(squares**2)) - 3
    size = max(abs(skew) / SKEW, abs(excess) / EXCESS_KURTOSIS)
    result = verdict(float(chdtrc(2, len(tame) / 6 * (skew**2 + excess**2 / 4))), size=size, warn=1)
    if result == "pass":
        close = f"The shape is close to what the {claim.family.title} family claims." if claim.family else BELL
        summary = close if size < 1 else "No skew or heavy tail stands out from noise."
        return Check(verdict=result, summary=summary + subject.without_wild_rows, size=size, tests=tests)
    tails = f"{'more' if excess > 0 else 'less'} common than {'the family' if claim.family else 'a bell curve'} allows"
    shape = {f"mostly {words.direction(skew)}": abs(skew) >= SKEW, tails: abs(excess) >= EXCESS_KURTOSIS}
    summary = f"Large misses are {', and '.join(fault for fault, is_there in shape.items() if is_there)}."
    return Check(verdict=result, summary=summary + subject.without_wild_rows, size=size, tests=tests)
