"""The search: broken pipelines first, then corrections that compete for the error left, then its spread."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from regdiag.causes import thresholds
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
from regdiag.causes.finding import Fault, Finding, Price, cleared_signs
from regdiag.causes.patterns import (
    autocorrelation,
    bad_input,
    bias,
    drift,
    interaction,
    level_shift,
    miscalibration,
    missed_feature,
    seasonality,
    segment_bias,
    segment_hours,
)
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Pattern, assess, on_fresh_rows, winner
from regdiag.causes.spread import heteroscedasticity, segment_noise
from regdiag.causes.spread.sizes import Spread, Unevenness
from regdiag.causes.stories import Scene, describe_search, told
from regdiag.data.rows import Predictions
from regdiag.losses import SQUARED_ERROR, Loss
from regdiag.record.schema import OWN_SIGN, Hypothesis, Plot, hypothesis_plot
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
    bad_input.propose,
    level_shift.propose,
    level_shift.propose_episodes,
    drift.propose,
    seasonality.propose,
]
SPREADS: list[Callable[[Spread], Iterable[Unevenness]]] = [heteroscedasticity.propose, segment_noise.propose]


@dataclass(frozen=True)
class Causes:
    """Ranked hypotheses, a figure for each, and what the search covered."""

    hypotheses: tuple[Hypothesis, ...]
    plots: dict[str, Plot]
    searched: str


def find_causes(rows: Predictions, withheld: Collection[str] = ()) -> Causes:
    """Why is the model off, where, and what would fixing that gain? `withheld` are the columns with hidden labels."""
    fewest = max(2 * rows.smallest_group, thresholds.FEWEST_TO_SEARCH)
    if len(rows.dated) < fewest:
        return Causes((), {}, f"No causes were searched for: that takes at least {fewest} rows.")
    errors, findings = Errors.of(rows.dated), []
    if rows.dated is not rows and (undated := undated_rows.find(whole := Errors.of(rows))) and undated.price:
        findings.append((undated, Scene.of(whole, rows)))
        errors = replace(errors, whole=fraction(errors.whole, 1 - undated.price.share))
    search = Search(errors, errors.sample(), fewest, findings)
    del errors  # Its arrays are as long as the table, and the search replaces them as it goes.
    if finished := search.find_faults():
        search.find_causes_in_the_rest(rows.claim.working)
    ranked = sorted(findings, key=lambda pair: -pair[0].priority)[: thresholds.MOST_HYPOTHESES]
    # What is listed as a cause is not also listed as a symptom.
    listed = {OWN_SIGN.get(finding.story.partition(".")[0]) for finding, _ in ranked}
    ranked = [(replace(one, signs=tuple(sign for sign in one.signs if sign not in listed)), at) for one, at in ranked]
    tales = [told(finding, scene, withheld) for finding, scene in ranked]
    plots = {hypothesis_plot(rank): plot for rank, (_, plot) in enumerate(tales, 1)}
    return Causes(tuple(one for one, _ in tales), plots, describe_search(rows.dated, finished=finished))


@dataclass
class Search:
    errors: Errors
    sample: Sample
    fewest: int
    findings: list[tuple[Finding, Scene]]
    distortions: list[Callable[[Predictions], Mask]] = field(default_factory=list)
    is_adjusted: bool = False
    # Set once fewer rows are left out than a figure may describe: any later score would give their error away.
    hides_prices: bool = False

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
            self.hides_prices |= 0 < set_aside < self.errors.rows.smallest_group
        return True

    def _work_on(self, loss: Loss) -> None:
        if loss != self.errors.rows.claim.working:
            self.errors = self.errors.without(self.errors.rows.is_ruled_out).worked_on(loss)
            self.sample = self.errors.sample()

    def find_causes_in_the_rest(self, working: Loss) -> None:
        self._work_on(working)
        least, rows = self.sample.least, self.errors.rows
        priority = self._find_corrections(least, self.errors.least)
        if self.sample.total <= least:
            return
        may_linger = not rows.claim.quantile or rows.misses_linger(self.errors.residual)
        if rows.claim.quantile:  # Which side the actuals fall on hides most of their memory, and all of their spread.
            self._work_on(SQUARED_ERROR)
        fresh = self.sample
        if may_linger and (lingering := autocorrelation.find(self.errors, self.sample)) and lingering.left:
            self._add(replace(lingering.finding, priority=min(thresholds.LINGERING_PRIORITY, priority)))
            # What lingers from earlier steps would blur which rows are noisy.
            fresh = replace(fresh, residual=lingering.left.residual[fresh.positions])
        if rows.has_coarse_quantiles or (rows.claim.quantile and not rows.intervals):
            return
        for distorts in self.distortions:
            fresh = self._without(fresh, distorts(fresh.rows))
        spread, proposers = Spread.of(fresh), list(SPREADS)
        while found := [(one, propose) for propose in proposers for one in propose(spread)]:
            best, proposer = max(found, key=lambda pair: pair[0].merit)
            self._add(best.describe(self.errors, self.sample))
            proposers.remove(proposer)
            spread = spread.evened(best.groups)

    def _find_corrections(self, least: float, least_overall: float) -> float:
        """Forward selection, while any correction is worth `least`. Returns the last one's priority."""
        start, tried, priority = self.sample.total, set[object](), 1.0
        while len(tried) < thresholds.MOST_CORRECTIONS and self.sample.total > least:
            patterns = (pattern for propose in PATTERNS for pattern in propose(self.sample))
            fits = (assess(one, self.sample) for one in patterns if not self._is_tried(one, tried))
            if (best := winner([fit for fit in fits if fit.counts(least)])) is None:
                break
            tried.add((best.pattern.kind, best.pattern.columns, best.pattern.level))
            # Each price assumes the fixes before it, so corrections keep their order in the ranking.
            priority = min(priority, max(best.fresh_gain, best.pattern.excess) / start)
            self._confirm(best.pattern, priority, least_overall)
        return priority

    def _is_tried(self, pattern: Pattern, tried: Collection[object]) -> bool:
        """Under other losses one step does not fit every level exactly, and what it leaves is the same cause."""
        levels = {pattern.level} if self.errors.is_squared else {pattern.level, None}
        return any((pattern.kind, pattern.columns, level) in tried for level in levels)

    def _confirm(self, pattern: Pattern, priority: float, least_gain: float) -> None:
        """Fit the sample's best pattern to all rows, and keep it if it holds there."""
        errors, shape = self.errors, pattern.on(self.errors)
        multiple, gain = errors.fit(shape.values)
        fresh_gain = on_fresh_rows(gain, (errors.total - gain) / (errors.size - pattern.parameters), pattern)
        if fresh_gain < least_gain * 0.75:  # Some slack, because the sample put it over the line.
            return
        correction = shape * (multiple if errors.is_squared else errors.best_multiple(shape.values))
        left = errors.corrected(correction.values)
        removed = gain if errors.is_squared else max(errors.loss - left.loss, 0)
        # Ties can put a right quantile's actuals on one side, and then no shift lowers the loss.
        if errors.rows.claim.quantile and removed < thresholds.LEAST_PINBALL * errors.loss:
            return
        price = Price.of_correction(errors, fresh := removed * fresh_gain / gain)
        finding = pattern.describe(errors, self.sample)
        finding = replace(finding, columns=pattern.columns, price=price, correction=correction, priority=priority)
        left = replace(left, unfixed=errors.unfixed + removed - fresh)
        sample = left.at(self.sample.positions, self.sample.columns)
        # What still scatters in a broken place is the same fault, and would return under other names.
        self._move_on(finding, left, sample if pattern.broken is None else self._without(sample, pattern.broken))

    def _without(self, sample: Sample, rows: Mask) -> Sample:
        return sample.only(~rows) if np.count_nonzero(~rows) >= self.fewest else sample

    def _move_on(self, finding: Finding, errors: Errors, sample: Sample) -> None:
        self._add(replace(finding, signs=cleared_signs(self.sample, sample)))
        self.is_adjusted |= errors.residual is not self.errors.residual
        self.errors, self.sample = errors, sample

    def _add(self, finding: Finding) -> None:
        if self.hides_prices:
            finding = replace(finding, price=None, facts={**finding.facts, "hides_price": True})
        self.findings.append((finding, Scene.of(self.errors, self.sample.rows, is_adjusted=self.is_adjusted)))
