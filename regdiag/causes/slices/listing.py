"""The slices of a record: where a model is off, and where it is worse than its baseline."""

from collections.abc import Iterable

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.places import Place
from regdiag.causes.residual_state import Errors
from regdiag.causes.slices.search import Found, find_places
from regdiag.data.rows import Predictions
from regdiag.record.schema import Slice
from regdiag.stats.numeric import Floats, fraction


def listed(found: Iterable[Found], rows: Predictions) -> tuple[Slice, ...]:
    """With the figures of all the rows in each place, as a reader would compute them."""
    slices, losses = [], rows.losses()
    for one in found:
        place = _slice(one.place, rows, losses)
        # A place that only a wider fault makes look off would puzzle the reader.
        slices += [place] if place.bias * one.offset > 0 or not rows.claim.is_plain else []
    return tuple(sorted(slices, key=lambda one: -one.share))


def worse_slices(old: Predictions, new: Predictions) -> tuple[Slice, ...]:
    """The same search on the paired change in each row's loss. Its root has far lighter tails."""
    before, after = new.losses(old.predicted) if new.claim.family else old.losses(), new.losses()
    change = (np.sqrt(after) - np.sqrt(before))[: len(new.dated)]
    errors = Errors.of(new.dated).as_plain(change)
    slices = (_slice(one.place, new, after, before) for one in find_places(errors, is_one_sided=True))
    worse = (one for one in slices if one.score > thresholds.LEAST_WORSE * (one.old or 0))
    return tuple(sorted(worse, key=lambda one: -one.share))


def _slice(place: Place, rows: Predictions, losses: Floats, before: Floats | None = None) -> Slice:
    inside = np.flatnonzero(place.inside(rows))
    weight = None if rows.weight is None else rows.weight[inside]

    def mean(values: Floats) -> float:
        return float(np.average(values[inside], weights=weight))

    weighted = losses if rows.weight is None else losses * rows.weight
    has_ratio = mean(rows.predicted) > 0 and rows.actual[inside].min() >= 0 and not rows.claim.quantile
    return Slice(
        conditions=place.conditions,
        where=place.in_words,
        rows=len(inside),
        bias=mean(rows.residual),
        actual_over_expected=mean(rows.actual) / mean(rows.predicted) if has_ratio else None,
        share=fraction(weighted[inside].sum(), weighted.sum()),
        score=float(rows.loss.score(mean(losses))),
        old=None if before is None else float(rows.loss.score(mean(before))),
    )
