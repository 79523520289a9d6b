"""Rows for the model tests, and the comparison that they all make."""

import numpy as np
import pandas as pd
from pytest import approx

import regdiag
from tests.tables import value


def shops(rows=240):
    """The first two thirds to fit on, and the rest, which keep their labels."""
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows), "z": rng.normal(size=rows)})
    table["days"], table["shop"] = rng.uniform(1, 4, rows), rng.choice(list("pqrstu"), rows)
    signal = 0.5 * table.a - 0.2 * table.b
    table["y"] = 10 + 4 * signal + table.shop.map(ord) % 4 * (1 + table.a / 2) + rng.normal(size=rows)
    table["price"] = np.exp(12 + signal + rng.normal(0, 0.2, rows))
    table["n"] = rng.poisson(table.days * np.exp(0.7 + signal) * rng.gamma(4, 1 / 4, rows)) * (rng.random(rows) > 0.2)
    table["s"] = rng.binomial(trials := rng.integers(5, 20, rows), chance := 1 / (1 + np.exp(-2 * signal)))
    table["f"], table["won"] = trials - table.s, rng.random(rows) < chance
    table["share"], table["hit"] = (table.s + 0.5) / (trials + 1), table.won.astype(int)
    return table[: rows * 2 // 3].copy(), table[rows * 2 // 3 :].copy()


def scores(actual, predicted, model, *rows, per=1, trials=1, **settings):
    """The model's report, once it is seen to agree with these predictions in size and in sign."""
    report = regdiag.diagnose_model(model, *rows, **settings)
    actual = np.asarray(actual, dtype=float)
    residual = actual - np.asarray(predicted, dtype=float)
    # With an exposure the errors are rates. It and any trials weight them.
    per, weight = np.broadcast_to(per, len(actual)), np.broadcast_to(np.multiply(per, trials), len(actual))
    residual, weight = (residual / per)[np.isfinite(residual)], weight[np.isfinite(residual)]
    rmse = np.sqrt(np.average(residual**2, weights=weight))
    assert report.record.data.rows == len(residual)
    assert value(report, "rmse") == approx(rmse, rel=1e-4)
    assert value(report, "bias") == approx(np.average(residual, weights=weight), abs=1e-4 * rmse)
    return report
