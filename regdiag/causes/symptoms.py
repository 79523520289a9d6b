"""What else a cause explains: signs that a reader sees in the checks, and that go when it is fixed."""

import numpy as np

from regdiag.catalog import BIAS, MEMORY, OWN_SIGN, SLOPE, SPREAD
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Sample
from regdiag.stats.numeric import correlation, fraction, standardised

# A correlation this strong shows in a plot.
VISIBLE = 0.15
# Excess kurtosis that a reader would notice in the QQ plot.
HEAVY_TAILS = 3.0


def signs(sample: Sample) -> dict[str, float]:
    """The strength of each sign, where 1 is just noticeable."""
    residual, predicted = sample.residual, sample.rows.predicted
    visible = max(VISIBLE, 3 / np.sqrt(sample.size))
    found = {
        BIAS: abs(fraction(sample.mean(residual), sample.rmse)) / visible,
        SLOPE: abs(correlation(residual, predicted)) / visible,
        SPREAD: abs(correlation(np.abs(residual - residual.mean()), predicted)) / visible,
        "heavy tails in the errors": (float(np.mean(np.square(standardised(residual) ** 2))) - 3) / HEAVY_TAILS,
    }
    if sample.rows.is_series:
        later, earlier = sample.lag_pairs(1)
        found[MEMORY] = abs(correlation(residual[later], residual[earlier])) / visible
    return found


def cleared(before: dict[str, float], after: dict[str, float]) -> tuple[str, ...]:
    return tuple(sign for sign, strength in before.items() if strength >= 1 and after.get(sign, 0) < strength / 2)


def without_causes(findings: list[Finding]) -> list[Finding]:
    """What is listed as a cause is not also listed as a symptom."""
    listed = {OWN_SIGN.get(finding.hypothesis.kind) for finding in findings}
    return [one.amended(symptoms=[sign for sign in one.hypothesis.symptoms if sign not in listed]) for one in findings]
