"""One default value standing in for the predictions of unrelated rows."""

import numpy as np

from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding, price_of_rows, rows_and_share
from regdiag.causes.places import MOST, narrow_places
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Floats, Mask, fraction, ranks, winsorised

VALUES_TRIED = 12
# A tree's leaf is about as accurate as its neighbours. A default has this many times their squared error...
WORSE = 2.0
# ...by this many standard errors, or a few fewer when no other value repeats half as often.
SURE, SURE_IF_ALONE = 3.5, 2.0
# The actuals behind a default vary much as all actuals do, and often lie on both sides of it.
LEAST_VARIANCE = 0.3
NEIGHBOURS = 100


def find(errors: Errors, sample: Sample) -> Fault | None:
    values, counts = sample.predicted_counts
    fewest = 2 * sample.columns.fewest
    commonest = [i for i in np.argsort(-counts, kind="stable")[:VALUES_TRIED] if fewest <= counts[i] <= sample.size / 2]
    for i in commonest:
        pile = sample.rows.predicted == values[i]
        alone = np.count_nonzero(counts > counts[i] / 2) == 1
        if not _is_worse(sample, pile, float(values[i]), SURE_IF_ALONE if alone else SURE):
            continue
        if values[i] in (values[0], values[-1]) and _is_cap(sample, pile):
            continue
        # Rows that are alike get one prediction honestly.
        narrow = list(narrow_places(sample.rows.take(pile), sample.rows))
        # A level in which every row gets the value, while other values hardly repeat, is where the default is used.
        filled = [place.name for place in narrow if place.name and alone and pile[place.inside].mean() >= MOST]
        if filled or not narrow:
            return _fault(errors, sample, float(values[i]), filled[0] if filled else None)
    return None


def _is_worse(sample: Sample, pile: Mask, value: float, sure: float) -> bool:
    rows, count = sample.rows, int(np.count_nonzero(pile))
    distance = np.abs(rows.predicted[~pile] - value)
    nearest = min(max(count, NEIGHBOURS), len(distance)) - 1
    squares = winsorised(sample.residual**2, tail=0.002)
    inside, beside = squares[pile], squares[~pile][distance <= np.partition(distance, nearest)[nearest]]
    extra = float(inside.mean() - beside.mean())
    actual = winsorised(rows.actual)
    return bool(
        inside.mean() >= WORSE * beside.mean()
        and max(_apart(inside, beside), _apart(*np.split(ranks(np.append(inside, beside)), [count]))) > sure
        and fraction(extra * count, squares.sum()) >= LEAST_SHARE
        and actual[pile].var() >= LEAST_VARIANCE * actual.var()
        # The other rows must be predicted with some skill, or the fault is wider than this value.
        and winsorised(squares[~pile]).mean() < actual.var()
    )


def _apart(first: Floats, second: Floats) -> float:
    """By how many standard errors the first mean exceeds the second."""
    return fraction(first.mean() - second.mean(), np.sqrt(first.var() / len(first) + second.var() / len(second)))


def _is_cap(sample: Sample, pile: Mask) -> bool:
    """Whether the actuals lie beyond this highest or lowest prediction, rather than among the other rows'."""
    actual, predicted = sample.rows.actual, sample.rows.predicted
    return bool(abs(actual[pile].mean() - actual[~pile].mean()) > abs(predicted[pile][0] - actual[~pile].mean()) / 2)


def _fault(errors: Errors, sample: Sample, value: float, place: str | None) -> Fault:
    inside = (errors.rows.predicted == value) & errors.kept
    levels, left = errors.by(inside.astype(np.int8)), errors.without(inside)
    rows, shown = rows_and_share(levels.rows[1], errors), sample.value(value)
    hypothesis = Hypothesis(
        kind="fallback_prediction",
        title=f"A default of {shown} may stand in for the prediction in {rows}",
        where=f"prediction = {shown}" + (f", where {place}" if place else ""),
        at=value,
        evidence=f"{rows} are all predicted as {sample.exactly(value)}, whatever their actual. Their RMSE is "
        f"{errors.amount(levels.square[1] ** 0.5)}, against {errors.amount(left.rmse)} for the rest."
        + (f" They are the rows where {place}." if place else ""),
        verify="Score some of these rows again, and look in the serving logs for timeouts, errors or failed lookups.",
        fix="Mend what makes the model fail on them, and record a failed prediction as missing, not as a number.",
        **price_of_rows(errors, inside),
    )
    caption = f"Far more rows are predicted as {shown} than as the values near it."
    return Fault(
        Finding(hypothesis, figures.histogram("Prediction", caption, sample.rows.predicted, sample.rows, value)), left
    )
