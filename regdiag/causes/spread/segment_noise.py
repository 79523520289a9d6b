"""One level whose errors are far larger than the others', with no offset to correct."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.columns import Grouping
from regdiag.causes.corrections import levels_of
from regdiag.causes.finding import Finding
from regdiag.causes.places import usual_error
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.spread.sizes import Spread, Unevenness
from regdiag.data.category import Category
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Mask, fraction, ratio


def propose(spread: Spread) -> Iterator[Unevenness]:
    sample = spread.sample
    groupings, is_by_size = sample.columns.groupings, spread.is_lumpy or sample.rows.entity is not None
    # Errors are meant to grow with the horizon.
    for grouping in (one for one in groupings if not sample.rows.is_horizon(Category(one.codes, one.labels))):
        codes, size = grouping.codes, len(grouping.labels)
        count, typical = np.bincount(codes, minlength=size), spread.typical(codes, size)
        others = ratio(count @ typical - count * typical, sample.size - count)
        is_sized = (count >= thresholds.FEWEST_NOISY) & (count <= thresholds.MOST_NOISY * sample.size)
        noisy = is_sized & (typical > thresholds.NOISE_RATIO * others)
        noisy &= grouping.eligible
        if not noisy.any():
            continue
        error, usual = sums(codes, sample.weighted * sample.residual, size), usual_error(sample, codes, size)
        excess = np.where(noisy & (error >= thresholds.LOCAL_NOISE_RATIO**2 * usual), error - usual, 0) / sample.total
        level = int(excess.argmax())
        inside = codes == level
        if excess[level] < thresholds.LEAST_EXCESS or (is_by_size and not _beyond_its_predictions(spread, inside)):
            continue
        if merit := spread.merit(inside.astype(np.float64), size * len(groupings)):
            describe = partial(_describe, grouping, level, thresholds.NOISE_DISCOUNT * float(excess[level]))
            yield Unevenness(merit, inside.astype(np.intp), describe)


def _beyond_its_predictions(spread: Spread, inside: Mask) -> bool:
    """A busy level of counts or a large series is noisy by nature, unless other rows are predicted as high."""
    predicted = spread.sample.rows.predicted
    low, high = np.quantile(predicted[~inside], [0.1, 0.9])
    return bool(low <= predicted[inside].mean() <= high)


def _describe(grouping: Grouping, level: int, priority: float, errors: Errors, sample: Sample) -> Finding:
    codes = levels_of(grouping.source, errors.rows).codes
    size, inside = len(grouping.labels), codes == level
    levels, scores = errors.by(codes, size), errors.scores(codes, size)
    facts = {"rows": levels.rows[level], "theirs": scores[level], "rest": errors.scores(inside)[0]}
    facts["held"] = fraction(errors.losses[inside].sum(), errors.whole)
    shown = figures.shown_levels(levels, np.where(np.arange(size) == level, np.inf, levels.mass), sample.columns.fewest)
    plot = figures.scores_by(grouping.name, [grouping.labels[one] for one in shown], scores[shown], errors.rows)
    return Finding("segment_noise", facts, plot, (grouping.name,), (grouping.condition(level),), priority=priority)
