"""Actuals that pile up at a ceiling or a floor."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from regdiag.causes import figures, thresholds
from regdiag.causes.finding import Fault, Finding, Price
from regdiag.causes.residual_state import Errors, Sample
from regdiag.stats.numeric import Floats, fraction


class Pile(NamedTuple):
    limit: float
    outward: int
    rows: float
    crossed: float


def find(errors: Errors, sample: Sample) -> Fault | None:
    piles = [pile for outward in (1, -1) if (pile := _pile(sample, outward))]
    if not piles or sample.total == 0:
        return None
    pile = max(piles, key=lambda one: (one.crossed >= thresholds.CROSSED, one.limit != 0, one.rows))
    if not errors.held(errors.rows.actual == pile.limit):  # The model knows when they occur, as on days of closure.
        return None
    # Cutting the actuals bends the residual near the limit. That is a symptom, so it is taken out.
    lost = _expected_loss(sample, pile, sample.rms)
    size = np.clip(-sample.fit(lost)[0], 0, 1.5)
    left = errors.absorbing(-size * _expected_loss(errors, pile, sample.rms))
    reach = thresholds.CAP_REACH * float(np.median(np.abs(sample.residual)))
    finding = _describe(errors, sample, pile)
    return Fault(finding, left, lambda rows: pile.outward * (pile.limit - rows.predicted) < reach)


def _pile(sample: Sample, outward: int) -> Pile | None:
    values, counts = (part[::-outward] for part in sample.actual_counts)
    share = counts[0] / sample.size
    is_sized = counts[0] >= 2 * sample.columns.fewest and thresholds.LEAST_PILE <= share <= thresholds.MOST_PILE
    if len(values) < 4 or not is_sized:
        return None
    family = sample.rows.claim.family
    if family and (values[0] == 0 or (values[0] == 1 and family.link == "logit")):
        return None  # The family's own limit, which the check of zeros judges.
    near = counts[1 : max(int(np.searchsorted(np.cumsum(counts[1:]), thresholds.NEAR_PILE * sample.size)), 2) + 2]
    past = outward * (sample.rows.predicted[sample.rows.actual == values[0]] - values[0])
    pile = Pile(float(values[0]), outward, float(share), float(np.mean(past > 0.1 * sample.rms)))
    typical = min(np.median(near), np.median(near[:3]))
    if len(values) <= thresholds.RATING_SCALE:
        is_cut = pile.crossed >= thresholds.OFTEN_CROSSED and counts[0] >= thresholds.PILE_HEIGHT * typical
        return pile if is_cut else None
    if pile.crossed >= thresholds.OFTEN_CROSSED and counts[0] > typical:
        return pile
    if share >= thresholds.NATURAL_PILE and pile.crossed < thresholds.CROSSED:
        return None
    is_suspect = pile.crossed >= thresholds.CROSSED and pile.limit not in thresholds.USUAL_LIMITS
    usual = typical if is_suspect else np.quantile(near, 0.9)
    return pile if counts[0] >= thresholds.PILE_HEIGHT * usual + 2 * math.sqrt(counts[0]) else None


def _expected_loss(errors: Errors, pile: Pile, spread: float) -> Floats:
    """How much the limit would cut from each row's actual, on average, if errors were normal."""
    z = np.clip(pile.outward * (errors.rows.predicted - pile.limit) / spread, -10, 1e6)
    return np.asarray(pile.outward * spread * (z * ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi)))


def _describe(errors: Errors, sample: Sample, pile: Pile) -> Finding:
    inside = (errors.rows.actual == pile.limit) & errors.kept
    digits = 6 + max(int(np.log10(max(abs(pile.limit) / sample.rows.actual.std(), 1))) - 1, 0)
    natural = pile.limit in thresholds.USUAL_LIMITS or len(sample.actual_counts[0]) <= thresholds.RATING_SCALE
    facts = {"outward": pile.outward, "digits": min(digits, 15), "natural": natural, "rows": inside.sum()}
    facts["crossed"] = pile.crossed if pile.crossed >= thresholds.CROSSED else None
    plot = figures.histogram("Actual", sample.rows.actual, sample.rows, pile.limit)
    price = Price.of_rows(errors, inside, removable=False)
    finding = Finding("target_cap", facts, plot, at=pile.limit, price=price)
    if pile.crossed >= thresholds.OFTEN_CROSSED and not natural:
        return finding
    # A limit that the model knows of is old news, and ranks by its size among the other causes.
    priority = max(thresholds.PILE_WEIGHT * pile.rows, fraction(errors.held(inside), errors.total))
    return replace(finding, priority=priority * (thresholds.NATURAL_DISCOUNT if natural else 1))
