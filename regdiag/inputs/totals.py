"""Totals and notes in a table, which are not data. A total is known by its values: a label only says where to look."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from regdiag.errors import InputError
from regdiag.inputs.table import Table
from regdiag.inputs.text import CellError, is_text, matches
from regdiag.predictions import Floats, Mask

WORD = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt\w*|\w*ergebnis|totaal|totale|итого|всего|合计|总计|合計|합계"
# Labels that mean nothing else, and labels that a shop could have too.
SUMMARY = rf"(?i)^\s*(?:{WORD}|average|avg|mean|overall|all):?\s*$"
MAYBE_SUMMARY = rf"(?i)^\s*(?:(?:.* )?(?:{WORD})(?: .*)?|average|avg|mean|overall|all(?: .*)?):?\s*$"
FOOT = 6
# Totals are often rounded, or summed before the rows were. The less else marks a row out, the closer it must come.
ROUNDING, CLOSE, EXACT = 2e-3, 1e-4, 1e-7
# A row called a total that comes this near the sum of all others is one, if out of date.
STALE = 0.1
# Fewer rows than this add up to one another by chance.
FEWEST_SUMMED = 4
# A row called a total that is this many times any other row is no ordinary row, even if it does not add up.
TOWERING = 3


def without_notes(table: Table) -> tuple[Table, int]:
    """The table without its last lines that hold a sentence in their first cell and nothing else, and their number."""
    length = table.length
    while table.lines is not None and length > max(table.length - FOOT + 1, 1):
        first, *rest = (table.cell(name, length - 1) for name in table.names)
        if any(rest) or not (first.startswith(("#", "*")) or (" " in first and any(map(str.isalpha, first)))):
            break
        length -= 1
    return table.take(np.arange(length)), table.length - length


def without_totals(table: Table, measures: Sequence[str]) -> tuple[Table, int]:
    """The table without the rows that sum up the others in each of these columns, and their number."""
    length = table.length
    while table.length > 1:
        values = np.array([_numbers(table, name) for name in measures])
        totals = next((rows for rows in _totals(table, values) if rows.any()), None)
        if totals is None:
            break
        table = table.take(np.flatnonzero(~totals))
    return table, length - table.length


def _totals(table: Table, values: Floats) -> Iterator[Mask]:
    whole = np.nansum(values, axis=1, keepdims=True)
    largest, halfway, middling = (
        int(np.argmin(np.nan_to_num(distance, nan=np.inf)))
        for distance in (-abs(values[0]), abs(values[0] - whole[0] / 2), abs(values - whole / table.length).sum(axis=0))
    )
    yield _grand_total(values, largest)
    yield from (_grand_total(values, row) for row in (0, table.length - 1))
    texts = _text_columns(table)
    likely = {largest, halfway, middling, 0, *range(table.length)[-FOOT:]}
    labelled = [name for name in texts if any(re.search(MAYBE_SUMMARY, table.cell(name, row)) for row in likely)]
    for name in labelled:
        is_plain = matches(table.raw(name), SUMMARY)
        yield from (_labelled(values, rows, is_plain) for rows in (is_plain, matches(table.raw(name), MAYBE_SUMMARY)))
    yield from (_level_of_subtotals(table, name, values, largest) for name in texts if table.kind(name) == "text")
    yield from (_running_subtotals(values[:, ::step])[::step] for step in (1, -1))
    for name in labelled:
        _refuse_a_wrong_total(table, name, abs(values[0]))


def _agree(totals: Floats, sums: Floats, tolerance: float) -> Mask:
    """For each column of totals, whether its actual matches, and its prediction if it has one."""
    close = (np.abs(totals - sums) <= tolerance * np.abs(sums)) & (sums != 0)
    return np.asarray(close[0] & (close | np.isnan(totals)).all(axis=0))


def _grand_total(values: Floats, row: int) -> Mask:
    total = values[:, [row]]
    sums, found = np.nansum(values, axis=1, keepdims=True) - total, np.zeros(values.shape[1], bool)
    if _agree(total, sums, ROUNDING)[0]:
        others = np.nan_to_num(np.abs(np.delete(values[0], row)))
        is_sure = abs(total[0, 0]) >= 2 * others.max() or _agree(total, sums, CLOSE)[0]
        found[row] = is_sure and np.count_nonzero(others) >= FEWEST_SUMMED and not (others == abs(total[0, 0])).any()
    return found


def _labelled(values: Floats, marked: Mask, is_plain: Mask) -> Mask:
    """The marked rows that are the others' sum or mean; or all of them, if they add up to it, once or twice."""
    rest, totals, found = values[:, ~marked], values[:, marked], np.zeros(len(marked), bool)
    if not 0 < marked.sum() <= max(len(marked) // 3, 1):
        return found
    whole = np.nansum(rest, axis=1, keepdims=True)
    mean = whole / np.maximum(np.isfinite(rest).sum(axis=1, keepdims=True), 1)
    is_stale = is_plain[marked] & (marked.sum() <= FOOT < rest.shape[1]) & _agree(totals, whole, STALE)
    is_empty = is_plain[marked] & np.isnan(totals).all(axis=0)
    single = _agree(totals, whole, ROUNDING) | is_stale | is_empty | is_plain[marked] & _agree(totals, mean, ROUNDING)
    parts = np.nansum(totals[:, ~single], axis=1, keepdims=True)
    found[marked] = single | any(_agree(parts, times * whole, ROUNDING)[0] for times in (1, 2))
    return found


def _level_of_subtotals(table: Table, name: str, values: Floats, largest: int) -> Mask:
    """The rows that share the largest row's cell, such as the blank of SQL's ROLLUP, if they add up exactly."""
    codes = table.coded(name)[0]
    marked: Mask = codes == codes[largest]
    if not 1 < marked.sum() <= len(codes) // 3:
        return marked & False
    parts = np.nansum(values[:, marked], axis=1, keepdims=True)
    whole = np.nansum(values, axis=1, keepdims=True) - parts
    return marked & any(_agree(parts, times * whole, EXACT)[0] for times in (1, 2, 3))


def _running_subtotals(values: Floats) -> Mask:
    """Rows that each sum up the run of rows above them, if such runs make up the table, but for a last total."""
    found = np.zeros(values.shape[1], bool)
    running = np.nancumsum(values[0])
    first = np.flatnonzero(np.abs(running - 2 * values[0]) < ROUNDING * np.abs(values[0]))
    if not _agree(
        values[:, first], np.nancumsum(values[:, : first.max(initial=0) + 1], 1)[:, first] / 2, ROUNDING
    ).any():
        return found
    sums = [0.0] * len(values)
    for row, cells in enumerate(np.nan_to_num(values).T.tolist()):
        found[row] = all(abs(cell - part) < ROUNDING * abs(cell) for cell, part in zip(cells, sums, strict=True))
        sums = [0.0 if found[row] else cell + part for cell, part in zip(cells, sums, strict=True)]
    # Rows that a join doubled would pass for subtotals of one row each.
    return found & (found[-2:].any() and 2 <= found.sum() <= np.count_nonzero(np.nan_to_num(values[0])) // 3)


def _refuse_a_wrong_total(table: Table, name: str, sizes: Floats) -> None:
    marked = matches(table.raw(name), SUMMARY)
    towering = marked & (sizes > TOWERING * np.fmax.reduce(sizes[~marked], initial=0))
    if towering.any() and marked.sum() <= FOOT < len(marked):
        raise InputError(
            f"A row of {table.source} looks like a total ({table.place(name, int(np.argmax(towering)))}), but is not"
            " the sum of the others. Delete it or, if it should be scored, rename it."
        )


def _text_columns(table: Table) -> list[str]:
    """From a file that is read column by column, only those that may be in use."""
    settings, names = table.settings, list(table.names)
    if table.peek and settings.features is not None and settings.segments is not None:
        segments = (part for segment in settings.named_segments for part in (segment, *segment.split(":")))
        used = {
            table.find(name)
            for name in (*settings.features, *segments, *settings.entity, settings.id, settings.time)
            if name
        }
        names = [name for name in names if name in used]
    ignored = {table.find(name) for name in settings.ignore} if table.peek else set()
    return [name for name in names if name not in ignored and is_text(table.head(name))]


def _numbers(table: Table, name: str) -> Floats:
    try:
        values = table.amounts(name)
    except CellError:  # Reported when the column is read for scoring.
        return np.full(table.length, np.nan)
    return np.where(np.abs(values) < 1e100, values, np.nan)
