"""Errors whose size follows the prediction, a column or time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag import words
from regdiag.causes import thresholds
from regdiag.causes.corrections import PREDICTION, TIME, numbers_of
from regdiag.causes.figures import Profile, axis_label
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.spread.sizes import Spread, Unevenness
from regdiag.plots import charts
from regdiag.record.schema import Factor
from regdiag.stats.groups import quantile_bins
from regdiag.stats.numeric import Floats, fraction, ranks


def propose(spread: Spread) -> Iterator[Unevenness]:
    sample = spread.sample
    # Under a family the checks judge the spread, and no transformation of the target is a fix.
    if spread.is_lumpy or sample.rows.claim.shape or sample.size < thresholds.SPREAD_ROWS:
        return
    columns = sample.columns
    sources: list[tuple[str | None, Factor]] = [(None, PREDICTION)]
    if columns.numbers:
        best = columns.numbers[int(np.abs(columns.matrix[: len(columns.numbers)] @ spread.ranked.residual).argmax())]
        sources.append((best.name, best.source))
    if sample.rows.time is not None:
        sources.append((sample.rows.time.name, TIME))
    for name, source in sources:
        values = numbers_of(source, sample.rows)
        values = np.where(np.isnan(values), np.nanmedian(values), values)
        fifths = quantile_bins(values, 5)
        typical = spread.typical(fifths)
        if typical.max() < thresholds.SPREAD_RATIO * typical.min() or np.bincount(fifths).min() < columns.fewest:
            continue
        if merit := spread.merit(ranks(values), 1 if name is None else len(columns.numbers) + 1):
            preference = 1 if name is None else thresholds.SPREAD_COLUMN_PREFERENCE
            groups = quantile_bins(values, min(20, sample.size // 20))
            yield Unevenness(merit * preference, groups, partial(_describe, name, source, typical))


def _describe(name: str | None, source: Factor, typical: Floats, errors: Errors, sample: Sample) -> Finding:
    rows, time = sample.rows, sample.rows.time if source == TIME else None
    values = time.local if time else numbers_of(source, rows)
    fifths, profile = Profile.of(values, sample, most=5), Profile.of(values, sample)
    scores, heights = (np.sqrt(one.levels.square) for one in (fifths, profile))
    ends = [0, -1] if time else sorted([int(scores.argmin()), int(scores.argmax())])
    grows = typical.argmax() > typical.argmin()
    facts: dict[str, object] = {
        "grows": grows,
        "scores": scores[ends],
        "near": fifths.x[ends],
        "span": np.ptp(fifths.x),
    }
    facts["fold"] = None if rows.expected_spread is None else fraction(typical.max(), typical.min())
    x = charts.time_axis(time) if time else charts.axis(axis_label(name, rows), profile.x)
    y = charts.axis(words.labelled("RMSE", rows.unit), 0, heights)
    line = charts.mark("line", x=profile.x, y=heights)
    plot = charts.plot(f"RMSE by {name or 'prediction'}", "", x, y, line)
    story = "heteroscedasticity.in_time" if time else "heteroscedasticity"
    story = "heteroscedasticity.interval" if rows.intervals and rows.expected_spread is not None else story
    return Finding(story, facts, plot, (name,) if name else (), priority=thresholds.SPREAD_PRIORITY)
