"""What else a cause explains: signs that a reader sees in the checks, and that go when it is fixed."""

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.residual_state import Sample
from regdiag.record.schema import Sign
from regdiag.stats.numeric import correlation, fraction, standardised


def _signs(sample: Sample) -> dict[Sign, float]:
    """The strength of each sign, where 1 is just noticeable."""
    residual, predicted = sample.residual, sample.rows.predicted
    visible = max(thresholds.VISIBLE_CORRELATION, 3 / np.sqrt(sample.size))
    found: dict[Sign, float] = {
        "bias": abs(fraction(sample.mean(residual), sample.rms)) / visible,
        "slope": abs(correlation(residual, predicted)) / visible,
        "spread": abs(correlation(np.abs(residual - residual.mean()), predicted)) / visible,
        "heavy_tails": (float(np.mean(np.square(standardised(residual) ** 2))) - 3) / thresholds.HEAVY_TAILS,
    }
    if sample.rows.is_series:
        later, earlier = sample.lag_pairs(1)
        found["memory"] = abs(correlation(residual[later], residual[earlier])) / visible
    return found


def cleared_signs(before: Sample, after: Sample) -> tuple[Sign, ...]:
    left = _signs(after)
    return tuple(
        sign for sign, strength in _signs(before).items() if strength >= 1 and left.get(sign, 0) < strength / 2
    )
