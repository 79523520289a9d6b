"""From a cell's bins to a place with exact, round ends."""

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.corrections import numbers_of
from regdiag.causes.places import Place
from regdiag.causes.slices.cells import Cell, Cells
from regdiag.causes.variables import Variable
from regdiag.data.rows import Predictions
from regdiag.record.schema import Condition
from regdiag.stats.numeric import Floats, roundest


def exact_place(cell: Cell, cells: Cells, rows: Predictions) -> Place:
    factors, conditions = [], []
    for term in sorted(cell):
        variable, first, last = cells.terms.variables[term[0]], *term[1:]
        if variable.cuts is None:
            levels = variable.labels[first : last + 1]
            factors.append(variable.source.model_copy(update={"levels": dict.fromkeys(levels, 1.0)}))
            conditions.append(Condition(column=variable.name, levels=levels))
            continue
        wider = cells.rows(cell - {term})
        values = numbers_of(variable.source, rows)[wider]
        known = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
        low, high = _ends(variable, first, last, values[known], cells.score[wider[known]], cells)
        factors.append(variable.source.model_copy(update={"low": low, "high": high}))
        if variable.source.of == "time":
            low, high = (end if end is None else _moment(rows, end) for end in (low, high))  # type: ignore[assignment]
        conditions.append(Condition(column=variable.name, low=low, high=high))
    return Place(tuple(factors), tuple(conditions))


def _moment(rows: Predictions, value: float) -> str | float:
    return rows.timeline.exact(int(np.searchsorted(rows.timeline.values, value)))


def _ends(
    variable: Variable, first: int, last: int, ordered: Floats, score: Floats, cells: Cells
) -> tuple[float | None, float | None]:
    """Each end in turn moves to the best gap, and then to the roundest number that is nearly as good."""
    assert variable.cuts is not None
    span = np.searchsorted(ordered, np.r_[-np.inf, variable.cuts, np.inf][[first, last + 1]], side="right").tolist()
    gaps, running = np.flatnonzero(np.diff(ordered)) + 1, np.append(0, np.cumsum(score))
    ends: list[float | None] = [None, None]
    for side in (0, 1):
        if not 0 < span[side] < len(ordered):
            continue
        start, stop = (gaps, span[1]) if side == 0 else (span[0], gaps)
        evidence = cells.evidence(stop - start, running[stop] - running[start])
        span[side] = best = int(gaps[evidence.argmax()])
        near = gaps[evidence >= evidence.max() - thresholds.NEARLY_AS_GOOD]
        is_time = variable.source.of == "time"
        ends[side] = float(ordered[best - 1]) if is_time else roundest(ordered[near[0] - 1], ordered[near[-1]])
    return ends[0], ends[1]
