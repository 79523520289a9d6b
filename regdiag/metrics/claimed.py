"""The metrics that judge a model by its claim: a family, a quantile or an interval."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import gammaincinv

from regdiag.data.claim import Claim
from regdiag.losses import SQUARED_ERROR
from regdiag.metrics.builtin import VARIES, mean_of
from regdiag.metrics.definition import Definition, Need, Parameter
from regdiag.metrics.terms import Count, Sums, Term, Terms, actual, one, square
from regdiag.stats.lorenz import gini
from regdiag.stats.numeric import Floats

OF_INTERVAL = re.compile(r"(?:coverage|width|interval_score)_(\d\d?(?:\.\d+)?)")


def _deviance(terms: Terms) -> Floats:
    return (terms.rows.claim.family or SQUARED_ERROR)(terms.rows.actual, terms.rows.predicted)


def _null_deviance(terms: Terms) -> Floats:
    return (terms.rows.claim.family or SQUARED_ERROR)(terms.rows.actual, terms.rows.actual - terms.centred)


def _surprise(terms: Terms) -> Floats:
    """An exposure is part of a row's likelihood, and so is taken out of its weight."""
    rows, family = terms.rows, terms.rows.claim.family
    assert family
    return -family.log_density(rows.actual, family.mean(rows.predicted), rows.exposures) / rows.exposures


def _log_score(sums: Sums) -> Floats:
    if sums.facts.settings.claim.family:
        return sums[_surprise] / sums[_per_exposure]
    return np.asarray((np.log(2 * np.pi * sums.mean(square)) + 1) / 2)


def _per_exposure(terms: Terms) -> Floats:
    return 1 / terms.rows.exposures


def _expected(terms: Terms) -> Floats:
    return terms.rows.predicted


def _concentration(terms: Terms) -> Floats:
    predictions = terms.facts.survey.predictions
    assert predictions
    return terms.centred * (predictions.mid_ranks(terms.rows.predicted) - 0.5)


def _inequality(terms: Terms) -> Floats:
    actuals = terms.facts.survey.actuals
    assert actuals
    return terms.centred * (actuals.mid_ranks(terms.rows.actual) - 0.5)


def _is_crossed(terms: Terms) -> Floats:
    rows = terms.rows
    columns = [rows.quantiles[level] for level in sorted(rows.quantiles)]
    pairs = [*pairwise(columns), *rows.intervals.values()]
    return np.asarray(np.logical_or.reduce([low > high for low, high in pairs]))


def _kind_of_actual(claim: Claim) -> str:
    """A probability and a density cannot be compared."""
    family = claim.family
    return "counts" if family and family.is_discrete else "amounts"


def _family_title(claim: Claim) -> str:
    return claim.family.title if claim.family else "Gaussian"


DECLARED = Need(lambda facts: facts.settings.claim.family or facts.settings.asked.family, "no --family is given")
POSSIBLE = Need(lambda facts: not facts.settings.claim.impossible, "the family rules out some predictions")
COUNTED = Need(lambda f: f.settings.claim.has_distribution or not f.settings.claim.family, "the counts are not whole")
RANKED = Need(lambda facts: facts.survey.predictions and facts.survey.actual.low >= 0, "an actual is negative")
QUANTILES = Need(lambda facts: facts.settings.claim.levels, "no quantile is given")
AIMED = Need(lambda facts: facts.settings.claim.quantile, "the prediction is not a quantile")
SEVERAL = Need(lambda f: f.settings.claim.levels[1:] or f.settings.claim.coverages, "there are no two quantiles")
FAMILY = Parameter("the family", lambda settings: _family_title(settings.claim))
KIND = Parameter("the kind of distribution", lambda settings: _kind_of_actual(settings.claim))
LEVELS = Parameter("the set of quantiles", lambda settings: ", ".join(map(str, settings.claim.levels)))
LEVEL = Parameter("the quantile", lambda settings: aim.level if (aim := settings.claim.quantile) else None)

OF_A_FAMILY = {
    "deviance": Definition(
        "Deviance",
        "number",
        "lower",
        "mean deviance of the family",
        mean_of(_deviance),
        (DECLARED, POSSIBLE),
        gloss="lack of fit",
        parameter=FAMILY,
    ),
    "d2": Definition(
        "D²",
        "r2",
        "higher",
        "share of the deviance explained",
        lambda sums: 1 - sums[_deviance] / sums[_null_deviance],
        (DECLARED, POSSIBLE, VARIES),
        VARIES.otherwise,
        gloss="deviance explained",
        parameter=FAMILY,
    ),
    "log_score": Definition(
        "Log score",
        "number",
        "lower",
        "mean negative log-likelihood",
        _log_score,
        (DECLARED, POSSIBLE, COUNTED),
        "the family gives some actual no chance",
        parameter=KIND,
        negative=one,
    ),
    "actual_over_expected": Definition(
        "Actual over expected",
        "ratio",
        "ideal",
        "total actual over total predicted",
        mean_of(actual, _expected),
        undefined="the predictions add up to zero",
        ideal=1,
    ),
    "gini": Definition(
        "Gini",
        "r2",
        "higher",
        "how well it ranks the actuals; 1 is best",
        mean_of(_concentration, _inequality),
        (RANKED, VARIES),
        VARIES.otherwise,
        gloss="power to rank",
        of_rows=lambda rows: gini(rows.actual, rows.predicted, rows.weight),
    ),
}
PINBALL = Definition(
    "Pinball loss",
    "target",
    "lower",
    "mean over the quantiles given",
    mean_of(lambda terms: terms.rows.pinball()),
    (QUANTILES,),
    "some rows lack a quantile",
    gloss="quantile miss",
    parameter=LEVELS,
)
SHARE_BELOW = Definition(
    "Actuals below",
    "percent",
    "ideal",
    "rows whose actual lies below the prediction",
    mean_of(lambda terms: (aim := terms.rows.claim.quantile) and aim.is_below(terms.rows.actual, terms.rows.predicted)),
    (AIMED,),
    parameter=LEVEL,
)
CROSSINGS = Definition(
    "Crossings",
    "rows",
    "lower",
    "rows whose quantiles are out of order",
    lambda sums: sums[Count(_is_crossed)],
    (SEVERAL,),
)


def claimed_metrics(claim: Claim, is_declared: bool, required: Iterable[str]) -> dict[str, Definition]:
    """Those that the claim calls for, and any that a gate or the scorecard names."""
    required, aim = list(required), 100 * claim.quantile.level if claim.quantile else None
    below = replace(SHARE_BELOW, ideal=aim, gloss=f"should be {aim:g}%" if aim else None)
    found = OF_A_FAMILY | {"pinball": PINBALL, "share_below": below, "crossings": CROSSINGS}
    wanted = {*required, *(OF_A_FAMILY if is_declared else ()), *(["pinball"] if claim.levels else ())}
    wanted |= {*(["share_below"] if aim else ()), *(["crossings"] if claim.levels[1:] or claim.coverages else ())}
    found = {key: definition for key, definition in found.items() if key in wanted}
    named = (float(match[1]) for key in required if (match := OF_INTERVAL.fullmatch(key)))
    for coverage in sorted({*claim.coverages, *named}):
        found |= _of_interval(coverage)
    return found


def _of_interval(coverage: float) -> dict[str, Definition]:
    def width(terms: Terms) -> Floats:
        lower, upper = terms.rows.intervals[coverage]
        return upper - lower

    def winkler(terms: Terms) -> Floats:
        (lower, upper), actual = terms.rows.intervals[coverage], terms.rows.actual
        outside: Floats = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
        return width(terms) + 200 / (100 - coverage) * outside

    name, gaps = f"{coverage:g}", "some rows lack an interval"
    given = (Need(lambda facts: coverage in facts.settings.claim.coverages, f"no {name}% interval is given"),)
    inside = mean_of(lambda terms: terms.rows.is_covered(coverage))
    covered = Definition(
        f"Inside the {name}% interval", "percent", "ideal", "rows with the actual inside", inside, given
    )
    wide = Definition(f"Width at {name}%", "target", "lower", "mean width of the interval", mean_of(width), given, gaps)
    meaning = "the width, plus a charge for each miss"
    score = Definition(f"Interval score at {name}%", "target", "lower", meaning, mean_of(winkler), given, gaps)
    covered, wide = replace(covered, ideal=coverage, gloss=""), replace(wide, gloss="of the interval")
    return {f"coverage_{name}": covered, f"width_{name}": wide, f"interval_score_{name}": score}


def cards(claim: Claim) -> tuple[str, ...]:
    if claim.quantile:
        widest = [f"{kind}_{max(claim.coverages):g}" for kind in ("coverage", "width") if claim.coverages]
        return "pinball", "share_below", *(widest or ("under_mae", "over_mae"))
    if claim.family:
        return *(("rmse", "r2") if claim.impossible else ("deviance", "d2")), "actual_over_expected", "gini"
    return ()


def _weighted(terms: Terms, values: Floats) -> Floats:
    return values if terms.rows.weight is None else values * terms.rows.weight


def _claimed_variance(terms: Terms) -> Floats:
    family, rows = terms.rows.claim.family, terms.rows
    assert family
    return _weighted(terms, family.scale * family.variance(family.mean(rows.predicted)) / rows.exposures)


def _ratio_end(
    sums: Sums,
    is_upper: bool,
    actuals: Term = lambda t: _weighted(t, t.rows.actual**2),
    both: Term = lambda t: _weighted(t, t.rows.actual * t.rows.predicted),
    predictions: Term = lambda t: _weighted(t, t.rows.predicted**2),
) -> Floats:
    """A gamma interval, as for a Poisson count, in steps of the larger of the variance seen and that claimed."""
    ratio = sums[actual] / sums[_expected]
    seen = (sums[actuals] - 2 * ratio * sums[both] + ratio**2 * sums[predictions]) / np.where(ratio > 0, ratio, np.inf)
    step = np.maximum(seen, sums[_claimed_variance]) / sums[_expected] ** 2
    events = ratio / step + is_upper
    return np.where(events > 0, step * gammaincinv(events, 0.975 if is_upper else 0.025), 0)


# The 95% interval of actual over expected, for levels.
RATIO_ENDS = {
    "actual_over_expected_low": Definition("", "ratio", "ideal", "", lambda sums: _ratio_end(sums, False)),
    "actual_over_expected_high": Definition("", "ratio", "ideal", "", lambda sums: _ratio_end(sums, True)),
}
