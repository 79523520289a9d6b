"""Actuals beyond any that the model was trained on."""

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding, price_of_rows, rows_and_share
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import scaled_to_fit
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import fraction

LEAST_ROWS, FEWEST_TRAINED = 0.02, 20
# With no shift, one row in every (training rows + 1) passes each end. A shift gives this many times more.
TIMES_CHANCE = 8
# A model that extrapolates well is not at fault: the overshoot must account for this much of the error.
LEAST_EXPLAINED = 0.15


def find(errors: Errors, sample: Sample) -> Fault | None:
    rows = errors.rows
    if rows.training is None or len(rows.training.actual) < FEWEST_TRAINED:
        return None
    trained = rows.training.actual
    low, high = float(trained.min()), float(trained.max())
    above, below = (rows.actual > high) & errors.kept, (rows.actual < low) & errors.kept
    inside, edge, side = (above, high, "above") if errors.held(above) >= errors.held(below) else (below, low, "below")
    count = int(np.count_nonzero(inside))
    if count < max(sample.columns.fewest, errors.size * max(LEAST_ROWS, TIMES_CHANCE / (len(trained) + 1))):
        return None
    overshoot = np.where(inside, rows.actual - edge, 0.0)
    explained, gain = scaled_to_fit(overshoot, errors)
    # A model that follows the actuals out there predicts beyond the edge about as far as they go.
    followed = fraction(
        np.abs(np.clip(rows.predicted[inside], low, high) - rows.predicted[inside]).sum(), np.abs(overshoot).sum()
    )
    if gain < LEAST_EXPLAINED * errors.total or followed > 0.5:
        return None
    shown, marked, place = f" of {sample.value(edge)}", edge, "past"
    if rows.smallest_group > 1:  # The edge is one training row's value.
        shown, marked, place = "", float(rows.actual[inside].mean()), "around"
    limit = f"the training {'maximum' if side == 'above' else 'minimum'}{shown}"
    hypothesis = Hypothesis(
        kind="target_shift",
        title=f"The target may have moved: {words.percent(count / len(rows))} of actuals are {side} the training range",
        where=f"actual {side} {limit}",
        evidence=f"{rows_and_share(count, errors)} have an actual {side} {limit}, and predictions for them run "
        f"{errors.offset(errors.by(inside.astype(np.int8)).mean[1])}.",
        verify="Plot the target from the training period to now, and check that its definition and units are the same.",
        fix="Retrain on recent rows, or predict a change or a ratio: tree models cannot go beyond what they have seen.",
        **price_of_rows(errors, inside, removable=False),
    )
    caption = f"Many actuals lie {side} the training range, {place} the line."
    plot = figures.histogram("Actual", caption, sample.rows.actual, rows, marked)
    # A tree stops at its last leaf. That ceiling is this cause's symptom, not a clip.
    last = rows.predicted.max() if side == "above" else rows.predicted.min()
    left = errors.absorbing(explained)
    left = left.absorbing(scaled_to_fit((rows.predicted == last).astype(np.float64), left)[0])
    return Fault(Finding(hypothesis, plot), left, lambda some: some.predicted == last)
