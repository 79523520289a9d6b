"""From errors to the places that stand apart: score the rows, take the best cells, allow for them, and repeat."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.columns import Columns
from regdiag.causes.corrections import PREDICTION, Shape
from regdiag.causes.places import Place
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import variance_inflation
from regdiag.causes.slices.cells import Cell, Cells, Terms
from regdiag.causes.slices.edges import exact_place
from regdiag.causes.variables import Variable, of_levels, of_numbers, of_time
from regdiag.stats.groups import means, quantile_bins, sums
from regdiag.stats.numeric import Floats, Ints, Mask, fraction, ratio, stratified_positions, thinned
from regdiag.stats.summaries import largest


@dataclass(frozen=True)
class Found:
    place: Place
    # Its rows, less any that were set aside.
    rows: Ints
    # Their mean residual, in local spreads.
    offset: float
    # Minus the logarithm of its chance, after allowing for the search.
    merit: float


def find_places(
    errors: Errors, sample: Sample | None = None, *, is_one_sided: bool = False, is_quick: bool = False
) -> list[Found]:
    """Surest first. `sample` lends its prepared columns, if they are of the same rows. A quick search reads fewer."""
    fewest = max(errors.rows.smallest_group, thresholds.FEWEST_IN_SLICE)
    has_columns = errors.rows.numbers or errors.rows.categories or errors.rows.time
    if errors.size < 3 * fewest or not errors.total or not has_columns:
        return []
    whole = local_spread(errors)
    least, left = _least_score(errors, whole), _searched(errors, whole, sample, is_quick=is_quick)
    spread = whole[left.positions]
    # The ends of a range lie beside single rows' values.
    ranges = [*of_numbers(left.columns), *of_time(left.columns)] if errors.rows.smallest_group == 1 else []
    if not (variables := [*of_levels(left.columns), *ranges]):
        return []
    terms, found = Terms(variables), list[Found]()
    for later in range(thresholds.SLICE_ROUNDS, 0, -1):
        scored, moved = left.as_plain(_scores(left, spread, variables)), np.zeros(left.size, bool)
        cells = Cells(terms, scored.residual, fewest, least, is_one_sided)
        for starts in (cells.single_starts, cells.crossed_starts):
            for place, inside, merit in _standing_apart(starts(), cells, scored, moved):
                sign, rows = (
                    np.sign(scored.residual[inside].sum()),
                    np.flatnonzero(place.inside(errors.rows) & errors.kept),
                )
                if _is_off(errors, whole, rows, sign, least) and _hides_its_rows(place, errors, len(rows)):
                    new = Found(place, rows, float(np.mean(errors.residual[rows] / whole[rows])), merit)
                    found += [] if any(_is_part_of(new, earlier) for earlier in found) else [new]
                    left, moved = _allowing_for(inside, left, spread), moved | inside
            # A large place distorts the scores of the rest, and counting the crosses would be wasted.
            if later > 1 and moved.mean() > thresholds.SMALL_PLACE:
                break
        if not moved.any() or len(found) >= thresholds.MOST_SLICES:
            break
        spread = local_spread(left)
    return sorted(found, key=lambda one: -one.merit)[: thresholds.MOST_SLICES]


def local_spread(errors: Errors) -> Floats:
    """The typical size of each row's residual, from rows that are predicted alike."""
    expected = np.sqrt(errors.expected_variance)
    size, predicted = (
        thinned(part[errors.kept]) for part in (np.abs(errors.residual) / expected, errors.rows.predicted)
    )
    bins = quantile_bins(predicted, int(np.clip(len(size) // thresholds.ROWS_PER_SPREAD, 1, thresholds.SPREAD_BINS)))
    centres, typical = [], []
    for inside in (bins == code for code in range(bins.max() + 1)):
        part = size[inside]
        centres.append(predicted[inside].mean())
        typical.append(np.sqrt(np.mean(np.minimum(part, np.quantile(part, 0.99, method="lower") or np.inf) ** 2)))
    typical_size = np.maximum(typical, max(typical) / 1000 or errors.rms or 1)
    return np.asarray(np.interp(errors.rows.predicted, centres, typical_size) * expected)


def _scores(errors: Errors, spread: Floats, variables: Sequence[Variable]) -> Floats:
    """Of variance 1, also in noisy levels. Winsorised, without the shift that this gives to skewed errors."""
    scaled = errors.residual / spread
    score = np.clip(scaled, -thresholds.LARGEST_SCORE, thresholds.LARGEST_SCORE)
    score += np.mean(np.clip(scaled, -thresholds.ABSURD, thresholds.ABSURD) - score)
    squares = (score := score / max(score.std(), 0.1)) ** 2
    for codes in (variable.codes for variable in variables):
        rows, variance = sums(codes), means(codes, squares) - means(codes, score) ** 2
        is_noisy = (variance > thresholds.NOISY_LEVEL + ratio(3 * squares.std(), np.sqrt(rows))) & (
            rows >= thresholds.FEWEST_NOISY
        )
        if is_noisy.any():
            squares = (score := score / np.sqrt(np.where(is_noisy, variance, 1))[codes]) ** 2
    return np.asarray(score)


def _least_score(errors: Errors, spread: Floats) -> float:
    """What matters in a place: a real part of its spread, or of the level of a positive target."""
    rows, level = errors.rows, errors.rows.claim.working.noticeable * thresholds.SLICE_NOTICEABLE
    if not level and errors.rows.predicted.min() >= 0 and np.array_equal(errors.residual < 0, rows.residual < 0):
        level = thresholds.LEAST_SLICE_FACTOR * float(rows.predicted.mean())
    return min(thresholds.LEAST_SLICE_SCORE, level / float(np.median(thinned(spread))) or np.inf)


def _searched(errors: Errors, spread: Floats, sample: Sample | None, *, is_quick: bool) -> Sample:
    """All rows, or a sample together with the rows that are furthest off, among which a rare place shows."""
    width, positions = len(errors.rows.numbers) + len(errors.rows.categories), np.flatnonzero(errors.kept)
    most = int(np.clip(thresholds.SLICE_CELLS // (width + 1), *thresholds.SLICE_ROWS))
    if len(positions) > (most := min(most, thresholds.SAMPLE_ROWS) if is_quick else most):
        furthest = largest(np.abs(errors.residual) / spread * errors.kept, most // thresholds.FURTHEST_ONE_IN)
        positions = np.union1d(positions[stratified_positions(len(positions), most)], furthest)
    if sample is not None and np.array_equal(sample.positions, positions):
        return errors.at(positions, sample.columns)
    return errors.at(positions, Columns(errors.rows.take(positions)))


def _standing_apart(
    starts: list[Cell], cells: Cells, scored: Sample, taken: Mask
) -> Iterator[tuple[Place, Mask, float]]:
    """Places that hardly overlap, each with its rows and its merit. The others must wait for fresh scores."""
    climbed, taken, failures = set[Cell](), taken.copy(), 0
    for start in starts:
        if taken[cells.rows(start)].mean() > 0.5:
            continue
        cell = cells.climbed(start)
        is_open = cell not in climbed and taken[cells.rows(cell)].mean() < thresholds.SLICE_OVERLAP
        climbed.add(cell)
        if is_open and cells.merit(cell) > 0:
            # With exact ends, a range may do without a condition that only made up for its coarse bins.
            has_range = any(cells.terms.variables[at].cuts is not None for at, _, _ in cell)
            forms = [cell, *(cell - {term} for term in sorted(cell) if has_range and len(cell) > 1)]
            _, evidence, cell, place, inside = max(
                (_exact(form, cells, scored) for form in forms), key=lambda one: one[0]
            )
            if not evidence:
                continue
            inflation = variance_inflation(scored.residual[inside].mean() * inside, scored)
            # Beyond what its own variance accounts for.
            evidence /= cells.variance_around(cell) * max(inflation / max(scored.residual[inside].var(), 1), 1)
            if (merit := evidence - cells.terms.cost(cell)) > -math.log(thresholds.SLICE_ALARM):
                taken |= inside
                yield place, inside, merit
                continue
        if (failures := failures + 1) == thresholds.MOST_FAILED_CLIMBS:
            return


def _exact(cell: Cell, cells: Cells, scored: Sample) -> tuple[float, float, Cell, Place, Mask]:
    inside = (place := exact_place(cell, cells, scored.rows)).inside(scored.rows)
    evidence = cells.evidence_in(np.flatnonzero(inside))
    return evidence - cells.terms.cost(cell), evidence, cell, place, inside


def _is_off(errors: Errors, spread: Floats, rows: Ints, sign: float, least: float) -> bool:
    """On all rows, by the mean itself. Skewed errors can move a winsorised mean and leave this one at zero."""
    weight, residual = errors.weight[rows], errors.residual[rows]
    scaled, mean = residual / spread[rows], fraction(weight @ residual, weight.sum())
    is_sure = sign * scaled.sum() > thresholds.SLICE_SURE * np.linalg.norm(scaled - scaled.mean())
    return bool(is_sure and sign * mean > 0 and sign * scaled.mean() >= least)


def _is_part_of(new: Found, earlier: Found) -> bool:
    """What an offset leaves of a place is that place again, unless a part of it is much further off."""
    is_alike = 0 < new.offset / earlier.offset < thresholds.FURTHER_OFF
    return is_alike and bool(np.isin(new.rows, earlier.rows, assume_unique=True).mean() > 0.5)


def _hides_its_rows(place: Place, errors: Errors, rows: int) -> bool:
    """Subtracting it from a wider place must not leave fewer rows than a figure may describe."""
    wider = (Place(place.factors[:at] + place.factors[at + 1 :], ()) for at in range(len(place.factors)))
    least = errors.rows.smallest_group
    return least == 1 or all(np.count_nonzero(one.inside(errors.rows)) - rows >= least for one in wider)


def _allowing_for(inside: Mask, left: Sample, spread: Floats) -> Sample:
    shape = Shape((), inside.astype(np.float64))
    shape = shape * Shape.of(left.rows, PREDICTION) if left.is_a_factor(shape) else shape
    even = replace(left, weight=ratio(left.weight, spread**2))
    return left.minus(even.fit(shape.values)[0] * shape.values)
