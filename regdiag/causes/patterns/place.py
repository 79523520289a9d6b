"""An offset or a percentage in a place that the search for slices found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.corrections import Shape
from regdiag.causes.finding import Finding
from regdiag.causes.places import Place
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Fit, Pattern, assess, offset_or_factor
from regdiag.causes.slices.search import Found
from regdiag.stats.numeric import fraction
from regdiag.stats.regression import least_squares


def fits(places: Sequence[Found], errors: Errors, sample: Sample) -> Iterator[Fit]:
    """A place that is too rare for the sample is weighed on all its rows."""
    for number, found in enumerate(places):
        place, rows = found.place, found.rows
        if found.merit < -np.log(thresholds.FALSE_ALARM) or all(factor.column is None for factor in place.factors):
            continue
        pairs = zip(place.factors, place.conditions, strict=True)
        columns = tuple(
            dict.fromkeys(errors.rows.timeline.name if one.column is None else at.column for one, at in pairs)
        )
        is_ranges = all(factor.of == "number" for factor in place.factors)
        kind = "segment_bias" if not is_ranges else "interaction" if columns[1:] else "missed_feature"
        shape, tries = place.shape(sample.rows), thresholds.STEPS_TRIED ** len(columns)
        pattern = Pattern(kind, columns, shape, partial(_describe, place, kind), 1, tries, -1 - number)
        pattern = replace(pattern, preference=thresholds.PLACE_PREFERENCE ** (len(columns) - 1))
        pattern = replace(pattern, goes_on=all(one.high is None for one in place.factors if one.of == "time"))
        if sample.size < errors.size and shape.values.sum() < thresholds.RARE_ROWS:
            there = errors.take(rows)
            gain = there.fit(np.ones(len(rows)))[1] * fraction(sample.mass, errors.mass)
            yield Fit(pattern, gain, gain * thresholds.LEVEL_PREFERENCE, 0)
        elif (
            columns[1:]
            and _is_more_than_a_corner(place, shape, sample)
            and not _lies_in_a_broken_level(place, shape, sample)
        ):  # Other patterns do better in one column.
            yield assess(offset_or_factor(pattern, sample), sample)


def _is_more_than_a_corner(place: Place, shape: Shape, sample: Sample) -> bool:
    """Two separate effects add up where they meet, and that corner is no cause of its own."""
    terms = np.array([np.ones(sample.size), *(one.inside(sample.rows) for one in place.each), shape.values])
    own = least_squares((terms * sample.weight) @ terms.T, terms @ sample.weighted)[-1]
    return bool(own * np.sign(mean := sample.fit(shape.values)[0]) > thresholds.OWN_EFFECT * abs(mean))


def _lies_in_a_broken_level(place: Place, shape: Shape, sample: Sample) -> bool:
    size = np.abs(sample.residual) / np.sqrt(sample.local_variance + 1e-300)
    levels = (one.inside(sample.rows) for one in place.each if one.factors[0].of in ("level", "missing"))
    sides = ((size[level & (shape.values == 0)], size[~level]) for level in levels)
    return any(
        len(rest) and np.median(rest) > thresholds.BROKEN_AROUND * np.median(others)
        for rest, others in sides
        if len(others)
    )


def _describe(place: Place, kind: str, errors: Errors, sample: Sample) -> Finding:
    """The figure shows that each condition is needed: without any one, the other rows are not off."""
    each = place.each
    fails = np.array([~one.inside(errors.rows) for one in each])
    misses = fails.sum(axis=0)
    levels = errors.by(np.where(misses > 1, len(each) + 1, misses * (1 + fails.argmax(axis=0))), len(each) + 2)
    names = ["this place", *(f"other {condition.column}" for condition in place.conditions), "the rest"]
    shown = np.flatnonzero(levels.rows >= sample.columns.fewest)
    plot = figures.by_level("place", names, levels, shown, errors.rows)
    facts = {"rows": levels.rows[0], "mean": levels.mean[0], "place": place.in_words, "bad_input": None}
    facts["rest"] = fraction(levels.mass[1:] @ levels.mean[1:], levels.mass[1:].sum())
    return Finding("segment_bias.place", facts, plot, conditions=place.conditions, kind=kind)
