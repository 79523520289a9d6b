"""Sentences that several causes share."""

import math
from collections.abc import Callable

import numpy as np

from regdiag import words
from regdiag.causes.columns import Score
from regdiag.causes.figures import Profile
from regdiag.causes.residual_state import Errors


def course(profile: Profile, errors: Errors, lead: str, show: Callable[[float], str]) -> str:
    """Predictions run 2.1 too low at age near 20, and 1.4 too high at age near 45."""
    mean = profile.levels.mean
    turning = sorted({int(mean.argmin()), int(mean.argmax())})
    # A U has two arms: name the other one too, when it rises at least half as far.
    for end, nearest in ((0, turning[0]), (len(mean) - 1, turning[-1])):
        if abs(mean[end] - mean[nearest]) > np.ptp(mean) / 2:
            turning = sorted({*turning, end})
    parts = [f"{errors.offset(mean[i])} {lead if i == turning[0] else 'near'} {show(profile.x[i])}" for i in turning]
    return f"Predictions run {words.listing(parts)}."


def feature_value(score: Score, value: float) -> str:
    """A value of a column, to about a hundredth of its spread."""
    return words.to_scale(round(value, 1 - math.floor(math.log10(score.deviation))), 10 * score.deviation)
