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

    def tried(fold: Ints) -> Trial:
        return cross_fitted(pattern.fix, some, fold, is_centred=pattern.is_centred)

    folds: dict[Limit, Ints | None] = {"period": stretch_folds(some.rows)}
    folds["series"] = series_folds(pattern.fix, some.rows)
    trials = {limit: tried(fold) for limit, fold in folds.items() if fold is not None}
    limit = min(trials, key=lambda one: trials[one].fresh_gain, default=None)
    strict = trial = trials[limit] if limit else tried(shuffled_folds(some.rows))
    plain_gain = some.fit(pattern.on(some).values)[1] if limit else 0
    if limit and strict.fresh_gain < thresholds.CARRIES_OVER * plain_gain:
        within = tried(shuffled_folds(some.rows))
        trial = within if strict.fresh_gain < thresholds.CARRIES_OVER * within.fresh_gain else strict
    if trial.fresh_gain <= 0:
        return None
    shape, left, removed = _applied(trial, some, errors)
    survives = min(fraction(trial.fresh_gain, trial.gain), 1)
    # The best of many unsure gains is too high, so each is shrunk by its own uncertainty.
    fresh = removed * survives / (1 + thresholds.WINNERS_CURSE * trial.fresh_variance / trial.fresh_gain**2)
    if (removed if errors.is_squared else errors.fit(shape.values)[1]) * survives < least:
        return None
    # Ties can put a right quantile's actuals on one side, and then no shift lowers the loss.
    if errors.rows.claim.quantile and removed < thresholds.LEAST_PINBALL * errors.loss:
        return None
    price, correction = Price.of_correction(errors, fresh), shape
    if any(factor.of in ("time", "date") for factor in pattern.fix.factors):
        price = replace(price, only_within=None if pattern.goes_on else "period")
    elif trial is not strict:
        price = replace(Price.of_correction(errors, 0), only_within=limit, within_share=price.share)
        return Priced(price, shape, replace(left, unfixed=errors.unfixed + removed), None)
    return Priced(price, shape, replace(left, unfixed=errors.unfixed + removed - fresh), correction)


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
