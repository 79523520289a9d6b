"""The columns of predicted quantiles: those that the user named, or those whose names and values show it."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from regdiag.data.resolved import Resolved
from regdiag.errors import InputError
from regdiag.inputs.arrow import matches
from regdiag.inputs.columns import numbers_if_any
from regdiag.inputs.names import quantile_in_name
from regdiag.inputs.table import Table

# Separately fitted quantiles cross now and then. Columns that do so more often are something else.
MOSTLY = 0.9
# A column is on the actual's scale if its mean lies within so many of the actual's standard deviations.
NEAR = 4
PROPHET, PROPHET_COVERAGE = ("yhat_lower", "yhat_upper"), 80.0


def with_quantiles(table: Table, settings: Resolved, free: list[str], usual: bool) -> Resolved:
    """`usual` says whether a free column has a prediction's usual name. If none has, the median is the prediction."""
    if settings.quantile_columns is not None:
        typed = sorted(settings.quantile_columns.items())
        columns = {level: table.require(name, "--quantile-column") for level, name in typed}
        if len({*columns.values(), settings.actual}) <= len(columns):
            raise InputError("Each --quantile-column needs a column of its own, which is not the actual.")
    else:
        columns = _found(table, settings, [*free, *filter(None, [settings.predicted])])
    is_prophet = {*PROPHET} <= {*free} and (settings.predicted in ("", "yhat") or "yhat" not in table.names)
    if settings.quantile_columns is None and not (settings.lower or columns) and is_prophet:
        settings = replace(settings, lower=PROPHET[0], upper=PROPHET[1], coverage=settings.coverage or PROPHET_COVERAGE)
    if settings.coverage and not settings.lower:
        raise InputError("A prediction interval needs all of --lower, --upper and --coverage.")
    level = settings.quantile or (next(iter(columns)) if len(columns) == 1 else 0.5)
    predicted = settings.predicted or (columns.get(level, "") if settings.quantile or not usual else "")
    if columns and not (predicted or usual):
        way_out = "Name the prediction with --predicted, or the quantile to lead with --quantile."
        raise InputError(f"{table.source} has columns of quantiles, but none for {level:g}. {way_out}")
    own = next((level for level, name in columns.items() if name == predicted), None)
    quantile = settings.quantile or (None if settings.asked.family else own)
    return replace(
        settings, predicted=predicted, quantile=quantile, quantile_columns=columns or settings.quantile_columns
    )


def _found(table: Table, settings: Resolved, names: list[str]) -> dict[float, str]:
    by_stem: dict[str, dict[float, str]] = {}
    for name in names:
        if (found := quantile_in_name(name)) and name not in (settings.features or ()) and not is_empty(table, name):
            by_stem.setdefault(found[0], {})[found[1]] = name
    # Beside a prediction, only its own quantiles count: a backtest holds those of many models.
    stems = [stem for stem in by_stem if stem.lower() == settings.predicted.lower() or _is_generic(stem)]
    stems += [stem for stem, columns in by_stem.items() if settings.predicted in columns.values()]
    sets = [dict(sorted(by_stem[stem].items())) for stem in dict.fromkeys(stems) if _has_two_sides(by_stem[stem])]
    sets = [columns for columns in sets if _are_quantiles(table, settings.actual, list(columns.values()))]
    return sets[0] if len(sets) == 1 else {}


def is_empty(table: Table, name: str) -> bool:
    if (values := numbers_if_any(table, name)) is not None:
        return 0 < table.length == np.isnan(values).sum()
    return table.kind(name) == "other" or not (table.length == 0 or matches(table.text(name), r"\S").any())


def _has_two_sides(columns: dict[float, str]) -> bool:
    """Unlike q1 to q4, which are quarters or questions."""
    return len(columns) > 1 and min(columns) <= 0.5 <= max(columns)


def _is_generic(stem: str) -> bool:
    return bool(re.fullmatch(r"(y_?)?(hat|pred(icted|ictions?)?|forecast|fcst)?", stem.lower()))


def _are_quantiles(table: Table, actual: str, names: list[str]) -> bool:
    """By those that hold numbers. One with a stray word is then refused by name, and not passed over."""
    read = [values for name in (actual, *names) if (values := numbers_if_any(table, name)) is not None]
    if len(read) < max(len(names), 2) or not (whole := np.isfinite(read).all(axis=0)).any():
        return not table.length
    actuals, *columns = (values[whole] for values in read)
    in_order = all(np.mean(low <= high) >= MOSTLY for low, high in pairwise(columns))
    return in_order and all(abs(one.mean() - actuals.mean()) <= NEAR * actuals.std() for one in columns)
