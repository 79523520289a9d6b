"""The rows that the model learned from."""

from contextlib import suppress

import numpy as np

from regdiag.errors import InputError
from regdiag.inputs.columns import as_labels, measure, numbers_if_any
from regdiag.inputs.roles import usual_column
from regdiag.inputs.selection import filtered
from regdiag.inputs.table import Table
from regdiag.inputs.totals import without_footer
from regdiag.predictions import Predictions, Training
from regdiag.settings import Settings


def read_training(table: Table, rows: Predictions, settings: Settings) -> Training:
    actual_name = settings.actual or ""
    features = {name: found for name in (*rows.numbers, *rows.categories) if (found := table.find(name))}
    try:
        # A feature called y, such as a coordinate, is not the target.
        name = table.find(actual_name) or usual_column(table, "actual", Settings(ignore=tuple(features.values())))
    except InputError:
        raise InputError(
            f'{table.source} needs the actuals in a column "{actual_name}". It has {table.listed()}.'
        ) from None
    table, _ = without_footer(table, name, name)
    actual = measure(table, name)
    wanted = np.isfinite(actual)
    for column, values in settings.where.items():
        with suppress(InputError):  # Training need not have the column, or the value: year = 2024 selects test rows.
            wanted &= filtered(table, settings.but(where={table.require(column, ""): values}, confidential=False))
    known = np.flatnonzero(wanted)
    weight = measure(table, found)[known] if (found := table.find(settings.weight or "")) else None
    is_weighted = weight is not None and bool((weight >= 0).all() and 0 < weight.sum() < np.inf)
    if not len(known):
        raise InputError(f'The training rows of {table.source} have no actuals in "{name}". Check --train.')
    numbers = {name: numbers_if_any(table, found) for name, found in features.items() if name in rows.numbers}
    return Training(
        actual[known],
        {name: values[known] for name, values in numbers.items() if values is not None},
        {name: as_labels(table, found, known) for name, found in features.items() if name in rows.categories},
        weight if is_weighted else None,
    )
