"""Forward selection: corrections compete for the error that is left, while any is worth a reader's time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from regdiag.causes import thresholds
from regdiag.causes.finding import Finding
from regdiag.causes.patterns import (
    bad_input,
    bias,
    drift,
    interaction,
    level_shift,
    miscalibration,
    missed_feature,
    place,
    seasonality,
    segment_bias,
    segment_hours,
    special_days,
    surface,
)
from regdiag.causes.pricing import Priced, priced
from regdiag.causes.residual_state import Errors, Sample
from regdiag.causes.scoring import Fit, Pattern, assess, winner
from regdiag.causes.slices.search import Found, find_places
from regdiag.stats.numeric import fraction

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
    special_days.propose,
    surface.propose,
]


class Selection:
    def __init__(self, errors: Errors, sample: Sample, fewest: int) -> None:
        self.first, self.first_sample, self.fewest, self.tried = errors, sample, fewest, set[object]()
        # After every pattern so far, and after the smooth ones alone.
        self.errors, self.sample, self.smooth = errors, sample, errors
        # After only the corrections that a user gets, where that differs. Prices must hold without the others.
        self.applied = errors.restored() if errors.unfixed else None
        # The share of the loss in patterns that will not last.
        self.passing = 0.0
        self.quick_places = find_places(errors, sample, is_quick=True)

    def places(self) -> list[Found]:
        """Once the smooth patterns are gone, as the ends of a missed curve would crowd out the real places."""
        if self.smooth is self.first and self.first.size <= thresholds.SAMPLE_ROWS:
            return self.quick_places
        return find_places(self.smooth, self.first_sample)

    def steps(self, most: int) -> Iterator[tuple[Finding, Errors, Sample]]:
        """Each finding, with the errors and the sample that it leaves."""
        priority, first = 1.0, self.first_sample
        while most > 0 and len(self.tried) <= thresholds.MOST_HYPOTHESES and self.sample.total > first.least:
            best, fix = self._best([fit for fit in self._fits() if fit.counts(self._part * first.least)])
            if best is None:
                return
            self.tried.add((best.pattern.kind, best.pattern.columns, best.pattern.level))
            if fix:
                # Each price assumes the fixes before it, so corrections keep their order in the ranking.
                priority, most = min(priority, max(best.fresh_gain, best.pattern.excess) / first.total), most - 1
                yield replace(self._accepted(best.pattern, fix), priority=priority), self.errors, self.sample

    @property
    def _part(self) -> float:
        """Of the gain that the first correction needed."""
        return max(fraction(self.sample.least, self.first_sample.least), thresholds.LEAST_LATER)

    def _fits(self) -> Iterator[Fit]:
        patterns = (pattern for propose in PATTERNS for pattern in propose(self.sample))
        yield from (assess(pattern, self.sample) for pattern in patterns if self._is_new(pattern))
        yield from (fit for fit in place.fits(self.quick_places, self.errors, self.sample) if self._is_new(fit.pattern))

    def _is_new(self, pattern: Pattern) -> bool:
        """Under other losses one step does not fit every level exactly, and what it leaves is the same cause."""
        levels = {pattern.level} if self.errors.is_squared else {pattern.level, None}
        return all((pattern.kind, pattern.columns, level) not in self.tried for level in levels)

    def _priced(self, pattern: Pattern, errors: Errors) -> Priced | None:
        least = thresholds.SLACK * self._part * self.first.least
        return priced(pattern, errors, errors.at(self.first_sample.positions, self.first_sample.columns), least)

    def _best(self, fits: list[Fit]) -> tuple[Fit | None, Priced | None]:
        """A pattern that does not carry over, such as the months of one year, may stand in for a feature that does."""
        if (best := winner(fits)) is None:
            return None, None
        if (fix := self._priced(best.pattern, self.errors)) and fix.correction is None:
            near = (
                fit for fit in fits if fit.merit > thresholds.LASTING_FIRST * best.merit and not fit.pattern.is_surface
            )
            rival = winner(
                [
                    fit
                    for fit in near
                    if fit.pattern.kind == "missed_feature" and fit.pattern.columns != best.pattern.columns
                ]
            )
            if rival and (lasting := self._priced(rival.pattern, self.errors)) and lasting.correction:
                return rival, lasting
        return best, fix

    def _accepted(self, pattern: Pattern, fix: Priced) -> Finding:
        finding = replace(pattern.describe(self.errors, self.sample), columns=pattern.columns)
        given = self._priced(pattern, self.applied) if self.applied and fix.correction else fix
        # Beside a greater error that changes with time, a smaller correction is too likely to be its reflection.
        if given and given.correction and given.price.share >= self.passing:
            finding = replace(finding, price=given.price, correction=given.correction)
            self.applied = self.applied and given.left
        else:
            price = (
                fix.price if fix.correction is None else fix.price.only_here(given.price.only_within if given else None)
            )
            finding, self.applied = replace(finding, price=price), self.applied or self.errors
            self.passing += (price.within_share or 0) * (price.only_within == "period")
        self.smooth = self.smooth.corrected(fix.shape.values) if _is_smooth(pattern) else self.smooth
        self.errors, sample = fix.left, fix.left.at(self.sample.positions, self.sample.columns)
        # What still scatters in a broken place is the same fault, and would return under other names.
        self.sample = sample if pattern.broken is None else sample.less(pattern.broken, self.fewest)
        return finding


def _is_smooth(pattern: Pattern) -> bool:
    """Whether it runs through the table, and marks out no place."""
    return not any(one.of in ("level", "missing") or (one.low, one.high) != (None, None) for one in pattern.fix.factors)
