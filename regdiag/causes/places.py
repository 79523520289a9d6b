"""Where in the table some rows sit, and whether a place is broken rather than just offset."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regdiag import words
from regdiag.causes import thresholds
from regdiag.causes.columns import HOUR
from regdiag.causes.corrections import Shape, levels_of
from regdiag.causes.residual_state import Levels, Sample
from regdiag.data.category import MISSING
from regdiag.data.rows import Predictions
from regdiag.record.schema import Condition, Factor, Summand
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, Mask, ratio, winsorised


class Place(NamedTuple):
    """The rows that meet every condition. Each factor is 1 where its condition holds."""

    factors: tuple[Factor, ...]
    conditions: tuple[Condition, ...]

    def shape(self, rows: Predictions) -> Shape:
        return Shape.of_terms([Summand(coefficient=1, factors=self.factors)], rows)

    def inside(self, rows: Predictions) -> Mask:
        inside = self.shape(rows).values > 0
        if any(factor.column is None for factor in self.factors):
            inside[rows.timeline.dated :] = False
        return inside

    @property
    def each(self) -> "list[Place]":
        return [Place((factor,), (one,)) for factor, one in zip(self.factors, self.conditions, strict=True)]

    @property
    def in_words(self) -> str:
        return words.listing(map(condition_in_words, self.conditions))


def condition_in_words(condition: Condition) -> str:
    name, levels, is_time = condition.column, condition.levels, isinstance(condition.low or condition.high, str)
    if levels:
        run = f"{levels[0]} to {levels[-1]}" if levels[1:] else levels[0]
        return f"{name} is missing" if run == MISSING else f"{name} = {run}"
    ends = zip(("after" if is_time else "above", "up to"), (condition.low, condition.high), strict=True)
    return f"{name} " + ", ".join(f"{word} {_end_in_words(end)}" for word, end in ends if end is not None)


def _end_in_words(end: str | float) -> str:
    if isinstance(end, str):
        return end[:19].replace("T", " ").removesuffix(":00").removesuffix(" 00:00")
    return words.plain(end, 15).replace(",", "" if abs(end) < 10_000 else ",")


class Shared(NamedTuple):
    inside: Mask
    # For a level.
    condition: Condition | None = None


def narrow_places(chosen: Predictions, rows: Predictions) -> Iterator[Shared]:
    return (place for place in _shared_places(chosen, rows) if place.inside.mean() < thresholds.NARROW_PLACE)


def _shared_places(chosen: Predictions, rows: Predictions) -> Iterator[Shared]:
    """Each level, range, stretch of time or set of hours that holds nearly all the chosen rows, as a mask on `rows`."""
    for name, category in chosen.categories.items():
        level = int(category.counts.argmax())
        if category.counts[level] >= thresholds.MOSTLY_INSIDE * len(chosen):
            yield Shared(rows.categories[name].codes == level, Condition(column=name, levels=(category.labels[level],)))
    for name, values in chosen.numbers.items():
        if np.isnan(values).mean() >= thresholds.MOSTLY_INSIDE:
            yield Shared(np.isnan(rows.numbers[name]), Condition(column=name, levels=(MISSING,)))
        elif not np.isnan(values).any():
            yield _range(values, rows.numbers[name])
    if chosen.time is not None and rows.time is not None:
        yield _range(chosen.time.values, rows.time.values)
        if chosen.time.is_calendar:
            counts = np.bincount(levels_of(HOUR, chosen).codes, minlength=24)
            # A few rows fall in a few hours by chance, but not several to each.
            if np.median(counts[counts > 0]) >= thresholds.FEWEST_IN_GROUP:
                yield Shared(counts[levels_of(HOUR, rows).codes] > 0)


def _range(chosen: Floats, values: Floats) -> Shared:
    skipped = int(len(chosen) * (1 - thresholds.MOSTLY_INSIDE) / 2)
    low, high = np.sort(chosen)[[skipped, -1 - skipped]]
    return Shared((low <= values) & (values <= high))


def usual_error(sample: Sample, codes: Ints, size: int) -> Floats:
    """The squared error that each level would have if it were like other rows with similar predictions."""
    bins = sample.columns.prediction_bins
    width = int(bins.max()) + 1
    cells = codes * width + bins
    parts = sample.weight, sample.weighted * sample.residual
    mass, error = (sums(cells, values, size * width).reshape(size, width) for values in parts)
    other_mass, other_error = mass.sum(axis=0) - mass, error.sum(axis=0) - error
    overall = ratio(other_error.sum(axis=1), other_mass.sum(axis=1))[:, None]
    shrunk = (other_error + thresholds.PRIOR_ROWS * overall) / (other_mass + thresholds.PRIOR_ROWS)
    return np.asarray((mass * shrunk).sum(axis=1))


def stands_alone(levels: Levels) -> Mask:
    """For each level, whether it is a minority with an offset that the other rows do not share."""
    rest = ratio(levels.mass @ levels.mean - levels.mass * levels.mean, levels.mass.sum() - levels.mass)
    is_minority = levels.rows <= thresholds.LARGEST_PLACE * levels.rows.sum()
    return np.asarray(is_minority & (np.abs(rest) < thresholds.SHARED_EFFECT * np.abs(levels.mean)))


def broken_error(sample: Sample, codes: Ints, size: int) -> Floats:
    """For each level that is both offset and scattered, its error beyond the usual. For the others, 0.

    An input that goes bad in one place spoils each row by a different amount. An offset removes only
    part of that, and would lose to richer explanations if it were not credited with all of it.
    """
    sample = replace(sample, residual=winsorised(sample.residual, tail=0.003))
    levels, usual = sample.by(codes, size), usual_error(sample, codes, size)
    error = levels.square * levels.mass
    broken = error - levels.gain >= thresholds.BROKEN_SCATTER * usual
    broken &= levels.gain >= thresholds.BROKEN_OFFSET * (error - usual)
    broken &= stands_alone(levels)
    return np.where(broken, error - usual, 0.0)
