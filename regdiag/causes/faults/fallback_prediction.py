"""One default value standing in for the predictions of unrelated rows."""

import numpy as np

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.places import narrow_places
from regdiag.causes.residual_state import Errors, Sample
from regdiag.record.schema import Condition
from regdiag.stats.numeric import Mask, fraction, winsorised


def find(errors: Errors, sample: Sample) -> Fault | None:
    if errors.rows.has_coarse_quantiles:
        return None
    values, counts = sample.predicted_counts
    fewest = 2 * sample.columns.fewest
    tried = np.argsort(-counts, kind="stable")[: thresholds.DEFAULTS_TRIED]
    commonest = [i for i in tried if fewest <= counts[i] <= sample.size / 2]
    for i in commonest:
        pile = sample.rows.predicted == values[i]
        alone = np.count_nonzero(counts > counts[i] / 2) == 1
        sure = thresholds.SURE_IF_ALONE if alone else thresholds.DEFAULT_SURE
        if not _is_worse(sample, pile, float(values[i]), sure):
            continue
        if values[i] in (values[0], values[-1]) and _is_cap(sample, pile):
            continue
        # Rows that are alike get one prediction honestly.
        narrow = list(narrow_places(sample.rows.take(pile), sample.rows))
        # A level in which every row gets the value, while other values hardly repeat, is where the default is used.
        filled = [at for inside, at in narrow if at and alone and pile[inside].mean() >= thresholds.MOSTLY_INSIDE]
        if filled or not narrow:
            return _fault(errors, sample, float(values[i]), tuple(filled[:1]))
    return None


def _is_worse(sample: Sample, pile: Mask, value: float, sure: float) -> bool:
    rows, count = sample.rows, int(np.count_nonzero(pile))
    distance = np.abs(rows.predicted[~pile] - value)
    nearest = min(max(count, thresholds.DEFAULT_NEIGHBOURS), len(distance)) - 1
    squares = winsorised(sample.residual**2, tail=0.002)
    inside, beside = squares[pile], squares[~pile][distance <= np.partition(distance, nearest)[nearest]]
    extra = float(inside.mean() - beside.mean())
    actual = winsorised(rows.actual)
    return bool(
        inside.mean() >= thresholds.DEFAULT_WORSE * beside.mean()
        and fraction(extra, np.sqrt(inside.var() / len(inside) + beside.var() / len(beside))) > sure  # Welch's t.
        and fraction(extra * count, squares.sum()) >= thresholds.LEAST_SHARE
        and actual[pile].var() >= thresholds.DEFAULT_VARIANCE * actual.var()
        # The other rows must be predicted with some skill, or the fault is wider than this value.
        and winsorised(squares[~pile]).mean() < actual.var()
    )


def _is_cap(sample: Sample, pile: Mask) -> bool:
    """Whether the actuals lie beyond this highest or lowest prediction, rather than among the other rows'."""
    actual, predicted = sample.rows.actual, sample.rows.predicted
    return bool(abs(actual[pile].mean() - actual[~pile].mean()) > abs(predicted[pile][0] - actual[~pile].mean()) / 2)


def _fault(errors: Errors, sample: Sample, value: float, place: tuple[Condition, ...]) -> Fault:
    inside = (errors.rows.predicted == value) & errors.kept
    left, price = errors.without(inside), Price.of_rows(errors, inside)
    facts = {"rows": price.rows, "theirs": errors.scores(inside)[1], "rest": left.score()}
    plot = figures.histogram("Prediction", sample.rows.predicted, sample.rows, value)
    return Fault(Finding("fallback_prediction", facts, plot, conditions=place, at=value, price=price), left)
