"""Does any value lie outside the possible range? Such rows are counted and listed, never clipped."""

import numpy as np

from regdiag import words
from regdiag.checks.subject import Subject
from regdiag.checks.verdicts import not_run
from regdiag.metrics.residuals import listed_rows
from regdiag.metrics.survey import LISTED_ROWS
from regdiag.record.schema import Check, RowList
from regdiag.stats.summaries import largest


def bounds(subject: Subject) -> Check:
    if subject.settings.bounds is None:
        return not_run("no --bounds are given")
    rows, (low, high) = subject.rows, subject.settings.bounds
    predicted, actual = (
        np.abs(values - np.clip(values, -np.inf if low is None else low, high))
        for values in (rows.predicted, rows.actual)
    )
    limits = [
        f"{side} {words.with_unit(words.plain(end, 15), rows.unit)}"
        for side, end in (("below", low), ("above", high))
        if end is not None
    ]
    beyond = " or ".join(limits) or "out of bounds"
    counts = {"prediction": int(np.count_nonzero(predicted)), "actual": int(np.count_nonzero(actual))}
    if not any(counts.values()):
        return Check(verdict="pass", summary=f"No prediction or actual lies {beyond}.", size=0)
    outside = np.maximum(predicted, actual)
    found = words.listing(words.count(count, noun) for noun, count in counts.items() if count)
    return Check(
        # An impossible actual is a fault of the data, not of the model.
        verdict="fail" if counts["prediction"] else "warn",
        summary=f"{found} {'lies' if sum(counts.values()) == 1 else 'lie'} {beyond}.",
        size=np.count_nonzero(outside) / len(rows),
        rows=RowList(count=int(np.count_nonzero(outside)), worst=listed_rows(rows, largest(outside, LISTED_ROWS))),
    )
