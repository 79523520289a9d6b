"""Choosing among corrections that would each remove much of the same error."""

from regdiag.analysis.causes.errors import Sample
from regdiag.analysis.causes.pattern import Fit, scaled_to_fit

# A place may challenge the leader when it has this much of the leader's merit...
CHALLENGE = 0.45
# ...and wins when under this much of the leader's gain is made outside it, in at least this much of the rows.
CONFINED, LEAST_OUTSIDE = 0.08, 0.35


def winner(fits: list[Fit], sample: Sample) -> Fit | None:
    """The fit with most merit, unless what it describes is confined to a place that is itself a cause.

    Broken rows often get extreme predictions, so a curve along the prediction can fit them better
    than their own offset does. But that curve would also have to help among the other rows.
    """
    if not fits:
        return None
    leader, *rivals = sorted(fits, key=lambda fit: -fit.merit)
    if leader.pattern.place is not None:
        return leader
    correction, gain = scaled_to_fit(leader.pattern.shape(sample), sample)
    gains = correction * (2 * sample.weighted - sample.weight * correction)
    for rival in rivals:
        place = rival.pattern.place
        if place is None or rival.merit < CHALLENGE * leader.merit or rival.pattern.columns == leader.pattern.columns:
            continue
        outside = 1 - place(sample.rows)
        if outside.mean() >= LEAST_OUTSIDE and gains @ outside < CONFINED * gain:
            return rival
    return leader
