"""Plots that hold a model to its claim: actual against expected, the Lorenz curve, counts and reliability."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.families import Binomial
from regdiag.losses import Pinball
from regdiag.plots import charts
from regdiag.record.schema import RATIO, Level, Plot
from regdiag.stats.groups import cut_points, sums
from regdiag.stats.lorenz import gini, lorenz_curve
from regdiag.stats.numeric import Floats, Ints, ratio, steady, stratified_positions, varies

ROWS_A_GROUP = 20
MOST_LEVELS, MOST_COUNTS = 8, 15
# The expected number of each count needs a probability for every row and count.
COUNTED_ROWS = 50_000


def _tenths(values: Floats, rows: Predictions) -> Ints | None:
    """Groups of about equal weight, lowest first, of which none is too small to show."""
    order, count = np.argsort(values), min(len(rows) // ROWS_A_GROUP, 10)
    cumulative = None if rows.weight is None else np.cumsum(rows.weight[order])
    groups = np.searchsorted(cut_points(values[order], np.arange(1, count) / count, "down", cumulative), values)
    sizes = np.bincount(groups)
    return groups if len(sizes) > 1 and sizes.min() >= rows.smallest_group else None


def _means(groups: Ints, values: Floats, rows: Predictions) -> Floats:
    return ratio(sums(groups, values if rows.weight is None else values * rows.weight), sums(groups, rows.weight))


def by_tenth(rows: Predictions) -> Plot | None:
    if (groups := _tenths(rows.predicted, rows)) is None:
        return None
    actual, expected = (_means(groups, values, rows) for values in (rows.actual, rows.predicted))
    deviations = (rows.actual - actual[groups]) * (1 if rows.weight is None else rows.weight)
    margin = 1.96 * np.sqrt(sums(groups, deviations**2)) / sums(groups, rows.weight)
    low, high, position = np.maximum(actual - margin, 0), actual + margin, np.arange(len(actual))
    x = charts.named_axis("Group, by prediction", [str(at + 1) for at in position])
    y = charts.axis(words.labelled("Mean", rows.unit), 0, high, expected)
    marks = charts.mark("means", "Actual", x=position, y=actual, low=low, high=high)
    ends = (f"{value:.2f}" for value in ratio(actual, expected)[[0, -1]])
    caption = "Actual over expected is {} in the lowest group and {} in the highest.".format(*ends)
    line = charts.mark("line", "Expected", x=position, y=expected)
    return charts.plot("Actual against expected", f"{caption} Lines are 95% ranges.", x, y, marks, line)


def by_level(segments: Mapping[str, Mapping[str, Level]]) -> Plot | None:
    """For the segment with the level that is most surely off."""
    ranked = {
        name: {label: level for label, level in levels.items() if not level.small and level.ratio_interval}
        for name, levels in segments.items()
    }
    worst = {name: max(level.surely_off or 0 for level in levels.values()) for name, levels in ranked.items() if levels}
    if not worst:
        return None
    levels = ranked[name := max(worst, key=worst.__getitem__)]
    shown = sorted(levels, key=lambda label: (-(levels[label].surely_off or 0), -levels[label].rows))[:MOST_LEVELS]
    shown.sort(key=lambda label: getattr(levels[label], RATIO))
    values = np.array([getattr(levels[label], RATIO) for label in shown])
    low, high = np.transpose([levels[label].ratio_interval or () for label in shown])
    high = np.minimum(high, 3 * max(values.max(), 1))
    x, y = (
        charts.axis("Actual over expected", 1, low, high),
        charts.named_axis("", [words.shorten(s, 28) for s in shown]),
    )
    ranges = charts.mark("ranges", x=values, y=np.arange(len(shown)), low=low, high=high)
    caption = "A line is a 95% interval; where it crosses 1, the gap may be noise."
    return charts.plot(
        f"Actual over expected by {words.shorten(name, 40)}", caption, x, y, charts.mark("vline", x=1), ranges
    )


def lorenz(rows: Predictions) -> Plot | None:
    if not varies(rows.actual) or rows.actual.min() < 0 or len(rows) < 4 * rows.smallest_group:
        return None
    shares = np.linspace(0, 1, 41 if rows.smallest_group == 1 else min(len(rows) // rows.smallest_group, 10) + 1)
    mass, total = lorenz_curve(rows.actual, rows.predicted, rows.weight)
    curve = np.interp(shares, mass, total)
    what = "exposure" if rows.exposure is not None else "rows" if rows.weight is None else "weight"
    x = charts.axis(f"{what.capitalize()}, by prediction", 0, 100, kind="percent")
    y = charts.axis("Share of actuals", 0, 100, kind="percent")
    caption = f"The half of the {what} predicted lowest holds {words.percent(float(np.interp(0.5, mass, total)))}"
    caption += (
        f" of the actuals. Gini is {gini(rows.actual, rows.predicted, rows.weight):z.2f}; chance is the diagonal."
    )
    marks = charts.mark("guide", x=[0, 100], y=[0, 100]), charts.mark("line", x=100 * shares, y=100 * curve)
    return charts.plot("Ordered Lorenz curve", caption, x, y, *marks)


def counts(rows: Predictions) -> Plot | None:
    family = rows.claim.family
    if not (family and family.is_discrete and rows.claim.has_distribution) or isinstance(family, Binomial):
        return None
    totals = np.round(rows.actual * rows.exposures)
    width = max(int(np.ceil(np.quantile(totals, 0.99) / MOST_COUNTS)), 1)
    tops = np.arange(width - 1, max(np.quantile(totals, 0.99), 2) + width, width)[: MOST_COUNTS + 1]
    seen = np.bincount(np.searchsorted(tops, totals), minlength=len(tops) + 1)
    at = stratified_positions(len(rows), COUNTED_ROWS)
    mean, exposure = family.mean(rows.predicted[at]), rows.exposures[at]
    up_to = [family.cumulative(top / exposure, mean, exposure).mean() for top in tops]
    expected = np.maximum(len(rows) * np.diff(up_to, prepend=0, append=1), 0)
    names = [f"{top - width + 1:.0f}" for top in (*tops, tops[-1] + width)]
    names[-1] += "+"
    seen = np.where(seen >= rows.smallest_group, seen, 0)
    worst, position = (
        int(np.argmax((np.sqrt(seen) - np.sqrt(expected)) ** 2 * (seen >= rows.smallest_group))),
        np.arange(len(seen)),
    )
    where = names[worst] if width == 1 or worst == len(tops) else f"{names[worst]} to {tops[worst]:.0f}"
    caption = f"The gap is largest at {where}: {seen[worst]:,} observed, and {expected[worst]:,.0f} expected."
    x, y = charts.named_axis("Count", names), charts.axis("Rows", 0, seen, expected).model_copy(update={"low": 0.0})
    marks = charts.mark("bars", "Observed", x=position, y=seen), charts.mark("line", "Expected", x=position, y=expected)
    return charts.plot("Observed against expected counts", caption, x, y, *marks)


def reliability(rows: Predictions) -> Plot | None:
    """With several quantiles, each one's share of actuals below. With one, that share along the prediction."""
    given = rows.all_quantiles
    known = np.flatnonzero(np.isfinite(sum(given.values(), rows.actual)))
    if not given or len(known) < rows.smallest_group:
        return None
    if len(known) < len(rows):
        return reliability(replace(rows, numbers={}, categories={}).take(known))
    levels, ties = np.array(sorted(given)), {q: Pinball(q).fitted_to(rows.actual, given[q], rows.weight) for q in given}
    below = [ties[level].is_below(rows.actual, given[level]) for level in levels]
    if len(levels) > 1:
        along, shares, sizes = 100 * levels, np.average(below, axis=1, weights=rows.weight), np.array([len(rows)])
        x, aim = charts.axis("Quantile", 0, 100, kind="percent"), charts.mark("guide", x=[0, 100], y=[0, 100])
        worst = int(np.argmax(np.abs(shares - levels)))
        caption = (
            f"Furthest off is the {along[worst]:g}% quantile, with {words.percent(shares[worst])} of actuals below it."
        )
    elif (groups := _tenths(rows.predicted, rows)) is not None:
        shares, sizes = _means(groups, below[0], rows), np.bincount(groups)
        along, aim = np.arange(len(sizes)) * 1.0, charts.mark("hline", y=100 * levels[0])
        x = charts.named_axis("Group, by prediction", [f"{at + 1:g}" for at in along])
        low, high = words.percent(shares.min()), words.percent(shares.max())
        caption = f"From {low} to {high} of actuals lie below, where {100 * levels[0]:g}% should."
    else:
        return None
    margin = 1.96 * np.sqrt(levels * (1 - levels) / sizes)
    ends = 100 * np.clip([shares - margin, shares + margin], 0, 1)
    y = charts.axis("Actuals below", ends, *([0, 100] if len(levels) > 1 else [100 * levels]), kind="percent")
    means = charts.mark("means", x=along, y=100 * shares, low=ends[0], high=ends[1])
    return charts.plot("Reliability", caption, x, y, aim, means)


def double_lift(old: Predictions, new: Predictions) -> Plot | None:
    """The same rows, grouped by how far the two versions disagree."""
    if min(old.predicted.min(), new.predicted.min()) <= 0:
        return None
    if (groups := _tenths(steady(new.predicted / old.predicted), new)) is None:
        return None
    parts = {"Actual": new.actual, "New": new.predicted, "Old": old.predicted}
    means = {name: _means(groups, values, new) for name, values in parts.items()}
    position, gaps = np.arange(groups.max() + 1), {name: np.abs(means[name] - means["Actual"]) for name in means}
    x = charts.named_axis("Group by new over old prediction, lowest first", [str(at + 1) for at in position])
    y = charts.axis(words.labelled("Mean", new.unit), *means.values())
    caption = f"This version is nearer the actuals in {(gaps['New'] < gaps['Old']).sum()} of {len(position)} groups."
    caption += " The two versions disagree most at the ends."
    marks = (charts.mark("means" if name == "Actual" else "line", name, x=position, y=means[name]) for name in means)
    return charts.plot("Double lift", caption, x, y, *marks)
