"""Ordinary data is not accused."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from regdiag.causes import find_causes
from regdiag.data.timeline import DAY, Timeline
from tests.causes.tables import START, category, first, kinds, sound, table, with_errors


def retail(rng, dispersion, spread_known):
    """Stores × items × days × horizons of mostly zero sales, forecast by their true mean."""
    day, store, item, horizon = np.indices((40, 4, 30, 3)).reshape(4, -1)
    mean = rng.lognormal(-1.5, 1.3, 30)[item] * rng.lognormal(0, 0.3, 4)[store] * (1 + 0.4 * (day % 7 > 4))
    mean[item == 0] = 0
    rate = mean[::3] * (rng.gamma(dispersion, 1 / dispersion, len(mean) // 3) if dispersion else 1)
    return table(
        rng.poisson(rate).repeat(3),
        mean,
        time=Timeline("date", START + DAY * day.astype(float), is_calendar=True),
        series=category((store * 30 + item) * 3 + horizon),
        horizon=horizon + 1,
        categories={"store": category(store), "item": category(item), "horizon": category(horizon + 1)},
        expected_spread=np.sqrt(np.maximum(mean, 0.01)) if spread_known else None,
    )


def steps(rows, rng):
    leaf = np.digitize(rows.predicted, np.quantile(rows.predicted, np.sort(rng.random(12))))
    means = (np.bincount(leaf, rows.predicted) / np.maximum(np.bincount(leaf), 1))[leaf]
    return replace(rows, predicted=means, actual=means + rows.residual)


def ratings(rows, rng, rounded=False):
    liking = (rows.predicted - 47.5) / 3 + 3.7
    mean = np.clip(
        np.round(liking[:, None] + np.quantile(rows.residual, np.linspace(0.01, 0.99, 50)) * 0.7), 1, 5
    ).mean(1)
    actual = np.clip(np.round(liking + 0.7 * rows.residual), 1, 5)
    return replace(rows, actual=actual, predicted=np.round(mean) if rounded else mean)


def claims(rows, rng):
    chance = 1 / (1 + np.exp(1 - (rows.predicted - 47.5) / 4))
    return replace(rows, actual=(rng.random(len(rows)) < chance) * rng.gamma(2, 50, len(rows)), predicted=100 * chance)


def lagged_forecast(rows, rng):
    actual = lfilter([1], [1, -0.8], rows.residual)
    return replace(rows, actual=actual, predicted=0.8 * np.append(0, actual[:-1]))


def three_steps_ahead(rows, rng):
    return replace(with_errors(rows, np.convolve(rows.residual, np.ones(3), "same")), horizon=np.full(len(rows), 3))


ORDINARY = {
    "plain": lambda rows, rng: rows,
    "heavy tails": lambda rows, rng: with_errors(rows, rng.standard_t(4, len(rows))),
    "skewed": lambda rows, rng: with_errors(rows, rng.exponential(size=len(rows)) - 1),
    "round prices": lambda rows, rng: replace(rows, actual=np.round(rows.actual)),
    "round prices and predictions": lambda rows, rng: replace(
        rows, actual=np.round(rows.actual * 2), predicted=np.round(rows.predicted * 2)
    ),
    "a tree's steps": steps,
    "ratings": ratings,
    "claims that are mostly zero": claims,
    "an honest autoregression": lagged_forecast,
    "a forecast three steps ahead": three_steps_ahead,
    "uneven weights": lambda rows, rng: replace(rows, weight=rng.lognormal(0, 1.5, len(rows))),
    "Poisson sales": lambda rows, rng: retail(rng, None, spread_known=True),
    "lumpy sales": lambda rows, rng: retail(rng, 1.0, spread_known=True),
    "lumpy sales of unknown spread": lambda rows, rng: retail(rng, 1.0, spread_known=False),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_data_gets_no_hypothesis(name):
    assert [kinds(ORDINARY[name](sound(seed), np.random.default_rng(500 + seed))) for seed in range(5)] == [[]] * 5


def test_rounded_predictions_of_ratings_are_not_leakage():
    assert "leakage" not in kinds(ratings(sound(), None, rounded=True))


def test_a_pile_at_zero_may_be_natural():
    rows = sound()
    found = first(replace(rows, actual=np.maximum(rows.actual - 44, 0), predicted=rows.predicted - 44))
    assert (found.kind, found.at) == ("target_cap", 0)
    assert "natural" in found.title


def test_many_columns_and_levels_raise_no_alarm():
    for seed in range(3):
        rng = np.random.default_rng(500 + seed)
        numbers = {f"x{i}": rng.normal(size=8000) for i in range(200)}
        assert (
            kinds(
                replace(
                    sound(seed, 8000), numbers=numbers, categories={"shop": category(rng.integers(5000, size=8000))}
                )
            )
            == []
        )


def test_the_order_of_a_file_without_time_is_no_cause():
    rows = replace(sound(), time=None)
    causes = find_causes(rows.take(np.argsort(rows.residual)))
    assert causes.hypotheses == ()
    assert "no time column" in causes.searched
