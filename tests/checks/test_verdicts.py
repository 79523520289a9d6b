import numpy as np
import pandas as pd
import pytest

import regdiag
from tests.tables import base, lingering, sound_table, statistics, verdicts

FAULTS = {
    "calibration": lambda rng, score, noise: noise + 1,
    "linearity": lambda rng, score, noise: noise + (score**2 - 1) / 2,
    "heteroscedasticity": lambda rng, score, noise: noise * np.exp(score / 2),
    "autocorrelation": lambda rng, score, noise: lingering(rng, len(noise), 0.6),
    "stability": lambda rng, score, noise: noise * np.where(np.arange(len(noise)) > len(noise) * 0.6, 3, 1),
}


def diagnosed(error, score, **settings):
    return regdiag.diagnose(actual=3 * score + error, predicted=3 * score, time=np.arange(len(score)), **settings)


@pytest.mark.parametrize("check", FAULTS)
def test_a_fault_fails_its_own_check_and_no_other(check, rng):
    score, noise = rng.normal(size=(2, 2000))
    found = verdicts(diagnosed(FAULTS[check](rng, score, noise), score))
    assert [name for name, verdict in found.items() if verdict == "fail"] == [check]


@pytest.mark.parametrize("rows", [30, 300])
def test_sound_models_are_rarely_flagged(rows, rng):
    found = [verdict for _ in range(60) for verdict in verdicts(diagnosed(*rng.normal(size=(2, rows)))).values()]
    assert (found.count("warn") + found.count("fail")) / (len(found) - found.count("not_run")) < 0.03


def test_a_tiny_effect_passes_however_sure_it_is(rng):
    score, noise = rng.normal(size=(2, 200_000))
    report = diagnosed(noise * np.exp(0.02 * score) + 0.03, score)
    assert statistics(report)["breusch_pagan"].p_value < 1e-6
    assert set(verdicts(report).values()) == {"pass", "not_run"}


def test_one_wild_row_neither_hides_a_fault_nor_makes_one(rng):
    score, noise = rng.normal(size=(2, 2000))
    predicted = np.append(-80, 3 * score[1:])
    sound = regdiag.diagnose(actual=3 * score + noise, predicted=predicted, time=np.arange(2000))
    funnel = regdiag.diagnose(actual=3 * score + noise * np.exp(score / 2), predicted=predicted)
    assert set(verdicts(sound).values()) == {"pass", "not_run"}
    typo = regdiag.diagnose(
        actual=np.append(987654, (3 * score + noise)[1:]), predicted=3 * score, time=np.arange(2000)
    )
    assert set(verdicts(typo).values()) == {"pass", "not_run"}
    assert verdicts(funnel)["heteroscedasticity"] == "fail"


def test_normality_at_worst_warns(rng):
    assert verdicts(diagnosed(rng.lognormal(size=2000), rng.normal(size=2000)))["normality"] == "warn"


def test_without_time_the_tests_are_shown_but_not_judged(rng):
    report = regdiag.diagnose(actual=np.sort(rng.normal(size=200)), predicted=np.zeros(200))
    assert verdicts(report)["autocorrelation"] == "not_run"
    assert statistics(report)["durbin_watson"].statistic < 0.1
    assert report.record.plots["residual_order"].title == "Residuals in file order"


def test_lags_stay_inside_each_series(rng):
    shared = np.repeat(rng.normal(size=300), 6) + 0.1 * rng.normal(size=1800)
    own = np.column_stack([lingering(rng, 300, 0.7) for _ in range(6)]).ravel()
    keys = {"predicted": np.zeros(1800), "time": np.arange(1800) // 6, "entity": np.arange(1800) % 6}
    assert verdicts(regdiag.diagnose(actual=shared, **keys))["autocorrelation"] == "pass"
    assert regdiag.diagnose(actual=own, **keys).checks["autocorrelation"].size == pytest.approx(0.7, abs=0.06)


def test_a_forecast_is_judged_only_from_its_horizon_on(rng):
    error = np.convolve(rng.normal(size=1002), np.ones(3), "valid")
    keys = {"actual": error, "predicted": np.zeros(1000), "time": np.arange(1000)}
    assert verdicts(regdiag.diagnose(**keys))["autocorrelation"] == "fail"
    assert verdicts(regdiag.diagnose(**keys, horizon=np.full(1000, 3)))["autocorrelation"] == "pass"


@pytest.mark.parametrize(
    ("actual", "predicted"), [([1, 2, 4], [1.5, 2, 3]), (base()[0], base()[0]), (base()[0], np.full(40, 20))]
)
def test_a_check_that_cannot_run_says_why(actual, predicted):
    checks = regdiag.diagnose(actual=actual, predicted=predicted).checks
    assert checks["heteroscedasticity"].verdict == checks["linearity"].verdict == "not_run"
    assert all(len(check.summary) > 15 for check in checks.values())


def test_rows_out_of_bounds_are_listed_and_not_clipped():
    actual, predicted = base()
    report = regdiag.diagnose(actual=actual, predicted=predicted, bounds=(1, 40))
    check = report.checks["bounds"]
    assert (check.verdict, [row.predicted for row in check.rows.worst]) == ("fail", [0, 41])
    assert report.metrics["rmse"].value == 1


def test_coverage_is_judged_in_each_segment(rng):
    table = sound_table(rng, 3000)
    reach = pd.Series({"North": 2.2, "South": 4.5, "East": 4.5})[table.region].to_numpy()
    report = regdiag.diagnose(table, lower=table.y_pred - reach, upper=table.y_pred + reach, coverage=90)
    assert report.checks["interval_coverage"].verdict == "warn"
    assert "region = North" in report.checks["interval_coverage"].summary
    assert report.segments["region"]["North"].coverage == pytest.approx(73, abs=4)


@pytest.mark.parametrize(("moved_by", "verdict"), [(0, "pass"), (0.38, "warn"), (1, "fail"), (-1, "fail")])
def test_a_target_that_moved_since_training_is_flagged_by_how_far(moved_by, verdict, rng):
    score, noise, train = rng.normal(size=(3, 4000))
    report = regdiag.diagnose(actual=score + moved_by, predicted=score + moved_by + noise / 9, train=train)
    assert verdicts(report)["target_shift"] == verdict


def test_importance_weights_do_not_fake_uneven_spread(table):
    assert verdicts(regdiag.diagnose(table, weight=np.exp(table.y_pred / 8)))["heteroscedasticity"] == "pass"


def test_a_collapse_in_the_last_window_warns(rng):
    score, noise = rng.normal(size=(2, 3000))
    assert verdicts(diagnosed(noise * np.where(np.arange(3000) >= 2700, 9, 1), score))["stability"] == "warn"


def test_page_one_says_when_one_row_carries_r2_or_repeating_the_last_actual_wins(rng):
    assert "One row (row 12) holds" in str(
        regdiag.diagnose(actual=[*rng.normal(size=11), 50], predicted=[*[0] * 11, 50])
    )
    walk = rng.normal(size=500).cumsum()
    assert "repeating the last known actual" in str(
        regdiag.diagnose(actual=walk, predicted=walk + 3 * rng.normal(size=500), time=np.arange(500))
    )
