"""Each statistic against its definition or another library, by a route that shares no code with ours."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

import regdiag
from regdiag.checks import TESTS
from tests.tables import lingering, sound_table, statistics


def left_over(y, *columns):
    terms = np.column_stack([np.ones(len(y)), *columns])
    return y - terms @ np.linalg.lstsq(terms, y, rcond=None)[0]


def explained(y, *columns):
    return 1 - (left_over(y, *columns) ** 2).sum() / (left_over(y) ** 2).sum()


def test_every_statistic_equals_its_definition(table):
    y, p, n = table.y_true.to_numpy() + (table.y_pred.to_numpy() - 45) ** 2 / 99, table.y_pred.to_numpy(), len(table)
    e, line, centred = y - p, left_over(y, p), left_over(y - p)
    low, high = np.split(np.argsort(p), 2)
    cubic = (left_over(y, p, p**2, p**3) ** 2).sum()
    correlations = np.array([centred[k:] @ centred[:-k] for k in range(1, 11)]) / (centred @ centred)
    expected = {
        "breusch_pagan": n * explained(line**2, p),
        "white": n * explained(line**2, p, p**2),
        "breusch_pagan_features": n * explained(e**2, table.age, table.load),
        "goldfeld_quandt": (left_over(y[high], p[high]) ** 2).sum() / (left_over(y[low], p[low]) ** 2).sum(),
        "spearman": stats.spearmanr(abs(line), p).statistic,
        "reset": (line @ line - cubic) / 2 / (cubic / (n - 4)),
        "mincer_zarnowitz": (e @ e - line @ line) / 2 / (line @ line / (n - 2)),
        "durbin_watson": (np.diff(centred) ** 2).sum() / (centred @ centred),
        "ljung_box": n * (n + 2) * (correlations**2 / (n - np.arange(1, 11))).sum(),
        "breusch_godfrey": n * explained(line, p, np.append(0, line[:-1])),
        "jarque_bera": stats.jarque_bera(e).statistic,
        "shapiro_wilk": stats.shapiro(e).statistic,
    }
    found = statistics(regdiag.diagnose(table.assign(y_true=y)))
    assert {name: found[name].statistic for name in expected} == approx(expected, rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_every_listed_p_value_agrees_with_another_source(seed):
    """On sound models, where a p-value lies anywhere between 0 and 1 and so cannot agree by being tiny."""
    rng = np.random.default_rng(seed)
    table, train = sound_table(rng), rng.normal(50, 9.6, 500)
    y, p, n = table.y_true.to_numpy(), table.y_pred.to_numpy(), len(table)
    e, line, centred = y - p, left_over(y, p), left_over(y - p)
    low, high = np.split(np.argsort(p), 2)
    halves = (left_over(y[high], p[high]) ** 2).sum() / (left_over(y[low], p[low]) ** 2).sum()
    correlations = np.array([centred[k:] @ centred[:-k] for k in range(1, 11)]) / (centred @ centred)
    fit, z = sm.OLS(y, sm.add_constant(p)).fit(), stats.zscore(p)
    expected = {
        "mincer_zarnowitz": fit.f_test((np.eye(2), [0, 1])).pvalue,
        "reset": sm.OLS(y, np.vander(z, 4)).fit().f_test(np.eye(4)[:2]).pvalue,
        "breusch_pagan": stats.chi2.sf(n * explained(line**2, p), 1),
        "white": sm.stats.het_white(fit.resid, fit.model.exog)[1],
        "goldfeld_quandt": 2 * min(stats.f.sf(halves, 298, 298), stats.f.cdf(halves, 298, 298)),
        "spearman": stats.spearmanr(abs(line), p).pvalue,
        "breusch_pagan_features": sm.stats.het_breuschpagan(e, sm.add_constant(table[["age", "load"]]))[1],
        "ljung_box": stats.chi2.sf(n * (n + 2) * (correlations**2 / (n - np.arange(1, 11))).sum(), 10),
        "breusch_godfrey": stats.chi2.sf(n * explained(line, p, np.append(0, line[:-1])), 1),
        "jarque_bera": stats.jarque_bera(e).pvalue,
        "shapiro_wilk": stats.shapiro(e).pvalue,
        "kolmogorov_smirnov": stats.ks_2samp(train, y, method="asymp").pvalue,
        "binomial": stats.binomtest(int((abs(e) <= 3.3).sum()), n, 0.9).pvalue,
    }
    assert TESTS.keys() - expected.keys() == {
        "durbin_watson",
        "pearson",
        "zero_count",
    }  # It is listed without a p-value.
    found = statistics(regdiag.diagnose(table, train=train, lower=p - 3.3, upper=p + 3.3, coverage=90))
    assert {name: test.p_value for name, test in found.items() if test.p_value is not None} == approx(
        expected, rel=1e-3
    )


@pytest.mark.parametrize("correlation", [0, 0.05, 0.6])
def test_the_tests_for_several_series_equal_their_pooled_definitions(correlation, rng):
    table = pd.DataFrame({"step": np.tile(np.arange(120), 5), "shop": np.repeat([*"abcde"], 120)})
    table["y_pred"] = rng.normal(size=600)
    table["y_true"] = table.y_pred + np.concatenate([lingering(rng, 120, correlation) for _ in range(5)])
    e = pd.Series(left_over((table.y_true - table.y_pred).to_numpy()))
    line = pd.Series(left_over(table.y_true.to_numpy(), table.y_pred))
    # Box-Pierce with each lag's variance taken from its own products, as in Lobato, Nankervis and Savin (2001).
    portmanteau = 0
    for lag in range(1, 11):
        pairs = pd.DataFrame({"now": e, "then": e.groupby(table.shop).shift(lag)}).dropna()
        products = pairs.now * pairs.then
        portmanteau += products.sum() ** 2 / max((products**2).sum(), (pairs**2).sum().prod() / 600)
    multiplier = 600 * explained(line.to_numpy(), table.y_pred, line.groupby(table.shop).shift(fill_value=0))
    found = statistics(regdiag.diagnose(table.sample(frac=1, random_state=0), entity="shop"))
    textbook = (e.groupby(table.shop).diff() ** 2).sum() / (e**2).sum()
    assert found["durbin_watson"].statistic == approx(textbook, rel=0.02)
    for name, statistic, df in (("ljung_box", portmanteau, 10), ("breusch_godfrey", multiplier, 1)):
        assert (found[name].statistic, found[name].p_value) == approx(
            (statistic, stats.chi2.sf(statistic, df)), rel=1e-3
        )


def test_collinear_features_count_once():
    i = np.arange(1, 41)
    table = pd.DataFrame({"y_true": i + i * (-1) ** i, "y_pred": i, "a": i, "b": 2 * i})
    test = statistics(regdiag.diagnose(table, features=["a", "b"]))["breusch_pagan_features"]
    assert (test.statistic, test.df) == (approx(37.6, abs=0.05), 1)


def test_rows_are_put_in_time_order_first(rng):
    t = rng.permutation(100)
    report = regdiag.diagnose(actual=t + np.sin(t / 5), predicted=t, time=t)
    assert statistics(report)["durbin_watson"].statistic == approx(0.04, abs=0.005)


def test_repeated_steps_test_each_steps_mean(rng):
    means = np.sin(np.arange(50) / 3)
    report = regdiag.diagnose(
        actual=np.repeat(means, 2) + [5, -5] * 50, predicted=np.zeros(100), time=np.arange(100) // 2
    )
    assert statistics(report)["durbin_watson"].statistic == approx(
        (np.diff(means) ** 2).sum() / means.var() / 50, rel=1e-4
    )


def test_shift_and_coverage_agree_with_scipy(table, rng):
    train = rng.normal(45, 9, 500)
    report = regdiag.diagnose(table, train=train, lower=table.y_pred - 3, upper=table.y_pred + 3, coverage=90)
    inside = int((abs(table.y_true - table.y_pred) <= 3).sum())
    assert statistics(report)["binomial"].p_value == approx(stats.binomtest(inside, 600, 0.9).pvalue, rel=1e-4)
    assert statistics(report)["kolmogorov_smirnov"].statistic == approx(
        stats.ks_2samp(train, table.y_true).statistic, rel=1e-5
    )


def test_the_feature_that_moved_comes_first(table):
    moved = regdiag.diagnose(table, train=table.assign(age=table.age + 1000)).record.moved_features
    assert list(moved.items()) == [("age", 1), ("load", 0), ("region", 0)]
