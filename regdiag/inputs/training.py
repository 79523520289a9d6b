"""The rows that the model learned from."""

import numpy as np

from regdiag import words
from regdiag.data.category import Category
from regdiag.data.labels import relabelled
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Rows, Training
from regdiag.errors import InputError
from regdiag.inputs.backtests import History
from regdiag.inputs.columns import as_labels, measure, numbers_if_any
from regdiag.inputs.filters import filtered_where_possible
from regdiag.inputs.roles import usual_column
from regdiag.inputs.table import Table
from regdiag.inputs.totals import data_rows
from regdiag.stats.numeric import Floats


def read_training(table: Table, rows: Rows, settings: Resolved) -> tuple[Training, History | None] | None:
    """None if the scored rows are rates, and this table cannot be made so."""
    actual_name = settings.actual
    table.check_headers(settings.ignore)
    features = {name: found for name in (*rows.numbers, *rows.categories) if (found := table.find(name))}
    try:
        # A feature called y, such as a coordinate, is not the target.
        free = [name for name in table.names if name not in features.values()]
        name = table.find(actual_name) or usual_column(table, "actual", free)
    except InputError:
        fact = f'{table.source} needs the actuals in a column "{actual_name}".'
        raise InputError(f"{fact} It has {table.listed()}.") from None
    table = data_rows(table, [name], settings)[0]
    actual = measure(table, name, is_target=True)
    wanted = np.isfinite(actual)
    # Training need not have the column, or the value: year = 2024 selects test rows. Nor does a period cut the past.
    wanted &= filtered_where_possible(table, {key: one for key, one in settings.where.items() if key != settings.time})
    if (exposure := _exposure(table, rows, settings)) is None:
        return None
    known = np.flatnonzero(wanted & (exposure > 0))
    weight = measure(table, found)[known] if (found := table.find(settings.weight or "")) else None
    weight = exposure[known] * (1 if weight is None else weight) if settings.exposure else weight
    is_weighted = weight is not None and bool((weight >= 0).all() and 0 < weight.sum() < np.inf)
    if not len(known):
        raise InputError(f'The training rows of {table.source} have no actuals in "{name}". Check --train.')
    numbers = {name: numbers_if_any(table, found) for name, found in features.items() if name in rows.numbers}
    levels = {name: as_labels(table, found, known) for name, found in features.items() if name in rows.categories}
    levels = {name: _spelled_as(rows.categories[name], trained) for name, trained in levels.items()}
    measured = {name: values[known] for name, values in numbers.items() if values is not None}
    rates = actual[known] / exposure[known]
    history = History.of(table, known, rates, rows, settings) if rows.is_series else None
    naive = history.naive_errors(len(rows.entities.labels), settings.asked.season) if history else None
    return Training(rates, measured, levels, weight if is_weighted else None, naive), history


def _exposure(table: Table, rows: Rows, settings: Resolved) -> Floats | None:
    """Under its own name, or under that of a feature of which it is a multiple, such as days."""
    if not settings.exposure:
        return np.ones(table.length)
    if found := table.find(settings.exposure):
        return measure(table, found)
    for name, values in rows.numbers.items():
        if (
            (found := table.find(name))
            and values[0] > 0
            and np.allclose(values / values[0], rows.exposures / rows.exposures[0])
        ):
            return measure(table, found) * float(rows.exposures[0] / values[0])
    return None


def _spelled_as(scored: Category, trained: Category) -> Category:
    """The training rows' levels under the scored rows' names."""
    names = words.counterparts(trained.labels, scored.labels)
    return relabelled(trained.codes, [names.get(one, one) for one in trained.labels])
