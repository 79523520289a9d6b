"""Predictions that have nothing to do with the actuals: on the wrong rows, or without skill."""

import numpy as np
from scipy.special import chdtrc

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.variables import of_levels, of_numbers, of_time
from regdiag.stats.groups import sums
from regdiag.stats.numeric import (
    Floats,
    bonferroni,
    correlation,
    fraction,
    ranks,
    ratio,
    standardised,
    varies,
    winsorised,
)


def find(errors: Errors, sample: Sample) -> Fault | None:
    actual, predicted = winsorised(sample.rows.actual), winsorised(sample.rows.predicted)
    promised = min(fraction(predicted.std(), actual.std()), 1)
    related, noise = correlation(actual, predicted), 1 / np.sqrt(sample.size)
    strongest = max(abs(related), abs(correlation(ranks(actual), ranks(predicted))))
    if strongest > max(thresholds.NEAR_ZERO * noise, thresholds.NO_CORRELATION) or not varies(predicted):
        return None
    shortfall = (promised - related) / noise
    is_lost = shortfall >= thresholds.SHORTFALL and promised >= max(thresholds.LEAST_PROMISED, 3 * related)
    # Rare events are hard to foresee, so there only a model that claims more than it gives has no skill.
    is_futile = sample.rows.claim.shape is None and related + 2 * noise < thresholds.NO_USE
    if not (is_lost or is_futile or shortfall >= thresholds.CLAIMS_MORE) or sample.size < thresholds.FEWEST_FOR_SKILL:
        return None
    facts, plot = {"related": related, "promised": promised}, figures.actual_by_prediction(sample.rows)
    has_order, has_cause = (_follows_columns(values, sample) for values in (predicted, actual))
    facts |= {
        "rows_match": has_order,
        "is_bold": promised >= thresholds.BOLD,
        "has_cause": has_cause,
        "has_columns": bool(sample.columns.scores),
    }
    # A model fitted to noise seldom varies as much as the actuals do, and one on the wrong rows usually does.
    if is_lost and ((has_cause and not has_order) or (not has_cause and promised >= thresholds.TOO_BOLD_FOR_NOISE)):
        return Fault(Finding("misaligned_rows", facts, plot), None)
    if has_cause or strongest > max(thresholds.NO_SKILL_SURE * noise, thresholds.NO_CORRELATION):
        return None
    # The prediction's own variation is then all error, which would return as a slope and under each of its inputs.
    line = errors.rows.predicted - errors.mean(errors.rows.predicted)
    left = errors.minus(-line)
    facts["flat"] = left.minus(left.mean(left.residual)).rms
    return Fault(Finding("no_skill", facts | {"before": errors.rms}, plot), errors.absorbing(-line))


def _follows_columns(values: Floats, sample: Sample) -> bool:
    columns, values = sample.columns, standardised(ranks(values))
    groups = [one.codes for one in (*of_numbers(columns), *of_levels(columns), *of_time(columns))]
    for codes in groups:
        counts = np.bincount(codes)
        between = ratio(sums(codes, values) ** 2, counts).sum()
        p_value = chdtrc(max(np.count_nonzero(counts) - 1, 1), between)
        if bonferroni(p_value, len(groups)) < thresholds.FOLLOWS_BY_CHANCE:
            return True
    return False
