"""Fitting a correction, and trying it on rows that it was not fitted to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.corrections import Shape, grid_of, levels_of, numbers_of
from regdiag.causes.residual_state import Errors
from regdiag.data.rows import Predictions
from regdiag.record.schema import Factor, Summand
from regdiag.stats.hashing import splitmix64
from regdiag.stats.numeric import Floats, Ints, ratio
from regdiag.stats.regression import least_squares
from regdiag.stats.smoothing import smoothed

FOLDS = thresholds.FOLDS


@dataclass(frozen=True)
class Remedy:
    """The form of a correction. Nothing in it has been fitted to the residual."""

    # Each gets a coefficient.
    shapes: tuple[Shape, ...] = ()
    # What is left gets a free shape along each of these, then along each pair, then along all three.
    axes: tuple[Factor, ...] = ()
    # The place to which those are confined.
    within: tuple[Factor, ...] = ()
    # Stand-ins for the cause in the model, whose coefficients are fitted again beside it.
    neighbours: tuple[Shape, ...] = ()

    @property
    def factors(self) -> list[Factor]:
        return [*(factor for shape in self.shapes for factor in shape.factors), *self.axes, *self.within]


class Trial(NamedTuple):
    shape: Shape
    # For each row, the correction as fitted without its fold.
    held_out: Floats
    # The squared error that the first removes, and that the second removes from each row.
    gain: float
    fresh_gains: Floats
    # The part of the fresh gain that needs all the axes at once.
    joint_gain: float

    @property
    def fresh_gain(self) -> float:
        return float(self.fresh_gains.sum())


def cross_fitted(remedy: Remedy, errors: Errors, fold: Ints, *, is_centred: bool) -> Trial:
    """Arrays have a line for the fit without each fold, and a last one for the fit to all rows."""
    rows, trained = errors.rows, errors.weight * (fold != np.arange(FOLDS + 1)[:, None])
    target = errors.residual - (errors.mean(errors.residual) if is_centred else 0)
    fitted, shape, joint_gain = np.zeros(trained.shape), Shape.of_terms((), rows), 0.0

    def here(shapes: Sequence[Shape]) -> list[Shape]:
        return [errors.centre(one.on(rows)) if is_centred else one.on(rows) for one in shapes]

    if shapes := here(remedy.shapes):
        fitted, shape = _regressed(target, trained, shapes, [one.values for one in shapes])
    for sources in (some for count in range(len(remedy.axes)) for some in combinations(remedy.axes, count + 1)):
        if not (factors := _axes(sources, rows)):
            continue
        grid = grid_of(factors := (*factors, *remedy.within), rows)
        heights, gain = smoothed(grid, target - fitted, errors.weight, fold)
        is_first = not shape.terms and len(remedy.axes) == 1
        if gain > (0 if is_first else errors.total * max(thresholds.LEAST_BEND, thresholds.BEND_LUCK / errors.size)):
            fitted, joint_gain = fitted + (values := (grid.design @ heights.T).T), gain * (sources == remedy.axes)
            shape += Shape((_summand(factors, heights[-1]),), values[-1])
    if neighbours := here(remedy.neighbours):
        fitted, shape = _regressed(target, trained, [shape, *neighbours], [fitted, *(one.values for one in neighbours)])
    held_out = fitted[fold, np.arange(len(rows))]
    gains, fresh = (errors.weight * one * (2 * target - one) for one in (shape.values, held_out))
    return Trial(shape, held_out, float(gains.sum()), fresh, joint_gain)


def _regressed(target: Floats, trained: Floats, shapes: list[Shape], lines: list[Floats]) -> tuple[Floats, Shape]:
    fitted = np.zeros(trained.shape)
    for fit, weight in enumerate(trained):
        terms = np.array([line if line.ndim == 1 else line[fit] for line in lines])
        sizes = np.abs(terms).max(axis=1)
        terms = ratio(terms, sizes[:, None])
        coefficients = least_squares((terms * weight) @ terms.T, terms @ (weight * target))
        fitted[fit] = coefficients @ terms
    first, *others = (one * float(times) for one, times in zip(shapes, ratio(coefficients, sizes), strict=True))
    return fitted, sum(others, first)


def _axes(sources: Sequence[Factor], rows: Predictions) -> tuple[Factor, ...]:
    """With fewer knots on each, the more axes there are. Empty if the grid would be too large or has no extent."""
    pieces = min(
        thresholds.GRID_PIECES[len(sources) - 1],
        max(int((len(rows) / thresholds.ROWS_PER_GRID_PIECE) ** (1 / len(sources))), 4),
    )
    axes = []
    for source in sorted(sources, key=lambda one: one.of in ("number", "prediction")):
        if source.of in ("number", "prediction"):
            axes.append(source.model_copy(update={"knots": _knots(numbers_of(source, rows), pieces)}))
        else:
            axes.append(source.model_copy(update={"labels": levels_of(source, rows).labels}))
    is_large = len(axes) > 1 and math.prod(axis.nodes for axis in axes) > thresholds.MOST_NODES
    return () if is_large or any(len(axis.knots or axis.labels) < 2 for axis in axes) else tuple(axes)


def _knots(values: Floats, pieces: int) -> tuple[float, ...]:
    ordered = np.sort(values[~np.isnan(values)])
    if np.count_nonzero(np.diff(ordered)) > pieces:
        shares = np.clip(np.arange(pieces + 1) / pieces, thresholds.GRID_TAIL, 1 - thresholds.GRID_TAIL)
        ordered = ordered[np.round(shares * (len(ordered) - 1)).astype(np.intp)]
    return tuple(np.unique(ordered).tolist())


def _summand(factors: tuple[Factor, ...], heights: Floats) -> Summand:
    """Heights as whole ten-thousandths of the greatest, which keeps the record short."""
    unit = float(np.abs(heights).max()) / 10_000 or 1.0
    return Summand(coefficient=unit, factors=factors, grid=tuple(np.round(heights / unit).tolist()))


def shuffled_folds(rows: Predictions) -> Ints:
    """By a hash of each error's rank in size, so that neither the rows' order nor the unit changes a price."""
    rank = np.argsort(np.argsort(np.abs(rows.residual), kind="stable"))
    return np.asarray(np.argsort(np.argsort(splitmix64(np.arange(len(rows), dtype=np.uint64))))[rank] % FOLDS)


def stretch_folds(rows: Predictions) -> Ints | None:
    """Whole stretches of time, with about as many rows in each."""
    if rows.time is None or rows.time.step[-1] < FOLDS - 1:
        return None
    return np.searchsorted(rows.time.step, rows.time.step) * FOLDS // len(rows)


def usual_folds(rows: Predictions) -> Ints:
    return shuffled_folds(rows) if (stretches := stretch_folds(rows)) is None else stretches


def series_folds(remedy: Remedy, rows: Predictions) -> Ints | None:
    """Whole series, unless there are few, or the remedy names them by a label that is fixed within each."""
    if rows.entity is None or (count := np.count_nonzero(rows.entity.counts)) < FOLDS:
        return None
    series = rows.entity.codes.astype(np.int64)
    for category in (levels_of(factor, rows) for factor in remedy.factors if factor.of == "level"):
        if len(np.unique(series * len(category.labels) + category.codes)) == count:
            return None
    return np.asarray(np.cumsum(rows.entity.counts > 0)[series] % FOLDS)
