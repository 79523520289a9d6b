"""What only the whole table can tell of its text: its notes, and how the columns on the target's scale are spelled."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from regdiag.errors import InputError
from regdiag.inputs.arrow import is_text, matches
from regdiag.inputs.table import Table
from regdiag.inputs.text.cells import SAMPLE, sample
from regdiag.inputs.text.numbers import decimal_mark_in

MOST_NOTES = 5
EITHER_MARK = r"^-?\d{1,3}(?:[.,]\d{3})?$"


def with_decimal_mark(table: Table, names: list[str]) -> Table:
    """These columns settle how 1.234 is read throughout. No other column does: it may hold versions or lists."""
    mark = decimal_mark_in(filter(is_text, (table.raw(name)[:SAMPLE] for name in names)))
    return replace(table, spelling=replace(table.spelling, usual_mark=mark))


def check_one_spelling(table: Table, names: list[str], written: list[str]) -> None:
    """Refuse a column that is a hundred or a thousand times another only because of how the two are written."""
    texts = {name: sample(table.head(name)) for name in written}
    signed = {name for name, cells in texts.items() if matches(cells, "%").any()}
    is_guessed = not table.spelling.decimal and (table.spelling.usual_mark == "," or not table.spelling.trust_dots)
    doubtful = {name for name, cells in texts.items() if is_guessed and matches(cells, EITHER_MARK).all()}
    for large, small in permutations(names, 2) if signed or doubtful else ():
        sizes = np.abs([table.amounts(large), table.amounts(small)])
        more, less = sizes[:, np.isfinite(sizes).all(axis=0)].sum(axis=1)
        if large in signed and small not in signed and more > 10 * less:
            fact = f'Column "{large}" of {table.source} holds percentages, and "{small}" seems to hold fractions.'
            raise InputError(f"{fact} Write them both one way.")
        if small in doubtful and 300 * less < more < 3000 * less:
            fact = f'Column "{small}" of {table.source} seems to separate thousands with the decimal mark of "{large}".'
            raise InputError(f"{fact} Write them both one way, or confirm the mark with --decimal.")


def without_notes(table: Table) -> tuple[Table, int]:
    """The table without its last lines that hold a sentence in their first cell and nothing else, and their number."""
    length = table.length
    while length > max(table.length - MOST_NOTES, 1):
        first, *rest = (table.cells(name, length - 1)[0] for name in table.names)
        if any(rest) or not (first.startswith(("#", "*")) or (" " in first and any(map(str.isalpha, first)))):
            break
        length -= 1
    return table.take(np.arange(length)), table.length - length
