"""The search: broken pipelines first, then corrections that compete for the error left, then its spread."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from regdiag.analysis.causes import symptoms
from regdiag.analysis.causes.coverage import describe_search
from regdiag.analysis.causes.errors import Errors, Sample
from regdiag.analysis.causes.finding import Fault, Finding, price_of_correction
from regdiag.analysis.causes.kinds import (
    autocorrelation,
    bias,
    drift,
    fallback_prediction,
    heteroscedasticity,
    interaction,
    leakage,
    level_shift,
    misaligned_rows,
    miscalibration,
    missed_feature,
    outliers,
    prediction_cap,
    seasonality,
    segment_bias,
    segment_hours,
    segment_noise,
    target_cap,
    target_shift,
    time_lag,
    wrong_scale,
)
from regdiag.analysis.causes.pattern import LEAST_SHARE, Fit, Pattern, assess, on_fresh_rows, scaled_to_fit
from regdiag.analysis.causes.spread import Spread, Unevenness
from regdiag.predictions import SMALLEST_GROUP, Predictions
from regdiag.record import Hypothesis, Plot

# In this order: each one sees only what those above it left.
FAULTS: list[Callable[[Errors, Sample], Fault | None]] = [
    time_lag.find,
    leakage.find,
    fallback_prediction.find,
    wrong_scale.find,
    outliers.find,
    misaligned_rows.find,
    target_shift.find,
    prediction_cap.find,
    target_cap.find,
]
# In any order: they compete.
PATTERNS: list[Callable[[Sample], Iterable[Pattern]]] = [
    bias.propose,
    miscalibration.propose,
    missed_feature.propose,
    interaction.propose,
    segment_bias.propose,
    segment_hours.propose,
    level_shift.propose,
    drift.propose,
    seasonality.propose,
]
SPREADS: list[Callable[[Spread], Iterable[Unevenness]]] = [
    heteroscedasticity.propose,
    segment_noise.propose,
]

MOST_HYPOTHESES = 6
MOST_CORRECTIONS = 4
MOST_SPREADS = 2
# No pattern can be told from chance in fewer rows.
FEWEST_ROWS = 8
# What is left below this share of the error is rounding in the table's digits.
NOTHING_LEFT = 1e-5


@dataclass(frozen=True)
class Causes:
    """Ranked hypotheses, a figure for each, and what the search covered."""

    hypotheses: tuple[Hypothesis, ...]
    plots: tuple[Plot, ...]
    searched: str


def find_causes(rows: Predictions) -> Causes:
    """Why is the model off, where, and what would fixing that gain? A sound model gets no hypothesis."""
    fewest = 2 * SMALLEST_GROUP if rows.confidential else FEWEST_ROWS
    if len(rows) < fewest:
        return Causes((), (), f"No causes were searched for: that takes at least {fewest} rows.")
    errors = Errors.of(rows)
    search = Search(errors, errors.sample(), fewest)
    del errors  # Its arrays are as long as the table, and the search replaces them as it goes.
    finished = search.find_faults()
    if finished:
        search.find_corrections()
        search.find_lingering()
        search.find_spreads()
    ranked = sorted(search.findings, key=lambda finding: -finding.priority)[:MOST_HYPOTHESES]
    hypotheses, plots = tuple(one.hypothesis for one in ranked), tuple(one.plot for one in ranked)
    return Causes(hypotheses, plots, describe_search(rows, finished=finished))


@dataclass
class Search:
    errors: Errors
    sample: Sample
    fewest: int
    findings: list[Finding] = field(default_factory=list)
    # Set once a confidential report has left out a few rows: any later RMSE would give their error away.
    hide_prices: bool = False

    def find_faults(self) -> bool:
        """Whether the errors that remain are worth searching."""
        for find in FAULTS:
            if (fault := find(self.errors, self.sample)) is None:
                continue
            if fault.left is None or fault.left.size < self.fewest:
                self._add(fault.finding)
                return False
            set_aside = self.errors.size - fault.left.size
            self._move_on(fault.finding, fault.left, fault.left.sample(self.sample))
            self.hide_prices |= self.errors.rows.confidential and 0 < set_aside < SMALLEST_GROUP
        return True

    def find_corrections(self) -> None:
        start, tried, priority = self.sample.total, set(), 1.0
        least_overall = LEAST_SHARE * self.errors.total
        for _ in range(MOST_CORRECTIONS):
            patterns = (pattern for propose in PATTERNS for pattern in propose(self.sample))
            fits = (assess(pattern, self.sample) for pattern in patterns if pattern.key not in tried)
            counting = (fit for fit in fits if fit.counts(LEAST_SHARE * start))
            if (best := max(counting, key=lambda fit: fit.merit, default=None)) is None:
                return
            tried.add(best.pattern.key)
            # Each price assumes the fixes before it, so corrections keep their order in the ranking.
            priority = min(priority, max(best.fresh_gain, best.pattern.excess) / start)
            self._confirm(best, priority, least_overall)

    def find_lingering(self) -> None:
        if self._anything_left() and (finding := autocorrelation.find(self.errors, self.sample)):
            corrections = [one.priority for one in self.findings if one.hypothesis.rmse_after is not None]
            self._add(replace(finding, priority=min([finding.priority, *corrections])))

    def find_spreads(self) -> None:
        if not self._anything_left():
            return
        spread, proposers = Spread.of(self.sample), list(SPREADS)
        for _ in range(MOST_SPREADS):
            found = [(one, propose) for propose in proposers for one in propose(spread)]
            if not found:
                return
            best, proposer = max(found, key=lambda pair: pair[0].merit)
            self._add(best.describe(self.errors))
            proposers.remove(proposer)
            spread = spread.evened(best.groups)

    def _confirm(self, fit: Fit, priority: float, least_gain: float) -> None:
        """Fit the sample's best pattern to all rows, and keep it if it holds there."""
        pattern, errors = fit.pattern, self.errors
        correction, gain = scaled_to_fit(pattern.shape(errors), errors)
        fresh_gain = on_fresh_rows(gain, (errors.total - gain) / (errors.size - pattern.parameters), pattern)
        if fresh_gain < least_gain * 0.75:  # Some slack, because the sample put it over the line.
            return
        finding = pattern.describe(errors, self.sample).amended(**price_of_correction(errors, fresh_gain))
        left = replace(errors.minus(correction), unfixed=errors.unfixed + gain - fresh_gain)
        sample = replace(self.sample, residual=left.residual[self.sample.positions])
        if pattern.broken_rows is not None:
            # What still scatters in a broken place is the same fault, and would return under other names.
            broken = pattern.broken_rows(sample.rows) > 0
            if sample.size - np.count_nonzero(broken) >= self.fewest:
                sample = sample.only(~broken)
        self._move_on(replace(finding, priority=priority), left, sample)

    def _move_on(self, finding: Finding, errors: Errors, sample: Sample) -> None:
        cleared = symptoms.cleared(symptoms.signs(self.sample), symptoms.signs(sample))
        own = symptoms.OWN_SIGN.get(finding.hypothesis.kind)
        self._add(finding.amended(symptoms=tuple(sign for sign in cleared if sign != own)))
        self.errors, self.sample = errors, sample

    def _add(self, finding: Finding) -> None:
        if self.hide_prices:
            finding = finding.amended(share=None, rmse_after=None, gain="")
        self.findings.append(finding)

    def _anything_left(self) -> bool:
        faults_only = all(math.isinf(finding.priority) for finding in self.findings)
        return self.sample.total > 0 and (faults_only or self.errors.total > NOTHING_LEFT * self.errors.whole)
