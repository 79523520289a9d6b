"""Rows without a time whose errors stand out. The rest of the search follows time, and so cannot see them."""

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Finding, Price
from regdiag.causes.residual_state import Errors
from regdiag.data.category import MISSING
from regdiag.record.schema import Condition
from regdiag.stats.groups import sums
from regdiag.stats.numeric import fraction, ratio


def find(errors: Errors) -> Finding | None:
    rows, name = errors.rows, errors.rows.timeline.name
    undated = np.arange(len(rows)) >= rows.timeline.dated
    levels, scores = errors.by(undated, 2), errors.scores(undated, 2)
    (usual, theirs), count = ratio(sums(undated.astype(np.intp), errors.losses, 2), levels.mass), int(levels.rows[1])
    times = max(thresholds.UNDATED_RATIO**2, 1 + thresholds.UNDATED_CHANCE / np.sqrt(count))
    if theirs <= usual * times or count == len(rows):
        return None
    excess = fraction((theirs - usual) * levels.mass[1], errors.whole)
    if excess < thresholds.LEAST_EXCESS or count < rows.smallest_group:
        return None
    facts = {"rows": count, "theirs": scores[1], "rest": scores[0], "mean": levels.mean[1]}
    plot, place = figures.scores_by(name, ["present", MISSING], scores, rows), Condition(column=name, levels=(MISSING,))
    kind = "segment_bias" if levels.mean[1] ** 2 > levels.square[1] / 2 else "segment_noise"
    return Finding("undated_rows", facts, plot, (name,), (place,), price=Price.of_rows(errors, undated), kind=kind)
