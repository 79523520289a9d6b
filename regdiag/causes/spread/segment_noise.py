"""One level whose errors are far larger than the others', with no offset to correct."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.columns import Grouping
from regdiag.causes.finding import Finding, rows_and_share
from regdiag.causes.places import usual_error
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.spread.sizes import Spread, Unevenness
from regdiag.data.rows import MISSING
from regdiag.record.schema import Hypothesis
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Mask, fraction, ratio

# Its errors must be this many times those of the other rows, and nearly so among rows predicted alike.
LEAST_RATIO, LEAST_LOCAL_RATIO = 1.7, 1.5
# The extra error must be worth reading about.
LEAST_EXCESS = 0.04
MOST_ROWS = 0.6
FEWEST_ROWS = 15
# Noise may be beyond any fix, so its extra error counts for less in the ranking than a correction's.
DISCOUNT = 0.5


def propose(spread: Spread) -> Iterator[Unevenness]:
    sample = spread.sample
    groupings = sample.columns.groupings
    for grouping, codes in groupings:
        size = len(grouping.labels)
        count, typical = np.bincount(codes, minlength=size), spread.typical(codes, size)
        others = ratio(count @ typical - count * typical, sample.size - count)
        noisy = (typical > LEAST_RATIO * others) & (count >= FEWEST_ROWS) & (count <= MOST_ROWS * sample.size)
        noisy[0] &= not grouping.only_missing
        if not noisy.any():
            continue
        error, usual = sums(codes, sample.weighted * sample.residual, size), usual_error(sample, codes, size)
        excess = np.where(noisy & (error >= LEAST_LOCAL_RATIO**2 * usual), error - usual, 0) / sample.total
        level = int(excess.argmax())
        inside = codes == level
        if excess[level] < LEAST_EXCESS or (spread.is_lumpy and not _beyond_its_predictions(spread, inside)):
            continue
        if merit := spread.merit(inside.astype(np.float64), size * len(groupings)):
            describe = partial(_describe, grouping, level, DISCOUNT * float(excess[level]))
            yield Unevenness(merit, inside.astype(np.intp), describe)


def _beyond_its_predictions(spread: Spread, inside: Mask) -> bool:
    """With counts, a busy level is noisy by nature. It is judged only if other rows are predicted as high."""
    predicted = spread.sample.rows.predicted
    low, high = np.quantile(predicted[~inside], [0.1, 0.9])
    return bool(low <= predicted[inside].mean() <= high)


def _describe(grouping: Grouping, level: int, priority: float, errors: Errors, sample: Sample) -> Finding:
    name, levels = grouping.name, errors.by(grouping.read(errors.rows), len(grouping.labels))
    place = f"{name} is missing" if grouping.labels[level] == MISSING else grouping.place(level)
    held = float(levels.square[level] * levels.mass[level])
    rmse, rest = np.sqrt(levels.square), fraction(max(errors.total - held, 0), errors.mass - levels.mass[level]) ** 0.5
    hypothesis = Hypothesis(
        kind="segment_noise",
        title=f"The model may lack information where {place}: errors scatter more there",
        columns=(name,),
        where=grouping.place(level),
        conditions=(grouping.condition(level),),
        evidence=f"RMSE is {errors.amount(rmse[level])} in the {rows_and_share(levels.rows[level], errors)} where "
        f"{place}, against {errors.amount(rest)} in the rest. No constant offset accounts for that.",
        gain=f"Those rows hold {words.percent(fraction(held, errors.whole))} of the squared error. "
        "How much of it can be removed cannot be told from this table.",
        verify="Check how the actuals and the inputs are recorded there, and how many such rows the model trained on.",
        fix="Mend the data or add features for those rows. Until then, give them wider intervals or a manual review.",
    )
    shown = figures.shown_levels(
        levels, np.where(np.arange(len(rmse)) == level, np.inf, levels.mass), sample.columns.fewest
    )
    names, y_label = [grouping.labels[one] for one in shown], words.labelled("RMSE", errors.rows.unit)
    plot = figures.bars(f"RMSE by {name}", f"Errors are far larger where {place}.", name, names, y_label, rmse[shown])
    return Finding(hypothesis, plot, priority)
