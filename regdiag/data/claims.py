"""From the settings and the rows to a forecast's claim, and to the spread that its errors should have."""

from dataclasses import replace

import numpy as np

from regdiag import words
from regdiag.data.claim import Claim
from regdiag.data.rows import Predictions
from regdiag.families import Binomial, Family, NegativeBinomial, Tweedie, named_family
from regdiag.losses import Pinball
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, thinned, varies

# Counts are small up to this median. Larger ones are measured like any other quantity.
SMALL_COUNT = 20
# Whole numbers whose errors are narrower than this part of a Poisson's are scores or ratings.
LEAST_DISPERSION = 0.6
# A model that claims no family may predict zero or less. Lower predictions count as this part of the mean actual.
FLOOR = 0.05


def with_claim(rows: Predictions, asked: Settings, level: float | None, dispersion: float | None = None) -> Predictions:
    """`level` is the quantile that the prediction aims at, and `dispersion` a fitted model's own."""
    claim = Claim(levels=tuple(sorted({*rows.quantiles, *filter(None, [level])})), under_cost=asked.under_cost)
    claim = replace(claim, coverages=tuple(rows.intervals))
    if level:
        loss = Pinball(level).fitted_to(rows.actual, rows.predicted, rows.weight)
        return replace(rows, claim=replace(claim, loss=loss, working=loss))
    if family := named_family(asked.family, asked.power, dispersion):
        return _under_family(replace(rows, claim=claim), family)
    recognised = None if asked.family else _recognised(rows)
    return replace(rows, claim=replace(claim, working=recognised or claim.working, recognised=recognised))


def _under_family(rows: Predictions, family: Family) -> Predictions:
    if rows.exposure is None and rows.weight is not None and _weight_is_exposure(rows, rows.weight, family):
        rows = replace(rows, exposure=rows.weight)
    impossible = int(np.count_nonzero(family.cannot_predict(rows.actual, rows.predicted)))
    family = _floored(family, rows) if impossible else family
    family = family.fitted_to(rows.actual, rows.predicted, rows.exposures)
    has_distribution = not family.is_discrete or _are_counts(rows.actual, rows.exposures)
    if isinstance(family, Binomial):
        has_distribution &= _are_counts(np.ones(len(rows)), rows.exposures)
    claim = replace(rows.claim, working=family, family=family, has_distribution=has_distribution, impossible=impossible)
    return replace(rows, claim=claim if impossible else replace(claim, loss=family), expected_spread=None)


def _weight_is_exposure(rows: Predictions, weight: Floats, family: Family) -> bool:
    """Whether each actual is a mean over `weight` units, and not one outcome that counts so many times."""
    if family.is_discrete:
        return not _are_counts(rows.actual, np.ones(len(rows)))
    if (rows.actual == 0).any():  # A premium for each year insured, which is the usual way to fit one.
        return True
    return weights_are_precisions(family.pearson_residual(rows.actual, rows.predicted, np.ones(len(rows))), weight)


def _are_counts(actual: Floats, exposure: Floats) -> bool:
    """Allowing for rates that were saved with a few decimals."""
    counts = actual * exposure
    digits = next((digits for digits in (2, 3, 4) if np.allclose(actual, np.round(actual, digits), 0, 1e-9)), 9)
    slack = np.where(exposure == 1, 1e-6, np.maximum(0.06, exposure * 0.51 * 10.0**-digits))
    return bool((np.abs(counts - np.round(counts)) <= slack).all())


def _floored(family: Family, rows: Predictions) -> Family:
    mean = float(np.average(rows.actual, weights=rows.weight))
    return replace(family, floor=FLOOR * (min(mean, 1 - mean) if isinstance(family, Binomial) else mean) or FLOOR)


def _recognised(rows: Predictions) -> Family | None:
    """The family whose spread such actuals must have, whatever made the predictions."""
    actual, totals = rows.actual, rows.actual * rows.exposures
    if actual.min() < 0 or not varies(actual) or rows.predicted.mean() <= 0:
        return None
    if not _are_counts(actual, rows.exposures):
        return _floored(Tweedie(power=1.5), rows) if np.mean(actual == 0) > 0.5 else None
    if totals.max() == 1 and rows.exposure is None and np.mean(rows.predicted > 1) < 0.1:
        return _floored(Binomial(), rows)
    if np.median(thinned(totals)) > SMALL_COUNT:
        return None
    if np.mean(totals[totals > 0]) > 5 * SMALL_COUNT and np.mean(actual == 0) > 0.5:  # Amounts in whole units.
        return _floored(Tweedie(power=1.5), rows)
    family = _floored(NegativeBinomial(), rows)
    counts, means = thinned(totals), thinned(family.mean(rows.predicted) * rows.exposures)
    if np.sum((counts - means) ** 2) < LEAST_DISPERSION * means.sum() or totals.min() > np.median(counts) / 3:
        return None
    level = counts.sum() / means.sum()  # Or a bias would pass for spread.
    return family.fitted_to(counts, means * level, np.ones(len(counts)))


def weights_are_precisions(residual: Floats, weight: Floats) -> bool:
    """Whether weighting evens out the errors. Weights for importance, such as revenue, do not."""
    if not varies(weight) or not residual.any():
        return False
    # Twice the log-likelihood ratio of variances proportional to 1/weight over one variance for all.
    gain = np.log(np.mean(residual**2) / np.mean(weight * residual**2)) + np.mean(np.log(weight))
    return bool(gain * len(weight) > 10 and gain > 0.02)


def claim_remarks(rows: Predictions) -> list[str]:
    claim, family = rows.claim, rows.claim.family
    if claim.recognised:
        kinds = {Binomial: ("0/1 outcomes", "binomial"), Tweedie: ("amounts, most of them zero", "tweedie")}
        kind, name = kinds.get(type(claim.working), ("small counts", "poisson"))
        allowed = "so verdicts and causes allow for the spread that such data must have"
        return [f"The actuals are {kind}, {allowed}. To judge by a deviance, give a --family such as {name}."]
    if family and claim.impossible:
        ruled_out = f"The {family.title} family rules out {words.count(claim.impossible, 'prediction')}"
        return [f"{ruled_out}, so the deviance is undefined, and squared error stands in for it."]
    if family and not claim.has_distribution:
        need = (
            "whole numbers of successes, with the trials as --weight,"
            if isinstance(family, Binomial)
            else "whole counts"
        )
        return [f"The {family.title} family needs {need} to give probabilities, so only its mean is judged."]
    return []
