"""Columns that were filled in after the actual, or by a model. They explain the error, and no fix can use them."""

from collections.abc import Collection

import numpy as np

from regdiag.causes import thresholds
from regdiag.data import headers
from regdiag.data.category import Category
from regdiag.data.rows import Predictions
from regdiag.stats.groups import means, sums
from regdiag.stats.numeric import Floats, correlation, ranks, standardised, stratified_positions, varies, winsorised
from regdiag.stats.regression import least_squares
from regdiag.words import words_in

ANOTHER_FORECAST = "another model's forecast"


def hindsight_columns(rows: Predictions, actual: str) -> dict[str, str]:
    """Each with its reason. `actual` is that column's name."""
    rows = rows.take(stratified_positions(len(rows), thresholds.PROXY_ROWS))
    intervals = headers.intervals_among(rows.numbers)
    found = {
        name: ANOTHER_FORECAST for name, values in rows.numbers.items() if _is_forecast(name, values, rows, intervals)
    }
    for stem, ends in intervals.items():
        if stem in found or all(end.endswith(("_lower", "_upper")) or end[-1].isdigit() for end in ends):
            found |= dict.fromkeys([stem, *ends], "part of a forecast") | found
    if len(rows) < thresholds.FEWEST_FOR_PROXY:
        return found
    own = {*words_in(actual)} - {"y", "test", "value"}
    for name in sorted({*rows.numbers, *rows.categories} - found.keys()):
        category = rows.categories.get(name)
        if (headers.hints(name, headers.ERROR) and _knows_the_error(name, rows)) or (
            category and _has_a_hole(category, rows)
        ):
            found[name] = "seems to be made from the error"
        elif (
            (headers.hints(name, headers.ACTUAL | headers.BANDS) or (category and headers.hints(name, own)))
            and _follows_the_actual(name, rows)
        ) or (category and headers.hints(name, headers.AFTERWARDS) and _cuts_the_error(category, rows)):
            found[name] = "seems to be filled in after the actual"
        elif category and _fixes_the_actual(category, rows):
            found[name] = "each of its levels has a single actual"
    return found


def _is_forecast(name: str, values: Floats, rows: Predictions, intervals: Collection[str]) -> bool:
    """Calibrated as one is; or about as near to the actuals, and named like one or in a backtest."""
    is_named = headers.hints(name, headers.PREDICTION | headers.MODEL) or name in intervals
    is_named |= (
        rows.at_cutoff is not None and not headers.mentions(name, headers.EARLIER) and name not in rows.categories
    )
    if not (known := np.isfinite(values)).any():
        return False
    if not is_named:
        return not headers.mentions(name, headers.EARLIER) and _is_calibrated(values[known], rows.actual[known])
    theirs, ours = (np.median(np.abs(rows.actual - one)[known]) for one in (values / rows.exposures, rows.predicted))
    is_alike = correlation(values[known], rows.actual[known]) > thresholds.VISIBLE_CORRELATION
    return bool(
        theirs <= max(thresholds.RIVAL_ERROR * ours, thresholds.RIVAL_SCALE * np.median(np.abs(rows.actual)) * is_alike)
    )


def _as_number(name: str, target: Floats, rows: Predictions) -> Floats:
    """Ranks, or for a category each level's mean target in the other rows."""
    if name in rows.numbers:
        return ranks(rows.numbers[name])
    codes = rows.categories[name].codes
    return np.asarray((sums(codes, target)[codes] - target + target.mean()) / sums(codes)[codes])


def _knows_the_error(name: str, rows: Predictions) -> bool:
    targets = ranks(rows.residual), ranks(np.abs(rows.residual))
    strongest = max(abs(correlation(_as_number(name, target, rows), target)) for target in targets)
    return bool(strongest > thresholds.KNOWS_THE_ERROR / np.sqrt(len(rows)))


def _follows_the_actual(name: str, rows: Predictions) -> bool:
    """Whether it follows the error about as steeply as the prediction. An input follows only the prediction."""
    if not varies(rows.residual) or not varies(column := _as_number(name, ranks(rows.actual), rows)):
        return False
    terms = (
        np.array([rows.predicted - rows.predicted.mean(), rows.residual - rows.residual.mean()]) / rows.residual.std()
    )
    gram, column = terms @ terms.T, standardised(column)
    slopes = least_squares(gram, terms @ column)
    error = np.sqrt(np.var(column - slopes @ terms) * abs(np.linalg.pinv(gram)[1, 1]))
    is_sure = abs(slopes[1]) > thresholds.HINDSIGHT_SURE * error
    return bool(
        is_sure
        and slopes[1] * np.sign(slopes[0])
        > thresholds.THROUGH_THE_ACTUAL * abs(slopes[0])
        > thresholds.THROUGH_THE_ACTUAL**2 * abs(slopes[1])
    )


def _fixes_the_actual(category: Category, rows: Predictions) -> bool:
    """As when several models' predictions of the same cases are stacked. A level's offset is then the case's noise."""
    order = np.argsort(category.codes, kind="stable")
    is_same_level = np.diff(category.codes[order]) == 0
    is_key = (
        len(np.unique(rows.actual)) >= thresholds.FEWEST_IN_SLICE and is_same_level.sum() >= thresholds.FEWEST_FOR_PROXY
    )
    return bool(is_key and not np.diff(rows.actual[order])[is_same_level].any())


def _cuts_the_error(category: Category, rows: Predictions) -> bool:
    """An input shifts each level's errors. A label made from the error cuts them, and the outer levels lean apart."""
    large = np.flatnonzero(category.counts >= thresholds.FEWEST_FOR_PROXY)
    if len(large) < 2 or abs(correlation(means(category.codes, rows.residual)[category.codes], rows.residual)) < 0.5:
        return False
    ends = large[np.argsort(means(category.codes, rows.residual)[large])[[0, -1]]]
    low, high = (
        float(np.mean(standardised(winsorised(rows.residual[category.codes == end], 0.002)) ** 3)) for end in ends
    )
    return high - low > thresholds.CUT_SKEW and low < 0 < high


def _is_calibrated(values: Floats, actual: Floats) -> bool:
    """Only a fitted forecast is right on average at every level. Even an earlier actual regresses to the mean."""
    if len(values) < thresholds.FEWEST_FOR_HEADROOM or correlation(values, actual) < 0.5:
        return False
    error, chance = actual - values, 2 / np.sqrt(len(values))
    is_level = abs(error.mean()) < (thresholds.UNBIASED + chance) * error.std()
    return bool(is_level and abs(correlation(error, values)) < thresholds.CALIBRATED + chance)


def _has_a_hole(category: Category, rows: Predictions) -> bool:
    """A flag whose rows err both ways and hardly ever by little. Noise, however wide, is thickest near zero."""
    if np.count_nonzero(category.counts) != 2:
        return False
    residual = rows.residual[category.codes == means(category.codes, np.abs(rows.residual)).argmax()]
    # A third of the median size holds 18% of normal errors.
    expected, small = 0.18 * len(residual), np.count_nonzero(np.abs(residual) < np.median(np.abs(residual)) / 3)
    is_two_sided = 0.2 < np.mean(residual > 0) < 0.8 and len(np.unique(rows.actual)) > thresholds.FEWEST_FOR_PROXY
    return bool(is_two_sided and expected >= thresholds.FEWEST_IN_SLICE and small < thresholds.HOLE * expected)
