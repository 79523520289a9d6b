"""Plausible predictions that have nothing to do with their rows."""

import numpy as np
from scipy.special import chdtrc

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, bonferroni, correlation, fraction, ranks, ratio, standardised, winsorised


def find(errors: Errors, sample: Sample) -> Fault | None:
    actual, predicted = winsorised(sample.rows.actual), winsorised(sample.rows.predicted)
    promised = min(fraction(predicted.std(), actual.std()), 1)
    related, noise = correlation(actual, predicted), 1 / np.sqrt(sample.size)
    falls_short = promised - related >= thresholds.SHORTFALL * noise and related <= promised / 3
    if promised < thresholds.LEAST_PROMISED or not falls_short:
        return None
    strongest = max(abs(related), abs(correlation(ranks(actual), ranks(predicted))))
    if strongest > max(thresholds.NEAR_ZERO * noise, thresholds.NO_CORRELATION):
        return None
    # A model without skill is unrelated to the actuals too, but then both still follow the other columns.
    if _follows_columns(actual, sample) and _follows_columns(predicted, sample):
        return None
    facts = {"related": related, "promised": promised}
    return Fault(Finding("misaligned_rows", facts, figures.actual_by_prediction(sample.rows)), None)


def _follows_columns(values: Floats, sample: Sample) -> bool:
    columns, values = sample.columns, standardised(ranks(values))
    groups = [one.codes for one in columns.groupings] + [bins.codes for bins in columns.bins.values()]
    for codes in groups:
        counts = np.bincount(codes)
        between = ratio(sums(codes, values) ** 2, counts).sum()
        p_value = chdtrc(max(np.count_nonzero(counts) - 1, 1), between)
        if bonferroni(p_value, len(groups)) < thresholds.FOLLOWS_BY_CHANCE:
            return True
    return False
