"""Choosing among corrections that would each remove much of the same error."""

import numpy as np

from regdiag.causes.residual_state import Sample
from regdiag.causes.scoring import Fit, scaled_to_fit
from regdiag.stats.numeric import Mask

# A place may challenge the leader when it has this much of the leader's merit.
CHALLENGE = 0.45
# It beats a pattern that makes under this much of its gain outside it, in at least this much of the rows.
CONFINED, LEAST_OUTSIDE = 0.08, 0.35
# Two places are rivals for one fault when they share this much of the leader's error.
OVERLAP = 0.6

Challenger = tuple[Fit, Mask]


def winner(fits: list[Fit], sample: Sample) -> Fit | None:
    """The fit with most merit, unless a place that is itself a cause accounts for it."""
    if not fits:
        return None
    leader, *others = sorted(fits, key=lambda fit: -fit.merit)
    own_merit = leader.merit - leader.pattern.borrowed * leader.pattern.preference
    if any(fit.pattern.kind == "missed_feature" and fit.merit > own_merit for fit in others):
        return winner(others, sample)
    challengers = [
        (fit, fit.pattern.place(sample.rows) > 0)
        for fit in others
        if fit.pattern.place and fit.merit >= CHALLENGE * leader.merit and fit.pattern.columns != leader.pattern.columns
    ]
    if not challengers:
        return leader
    if leader.pattern.place is None:
        return _confining(leader, challengers, sample)
    return _sharpest((leader, leader.pattern.place(sample.rows) > 0), challengers, sample)


def _confining(leader: Fit, challengers: list[Challenger], sample: Sample) -> Fit:
    """The place outside which the leader's correction does no good, or else the leader.

    Broken rows often get extreme predictions, so a curve along the prediction can fit them better
    than their own offset does. But that curve would also have to help among the other rows.
    """
    correction, gain = scaled_to_fit(leader.pattern.shape(sample), sample)
    gains = correction * (2 * sample.weighted - sample.weight * correction)
    confining = (
        fit
        for fit, inside in challengers
        if np.mean(~inside) >= LEAST_OUTSIDE and gains[~inside].sum() < CONFINED * gain
    )
    return next(confining, leader)


def _sharpest(leader: Challenger, challengers: list[Challenger], sample: Sample) -> Fit:
    """Of places that overlap, the one that best parts the large errors from the small, by likelihood."""

    def misfit(challenger: Challenger) -> float:
        sides = sample.by(challenger[1].astype(np.intp), 2)
        return float(sides.mass @ np.log(sides.square / sample.rmse**2 + 1e-12))

    overlapping = [one for one in challengers if sample.held(one[1] & leader[1]) >= OVERLAP * sample.held(leader[1])]
    return min([leader, *overlapping], key=misfit)[0]
