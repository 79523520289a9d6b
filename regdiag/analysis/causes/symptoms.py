"""What else a cause explains: signs that a reader sees in the checks, and that go when it is fixed."""

import numpy as np

from regdiag.analysis.causes.errors import Sample
from regdiag.analysis.causes.lags import lagged_pairs
from regdiag.analysis.causes.numeric import correlation, fraction, standardised

# A correlation this strong shows in a plot.
VISIBLE = 0.15
# Excess kurtosis that a reader would notice in the QQ plot.
HEAVY_TAILS = 3.0

BIAS = "a bias in the average prediction"
SLOPE = "an error that follows the prediction"
# A cause is not a symptom of itself.
OWN_SIGN = {"bias": BIAS, "miscalibration": SLOPE}


def signs(sample: Sample) -> dict[str, float]:
    """The strength of each sign, where 1 is just noticeable."""
    residual, predicted = sample.residual, sample.rows.predicted
    visible = max(VISIBLE, 3 / np.sqrt(sample.size))
    found = {
        BIAS: abs(fraction(sample.mean(residual), sample.rmse)) / visible,
        SLOPE: abs(correlation(residual, predicted)) / visible,
        "an uneven spread of the errors": abs(correlation(np.abs(residual - residual.mean()), predicted)) / visible,
        "heavy tails in the errors": (float(np.mean(np.square(standardised(residual) ** 2))) - 3) / HEAVY_TAILS,
    }
    if sample.rows.is_series:
        later, earlier = lagged_pairs(sample, 1)
        found["errors that linger from step to step"] = abs(correlation(residual[later], residual[earlier])) / visible
    return found


def cleared(before: dict[str, float], after: dict[str, float]) -> tuple[str, ...]:
    return tuple(sign for sign, strength in before.items() if strength >= 1 and after.get(sign, 0) < strength / 2)
