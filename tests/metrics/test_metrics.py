import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics as sk
from statsmodels.stats.weightstats import DescrStatsW

import regdiag
from tests.tables import base, lingering, value


@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_agree_with_scikit_learn(table, rng, weighted):
    weight = rng.uniform(0.1, 3, len(table)) if weighted else None
    report, pair = regdiag.diagnose(table, weight=weight), (table.y_true, table.y_pred)
    sizes = abs(pair[0] - pair[1]).to_numpy()
    expected = {
        "mse": sk.mean_squared_error(*pair, sample_weight=weight),
        "rmse": sk.root_mean_squared_error(*pair, sample_weight=weight),
        "mae": sk.mean_absolute_error(*pair, sample_weight=weight),
        "r2": sk.r2_score(*pair, sample_weight=weight),
        "mape": 100 * sk.mean_absolute_percentage_error(*pair, sample_weight=weight),
        "max_error": sk.max_error(*pair),
        "abs_error_p90": DescrStatsW(sizes, weight).quantile(0.9).iloc[0] if weighted else np.quantile(sizes, 0.9),
    }
    assert {key: value(report, key) for key in expected} == approx(
        {key: float(wanted) for key, wanted in expected.items()}, rel=1e-5
    )
    for level, rows in table.groupby("region"):
        wanted = sk.r2_score(rows.y_true, rows.y_pred, sample_weight=weight[rows.index] if weighted else None)
        assert report.segments["region"][level].r2 == approx(wanted, rel=1e-5)


def test_the_other_metrics_on_a_table_worked_by_hand():
    report = regdiag.diagnose(
        actual=[2, -1, 4, 6], predicted=[1, 1, 4, 9], time=[1, 2, 3, 4], train=[0, 2],
        under_cost=3, huber_delta=2, tolerances=[1, "50%"], n_features=1,
    )  # fmt: skip
    smape = 100 * (2 / 3 + 2 + 0 + 6 / 15) / 4
    expected = {
        "bias": -1, "abs_bias": 1, "bias_pct": -400 / 11, "wape": 600 / 13, "smape": smape,
        "over_mae": 2.5, "under_mae": 1, "asymmetric_mae": 2, "huber": (0.5 + 2 + 0 + 4) / 4,
        "sign_accuracy": 75, "directional_accuracy": 100, "da_weighted_smape": smape / 4, "relative_mae": 5 / 10,
        "within_1": 50, "within_50%": 75, "adjusted_r2": 1 - 14 / 26.75 * 3 / 2,
        "trend_r2": 1 - 14 / (26.75 - 8.5**2 / 5), "out_of_sample_r2": 1 - 14 / 39,
    }  # fmt: skip
    assert {key: value(report, key) for key in expected} == approx(expected, rel=1e-5)


def test_an_error_equal_to_the_tolerance_is_within_it():
    assert value(regdiag.diagnose(actual=[1.1, 2.2], predicted=[1.0, 2.1], tolerances=[0.1]), "within_0.1") == 100


def test_undefined_metrics_say_why():
    report = regdiag.diagnose(actual=[0, 0, 3, -3], predicted=[1, 0, 2, 1])
    assert report.metrics["mape"].why == "2 actuals are zero"
    assert all(metric.why for metric in report.metrics.values() if metric.value is None)
    assert [value(report, key) for key in ("mape", "bias_pct", "adjusted_r2", "trend_r2")] == [None] * 4


def test_mape_is_marked_when_tiny_actuals_rule_it(table):
    table.loc[:2, "y_true"] = 0.001
    assert "3 tiny actuals" in regdiag.diagnose(table).metrics["mape"].note


def test_r2_of_equal_actuals_is_undefined_overall_and_in_a_level():
    assert regdiag.diagnose(actual=[0.1] * 3, predicted=[0.2, 0.1, 0.3]).metrics["r2"].why == "the actuals do not vary"
    actual, predicted = base()
    table = pd.DataFrame(
        {"y": [*actual, 0.1, 0.1, 0.1, 7], "yhat": [*predicted, 0.2, 0.1, 0.3, 99], "g": [*"a" * 40, *"bbbc"]}
    )
    report = regdiag.diagnose(table)
    flat, single = report.segments["g"]["b"], report.segments["g"]["c"]
    assert (flat.r2, flat.why, single.r2, single.rows, single.small) == (None, "the actuals do not vary", None, 1, True)
    assert "none is ranked" in report.record.breakdowns["g"].summary


def test_relative_mae_uses_the_actual_known_at_the_forecasts_origin():
    rows = [(day, horizon, day**2, day**2 + 1) for day in range(10) for horizon in (1, 3)]
    report = regdiag.diagnose(pd.DataFrame(rows, columns=["step", "h", "y", "yhat"]), horizon="h")
    naive = [day**2 - (day - horizon) ** 2 for day, horizon, *_ in rows if day >= horizon]
    assert value(report, "relative_mae") == approx(len(naive) / sum(naive), rel=1e-5)


def test_independent_intervals_match_the_textbook_standard_error(rng):
    error = rng.normal(size=5000)
    bias = regdiag.diagnose(actual=error + (signal := rng.normal(size=5000)), predicted=signal).metrics["bias"]
    assert bias.high - bias.low == approx(2 * 1.96 * error.std() / np.sqrt(5000), rel=0.15)


def test_intervals_widen_when_errors_linger_or_cluster(rng):
    def width(error, **settings):
        bias = regdiag.diagnose(actual=error, predicted=np.zeros(4000), **settings).metrics["bias"]
        return (bias.high - bias.low) / (2 * 1.96 * error.std() / np.sqrt(4000))

    assert width(lingering(rng, 4000, 0.8), time=np.arange(4000)) == approx(3, rel=0.35)
    store = np.tile(np.arange(40), 100)
    assert width(rng.normal(size=40)[store] + rng.normal(size=4000), time=np.arange(4000) // 40, entity=store) > 4
