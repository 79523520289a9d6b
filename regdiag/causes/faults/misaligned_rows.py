"""Plausible predictions that have nothing to do with their rows."""

import numpy as np
from scipy.special import chdtrc

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding
from regdiag.causes.residual_state import Errors, Sample
from regdiag.record.schema import Hypothesis
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, correlation, fraction, ranks, ratio, standardised, winsorised

# A calibrated model's correlation with the actuals equals its spread over theirs. Below this it promises too little.
LEAST_PROMISED = 0.2
# The correlation must fall this many standard errors short of the promise, and be within a few of zero.
SHORTFALL, NEAR_ZERO = 4.5, 3.5
# In a large table, a correlation this small is none.
NEGLIGIBLE = 0.04
# The chance that shuffled values seem to follow some column.
BY_CHANCE = 1e-4


def find(errors: Errors, sample: Sample) -> Fault | None:
    actual, predicted = winsorised(sample.rows.actual), winsorised(sample.rows.predicted)
    promised = min(fraction(predicted.std(), actual.std()), 1)
    related, noise = correlation(actual, predicted), 1 / np.sqrt(sample.size)
    if promised < LEAST_PROMISED or promised - related < SHORTFALL * noise or related > promised / 3:
        return None
    if max(abs(related), abs(correlation(ranks(actual), ranks(predicted)))) > max(NEAR_ZERO * noise, NEGLIGIBLE):
        return None
    # A model without skill is unrelated to the actuals too, but then both still follow the other columns.
    if _follows_columns(actual, sample) and _follows_columns(predicted, sample):
        return None
    hypothesis = Hypothesis(
        kind="misaligned_rows",
        title="Predictions may be attached to the wrong rows",
        where="all rows",
        evidence=f"Predictions vary as a working model's would, but their correlation with the actuals is "
        f"{words.plain(round(related, 2))}. Their spread implies about {words.number(promised, 2)}.",
        gain="The model's true error cannot be told until the rows are matched.",
        verify="Score a few rows again, one at a time, and compare with their predictions in this table.",
        fix="Join predictions to actuals by key, not by position. Look for a sort, a shuffle or a reset index between "
        "the two. If the rows do match, the model has learned only noise.",
    )
    plot = figures.actual_by_prediction("The actual does not rise with the prediction.", sample.rows)
    return Fault(Finding(hypothesis, plot), None)


def _follows_columns(values: Floats, sample: Sample) -> bool:
    columns, values = sample.columns, standardised(ranks(values))
    groups = [codes for _, codes in columns.groupings] + [bins.codes for bins in columns.bins.values()]
    for codes in groups:
        counts = np.bincount(codes)
        between = ratio(sums(codes, values) ** 2, counts).sum()
        if chdtrc(max(np.count_nonzero(counts) - 1, 1), between) < BY_CHANCE / len(groups):
            return True
    return False
