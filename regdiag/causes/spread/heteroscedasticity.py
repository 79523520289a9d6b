"""Errors whose size follows the prediction, a column or time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdiag import words
from regdiag.causes.columns import Reader
from regdiag.causes.figures import Profile, axis_label
from regdiag.causes.finding import Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.spread.sizes import Spread, Unevenness
from regdiag.plots import charts
from regdiag.record.schema import Hypothesis
from regdiag.stats.groups import quantile_bins
from regdiag.stats.numeric import Floats, fraction, ranks

# Errors in the noisiest fifth of the rows must be this many times those in the quietest.
LEAST_RATIO = 1.6
# The model's strongest feature mirrors the prediction, and must do clearly better to be named instead.
COLUMN_PREFERENCE = 0.7
# It costs no accuracy by itself, so it ranks last.
PRIORITY = 0.01
FEWEST_ROWS = 40


def propose(spread: Spread) -> Iterator[Unevenness]:
    sample = spread.sample
    if spread.is_lumpy or sample.size < FEWEST_ROWS:
        return
    columns = sample.columns
    readers: list[tuple[str | None, Reader]] = [(None, lambda rows: rows.predicted)]
    if columns.numbers:
        best = columns.numbers[int(np.abs(columns.matrix[: len(columns.numbers)] @ spread.ranked.residual).argmax())]
        readers.append((best.name, best.read))
    if sample.rows.time is not None:
        readers.append((sample.rows.time.name, lambda rows: rows.time.local if rows.time else rows.predicted))
    for name, read in readers:
        values = read(sample.rows)
        values = np.where(np.isnan(values), np.nanmedian(values), values)
        fifths = quantile_bins(values, 5)
        typical = spread.typical(fifths)
        if typical.max() < LEAST_RATIO * typical.min() or np.bincount(fifths).min() < columns.fewest:
            continue
        if merit := spread.merit(ranks(values), 1 if name is None else len(columns.numbers) + 1):
            preference = 1 if name is None else COLUMN_PREFERENCE
            groups = quantile_bins(values, min(20, sample.size // 20))
            yield Unevenness(merit * preference, groups, partial(_describe, name, read, typical))


def _describe(name: str | None, read: Reader, typical: Floats, errors: Errors, sample: Sample) -> Finding:
    label = name or "the prediction"
    time = sample.rows.time if sample.rows.time and sample.rows.time.name == name else None
    values = read(sample.rows)
    fifths = Profile.of(values, sample, most=5)
    rmse = np.sqrt(fifths.levels.square)
    places = [f"where {label} is near {words.to_scale(x, float(np.ptp(fifths.x)))}" for x in fifths.x]
    ends = [0, len(rmse) - 1] if time else sorted([int(rmse.argmin()), int(rmse.argmax())])
    first, last = ("early in the period", "late in it") if time else (places[end] for end in ends)
    verb = "grow" if typical.argmax() > typical.argmin() else "shrink"
    evidence = f"RMSE is {errors.amount(rmse[ends[0]])} {first}, and {errors.amount(rmse[ends[1]])} {last}."
    if sample.rows.expected_spread is not None:
        times = words.number(fraction(typical.max(), typical.min()), 2)
        evidence += f" Beyond the spread that the model expects, errors still vary {times}-fold."
    hypothesis = Hypothesis(
        kind="heteroscedasticity",
        title=f"Errors seem to {verb} {'over' if time else 'with'} {label}, so one error margin will not fit all rows",
        columns=(name,) if name else (),
        where=f"along {label}",
        evidence=evidence,
        gain="Evening out the spread would not lower RMSE, but intervals and tolerances would hold in every range.",
        verify=f"Compute RMSE for the low and the high end of {label} on other rows, and compare.",
        fix=f"Let intervals depend on {label}. In training, weight the rows or take the log of a positive target.",
    )
    profile = Profile.of(values, sample)
    rmse = np.sqrt(profile.levels.square)
    x = charts.time_axis(time) if time else charts.axis(axis_label(name, sample.rows), profile.x)
    y = charts.axis(words.labelled("RMSE", errors.rows.unit), 0, rmse)
    line = charts.mark("line", x=profile.x, y=rmse)
    return Finding(
        hypothesis,
        charts.plot(f"RMSE by {name or 'prediction'}", f"Errors {verb} along {label}.", x, y, line),
        PRIORITY,
    )
