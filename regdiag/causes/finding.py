"""What a cause hands back: numbers, conditions and the signs that go with it, and no words."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.corrections import Shape
from regdiag.causes.residual_state import Errors, Sample
from regdiag.data.rows import Predictions
from regdiag.record.schema import Condition, Plot, Sign
from regdiag.stats.numeric import Mask, correlation, fraction, standardised


@dataclass(frozen=True)
class Price:
    """A share of the whole loss, with the loss's metric before the fix and, if that can be told, after it."""

    share: float
    before: float
    after: float | None
    # For the error held in some rows, their number. Otherwise it is what a correction removes.
    rows: int | None = None
    follows_other_fixes: bool = False
    # Set where the gain does not carry over to later rows or to other series; and what it is here, if not `share`.
    only_within: Literal["period", "series"] | None = None
    within_share: float | None = None

    @staticmethod
    def of_correction(errors: Errors, removed: float) -> "Price":
        """`removed` is loss."""
        is_later = not math.isclose(errors.loss + errors.unfixed, errors.whole)
        return Price(min(fraction(removed, errors.whole), 1), errors.score(), errors.score(removed), None, is_later)

    def only_here(self, limit: Literal["period", "series"] | None) -> "Price":
        """With no promise for other rows. Without a limit, the gain needs another fix that has no correction."""
        return Price(0, self.before, None, only_within=limit, within_share=self.share)

    @staticmethod
    def of_rows(errors: Errors, inside: Mask, *, removable: bool = True) -> "Price":
        """Rows chosen for their actual cannot fairly be left out of the metric."""
        share, after = min(fraction(errors.losses[inside].sum(), errors.whole), 1), errors.without(inside).score()
        return Price(share, errors.score(), after if removable else None, int(np.count_nonzero(inside)))


@dataclass(frozen=True)
class Finding:
    # Its name in stories.toml, which words the `facts`.
    story: str
    facts: Mapping[str, Any]
    plot: Plot
    columns: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    at: int | float | str | None = None
    price: Price | None = None
    correction: Shape | None = None
    signs: tuple[Sign, ...] = ()
    # Roughly the fraction of the error at stake, for ranking. A broken pipeline outranks everything.
    priority: float = math.inf
    # Where that is not the story's.
    kind: str | None = None


@dataclass(frozen=True)
class Fault:
    """A broken pipeline and the errors that it leaves unexplained: None when they mean nothing until it is fixed."""

    finding: Finding
    left: Errors | None
    # Picks out the rows whose errors it narrows or widens, which say nothing about the model's own spread.
    distorts: Callable[[Predictions], Mask] | None = None


def _signs(sample: Sample) -> dict[Sign, float]:
    """The strength of each sign, where 1 is just noticeable."""
    residual, predicted = sample.residual, sample.rows.predicted
    visible = max(thresholds.VISIBLE_CORRELATION, 3 / np.sqrt(sample.size))
    found: dict[Sign, float] = {}
    if sample.rows.claim.is_plain:  # Other residuals are skewed and of many sizes, as the claim says they are.
        found["bias"] = abs(fraction(sample.mean(residual), sample.rms)) / visible
        found["slope"] = abs(correlation(residual, predicted)) / visible
        found["spread"] = abs(correlation(np.abs(residual - residual.mean()), predicted)) / visible
        found["heavy_tails"] = (float(np.mean(np.square(standardised(residual) ** 2))) - 3) / thresholds.HEAVY_TAILS
    if sample.rows.is_series:
        later, earlier = sample.lag_pairs(1)
        found["memory"] = abs(correlation(residual[later], residual[earlier])) / visible
    return found


def cleared_signs(before: Sample, after: Sample) -> tuple[Sign, ...]:
    left = _signs(after)
    return tuple(sign for sign, was in _signs(before).items() if was >= 1 and left.get(sign, 0) < was / 2)
