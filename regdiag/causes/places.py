"""Where in the table some rows sit, and whether a place is broken rather than just offset."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regdiag.causes.columns import FEWEST_ROWS
from regdiag.causes.cycles import HOURS
from regdiag.causes.residual_state import Levels, Sample
from regdiag.data.rows import Predictions
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, Mask, ratio, winsorised

# Rows share a place when this much of them is in it, and under this much of the table is.
MOST, NARROW = 0.9, 0.55
# A place with more of the rows than this is the table, and its offset a plain bias.
MOST_ROWS = 0.75
# A place is broken when its errors scatter this many times more, in variance, than those of like rows...
BROKEN_SCATTER = 1.4
# ...and its offset is still this much of its extra error. With less it is merely noisy.
LEAST_OFFSET = 0.15
# An effect belongs to a place only if the other rows show under this much of it.
SHARED = 0.35
# In few rows a variance is off by this many times 1/√rows now and then, when tails are heavy.
CHANCE_SCATTER = 6
# Where few other rows are predicted alike, the comparison leans on all other rows, as if this many were.
PRIOR_ROWS = 10


@dataclass(frozen=True)
class Place:
    name: str | None
    inside: Mask


def narrow_places(chosen: Predictions, rows: Predictions) -> Iterator[Place]:
    return (place for place in _shared_places(chosen, rows) if place.inside.mean() < NARROW)


def _shared_places(chosen: Predictions, rows: Predictions) -> Iterator[Place]:
    """Each level, range, stretch of time or set of hours that holds nearly all the chosen rows, as a mask on `rows`."""
    for name, category in chosen.categories.items():
        level = int(category.counts.argmax())
        if category.counts[level] >= MOST * len(chosen):
            yield Place(f"{name} = {category.labels[level]}", rows.categories[name].codes == level)
    for name, values in chosen.numbers.items():
        if np.isnan(values).mean() >= MOST:
            yield Place(f"{name} is missing", np.isnan(rows.numbers[name]))
        elif not np.isnan(values).any():
            yield _range(values, rows.numbers[name])
    if chosen.time is not None and rows.time is not None:
        yield _range(chosen.time.values, rows.time.values)
        if chosen.time.is_calendar:
            counts = np.bincount(HOURS.grouping.read(chosen), minlength=24)
            # A few rows fall in a few hours by chance, but not several to each.
            if np.median(counts[counts > 0]) >= FEWEST_ROWS:
                yield Place(None, counts[HOURS.grouping.read(rows)] > 0)


def _range(chosen: Floats, values: Floats) -> Place:
    skipped = int(len(chosen) * (1 - MOST) / 2)
    low, high = np.sort(chosen)[[skipped, -1 - skipped]]
    return Place(None, (low <= values) & (values <= high))


def usual_error(sample: Sample, codes: Ints, size: int) -> Floats:
    """The squared error that each level would have if it were like other rows with similar predictions."""
    bins = sample.columns.prediction_bins
    width = int(bins.max()) + 1
    cells = codes * width + bins
    mass, error = (
        sums(cells, values, size * width).reshape(size, width)
        for values in (sample.weight, sample.weighted * sample.residual)
    )
    other_mass, other_error = mass.sum(axis=0) - mass, error.sum(axis=0) - error
    overall = ratio(other_error.sum(axis=1), other_mass.sum(axis=1))[:, None]
    return np.asarray((mass * (other_error + PRIOR_ROWS * overall) / (other_mass + PRIOR_ROWS)).sum(axis=1))


def stands_alone(levels: Levels) -> Mask:
    """For each level, whether it is a minority with an offset that the other rows do not share."""
    rest = ratio(levels.mass @ levels.mean - levels.mass * levels.mean, levels.mass.sum() - levels.mass)
    return np.asarray((np.abs(rest) < SHARED * np.abs(levels.mean)) & (levels.rows <= MOST_ROWS * levels.rows.sum()))


def broken_error(sample: Sample, codes: Ints, size: int) -> Floats:
    """For each level that is both offset and scattered, its error beyond the usual. For the others, 0.

    An input that goes bad in one place spoils each row by a different amount. An offset removes only
    part of that, and would lose to richer explanations if it were not credited with all of it.
    """
    sample = replace(sample, residual=winsorised(sample.residual, tail=0.003))
    levels, usual = sample.by(codes, size), usual_error(sample, codes, size)
    error = levels.square * levels.mass
    by_chance = 1 + CHANCE_SCATTER * np.sqrt(ratio(sample.size, levels.rows * (sample.size - levels.rows)))
    broken = (error - levels.gain >= np.maximum(BROKEN_SCATTER, by_chance) * usual) & (
        levels.gain >= LEAST_OFFSET * (error - usual)
    )
    broken &= stands_alone(levels)
    return np.where(broken, error - usual, 0.0)
