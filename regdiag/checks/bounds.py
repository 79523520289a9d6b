"""Does any value lie outside the possible range? Such rows are counted and listed, never clipped."""

import numpy as np

from regdiag import words
from regdiag.checks.subject import Subject, not_run
from regdiag.metrics.residuals import listed_rows
from regdiag.metrics.survey import LISTED_ROWS
from regdiag.record.schema import Check, RowList, Verdict
from regdiag.stats.summaries import largest


def bounds(subject: Subject) -> Check:
    if (family := subject.rows.claim.family) and (count := subject.rows.claim.impossible):
        impossible = family.cannot_predict(subject.rows.actual, subject.rows.predicted)
        positions = largest(impossible * (1 + np.abs(subject.rows.predicted)), LISTED_ROWS)
        summary = f"The {family.title} family rules out {words.count(count, 'prediction')}."
        listed = RowList(count=count, worst=listed_rows(subject.rows, positions))
        return Check(verdict="fail", summary=summary, size=count / len(subject.rows), rows=listed)
    if subject.settings.bounds is None:
        return not_run("no --bounds are given")
    rows, (low, high) = subject.rows, subject.settings.bounds
    floor = -np.inf if low is None else low
    predicted, actual = (np.abs(values - np.clip(values, floor, high)) for values in (rows.predicted, rows.actual))
    ends = {side: end for side, end in (("below", low), ("above", high)) if end is not None}
    limits = [f"{side} {words.with_unit(words.plain(end, 15), rows.unit)}" for side, end in ends.items()]
    beyond = " or ".join(limits) or "out of bounds"
    counts = {"prediction": int(np.count_nonzero(predicted)), "actual": int(np.count_nonzero(actual))}
    if not any(counts.values()):
        return Check(verdict="pass", summary=f"No prediction or actual lies {beyond}.", size=0)
    outside = np.maximum(predicted, actual)
    found = words.listing(words.count(count, noun) for noun, count in counts.items() if count)
    listed = RowList(count=int(np.count_nonzero(outside)), worst=listed_rows(rows, largest(outside, LISTED_ROWS)))
    summary = f"{found} {'lies' if sum(counts.values()) == 1 else 'lie'} {beyond}."
    # An impossible actual is a fault of the data, not of the model.
    result: Verdict = "fail" if counts["prediction"] else "warn"
    return Check(verdict=result, summary=summary, size=listed.count / len(rows), rows=listed)
