"""The columns on the target's scale: the actual, the prediction and its interval. They must share one unit."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from regdiag.errors import InputError
from regdiag.inputs.arrow import SAMPLE, is_text, matches, sample
from regdiag.inputs.table import Table
from regdiag.inputs.text.numbers import decimal_mark_in
from regdiag.settings import Settings
from regdiag.units import seconds_in

EITHER_MARK = r"^-?\d{1,3}(?:[.,]\d{3})?$"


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


def check_one_spelling(table: Table, names: list[str]) -> None:
    """Refuse a column that is a hundred or a thousand times another only because of how the two are written."""
    texts = {name: sample(raw) for name in names if is_text(raw := table.head(name))}
    signed = {name for name, cells in texts.items() if matches(cells, "%").any()}
    is_guessed = not table.settings.decimal and (table.decimal_mark == "," or not table.trust_dots)
    doubtful = {name for name, cells in texts.items() if is_guessed and matches(cells, EITHER_MARK).all()}
    for large, small in permutations(names, 2) if signed or doubtful else ():
        sizes = np.abs([table.amounts(large), table.amounts(small)])
        more, less = sizes[:, np.isfinite(sizes).all(axis=0)].sum(axis=1)
        if large in signed and small not in signed and more > 10 * less:
            raise InputError(
                f'Column "{large}" of {table.source} holds percentages, and "{small}" seems to hold fractions.'
                " Write them both one way."
            )
        if small in doubtful and 300 * less < more < 3000 * less:
            raise InputError(
                f'Column "{small}" of {table.source} seems to separate thousands with the decimal mark of "{large}".'
                " Write them both one way, or confirm the mark with --decimal."
            )
