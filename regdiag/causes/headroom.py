"""Headroom: how much of the loss a flexible model of the same columns would remove."""

from collections.abc import Sequence

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.corrections import Shape, numbers_of
from regdiag.causes.remedies import usual_folds
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.variables import Variable, of_inputs
from regdiag.record.schema import Headroom
from regdiag.stats.boosting import BINS, boosted
from regdiag.stats.groups import quantile_bins, sums
from regdiag.stats.numeric import Floats, Ints, fraction, ratio, winsorised


def headroom(start: Sample, corrections: Sequence[tuple[Shape, float]]) -> Headroom:
    """The corrections' prices, and what boosted trees then remove from rows that they were not grown on.

    `start` holds the model's own errors, and each correction comes with its share.
    """
    if start.size < thresholds.FEWEST_FOR_HEADROOM:
        return Headroom(why=f"it takes at least {thresholds.FEWEST_FOR_HEADROOM} rows")
    if not start.loss:
        return Headroom(why="there is no error")
    left: Errors = start
    for shape, _ in corrections:
        left = left.corrected(shape.on(start.rows).values)
    fold = usual_folds(start.rows)
    change, held = _boosted(start, left, fold)
    gains = start.losses - left.corrected(change).losses
    promised = sum(share for _, share in corrections)
    further = fraction((gains - start.losses + left.losses)[held].sum(), left.losses[held].sum()) * max(1 - promised, 0)
    value = min(promised + max(further, 0), 1)
    # The standard error of a ratio. Neighbours in time count together.
    apart = (gains - start.losses * fraction(gains[held].sum(), start.losses[held].sum()))[held]
    groups = (
        np.arange(len(apart)) * (len(apart) if start.rows.time is None else thresholds.HEADROOM_BLOCKS) // len(apart)
    )
    margin = 1.96 * fraction(float(np.linalg.norm(sums(groups, apart))), start.losses[held].sum())
    return Headroom(value=round(value, 3), low=round(max(value - margin, 0), 3), high=round(min(value + margin, 1), 3))


def _boosted(start: Sample, left: Errors, fold: Ints) -> tuple[Floats, Ints]:
    """Each row's change, and the rows that have one: in a large table one fold is enough."""
    if not (variables := of_inputs(start.columns)) or not np.ptp(fold):
        return np.zeros(start.size), np.arange(start.size)
    noise, target = left.total / left.size, winsorised(left.residual, tail=0.0005)

    def promise(one: Variable) -> float:
        """Columns that the model errs along are the likeliest to matter together."""
        mass = sums(one.codes, start.weight)
        return float(ratio(sums(one.codes, start.centred.weighted) ** 2, mass).sum() - noise * np.count_nonzero(mass))

    variables = sorted(variables, key=promise, reverse=True)[: thresholds.MOST_BOOSTED]
    codes, is_level = np.array([_codes(one, start) for one in variables]), [one.cuts is None for one in variables]
    folds = [fold == number for number in thresholds.FOLD_ORDER if number in fold]
    folds = folds[: -(-thresholds.HEADROOM_ROWS * thresholds.FOLDS // start.size)]
    change, held = boosted(codes, np.array(is_level), target, left.weight, folds), np.flatnonzero(np.any(folds, axis=0))
    return change * (1 if left.fitted is None or not change.any() else left.best_multiple(change)), held


def _codes(variable: Variable, sample: Sample) -> Ints:
    """The rarest levels share a code, and missing numbers have the last."""
    if variable.cuts is None:
        rank = np.argsort(np.argsort(-np.bincount(variable.codes), kind="stable"))
        return np.asarray(np.minimum(rank, BINS - 1)[variable.codes])
    values, codes = numbers_of(variable.source, sample.rows), np.full(sample.size, BINS - 1)
    codes[~np.isnan(values)] = quantile_bins(values[~np.isnan(values)], BINS - 1)
    return codes
