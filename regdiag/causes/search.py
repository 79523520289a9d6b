"""The search: broken pipelines first, then corrections that compete for the error left, then its spread."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from regdiag.causes import symptoms
from regdiag.causes.contest import winner
from regdiag.causes.coverage import describe_search
from regdiag.causes.faults import (
    fallback_prediction,
    leakage,
    misaligned_rows,
    outliers,
    prediction_cap,
    target_cap,
    target_shift,
    time_lag,
    undated_rows,
    wrong_scale,
)
from regdiag.causes.finding import Fault, Finding, price_of_correction
from regdiag.causes.patterns import (
    autocorrelation,
    bias,
    drift,
    episode,
    interaction,
    level_shift,
    miscalibration,
    missed_feature,
    seasonality,
    segment_bias,
    segment_hours,
    segment_input,
)
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import LEAST_SHARE, Pattern, assess, on_fresh_rows, scaled_to_fit
from regdiag.causes.spread import heteroscedasticity, segment_noise
from regdiag.causes.spread.sizes import Spread, Unevenness
from regdiag.data.rows import Predictions
from regdiag.record.schema import Hypothesis, Plot
from regdiag.stats.numeric import Mask, fraction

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
    segment_input.propose,
    level_shift.propose,
    episode.propose,
    drift.propose,
    seasonality.propose,
]
SPREADS: list[Callable[[Spread], Iterable[Unevenness]]] = [
    heteroscedasticity.propose,
    segment_noise.propose,
]

MOST_HYPOTHESES = 6
MOST_CORRECTIONS = 4
# No pattern can be told from chance in fewer rows.
FEWEST_ROWS = 8


@dataclass(frozen=True)
class Causes:
    """Ranked hypotheses, a figure for each, and what the search covered."""

    hypotheses: tuple[Hypothesis, ...]
    plots: tuple[Plot, ...]
    searched: str


def find_causes(rows: Predictions, withheld: Collection[str] = ()) -> Causes:
    """Why is the model off, where, and what would fixing that gain? A sound model gets no hypothesis."""
    fewest = max(2 * rows.smallest_group, FEWEST_ROWS)
    undated, rows = undated_rows.find(rows), rows.dated
    if len(rows) < fewest:
        return Causes((), (), f"No causes were searched for: that takes at least {fewest} rows.")
    errors = Errors.of(rows)
    if undated:
        errors = replace(errors, whole=fraction(errors.whole, 1 - (undated.hypothesis.share or 0)))
    search = Search(errors, errors.sample(), fewest, [undated] if undated else [])
    del errors  # Its arrays are as long as the table, and the search replaces them as it goes.
    finished = search.find_faults()
    if finished:
        search.find_causes_in_the_rest()
    ranked = [*symptoms.worded(sorted(search.findings, key=lambda one: -one.priority)[:MOST_HYPOTHESES])]
    hypotheses, plots = tuple(one.hypothesis for one in ranked), tuple(one.plot for one in ranked)
    return Causes(hypotheses, plots, describe_search(rows, finished=finished))


@dataclass
class Search:
    errors: Errors
    sample: Sample
    fewest: int
    findings: list[Finding] = field(default_factory=list)
    distortions: list[Callable[[Predictions], Mask]] = field(default_factory=list)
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
            self.distortions += [fault.distorts] if fault.distorts else []
            set_aside = self.errors.size - fault.left.size
            self._move_on(fault.finding, fault.left, fault.left.sample(self.sample))
            self.hide_prices |= 0 < set_aside < self.errors.rows.smallest_group
        return True

    def find_causes_in_the_rest(self) -> None:
        least, least_overall = (LEAST_SHARE * errors.total for errors in (self.sample, self.errors))
        priority = self._find_corrections(least, least_overall)
        if self.sample.total <= least:
            return
        fresh = self.sample
        if (lingering := autocorrelation.find(self.errors, self.sample)) and lingering.left:
            self._add(replace(lingering.finding, priority=min(lingering.finding.priority, priority)))
            # What lingers from earlier steps would blur which rows are noisy.
            fresh = replace(fresh, residual=lingering.left.residual[fresh.positions])
        for distorts in self.distortions:
            fresh = self._without(fresh, distorts(fresh.rows))
        self._find_spreads(Spread.of(fresh))

    def _find_corrections(self, least: float, least_overall: float) -> float:
        """Take the best correction and subtract it, while any is worth `least`. Returns the last one's priority."""
        start, tried, priority = self.sample.total, set(), 1.0
        for _ in range(MOST_CORRECTIONS):
            if self.sample.total <= least:
                break
            patterns = (pattern for propose in PATTERNS for pattern in propose(self.sample))
            fits = (assess(pattern, self.sample) for pattern in patterns if pattern.key not in tried)
            best = winner([fit for fit in fits if fit.counts(least)], self.sample)
            if best is None:
                break
            tried.add(best.pattern.key)
            # Each price assumes the fixes before it, so corrections keep their order in the ranking.
            priority = min(priority, max(best.fresh_gain, best.pattern.excess) / start)
            self._confirm(best.pattern, priority, least_overall)
        return priority

    def _find_spreads(self, spread: Spread) -> None:
        proposers = list(SPREADS)
        while found := [(one, propose) for propose in proposers for one in propose(spread)]:
            best, proposer = max(found, key=lambda pair: pair[0].merit)
            self._add(best.describe(self.errors, self.sample))
            proposers.remove(proposer)
            spread = spread.evened(best.groups)

    def _confirm(self, pattern: Pattern, priority: float, least_gain: float) -> None:
        """Fit the sample's best pattern to all rows, and keep it if it holds there."""
        errors = self.errors
        correction, gain = scaled_to_fit(pattern.shape(errors), errors)
        fresh_gain = on_fresh_rows(gain, (errors.total - gain) / (errors.size - pattern.parameters), pattern)
        if fresh_gain < least_gain * 0.75:  # Some slack, because the sample put it over the line.
            return
        finding = pattern.describe(errors, self.sample).amended(**price_of_correction(errors, fresh_gain))
        left = replace(errors.minus(correction), unfixed=errors.unfixed + gain - fresh_gain)
        sample = replace(self.sample, residual=left.residual[self.sample.positions])
        if pattern.broken and pattern.place is not None:
            # What still scatters in a broken place is the same fault, and would return under other names.
            sample = self._without(sample, pattern.place(sample.rows) > 0)
        self._move_on(replace(finding, priority=priority), left, sample)

    def _without(self, sample: Sample, rows: Mask) -> Sample:
        return sample.only(~rows) if np.count_nonzero(~rows) >= self.fewest else sample

    def _move_on(self, finding: Finding, errors: Errors, sample: Sample) -> None:
        cleared = symptoms.cleared(symptoms.signs(self.sample), symptoms.signs(sample))
        self._add(finding.amended(signs=cleared))
        self.errors, self.sample = errors, sample

    def _add(self, finding: Finding) -> None:
        if self.errors.residual is not self.errors.rows.residual:
            # Otherwise they would seem to contradict the report's tables, which show the raw residuals.
            finding = finding.amended(
                evidence=f"With the other causes allowed for: {finding.hypothesis.evidence}",
                verify=f"Correct for the other causes first. {finding.hypothesis.verify}",
                title=finding.hypothesis.title
                + (", other causes aside" if finding.hypothesis.kind == "segment_noise" else ""),
            )
        if self.hide_prices:
            finding = finding.amended(share=None, rmse_after=None, gain="")
        self.findings.append(finding)
