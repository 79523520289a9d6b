"""Is the variance what the family claims, and are there as many zeros?"""

import numpy as np
from scipy.special import ndtr

from regdiag import words
from regdiag.checks.subject import Subject, not_run, statistic, verdict
from regdiag.families import Binomial, Family, Tweedie, actual_over_expected
from regdiag.record.schema import Check
from regdiag.stats.numeric import Floats, fraction

# Times too much or too little.
WARN, FAIL, ZEROS_WARN = 1.25, 1.5, 1.15
# With fewer zeros than this, seen or expected, their ratio means nothing.
FEWEST_ZEROS = 5


def _claimed(subject: Subject) -> tuple[Family, Floats] | str:
    """The family, and its means with any overall bias taken out: that is calibration's finding. Or why not."""
    rows, family = subject.rows, subject.rows.claim.family
    if family is None:
        return "no --family is given"
    if not rows.claim.has_distribution:
        return "the actuals are not whole counts"
    if isinstance(family, Binomial) and rows.exposures.max() == 1:
        return "a single trial's variance follows from its mean"
    mean = family.mean(rows.predicted)
    level = 1 if isinstance(family, Binomial) else actual_over_expected(rows.actual, mean, rows.weight) or 1
    return subject.why_untestable or (family, mean * level)


def dispersion(subject: Subject) -> Check:
    if isinstance(claimed := _claimed(subject), str):
        return not_run(claimed)
    (family, mean), rows = claimed, subject.rows
    if family.is_estimated:
        return not_run(f"the family leaves it free, and these rows put it at {words.number(family.dispersion or 0)}")
    squares = family.pearson_residual(rows.actual, mean, rows.exposures) ** 2
    ratio = max(float(squares.mean()), 1e-9)
    # Sparse counts lack their rare large squares in most tables, so the noise is no less than the claim implies.
    implied = 2 + np.mean(1 / (family.variance(mean) * rows.exposures)) if family.is_discrete else 2 + 6 * family.scale
    noise = np.sqrt(max(squares.var() / ratio**2, float(implied) if ratio < 1 else 2) / len(rows))
    p_value = float(2 * ndtr(-abs(np.log(ratio)) / noise))
    result = verdict(p_value, size=max(ratio, 1 / ratio), warn=WARN, fail=FAIL)
    summary = f"The variance is {words.number(ratio)} times what the {family.title} family claims"
    if result == "pass":
        summary += "." if max(ratio, 1 / ratio) < WARN else ", which may be chance."
    else:
        summary += f", so its intervals are too {'narrow' if ratio > 1 else 'wide'}."
    return Check(verdict=result, summary=summary, size=ratio, tests={"pearson": statistic(ratio, p_value)})


def zeros(subject: Subject) -> Check:
    if isinstance(claimed := _claimed(subject), str):
        return not_run(claimed)
    (family, mean), rows = claimed, subject.rows
    if isinstance(family, Tweedie) and family.power == 2:
        return not_run("the gamma family has no zeros")
    chances = family.cumulative(np.zeros(len(rows)), mean, rows.exposures)
    seen, expected = int(np.count_nonzero(rows.actual == 0)), float(chances.sum())
    if max(seen, expected) < FEWEST_ZEROS:
        return Check(verdict="pass", summary="Hardly any zeros are expected, and there are hardly any.", size=1)
    ratio = min(max(seen, 0.5) / max(expected, 1e-9), 1e6)
    # One more than the variance keeps a handful of zeros from counting as proof.
    z = fraction(max(abs(seen - expected) - 0.5, 0), float(chances @ (1 - chances) + 1) ** 0.5)
    result = verdict(p_value := float(2 * ndtr(-z)), size=max(ratio, 1 / ratio), warn=ZEROS_WARN, fail=FAIL)
    summary = (
        f"There {'is' if seen == 1 else 'are'} {words.count(seen, 'zero')}, where the model expects {expected:,.0f}."
    )
    return Check(verdict=result, summary=summary, size=ratio, tests={"zero_count": statistic(ratio, p_value)})
