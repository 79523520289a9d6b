"""The columns on the target's scale: the actual, the prediction and its interval. They must share one unit."""

from dataclasses import replace

import numpy as np

from regdiag.errors import InputError
from regdiag.inputs.numbers import decimal_mark_in
from regdiag.inputs.table import Table
from regdiag.inputs.text import SAMPLE, is_text, matches, sample
from regdiag.settings import Settings
from regdiag.units import seconds_in


def target_columns(settings: Settings) -> list[str]:
    return [name for name in (settings.actual, settings.predicted, settings.lower, settings.upper) if name]


def with_decimal_mark(table: Table, names: list[str]) -> Table:
    """These columns settle how 1.234 is read throughout. No other column does: it may hold versions or lists."""
    texts = [] if table.lines is None else [table.raw(name)[:SAMPLE] for name in names]
    return replace(table, decimal_mark=decimal_mark_in(filter(is_text, texts)))


def with_unit_of_durations(table: Table, settings: Settings) -> Settings:
    """Durations are scored in the stated unit. With none they are days, unless a bare number would rest on that."""
    names = target_columns(settings)
    durations = [name for name in names if table.holds_durations(name)]
    if not durations or seconds_in(settings.unit):
        return settings
    limits = settings.gates or settings.tolerances or settings.bounds or settings.huber_delta
    if settings.unit or limits or durations != names:
        raise InputError(
            f'Column "{durations[0]}" holds durations. Say in which unit to score them: --unit ms, s, min, h, days or'
            " weeks."
        )
    return settings.but(unit="days")


def check_percentages(table: Table, names: list[str]) -> None:
    """12% is read as 12, which beside a column of fractions such as 0.11 would be off a hundredfold."""
    signed = [name for name in names if is_text(raw := table.head(name)) and matches(sample(raw), "%").any()]
    for plain in [name for name in names if name not in signed] if signed else ():
        sizes = np.abs([table.amounts(signed[0]), table.amounts(plain)])
        percentages, others = sizes[:, np.isfinite(sizes).all(axis=0)].sum(axis=1)
        if others < percentages / 10:
            raise InputError(
                f'Column "{signed[0]}" of {table.source} holds percentages, and "{plain}" seems to hold fractions.'
                " Write them both one way."
            )
