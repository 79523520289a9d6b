"""The smoother and the boosted trees, against plain linear algebra and scikit-learn."""

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from sklearn.ensemble import HistGradientBoostingRegressor

from regdiag.stats import smoothing
from regdiag.stats.boosting import BINS, boosted
from regdiag.stats.groups import quantile_bins
from regdiag.stats.smoothing import Axis, Grid, along, smoothed

KNOTS = (0.0, 0.2, 0.7, 1.0), (0.0, 0.5, 1.0)


def test_a_grid_interpolates_as_scipy_does_and_has_a_node_for_gaps():
    rng = np.random.default_rng(0)
    points, heights = rng.random((200, 2)), rng.normal(size=(5, 4))
    grid = Grid([along(points[:, at], knots) for at, knots in enumerate(KNOTS)], np.ones(200))
    assert grid.values(heights.ravel()) == pytest.approx(RegularGridInterpolator(KNOTS, heights[:-1, :-1])(points))
    beyond = Grid([along(np.array([np.nan, -5, 9]), KNOTS[0])], np.ones(3))
    assert beyond.values(np.arange(5.0)).tolist() == [4, 0, 3]


def test_each_fold_gets_the_ridge_solution_without_its_rows(monkeypatch):
    monkeypatch.setattr(smoothing, "PENALTIES", np.array([3.0]))
    rng = np.random.default_rng(1)
    x, z, level, fold = rng.random(600), rng.random(600), rng.integers(3, size=600), rng.integers(4, size=600)
    y, weight = np.sin(4 * x) * z + level + rng.normal(0, 0.3, 600), rng.uniform(0.5, 2, 600)
    grid = Grid([Axis(3, level), along(x, KNOTS[0]), along(z, KNOTS[1])], np.ones(600))
    heights, gain = smoothed(grid, np.tile(y, (5, 1)), weight, fold)
    design, bands = grid.design.toarray(), grid.roughness()
    lower = sum(np.diag(band[: grid.size - at], -at) for at, band in enumerate(bands))
    penalty = 3 * weight.mean() * (lower + np.tril(lower, -1).T)
    for left_out, found in enumerate(heights):
        trained = design.T * weight * (fold != left_out)
        assert found == pytest.approx(np.linalg.solve(trained @ design + penalty, trained @ y), abs=1e-7)
    assert gain == pytest.approx(weight @ y**2 - weight @ (y - (design * heights[fold]).sum(axis=1)) ** 2)


@pytest.mark.parametrize("strength", [0, 1])
def test_boosted_trees_remove_about_what_scikit_learns_do(strength):
    rng = np.random.default_rng(2)
    x, level = rng.normal(size=(8000, 3)), rng.integers(30, size=8000)
    y = strength * (x[:, 0] * x[:, 1] + np.abs(x[:, 2]) * rng.normal(size=30)[level]) + rng.normal(size=8000)
    held, table = np.arange(8000) % 4 == 0, np.column_stack([x, level])
    codes = np.array([*(quantile_bins(column, BINS) for column in x.T), level])
    ours = boosted(codes, np.arange(4) == 3, y, np.ones(8000), [held])
    model = HistGradientBoostingRegressor(categorical_features=[3], early_stopping=True, random_state=0)
    theirs = model.fit(table[~held], y[~held]).predict(table[held])
    left = [np.mean((y[held] - one) ** 2) / np.mean(y[held] ** 2) for one in (ours[held], theirs)]
    assert left[0] == pytest.approx(left[1], abs=0.04)
    assert not ours[~held].any()
