"""Totals in a table, which are not data. A total is known by its values: a label only says where to look."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdiag.data.resolved import Resolved
from regdiag.data.timeline import DAY
from regdiag.errors import InputError
from regdiag.inputs.arrow import CellError, is_blank, is_text, matches
from regdiag.inputs.table import Table
from regdiag.inputs.text.targets import with_decimal_mark, without_notes
from regdiag.stats.numeric import Floats, Mask
from regdiag.units import seconds_in

WORD = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt\w*|\w*ergebnis|totaal|totale|итого|всего|合计|总计|合計|합계"
AVERAGE = "average|avg|mean|median"
# Labels that mean little else, and labels that a shop could have too.
SUMMARY = rf"(?i)^\s*(?:{WORD}|(?:grand )?(?:{AVERAGE})|overall|all):?\s*$"
MAYBE_SUMMARY = rf"(?i)^\s*(?:(?:.* )?(?:{WORD})(?: .*)?|(?:.* )?(?:{AVERAGE})|overall|all(?: .*)?):?\s*$"
FOOT = 6
# Totals are often rounded, or summed before the rows were. The less else marks a row out, the closer it must come.
ROUNDING, CLOSE, EXACT = 2e-3, 1e-4, 1e-7
# A row called a total that comes this near the sum of all others is one, if out of date.
STALE = 0.1
# An average lies within this share of the values' spread from their own. A rating of "Average" rarely does.
CENTRAL = 0.01
# A CUBE over four keys holds each row this many times.
MOST_COPIES = 16
# Fewer rows than this add up to one another by chance.
FEWEST_SUMMED = 4
# A row called a total that is this many times any other row is no ordinary row, even if it does not add up.
TOWERING = 3


def data_rows(table: Table, targets: list[str], settings: Resolved) -> tuple[Table, dict[str, int]]:
    """The table, ready to give these columns on the target's scale, without its totals and notes; and their numbers."""
    table, notes = replace(table, time_unit=seconds_in(settings.unit) or DAY), 0
    if table.lines is not None:
        table, notes = without_notes(table)
        table = table if table.spelling.usual_mark else with_decimal_mark(table, targets)
    table, totals = _without_totals(table, targets[:2], settings)
    return table, {what: rows for what, rows in (("totals", totals), ("notes under the table", notes)) if rows}


def _without_totals(table: Table, measures: Sequence[str], settings: Resolved) -> tuple[Table, int]:
    """The table without the rows that sum up the others in each of these columns, and their number."""
    length = table.length
    is_asked_for = any(re.search(MAYBE_SUMMARY, value) for values in settings.where.values() for value in values)
    while table.length > 1 and not is_asked_for:
        values = np.array([_numbers(table, name) for name in measures])
        totals = next((rows for rows in _totals(table, values, settings) if rows.any()), None)
        if totals is None:
            break
        table = table.take(np.flatnonzero(~totals))
    return table, length - table.length


def _totals(table: Table, values: Floats, settings: Resolved) -> Iterator[Mask]:
    whole = np.nansum(values, axis=1, keepdims=True)
    distances = -abs(values[0]), abs(values[0] - whole[0] / 2), abs(values - whole / table.length).sum(axis=0)
    largest, halfway, middling = (int(np.argmin(np.nan_to_num(distance, nan=np.inf))) for distance in distances)
    yield _grand_total(values, largest)
    yield from (_grand_total(values, row) for row in (0, table.length - 1))
    in_use = _columns_in_use(table, settings)
    yield from _rolled_up(table, in_use, values, largest)
    texts = [name for name in in_use if is_text(table.head(name))]
    likely = {largest, halfway, middling, 0, *range(table.length)[-FOOT:]}
    labelled = [name for name in texts if any(re.search(MAYBE_SUMMARY, cell) for cell in table.cells(name, *likely))]
    for name in labelled:
        is_plain, may_be = (matches(table.raw(name), pattern) for pattern in (SUMMARY, MAYBE_SUMMARY))
        yield from (_labelled(values, rows, is_plain) for rows in (is_plain, may_be))
        yield from (_labelled_runs(values[:, ::step], may_be[::step])[::step] for step in (1, -1))
    keys = (name for name in texts if table.kind(name) == "text" and name != settings.id)
    yield from (_level_of_subtotals(table, name, values, largest) for name in keys)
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


def _is_average(totals: Floats, rest: Floats) -> Mask:
    """For each column of totals, whether it is the mean or the median of the rest."""
    if not (rest := rest[:, np.isfinite(rest).all(axis=0)]).size:
        return np.zeros(totals.shape[1], bool)
    reach = CENTRAL * rest.std(axis=1, keepdims=True)
    centres = (centre(rest, axis=1, keepdims=True) for centre in (np.mean, np.median))
    return np.asarray(np.any([(np.abs(totals - centre) < reach).all(axis=0) for centre in centres], axis=0))


def _labelled(values: Floats, marked: Mask, is_plain: Mask) -> Mask:
    """The marked rows that sum up the others; or all of them, if they add up to the others, once or twice."""
    rest, totals, found = values[:, ~marked], values[:, marked], np.zeros(len(marked), bool)
    if not 0 < marked.sum() <= max(len(marked) // 3, 1):
        return found
    whole = np.nansum(rest, axis=1, keepdims=True)
    single = _agree(totals, whole, ROUNDING)
    if marked.sum() <= FOOT < rest.shape[1]:
        # A formula that no spreadsheet has worked out yet is empty or 0.
        is_formula = (np.nan_to_num(totals) == 0).all(axis=0)
        single |= is_plain[marked] & (_agree(totals, whole, STALE) | _is_average(totals, rest) | is_formula)
    parts = np.nansum(totals[:, ~single], axis=1, keepdims=True)
    # The total of a hierarchy has its own forecast, so only its actuals add up.
    adds_up = any(_agree(parts, times * whole, ROUNDING)[0] for times in (1, 2))
    found[marked] = single | adds_up | (is_plain[marked].all() and _agree(parts[:1], whole[:1], EXACT)[0])
    return found


def _labelled_runs(values: Floats, marked: Mask) -> Mask:
    """The marked rows that sum up the rows just above them, if all do but for a last total."""
    found, ends = np.zeros(len(marked), bool), np.flatnonzero(marked)
    for start, end in zip(np.append(0, ends[:-1] + 1), ends, strict=True):
        if end - start > 1:
            run, total = values[:, start:end], values[:, [end]]
            sums = np.nancumsum(run[:, ::-1], axis=1)[:, 1:]
            found[end] = (np.abs(sums - total) < CLOSE * np.abs(total)).all(axis=0).any() or _is_average(total, run)[0]
    return found & bool(found.sum() >= max(len(ends) - 1, 1))


def _rolled_up(table: Table, names: list[str], values: Floats, largest: int) -> Iterator[Mask]:
    """SQL's ROLLUP and CUBE leave keys blank. Their grand total is the sum of the rows with no such blank."""
    total = values[:, [largest]]
    if _agree(total * np.arange(3, MOST_COPIES + 1), np.nansum(values, axis=1, keepdims=True), CLOSE).any():
        blanks = [is_blank(table.raw(name)) for name in names if table.cells(name, largest) == [""]]
        for marked in (np.any(blanks, axis=0), *blanks) if blanks else ():
            yield marked & _agree(total, np.nansum(values[:, ~marked], axis=1, keepdims=True), CLOSE)[0]


def _level_of_subtotals(table: Table, name: str, values: Floats, largest: int) -> Mask:
    """The rows that share the largest row's cell, such as the blank of a subtotal, if they add up exactly."""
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
    halves = np.nancumsum(values[:, : first.max(initial=0) + 1], 1)[:, first] / 2
    if not _agree(values[:, first], halves, ROUNDING).any():
        return found
    sums, furthest = [0.0] * len(values), np.inf if (values < 0).any() else 2 * np.nanmax(values)
    for row, cells in enumerate(map(np.ndarray.tolist, np.nan_to_num(values).T)):
        found[row] = all(abs(cell - part) < ROUNDING * abs(cell) for cell, part in zip(cells, sums, strict=True))
        if max(map(abs, sums)) > furthest:  # No later row can be this run's sum.
            return np.zeros_like(found)
        sums = [0.0 if found[row] else cell + part for cell, part in zip(cells, sums, strict=True)]
    # Rows that a join doubled would pass for subtotals of one row each.
    return found & (found[-2:].any() and 2 <= found.sum() <= np.count_nonzero(np.nan_to_num(values[0])) // 3)


def _refuse_a_wrong_total(table: Table, name: str, sizes: Floats) -> None:
    marked = matches(table.raw(name), SUMMARY)
    towering = marked & (sizes > TOWERING * np.fmax.reduce(sizes[~marked], initial=0))
    if towering.any() and marked.sum() <= FOOT < len(marked):
        fact = f"A row of {table.source} looks like a total ({table.place(name, int(np.argmax(towering)))})"
        raise InputError(f"{fact}, but is not the sum of the others. Delete it or, if it should be scored, rename it.")


def _columns_in_use(table: Table, settings: Resolved) -> list[str]:
    """From a file that is read column by column, only those that may be in use."""
    names = list(table.names)
    if table.peek and settings.features is not None and settings.segments is not None:
        segments = (part for segment in settings.named_segments for part in (segment, *segment.split(":")))
        typed = filter(None, (*settings.features, *segments, *settings.entity, settings.id, settings.time))
        used = set(map(table.find, typed))
        names = [name for name in names if name in used]
    ignored = {table.find(name) for name in settings.ignore} if table.peek else set()
    return [name for name in names if name not in ignored]


def _numbers(table: Table, name: str) -> Floats:
    try:
        values = table.amounts(name)
    except CellError:  # Reported when the column is read for scoring.
        return np.full(table.length, np.nan)
    return np.where(np.abs(values) < 1e100, values, np.nan)
