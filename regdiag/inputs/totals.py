"""Totals and notes under a table, which are not data."""

import numpy as np

from regdiag.inputs.table import Table
from regdiag.inputs.text import CellError, is_text, matches
from regdiag.predictions import Floats, Mask

TOTAL = (
    r"(?i)^\s*(?:(?:.* )?(?:sub-? ?)?totals?(?: .*)?|sum|summe|gesamt|average|mean|all(?: .*)?|overall|合计|总计):?\s*$"
)
FOOT = 6
# Totals are often rounded, or summed before the rows were.
ROUNDING = 0.002
# A row called a total that comes this near the sum of all others is one, if out of date.
STALE = 0.1


def without_footer(table: Table, actual: str, predicted: str) -> tuple[Table, dict[str, int]]:
    """The table without its totals and notes, and how many of each there were."""
    notes = _notes(table)
    body = table.take(np.flatnonzero(~notes))
    totals = np.zeros(table.length, bool)
    totals[~notes] = _labelled_totals(body, (actual, predicted))
    if not totals.any():
        totals[~notes] = _unlabelled_total(body, actual, predicted)
    found = {"totals": totals, "notes under the table": notes}
    return table.take(np.flatnonzero(~totals & ~notes)), {
        what: int(rows.sum()) for what, rows in found.items() if rows.any()
    }


def _notes(table: Table) -> Mask:
    """The last lines, if they hold a sentence in their first cell and nothing else."""
    notes = np.zeros(table.length, bool)
    if table.lines is None or not is_text(table.raw(table.names[0])):
        return notes
    for row in range(table.length - 1, max(table.length - FOOT, 0), -1):
        first, *rest = (str(table.raw(name)[row].as_py() or "").strip() for name in table.names)
        if any(rest) or not (first.startswith(("#", "*")) or (" " in first and any(map(str.isalpha, first)))):
            break
        notes[row] = True
    return notes


def _labelled_totals(table: Table, measures: tuple[str, str]) -> Mask:
    """A few rows called a total that do sum up the rest, or whose label stands among numbers or dates."""
    for name in _labelled_columns(table):
        text = table.raw(name)
        if not any(matches(end, TOTAL).any() for end in (text[-FOOT:], text[:1])):
            continue
        marked = matches(text, TOTAL)
        if marked.sum() > max(table.length // 3, 1) or marked.all():
            continue
        totals, rest = (table.take(np.flatnonzero(rows)) for rows in (marked, ~marked))
        if rest.kind(name) in ("numbers", "dates") and totals.length <= FOOT:
            return marked
        if all(_sum_up(_numbers(totals, measure), _numbers(rest, measure)) for measure in measures):
            return marked
    return np.zeros(table.length, bool)


def _labelled_columns(table: Table) -> list[str]:
    """The columns of text. From a file that is read column by column, only those that may be in use."""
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


def _sum_up(totals: Floats, values: Floats) -> bool:
    """Whether each is the values' sum or mean, or they add up to the sum: twice, with subtotals and a grand total."""
    whole = np.nansum(values)
    summaries = [whole, whole / max(np.isfinite(values).sum(), 1)]
    if (np.isclose(totals[:, None], summaries, rtol=ROUNDING, atol=0).any(axis=1) | np.isnan(totals)).all():
        return True
    slack = STALE if len(totals) <= FOOT and len(values) >= 5 * len(totals) else ROUNDING
    return bool(np.isclose(np.nansum(totals), [whole, 2 * whole], rtol=slack, atol=0).any())


def _unlabelled_total(table: Table, actual: str, predicted: str) -> Mask:
    """The last row, if its actual and its prediction are both the sums of those above."""
    last: Mask = np.arange(table.length) == table.length - 1
    for name in (actual, predicted):
        values = _numbers(table, name)
        above, total = values[:-1], float(np.nansum(values[:-1]))
        if np.count_nonzero(above) < 4 or not total or not np.isclose(values[-1], total, rtol=ROUNDING / 20, atol=0):
            return np.zeros(table.length, bool)
    return last


def _numbers(table: Table, name: str) -> Floats:
    try:
        values = table.numbers(name)
    except CellError:  # Reported when the column is read for scoring.
        return np.full(table.length, np.nan)
    return np.where(np.abs(values) < 1e100, values, np.nan)
