"""What a cause hands back, and the words for its price."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

import numpy as np

from regdiag import words
from regdiag.causes.residual_state import Errors
from regdiag.data.rows import Predictions
from regdiag.record.schema import Hypothesis, Plot
from regdiag.stats.numeric import Mask, fraction


@dataclass(frozen=True)
class Finding:
    hypothesis: Hypothesis
    plot: Plot
    # Roughly the fraction of the error at stake, for ranking. A broken pipeline outranks everything.
    priority: float = math.inf

    def amended(self, **changes: Any) -> Self:
        return replace(self, hypothesis=Hypothesis(**(dict(self.hypothesis) | changes)))

    def with_evidence(self, sentence: str) -> Self:
        return self.amended(evidence=f"{self.hypothesis.evidence} {sentence}")


@dataclass(frozen=True)
class Fault:
    """A broken pipeline and the errors that it leaves unexplained: None when they mean nothing until it is fixed."""

    finding: Finding
    left: Errors | None
    # Picks out the rows whose errors it narrows or widens, which say nothing about the model's own spread.
    distorts: Callable[[Predictions], Mask] | None = None


class Price(TypedDict):
    share: float
    rmse_after: float | None
    gain: str


def price_of_correction(errors: Errors, removed: float, doing: str = "Correcting it") -> Price:
    """The price of a fix that would remove this much squared error."""
    left = errors.total + errors.unfixed
    after = math.sqrt(fraction(max(left - removed, 0), errors.mass))
    share = min(fraction(removed, errors.whole), 1)
    effect = f"cut RMSE from {errors.amount(errors.rmse)} to {errors.amount(after)}"
    if not math.isclose(left, errors.whole):
        doing = f"After the fixes above, {doing[0].lower()}{doing[1:]}"
    return Price(
        share=share,
        rmse_after=after,
        gain=f"{doing} would remove {words.percent(share)} of the squared error and {effect}.",
    )


def price_of_rows(errors: Errors, inside: Mask, *, removable: bool = True) -> Price:
    """The error held in some rows. Rows chosen for their actual cannot fairly be left out of the RMSE."""
    share = min(fraction(errors.held(inside), errors.whole), 1)
    count = int(np.count_nonzero(inside))
    subject, them = ("That row holds", "it") if count == 1 else (f"Those {count:,} rows hold", "them")
    held = f"{subject} {words.percent(share)} of the squared error"
    if not removable:
        return Price(
            share=share, rmse_after=None, gain=f"{held}. What a fix would gain cannot be told from this table."
        )
    after = errors.without(inside).rmse
    gain = f"{held}. Without {them} RMSE is {errors.amount(after)}, not {errors.amount(errors.rmse)}."
    return Price(share=share, rmse_after=after, gain=gain)


def rows_and_share(count: int, errors: Errors) -> str:
    """179 rows (4.3%)."""
    return f"{words.count(int(count), 'row')} ({words.percent(count / len(errors.rows))})"


def may_be_used(name: str) -> str:
    """The caution that goes with every fix that adds a column."""
    return f"First ask whether {name} is known at prediction time and may be used."
