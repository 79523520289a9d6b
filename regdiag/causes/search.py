"""The search: broken pipelines first, then corrections that compete for the error left, then its spread."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.faults import (
    fallback_prediction,
    leakage,
    outliers,
    prediction_cap,
    target_cap,
    target_shift,
    time_lag,
    undated_rows,
    unrelated,
    wrong_scale,
)
from regdiag.causes.finding import Fault, Finding, cleared_signs
from regdiag.causes.headroom import headroom
from regdiag.causes.patterns import autocorrelation
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.selection import Selection
from regdiag.causes.slices.listing import listed
from regdiag.causes.spread import heteroscedasticity, segment_noise
from regdiag.causes.spread.sizes import Spread, Unevenness
from regdiag.causes.stories import Scene, describe_search, told
from regdiag.data.rows import Predictions
from regdiag.losses import SQUARED_ERROR, Loss
from regdiag.record.schema import OWN_SIGN, Headroom, Hypothesis, Plot, Slice, hypothesis_plot
from regdiag.stats.numeric import Mask, fraction

# In this order: each one sees only what those above it left.
FAULTS: list[Callable[[Errors, Sample], Fault | None]] = [
    time_lag.find,
    leakage.find,
    fallback_prediction.find,
    wrong_scale.find,
    outliers.find,
    unrelated.find,
    target_shift.find,
    prediction_cap.find,
    target_cap.find,
]
SPREADS: list[Callable[[Spread], Iterable[Unevenness]]] = [heteroscedasticity.propose, segment_noise.propose]


@dataclass(frozen=True)
class Causes:
    """Ranked hypotheses, a figure for each, and what the search covered."""

    hypotheses: tuple[Hypothesis, ...]
    plots: dict[str, Plot]
    searched: str
    slices: tuple[Slice, ...] | None
    headroom: Headroom


def find_causes(rows: Predictions, withheld: Collection[str] = (), *, is_brief: bool = False) -> Causes:
    """Why is the model off, where, and what would fixing that gain?

    `withheld` are the columns with hidden labels. A brief search gives only the hypotheses.
    """
    fewest = max(2 * rows.smallest_group, thresholds.FEWEST_TO_SEARCH)
    if len(rows.dated) < fewest:
        why = f"takes at least {fewest} rows"
        return Causes((), {}, f"No causes were searched for: that {why}.", (), Headroom(why=f"it {why}"))
    errors, findings = Errors.of(rows.dated), []
    if rows.dated is not rows and (undated := undated_rows.find(whole := Errors.of(rows))) and undated.price:
        findings.append((undated, Scene.of(whole, rows)))
        errors = replace(errors, whole=fraction(errors.whole, 1 - undated.price.share))
    # A model that often predicts counts below zero is additive, and no factor would mend it.
    is_additive = rows.claim.recognised and np.mean(rows.predicted < 0) > thresholds.OFTEN_NEGATIVE
    working = SQUARED_ERROR if is_additive and not rows.claim.quantile else rows.claim.working
    search = Search(errors, errors.sample(), fewest, findings)
    start = search.sample if working == SQUARED_ERROR else errors.on_own_loss(working).sample()
    del errors  # Its arrays are as long as the table, and the search replaces them as it goes.
    if finished := search.find_faults():
        search.find_causes_in_the_rest(working)
    ranked = sorted(findings, key=lambda pair: -pair[0].priority)[: thresholds.MOST_HYPOTHESES]
    # What is listed as a cause is not also listed as a symptom.
    own = {OWN_SIGN.get(finding.story.partition(".")[0]) for finding, _ in ranked}
    ranked = [(replace(one, signs=tuple(sign for sign in one.signs if sign not in own)), at) for one, at in ranked]
    tales = [told(finding, scene, withheld) for finding, scene in ranked]
    plots = {hypothesis_plot(rank): plot for rank, (_, plot) in enumerate(tales, 1)}
    hypotheses, searched = tuple(one for one, _ in tales), describe_search(rows.dated, finished=finished)
    if is_brief:
        return Causes(hypotheses, plots, searched, None, Headroom())
    slices = listed(search.selection.places() if search.selection else (), rows)
    # No model could have foreseen an outage.
    lasting = [
        (one.correction, one.price.share)
        for one, _ in ranked
        if one.correction and one.price and not one.price.only_within
    ]
    room = headroom(start, lasting)
    return Causes(hypotheses, plots, searched, slices, room)


@dataclass
class Search:
    errors: Errors
    sample: Sample
    fewest: int
    findings: list[tuple[Finding, Scene]]
    distortions: list[Callable[[Predictions], Mask]] = field(default_factory=list)
    selection: Selection | None = None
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
            self.errors = self.errors.on_own_loss(loss)
            self.sample = self.errors.sample()

    def find_causes_in_the_rest(self, working: Loss) -> None:
        self._work_on(working)
        least, rows = self.sample.least, self.errors.rows
        priority = self._find_corrections()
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
            fresh = fresh.less(distorts(fresh.rows), self.fewest)
        spread, proposers = Spread.of(fresh), list(SPREADS)
        while found := [(one, propose) for propose in proposers for one in propose(spread)]:
            best, proposer = max(found, key=lambda pair: pair[0].merit)
            self._add(best.describe(self.errors, self.sample))
            proposers.remove(proposer)
            spread = spread.evened(best.groups)

    def _find_corrections(self) -> float:
        """Returns the last one's priority."""
        self.selection, priority = Selection(self.errors, self.sample, self.fewest), 1.0
        for finding, errors, sample in self.selection.steps(thresholds.MOST_HYPOTHESES - len(self.findings)):
            self._move_on(finding, errors, sample)
            priority = finding.priority
        return priority

    def _move_on(self, finding: Finding, errors: Errors, sample: Sample) -> None:
        self._add(replace(finding, signs=cleared_signs(self.sample, sample)))
        self.is_adjusted |= errors.residual is not self.errors.residual
        self.errors, self.sample = errors, sample

    def _add(self, finding: Finding) -> None:
        if self.hides_prices:
            finding = replace(finding, price=None, facts={**finding.facts, "hides_price": True})
        self.findings.append((finding, Scene.of(self.errors, self.sample.rows, is_adjusted=self.is_adjusted)))
