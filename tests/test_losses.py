"""Levels, comparisons, checks and the search follow the loss object, and not squared error."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import xlogy
from sklearn.metrics import mean_poisson_deviance

import regdiag
from regdiag.data.resolved import Resolved
from regdiag.losses import SQUARED_ERROR, Loss


class PoissonDeviance(Loss):
    name, metric, label = "deviance", "deviance", "Deviance"

    def __call__(self, actual, predicted):
        return 2 * (xlogy(actual, actual / predicted) - actual + predicted)

    def score(self, mean_loss):
        return mean_loss

    def working_residual(self, actual, predicted):
        return actual / predicted - 1

    def curvature(self, predicted):
        return predicted

    def shifted(self, predicted, change):
        return predicted * np.exp(change)

    def diagnostic_residual(self, actual, predicted):
        return (actual - predicted) / np.sqrt(predicted)


@regdiag.metric(label="Deviance")
def deviance(actual, predicted):
    return PoissonDeviance()(actual, predicted)


@pytest.mark.parametrize("loss", [SQUARED_ERROR, PoissonDeviance()])
def test_the_working_residual_and_the_curvature_give_the_gradient(loss, rng):
    actual, predicted, step = rng.poisson(9, 50) * 1.0, rng.uniform(5, 15, 50), np.full(50, 1e-6)
    gradient = (loss(actual, loss.shifted(predicted, step)) - loss(actual, loss.shifted(predicted, -step))) / 2e-6
    curvature = 1 if loss.curvature(predicted) is None else loss.curvature(predicted)
    assert gradient == approx(-2 * curvature * loss.working_residual(actual, predicted), abs=1e-5)


def test_a_report_follows_another_loss(rng, monkeypatch):
    unchanged = Resolved.of
    monkeypatch.setattr(Resolved, "of", lambda *given: replace(unchanged(*given), loss=PoissonDeviance()))
    mean, area = np.exp(rng.uniform(2, 6, 6000)), rng.choice([*"ABCDE"], 6000)
    table = pd.DataFrame({"y": rng.poisson(mean), "yhat": mean, "area": area})
    sound = regdiag.diagnose(table, plugins=deviance)
    assert (sound.hypotheses, sound.checks["heteroscedasticity"].verdict) == ((), "pass")

    table["yhat"] /= np.where(area == "C", 1.1, 1)
    report = regdiag.diagnose(table, plugins=deviance, baseline=mean)
    whole, there, fixed = (
        mean_poisson_deviance(rows.y, rows.yhat) * len(rows)
        for rows in (table, table[area == "C"], table.assign(yhat=mean))
    )
    assert report.segments["area"]["C"].share == approx(there / whole, rel=1e-5)
    assert report.comparison.segments["area"]["C"].new == approx(there / (area == "C").sum(), rel=1e-5)
    assert report.comparison.headline.startswith("Worse than baseline: Deviance rose")
    (found,) = report.hypotheses
    assert (found.where, found.share) == ("area = C", approx(1 - fixed / whole, abs=0.02))
    assert "of the deviance and cut Deviance from" in found.gain
    assert np.exp(found.correction.terms[0].coefficient) == approx(1.1, abs=0.01)
