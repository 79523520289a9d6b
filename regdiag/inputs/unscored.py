"""New rows, read only for what a saved report's corrections need. They keep their order, and need no actuals."""

from collections.abc import Sequence

import numpy as np

from regdiag import words
from regdiag.data import labels
from regdiag.data.category import Category
from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.data.timeline import Timeline
from regdiag.errors import InputError
from regdiag.inputs.columns import as_labels, measure
from regdiag.inputs.order import timeline
from regdiag.inputs.roles import usual_column
from regdiag.inputs.table import Table
from regdiag.record.schema import Factor
from regdiag.stats.numeric import Floats

FLAGS = ("true", "1", "yes"), ("false", "0", "no")


def read_unscored(table: Table, settings: Resolved, factors: Sequence[Factor], *, is_calendar: bool) -> Predictions:
    """With an exposure, the predictions are rates. Where one is missing it is NaN."""
    table.check_headers(settings.ignore)

    def column(name: str | None) -> str:
        if name and (found := table.find(name)):
            return found
        raise InputError(f'The corrections need the column "{name}", which {table.source} lacks. Add it.')

    name = (
        table.require(settings.predicted, "--predicted")
        if settings.predicted
        else usual_column(table, "predicted", [*table.names])
    )
    predicted, exposure = _finite(measure(table, name, is_target=True)), None
    if settings.exposure:
        exposure = np.where((given := measure(table, column(settings.exposure))) > 0, _finite(given), 1)
    numbers = {
        one.column: _finite(measure(table, column(one.column))) for one in factors if one.column and one.of != "level"
    }
    known: dict[str, set[str]] = {}
    for factor in (one for one in factors if one.of == "level"):
        known.setdefault(factor.column or "", set()).update(factor.levels, factor.labels)
    has_time = any(factor.column is None and factor.of != "prediction" for factor in factors)
    return Predictions(
        actual=predicted,
        predicted=predicted if exposure is None else predicted / exposure,
        exposure=exposure,
        row_number=np.arange(1, table.length + 1),
        time=_time(table, column(settings.time), is_calendar=is_calendar) if has_time else None,
        numbers=numbers,
        categories={name: _respelled(as_labels(table, column(name)), saved) for name, saved in known.items()},
    )


def _finite(values: Floats) -> Floats:
    return np.where(np.isinf(values), np.nan, values)


def _respelled(category: Category, saved: set[str]) -> Category:
    spellings = words.counterparts(category.labels, saved)
    for words_for_one in FLAGS:
        known = [label for label in saved if label.lower() in words_for_one]
        spellings |= {
            label: known[0]
            for label in category.labels
            if known and label.lower() in words_for_one and label not in spellings
        }
    return labels.relabelled(category.codes, [spellings.get(label, label) for label in category.labels])


def _time(table: Table, name: str, *, is_calendar: bool) -> Timeline:
    time = timeline(table, name)
    if time.is_calendar != is_calendar and table.length:
        raise InputError(
            f'Column "{name}" held {"dates" if is_calendar else "step numbers"} in the report. Give it the same way.'
        )
    return time
