"""The metrics of the whole table, each with its interval or the reason why it is undefined."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regdiag.metrics.blocks import Blocks
from regdiag.metrics.definition import Definition
from regdiag.metrics.terms import Count, Facts, Sums, Term, Tracer
from regdiag.privacy.disclosure import IS_WITHHELD, is_cleared, is_too_few, shown_quantile
from regdiag.record.schema import Metric
from regdiag.stats.jackknife import skewed_margin, standard_error, t_quantile, without_each
from regdiag.stats.numeric import Floats

# With fewer rows beyond a quantile, its noise cannot be told.
FEWEST_BEYOND = 4


@dataclass(frozen=True)
class Measures:
    metrics: dict[str, Metric]
    # For each way of blocking and each metric, its shift with each block left out.
    shifts: dict[str, dict[str, tuple[float, ...]]]


def terms_of(key: str, definition: Definition, facts: Facts) -> list[Term | Count]:
    """All that must be summed for a metric: for its value, for its words, and to tell whether it may be shown."""
    if definition.unavailable(facts):
        return []
    definition.note(sums := Tracer(facts, {}))
    if callable(definition.undefined):
        definition.undefined(sums)
    signs = [Count(definition.negative)] if definition.negative else []
    return [*definition.terms(facts), *sums, *signs, *_watched(key, definition, facts)]


def _watched(key: str, definition: Definition, facts: Facts) -> list[Count]:
    if definition.quantile or is_cleared(key, facts.settings.asked):
        return []
    return [Count(term) for term in definition.terms(facts) if not isinstance(term, Count)]


def rests_on_few(key: str, definition: Definition, sums: Sums) -> Any:
    """For each group, whether the metric would describe too few of its rows to be shown."""
    counts = [sums[count] for count in _watched(key, definition, sums.facts)]
    return np.any([is_too_few(rows) for rows in counts], axis=0)


def measure(found: Mapping[str, Definition], cells: Sums, maxima: Floats, blocks: Blocks) -> Measures:
    facts, whole = cells.facts, cells.each(lambda values: values.sum(keepdims=True))
    inside = {way: cells.each(lambda values, way=way: blocks.by_block(values, way).sum(axis=1)) for way in blocks.ways}
    outside = {way: sums.each(without_each) for way, sums in inside.items()}
    measures = Measures({}, {way: {} for way in blocks.shared})
    for key, definition in found.items():
        value, why = _value(key, definition, whole)
        figures: dict[str, Any] = {"why": why}
        if not why:
            ways = () if definition.scale == "rows" else blocks.ways
            moved = {way: _shifts(definition, whole, outside[way], blocks.by_block(maxima, way)) for way in ways}
            is_signed = definition.negative and whole[Count(definition.negative)][0] > 0
            own = [moved[way] for way in blocks.own if way in moved and definition.quantile != 1]
            low, high = _interval(definition, value, own, is_signed=bool(is_signed))
            figures = {"value": value, "low": low, "high": high, "note": definition.note(whole)}
            for way in blocks.shared.keys() & moved.keys():
                if np.isfinite(moved[way]).all() and not rests_on_few(key, definition, inside[way]).any():
                    measures.shifts[way][key] = compact(moved[way], digits=4)
        measures.metrics[key] = Metric(**dict(definition.described(facts.settings)) | figures)
    if (bias := measures.metrics["bias"]).low is not None and bias.high is not None:
        ends = {"low": max(bias.low, -bias.high, 0.0), "high": max(-bias.low, bias.high)}
        measures.metrics["abs_bias"] = measures.metrics["abs_bias"].model_copy(update=ends)
    return measures


def compact(shifts: Floats, digits: int) -> tuple[float, ...]:
    """Rounded to a few digits of the largest, so that the last bits of a sum never show."""
    largest = float(np.abs(shifts).max())
    places = digits - 1 - math.floor(math.log10(largest)) if largest else 0
    return tuple(round(shift, places) + 0.0 for shift in shifts.tolist())


def _value(key: str, definition: Definition, whole: Sums) -> tuple[float, str | None]:
    facts = whole.facts
    if why := definition.unavailable(facts):
        return math.nan, why
    if definition.quantile:
        value = shown_quantile(facts.survey.sizes, definition.quantile, facts.settings.asked)
        return value, IS_WITHHELD if math.isnan(value) else None
    if math.isnan(value := float(definition.evaluate(whole)[0])):
        return value, definition.undefined(whole) if callable(definition.undefined) else definition.undefined
    return value, IS_WITHHELD if rests_on_few(key, definition, whole).any() else None


def _shifts(definition: Definition, whole: Sums, outside: Sums, maxima: Floats) -> Floats:
    """How far the metric moves with each block left out."""
    if (share := definition.quantile) == 1:
        # The jackknife fails for a maximum. The blocks' own maxima vary about as much as the table's does.
        largest = maxima.max(axis=1)
        return np.asarray((largest - largest.mean()) / math.sqrt(len(largest)))
    shifts = definition.evaluate(outside) - definition.evaluate(whole)
    if share is None:
        return shifts
    # A quantile moves with the share of rows below it, times the slope of the quantile function there.
    sizes = whole.facts.survey.sizes
    reach = min(max(2 * math.sqrt(share * (1 - share) / sizes.rows), 0.002), 1 - share)
    low, high = sizes.quantile([share - reach, share + reach])
    return np.asarray(shifts * ((low - high) / (2 * reach) if sizes.rows * (1 - share) >= FEWEST_BEYOND else np.nan))


def _interval(
    definition: Definition, value: float, shifts: list[Floats], *, is_signed: bool
) -> tuple[float | None, float | None]:
    """The widest over the ways of blocking. Errors are skewed and never negative, so theirs is found on logs."""
    if not shifts or not all(np.isfinite(moved).all() for moved in shifts):
        return None, None
    margin = max(t_quantile(len(moved) - 1) * standard_error(moved) for moved in shifts)
    is_r2 = definition.scale == "r2"
    if definition.scale == "percent" and definition.better in ("higher", "ideal"):
        return (max(value - margin, 0), min(value + margin, 100)) if 0 < value < 100 else (None, None)
    is_size = definition.better == "lower" or is_r2 or (definition.ideal == 1 and value > 0)
    below, above = (max(skewed_margin(side * moved) for moved in shifts) for side in (1, -1))
    if is_signed or not is_size:
        return value - below, value + above
    if definition.quantile:
        return max(value - margin, 0), value + margin
    error = 1 - value if is_r2 else value
    reaches = (above, below) if is_r2 else (margin, above)
    down, up = (math.exp(min(reach / error, 5)) if error > 0 else 1 for reach in reaches)
    return (1 - error * up, 1 - error / down) if is_r2 else (error / down, error * up)
