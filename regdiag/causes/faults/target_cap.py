"""Actuals that pile up at a ceiling or a floor."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from regdiag import words
from regdiag.causes import figures
from regdiag.causes.finding import Fault, Finding, price_of_rows, rows_and_share
from regdiag.causes.residual_state import Errors, Sample
from regdiag.record.schema import Hypothesis
from regdiag.stats.numeric import Floats, fraction

LEAST_ROWS = 0.015
# Round prices and whole numbers repeat everywhere. A pile is this many times the common values near it...
TIMES_NEIGHBOURS = 2.0
# ...which are those of this much of the rows, from that end. One this large need only top the typical value.
NEAR, LARGE = 0.1, 0.06
# A model that learned from uncut values predicts past the limit, in at least this much of the pile.
CROSSED, OFTEN_CROSSED = 0.15, 0.3
# When the model respects the limit, a pile this large or on so short a scale is what the target is like.
NATURAL_PILE, RATING_SCALE = 0.22, 7
# Beyond this the pile is the target's usual value, whatever the model does.
MOST_ROWS = 0.4
# The limit cuts the errors of rows predicted within this many median errors of it.
REACH = 2.0
USUAL_LIMITS = (0, 1, 100)
# Cut rows hide error, so in the ranking they count for this many times their number, unless the limit may be natural.
WEIGHT, NATURAL_DISCOUNT = 2.0, 0.1


@dataclass(frozen=True)
class Pile:
    limit: float
    outward: int
    rows: float
    crossed: float


def find(errors: Errors, sample: Sample) -> Fault | None:
    piles = [pile for outward in (1, -1) if (pile := _pile(sample, outward))]
    if not piles or sample.total == 0:
        return None
    pile = max(piles, key=lambda one: (one.crossed >= CROSSED, one.limit != 0, one.rows))
    # Cutting the actuals bends the residual near the limit. That is a symptom, so it is taken out.
    lost = _expected_loss(sample, pile, sample.rmse)
    size = np.clip(fraction(-float(sample.weighted @ lost), float(sample.weight @ lost**2)), 0, 1.5)
    left = errors.absorbing(-size * _expected_loss(errors, pile, sample.rmse))
    reach = REACH * float(np.median(np.abs(sample.residual)))
    return Fault(
        _describe(errors, sample, pile), left, lambda rows: pile.outward * (pile.limit - rows.predicted) < reach
    )


def _pile(sample: Sample, outward: int) -> Pile | None:
    values, counts = (part[::-outward] for part in sample.actual_counts)
    share = counts[0] / sample.size
    if len(values) < 4 or counts[0] < 2 * sample.columns.fewest or not LEAST_ROWS <= share <= MOST_ROWS:
        return None
    near = counts[1 : max(int(np.searchsorted(np.cumsum(counts[1:]), NEAR * sample.size)), 2) + 2]
    past = outward * (sample.rows.predicted[sample.rows.actual == values[0]] - values[0])
    pile = Pile(float(values[0]), outward, float(share), float(np.mean(past > 0.1 * sample.rmse)))
    typical = min(np.median(near), np.median(near[:3]))
    if len(values) <= RATING_SCALE:
        return pile if pile.crossed >= OFTEN_CROSSED and counts[0] >= TIMES_NEIGHBOURS * typical else None
    if pile.crossed >= OFTEN_CROSSED and counts[0] > typical:
        return pile
    if share >= NATURAL_PILE and pile.crossed < CROSSED:
        return None
    usual = (
        typical
        if (share >= LARGE or pile.crossed >= CROSSED) and pile.limit not in USUAL_LIMITS
        else np.quantile(near, 0.9)
    )
    return pile if counts[0] >= TIMES_NEIGHBOURS * usual + 2 * math.sqrt(counts[0]) else None


def _expected_loss(errors: Errors, pile: Pile, spread: float) -> Floats:
    """How much the limit would cut from each row's actual, on average, if errors were normal."""
    z = np.clip(pile.outward * (errors.rows.predicted - pile.limit) / spread, -10, 1e6)
    return np.asarray(pile.outward * spread * (z * ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi)))


def _describe(errors: Errors, sample: Sample, pile: Pile) -> Finding:
    inside = (errors.rows.actual == pile.limit) & errors.kept
    digits = 6 + max(int(np.log10(max(abs(pile.limit) / sample.rows.actual.std(), 1))) - 1, 0)
    shown = words.with_unit(words.plain(pile.limit, min(digits, 15)), errors.rows.unit)
    bound, side = ("ceiling", "higher") if pile.outward > 0 else ("floor", "lower")
    natural = pile.limit in USUAL_LIMITS or len(sample.actual_counts[0]) <= RATING_SCALE
    piled = rows_and_share(int(np.count_nonzero(inside)), errors)
    evidence = f"{piled} have an actual of {sample.exactly(pile.limit)}, and none is {side}."
    if pile.crossed >= CROSSED:
        evidence += f" The model predicts past that limit in {words.percent(pile.crossed)} of them."
    hypothesis = Hypothesis(
        kind="target_cap",
        title=f"Actuals pile up at {shown}, which may be a natural {bound}"
        if natural
        else f"Actuals may be cut off at a {bound} of {shown}",
        where=f"actual = {shown}",
        at=pile.limit,
        evidence=f"{evidence} This may be a natural limit of the target." if natural else evidence,
        verify=f"Ask the data's owner whether {side} values are recorded as {shown}, or cannot occur.",
        fix="If values were cut, recover them or use a loss for censored data, and score those rows apart. "
        "If the limit is natural, keep predictions within it.",
        **price_of_rows(errors, inside, removable=False),
    )
    plot = figures.histogram("Actual", f"Actuals pile up at the {bound}.", sample.rows.actual, sample.rows, pile.limit)
    if pile.crossed >= OFTEN_CROSSED and not natural:
        return Finding(hypothesis, plot)
    # A limit that the model knows of is old news, and ranks by its size among the other causes.
    priority = max(WEIGHT * pile.rows, fraction(errors.held(inside), errors.total))
    return Finding(hypothesis, plot, priority * (NATURAL_DISCOUNT if natural else 1))
