"""Actuals beyond any that the model was trained on."""

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.residual_state import Errors, Sample
from regdiag.stats.numeric import fraction


def find(errors: Errors, sample: Sample) -> Fault | None:
    rows = errors.rows
    if rows.training is None or len(rows.training.actual) < thresholds.FEWEST_TRAINED:
        return None
    trained = rows.training.actual
    low, high = float(trained.min()), float(trained.max())
    above, below = (rows.actual > high) & errors.kept, (rows.actual < low) & errors.kept
    inside, edge = (above, high) if (is_above := errors.held(above) >= errors.held(below)) else (below, low)
    count = int(np.count_nonzero(inside))
    least = max(thresholds.LEAST_SHIFTED, thresholds.TIMES_CHANCE / (len(trained) + 1))
    if count < max(sample.columns.fewest, errors.size * least):
        return None
    overshoot = np.where(inside, rows.actual - edge, 0.0)
    multiple, gain = errors.fit(overshoot)
    # A model that follows the actuals out there predicts beyond the edge about as far as they go.
    theirs = rows.predicted[inside]
    followed = fraction(np.abs(np.clip(theirs, low, high) - theirs).sum(), np.abs(overshoot).sum())
    if gain < thresholds.SHIFT_SHARE * errors.total or followed > 0.5:
        return None
    shown = edge if rows.smallest_group == 1 else None  # It is one training row's value.
    mean = errors.by(inside).mean[1]
    facts = {"is_above": is_above, "edge": shown, "rows": count, "share": count / len(rows), "mean": mean}
    plot = figures.histogram("Actual", sample.rows.actual, rows, rows.actual[inside].mean() if shown is None else shown)
    # A tree stops at its last leaf. That ceiling is this cause's symptom, not a clip.
    last, left = rows.predicted.max() if is_above else rows.predicted.min(), errors.absorbing(multiple * overshoot)
    leaf = (rows.predicted == last).astype(np.float64)
    finding = Finding("target_shift", facts, plot, price=Price.of_rows(errors, inside, removable=False))
    return Fault(finding, left.absorbing(left.fit(leaf)[0] * leaf), lambda some: some.predicted == last)
