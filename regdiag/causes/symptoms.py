"""What else a cause explains: signs that a reader sees in the checks, and that go when it is fixed."""

from collections.abc import Iterator

import numpy as np

from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Sample
from regdiag.record.schema import OWN_SIGN, SYMPTOMS, Sign
from regdiag.stats.numeric import correlation, fraction, standardised

# A correlation this strong shows in a plot.
VISIBLE = 0.15
# Excess kurtosis that a reader would notice in the QQ plot.
HEAVY_TAILS = 3.0


def signs(sample: Sample) -> dict[Sign, float]:
    """The strength of each sign, where 1 is just noticeable."""
    residual, predicted = sample.residual, sample.rows.predicted
    visible = max(VISIBLE, 3 / np.sqrt(sample.size))
    found: dict[Sign, float] = {
        "bias": abs(fraction(sample.mean(residual), sample.rmse)) / visible,
        "slope": abs(correlation(residual, predicted)) / visible,
        "spread": abs(correlation(np.abs(residual - residual.mean()), predicted)) / visible,
        "heavy_tails": (float(np.mean(np.square(standardised(residual) ** 2))) - 3) / HEAVY_TAILS,
    }
    if sample.rows.is_series:
        later, earlier = sample.lag_pairs(1)
        found["memory"] = abs(correlation(residual[later], residual[earlier])) / visible
    return found


def cleared(before: dict[Sign, float], after: dict[Sign, float]) -> tuple[Sign, ...]:
    return tuple(sign for sign, strength in before.items() if strength >= 1 and after.get(sign, 0) < strength / 2)


def worded(findings: list[Finding]) -> Iterator[Finding]:
    """What is listed as a cause is not also listed as a symptom."""
    listed = {OWN_SIGN.get(finding.hypothesis.kind) for finding in findings}
    for finding in findings:
        signs = [sign for sign in finding.hypothesis.signs if sign not in listed]
        yield finding.amended(signs=signs, symptoms=[SYMPTOMS[sign] for sign in signs])
