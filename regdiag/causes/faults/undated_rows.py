"""Rows without a time whose errors stand out. The rest of the search follows time, and so cannot see them."""

import numpy as np

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Finding, price_of_rows, rows_and_share
from regdiag.causes.residual_state import Errors
from regdiag.data.rows import MISSING, Predictions
from regdiag.record.schema import Condition, Hypothesis
from regdiag.stats.numeric import fraction

# Their RMSE must be this many times that of the rest, and their extra error this much of the whole.
LEAST_RATIO, LEAST_EXCESS = 1.5, 0.04
# In few rows a variance is off by this many times 1/√rows now and then, when tails are heavy.
CHANCE_SCATTER = 8


def find(rows: Predictions) -> Finding | None:
    if rows.time is None or rows.time.known is None or rows.time.known.all():
        return None
    errors, name, undated = Errors.of(rows), rows.time.name, ~rows.time.known
    levels = errors.by(undated.astype(np.int8), 2)
    (usual, theirs), count = levels.square, int(levels.rows[1])
    if theirs <= usual * max(LEAST_RATIO**2, 1 + CHANCE_SCATTER / np.sqrt(count)):
        return None
    excess = fraction((theirs - usual) * levels.mass[1], errors.whole)
    if excess < LEAST_EXCESS or count < rows.smallest_group:
        return None
    hypothesis = Hypothesis(
        kind="segment_bias" if levels.mean[1] ** 2 > theirs / 2 else "segment_noise",
        title=f"Something may be wrong with the rows where {name} is missing",
        columns=(name,),
        where=f"{name} = {MISSING}",
        conditions=(Condition(column=name, levels=(MISSING,)),),
        evidence=f"In the {rows_and_share(count, errors)} without a time, RMSE is {errors.amount(theirs**0.5)} and"
        f" predictions run {errors.offset(levels.mean[1])}. In the rest RMSE is {errors.amount(usual**0.5)}.",
        verify=f"Find out why {name} is missing there, and whether the model's inputs are missing too.",
        fix="Mend the join or the feed that lost it, and score those rows again.",
        **price_of_rows(errors, undated),
    )
    caption, label = f"Errors are far larger where {name} is missing.", words.labelled("RMSE", rows.unit)
    plot = figures.bars(f"RMSE by {name}", caption, name, ["present", MISSING], label, np.sqrt(levels.square))
    return Finding(hypothesis, plot)
