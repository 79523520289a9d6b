"""Are sound models of counts, amounts, proportions and quantiles left alone, and planted faults named?

    python tests/benchmarks/claims.py [--seed 0] [--runs 10]

A sound model must get no failed check and no hypothesis. A fault must come first, with its kind and its column.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import special, stats

import regdiag


def draws(law):
    """From a law of the linear predictor and the years: a way to draw the actuals, and their mean."""
    return lambda rng, *given: law(*given).rvs(random_state=rng), lambda *given: law(*given).mean()


def quantile(level):
    def law(eta, years):
        return stats.gamma(4, scale=5 * np.exp(eta))

    return draws(law)[0], lambda *given: law(*given).ppf(level)


def premiums(rng, eta, years):
    return rng.gamma(rng.poisson(0.4 * years * np.exp(eta / 2)), 900 * np.exp(eta / 2))


COUNTS = draws(lambda eta, years: stats.poisson(np.exp(0.5 + eta)))
OUTCOMES = draws(lambda eta, years: stats.bernoulli(special.expit(eta - 1)))
LUMPY = draws(lambda eta, years: stats.nbinom(1.5, 1.5 / (1.5 + np.exp(1 + eta))))
CLAIMS = draws(lambda eta, years: stats.poisson(0.25 * years * np.exp(eta)))
PREMIUMS = premiums, lambda eta, years: 360 * years * np.exp(eta)
COSTS = draws(lambda eta, years: stats.lognorm(1, scale=np.exp(eta)))
# The rows, the settings, the draw and the right prediction.
MODELS = {
    "counts, unclaimed": (3_000, {}, *COUNTS),
    "outcomes, unclaimed": (12_000, {}, *OUTCOMES),
    "outcomes": (12_000, {"family": "binomial"}, *OUTCOMES),
    "lumpy counts": (4_000, {"family": "negative_binomial"}, *LUMPY),
    "claims": (30_000, {"family": "poisson", "exposure": "years"}, *CLAIMS),
    "premiums": (30_000, {"family": "tweedie", "exposure": "years"}, *PREMIUMS),
    "lognormal costs as gamma": (6_000, {"family": "gamma"}, *COSTS),
    "a skewed 95% quantile": (8_000, {"quantile": 0.95}, *quantile(0.95)),
    "a skewed 20% quantile": (4_000, {"quantile": 0.2}, *quantile(0.2)),
}
# What the actuals hold and the model lacks, and the kinds and columns that may name it.
FAULTS = {
    "sound": (lambda table: 0, None),
    "level": (lambda table: 0.3, ({"bias", "miscalibration"}, ())),
    "area": (lambda table: 0.5 * (table.area == "C"), ({"segment_bias"}, ("area",))),
    "feature": (lambda table: 0.2 * table.z, ({"missed_feature"}, ("z",))),
}


def is_right(model, fault, rng):
    (rows, settings, draw, predict), (missed, wanted) = MODELS[model], FAULTS[fault]
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["x", "z"])
    table = table.assign(area=rng.choice([*"ABCDE"], rows), years=rng.uniform(0.1, 1, rows))
    eta = 0.4 * table.x
    actual, predicted = draw(rng, eta + missed(table), table.years), predict(eta, table.years)
    report = regdiag.diagnose(table, actual=actual, predicted=predicted, **settings)
    if wanted is None:
        return not report.hypotheses and all(check.verdict != "fail" for check in report.checks.values())
    return any(found.kind in wanted[0] and found.columns == wanted[1] for found in report.hypotheses[:1])


def score(seed, runs):
    right = pd.DataFrame(0, list(MODELS), list(FAULTS))
    for row, column, run in np.ndindex(len(MODELS), len(FAULTS), runs):
        rng = np.random.default_rng([seed, row, column, run])
        right.iloc[row, column] += is_right(right.index[row], right.columns[column], rng)
    print(right)
    sound, faults = right.sound.mean() / runs, right.drop(columns="sound").to_numpy().mean() / runs
    print(f"sound models left alone {sound:.1%}, faults named first {faults:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=10)
    score(**vars(parser.parse_args()))
