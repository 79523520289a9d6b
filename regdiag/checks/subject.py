"""What the checks share: the rows that they examine, and the way from evidence and size to a verdict."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import fdtrc

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.record.schema import Check, Statistic, Verdict
from regdiag.settings import Settings
from regdiag.stats.groups import sums
from regdiag.stats.lags import TimeSeries
from regdiag.stats.numeric import Floats, Ints, Mask, range_without_outliers, standardised, varies
from regdiag.stats.regression import regression

FEWEST_ROWS = 8
# More far-out rows than this at one end are a tail, which the checks should see.
MOST_WILD = 5
# Several checks run on every report, so 5% would flag most sound models somewhere.
EVIDENCE = 0.01
# Shares of the loss that a curve in the prediction would remove. A noticeable change warns too, and twice that fails.
WARN_SHARE, FAIL_SHARE = 0.02, 0.10


@dataclass(frozen=True)
class Subject:
    rows: Predictions
    settings: Settings
    # Each row's block, in each way of blocking.
    blocks: list[Ints]
    sequence: TimeSeries | str

    @cached_property
    def why_untestable(self) -> str | None:
        if len(self.rows) < FEWEST_ROWS:
            return f"it needs {FEWEST_ROWS} rows or more"
        return None if self.rows.diagnostic_residual.any() else "every prediction is exact"

    @cached_property
    def distinct_predictions(self) -> int:
        """How many there are, counted up to the four that a cubic needs."""
        predicted = self.rows.loss.linked(self.rows.predicted)
        if not varies(predicted):
            return 1
        return 4 if len(np.unique(predicted[:100])) >= 4 else min(len(np.unique(predicted)), 4)

    @cached_property
    def score(self) -> Floats:
        return standardised(self.rows.loss.linked(self.rows.predicted))

    @cached_property
    def line(self) -> Any:
        """The residual regressed on the prediction, which leaves what regressing the actual on it would."""
        return regression(self.residual, self.score, min(self.distinct_predictions - 1, 1))

    @cached_property
    def off_line(self) -> Floats:
        """What the line leaves, so that a bias is not mistaken for anything else."""
        return np.asarray(self.residual - np.polynomial.polynomial.polyval(self.score, self.line.params))

    @property
    def residual(self) -> Floats:
        """In units of its own typical size."""
        scaled = self.rows.diagnostic_residual
        return np.asarray(scaled / np.sqrt(scaled @ scaled / len(scaled)))

    @cached_property
    def line_is_exact(self) -> bool:
        return bool(self.line.ssr < 1e-18 * len(self.rows))

    @cached_property
    def tame(self) -> Mask:
        """All rows but the few wild ones, which must not decide a verdict. Large counts or claims are not wild."""
        kept = ~self.rows.is_ruled_out
        is_skewed = self.rows.is_sparse_counts or self.rows.claim.working.link != "identity"
        for values in () if is_skewed else (self.rows.predicted, self.rows.diagnostic_residual):
            low, high = range_without_outliers(values, MOST_WILD)
            kept &= (low <= values) & (values <= high)
        return kept

    @property
    def without_wild_rows(self) -> str:
        wild = int((~self.tame).sum())
        return f" ({words.count(wild, 'extreme row')} set aside.)" if wild else ""

    @cached_property
    def curve(self) -> "Curve":
        """The tame rows' residuals fitted by powers of the prediction, each made orthogonal to those before it."""
        tame = slice(None) if self.tame.all() else self.tame
        residual, weight = (part[tame] for part in self.rows.working())
        score, root = standardised(self.rows.claim.working.linked(self.rows.predicted[tame])), np.sqrt(weight)
        left = residual * root
        total, basis, fitted = float(left @ left) or 1.0, list[Floats](), []
        for power in range(self.distinct_predictions):
            term = basis[-1] * score if power else root
            for earlier in basis:
                term -= (term @ earlier) * earlier
            size = float(np.linalg.norm(term))
            term *= 1 / size if size > 1e-8 else 0
            basis.append(term)
            fitted.append(float(left @ term))
            left -= fitted[-1] * term
        ways = [block[tame] for block in self.blocks or [np.arange(len(self.rows))]]
        scores = [np.array([sums(block, left * term) for term in basis]) for block in ways]
        unit, typical = np.sqrt(total), float(np.sqrt(total / weight.sum()))
        return Curve(np.array(fitted) / unit, [by_block / unit for by_block in scores], typical)


@dataclass(frozen=True)
class Curve:
    """Each power's part of the residual, and what each block of rows adds to the noise in that part."""

    parts: Floats
    scores: list[Floats]
    # The root mean square of the working residual.
    typical: float

    def shares(self, powers: slice) -> Floats:
        """Of the loss."""
        return self.parts[powers] ** 2

    def size(self, powers: slice, noticeable: float) -> float:
        """Their share, or if the change that they call for is large in itself, the share that counts the same."""
        share = float(self.shares(powers).sum())
        change = math.sqrt(share) * self.typical / noticeable if noticeable else 0
        return max(share, min(WARN_SHARE * change ** math.log2(FAIL_SHARE / WARN_SHARE), 1))

    def p_value(self, powers: slice) -> float:
        """From the blocks, so that errors which linger or cluster raise no false alarm."""
        return max(_clustered_p_value(self.parts[powers], scores[powers]) for scores in self.scores)


def _clustered_p_value(fitted: Floats, scores: Floats) -> float:
    terms, blocks = scores.shape
    if blocks <= terms + 1:
        return 1.0
    # Few blocks understate the noise, by about the share of them that the fit uses up.
    covariance = scores @ scores.T * blocks / max(blocks - 4, 1) + 1e-14 * np.eye(terms)
    wald = fitted @ np.linalg.solve(covariance, fitted)
    return float(fdtrc(terms, blocks - terms, wald * (blocks - terms) / (terms * (blocks - 1))))


def verdict(p_value: float, *, size: float, warn: float, fail: float = math.inf) -> Verdict:
    """At a million rows every p-value is zero, so a small effect passes whatever its evidence."""
    if not p_value < EVIDENCE or size < warn:
        return "pass"
    return "fail" if size >= fail else "warn"


def not_run(why: str, tests: dict[str, Statistic] | None = None) -> Check:
    return Check(verdict="not_run", summary=f"{words.sentence(why)}.", tests=tests or {})


def statistic(value: float, p_value: float | None = None, df: int | None = None) -> Statistic:
    if not math.isfinite(value) or not math.isfinite(p_value or 0):
        return Statistic(why="the residuals leave nothing to test")
    # A statistic of 1e-19 is rounding noise, and would differ from one machine to the next.
    return Statistic(statistic=value if abs(value) > 1e-12 else 0, p_value=p_value, df=df)
