"""What a pattern's correction would gain on rows that it has not seen."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.corrections import Shape, levels_of
from regdiag.causes.finding import Price
from regdiag.causes.remedies import Trial, cross_fitted, series_folds, shuffled_folds, stretch_folds
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Ints, fraction, stratified_positions

Limit = Literal["period", "series"]


@dataclass(frozen=True)
class Priced:
    price: Price
    # All that the pattern accounts for in these rows, and the errors that it leaves.
    shape: Shape
    left: Errors
    # What may be applied to other rows. None if nothing holds there.
    correction: Shape | None


def priced(pattern: Pattern, errors: Errors, sample: Sample, least: float) -> Priced | None:
    """None if it would not remove `least` of the working error, even from like rows of this period.

    It is fitted to a sample and applied to all rows. The price is what it removes from those, times the part of
    its gain in the sample that survives cross-validation.
    """
    some = _fitting_rows(pattern, errors, sample)

    is_in_time = any(factor.of == "time" or not pattern.goes_on for factor in pattern.fix.factors)
    trial, doubt, limit = _validated(pattern, some, looks_ahead=not is_in_time)
    if trial.fresh_gain <= 0:
        return None
    shape, left, removed = _applied(trial, some, errors)
    survives = min(fraction(trial.fresh_gain, trial.gain), 1)
    if (removed if errors.is_squared else errors.fit(shape.values)[1]) * survives < least:
        return None
    # Ties can put a right quantile's actuals on one side, and then no shift lowers the loss.
    if errors.rows.claim.quantile and removed < thresholds.LEAST_PINBALL * errors.loss:
        return None
    # The best of many unsure gains is too high, so each is shrunk by its own uncertainty.
    fresh = removed * survives / (1 + thresholds.WINNERS_CURSE * doubt / trial.fresh_gain**2)
    price = Price.of_correction(errors, fresh)
    if limit and not is_in_time:
        return Priced(price.only_here(limit), shape, replace(left, unfixed=errors.unfixed + removed), None)
    price = replace(price, only_within=None if pattern.goes_on else "period")
    return Priced(price, shape, replace(left, unfixed=errors.unfixed + removed - fresh), shape)


def _validated(pattern: Pattern, some: Errors, *, looks_ahead: bool) -> tuple[Trial, float, Limit | None]:
    """The strictest trial, with the variance of its gain. If that loses too much: one on like rows, and the limit."""

    def tried(fold: Ints) -> Trial:
        return cross_fitted(pattern.fix, some, fold, is_centred=pattern.is_centred)

    def variance(trial: Trial, groups: Ints | None = None) -> float:
        apart = trial.fresh_gains - trial.fresh_gains.mean()
        return float(max(apart @ apart, 0 if groups is None else np.sum(sums(groups, apart) ** 2) * looks_ahead))

    folds: dict[Limit, Ints | None] = {
        "period": stretch_folds(some.rows),
        "series": series_folds(pattern.fix, some.rows),
    }
    trials = {limit: tried(fold) for limit, fold in folds.items() if fold is not None}
    if not trials:
        return (trial := tried(shuffled_folds(some.rows))), variance(trial), None
    limit = min(trials, key=lambda one: trials[one].fresh_gain)
    # Series that wander agree with some column by chance, in some stretches and not in others.
    doubt = variance(strict := trials[limit], folds[limit])
    carried = strict.fresh_gain - thresholds.STRETCH_DOUBT * np.sqrt(max(doubt - variance(strict), 0))
    if looks_ahead and (stretch := folds["period"]) is not None:
        # A stretch between two others is easier than the future. The last one has only the past to go by.
        last, gains = stretch == stretch.max(), trials["period"].fresh_gains
        ahead = gains[last].sum() + thresholds.AHEAD_DOUBT * np.sqrt(last.sum()) * gains[last].std()
        if (ahead := ahead / last.mean()) < thresholds.CARRIES_AHEAD * carried:
            limit, carried = "period", ahead
    if carried < thresholds.CARRIES_OVER * some.fit(pattern.on(some).values)[1]:
        within = tried(shuffled_folds(some.rows))
        if carried < thresholds.CARRIES_OVER * within.fresh_gain:
            return within, variance(within), limit
    return strict, doubt, None


def _applied(trial: Trial, some: Errors, errors: Errors) -> tuple[Shape, Errors, float]:
    """The correction on all rows, the errors that it leaves, and the loss that it removes."""
    shape = trial.shape if some.rows is errors.rows else trial.shape.on(errors.rows)
    shape = shape if errors.fitted is None else shape * some.best_multiple(trial.held_out)
    left = errors.corrected(shape.values)
    return shape, left, max(errors.loss - left.loss, 0)


def _fitting_rows(pattern: Pattern, errors: Errors, sample: Sample) -> Errors:
    """The sample, and more where that is thin: for many levels, and in a small place. Weights make up for it."""
    if errors.size == sample.size:
        return errors if errors.size == len(errors.rows) else errors.at(sample.positions, sample.columns)
    levels = max(
        (len(levels_of(axis, sample.rows).labels) for axis in pattern.fix.axes if axis.of == "level"), default=0
    )
    wanted, kept = max(sample.size, thresholds.ROWS_PER_LEVEL * levels), np.flatnonzero(errors.kept)
    is_inside = np.zeros(len(kept), bool)
    if np.count_nonzero(pattern.shape.values) < thresholds.SMALL_PLACE * sample.size:
        is_inside = pattern.shape.on(errors.rows).values[kept] != 0
    weight = np.zeros(len(errors.rows))
    for part in (kept[is_inside], kept[~is_inside]):
        chosen = part[stratified_positions(len(part), wanted)]
        weight[chosen] = errors.weight[chosen] * fraction(len(part), len(chosen))
    return replace(errors, weight=weight).take(np.flatnonzero(weight))
