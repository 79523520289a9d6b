"""Backtests: steps at any frequency, the actual at the cutoff, and figures that no large series can rule."""

import numpy as np
import pandas as pd
import pytest

import regdiag
from tests.backtests import backtest

FREQUENCIES = ["15min", "h", "D", "B", "bh", "W", "2W", "MS", "ME", "QS", "QE", "YS", "BME", "BMS", "BQE", "SMS", None]


@pytest.mark.parametrize("frequency", FREQUENCIES)
def test_the_naive_forecast_scores_one_at_any_frequency_with_no_flag(frequency):
    table, train = backtest(frequency, windows=40 if frequency == "bh" else 8)
    for report in (regdiag.diagnose(table), regdiag.diagnose(table, train=train)):
        assert report.metrics["relative_mae"].value == 1
        assert list(report.segments["horizon"]) == list("12345")
        assert report.record.data.columns["entity"] == ("unique_id",)


@pytest.mark.parametrize("frequency", ["h", "W", "B", "MS"])
@pytest.mark.parametrize("is_duration", [True, False])
def test_a_duration_or_a_count_gives_the_same_steps_as_a_cutoff(frequency, is_duration):
    table, _ = backtest(frequency, windows=8)
    ahead = table["ds"] - table["cutoff"] if is_duration else table.groupby(["unique_id", "cutoff"]).cumcount() + 1
    report = regdiag.diagnose(table.drop(columns="cutoff").assign(ahead=ahead), horizon="ahead")
    assert (report.metrics["relative_mae"].value, list(report.segments["ahead"])) == (1, list("12345"))


def test_cutoffs_between_the_steps_and_a_clock_change_count_as_the_series_does():
    table, _ = backtest("MS", series=1)
    between = table.drop(columns="unique_id").assign(cutoff=table["cutoff"] + pd.Timedelta(days=11))
    table, _ = backtest("D", windows=20)
    local = table.assign(**{name: table[name].dt.tz_localize("Europe/Berlin") for name in ("ds", "cutoff")})
    for report in map(regdiag.diagnose, (between, local)):
        assert (report.metrics["relative_mae"].value, list(report.segments["horizon"])) == (1, list("12345"))


def test_an_older_actual_is_no_stand_in_for_the_one_at_the_cutoff():
    table, train = backtest(step=9)
    assert "give the history with --train" in regdiag.diagnose(table).metrics["relative_mae"].why
    table, train = backtest(step=5, windows=2)
    assert "50% of rows" in regdiag.diagnose(table).metrics["relative_mae"].note
    assert regdiag.diagnose(table, train=train).metrics["relative_mae"].note is None


@pytest.fixture(scope="module")
def scored():
    table, train = backtest(series=12)
    table["ETS"] = table["y"] + (table["Naive"] - table["y"]) * np.where(table["unique_id"] < 9, 0.5, 2)
    width = 2 * 10.0 ** (table["unique_id"] % 3)
    table = table.assign(**{"ETS-lo-80": table["ETS"] - width, "ETS-hi-80": table["ETS"] + width})
    return table, train, regdiag.diagnose(table.sample(frac=1, random_state=0), predicted="ETS", train=train, season=7)


def test_scaled_errors_follow_their_definitions_overall_and_by_horizon(scored):
    table, train, report = scored
    naive = train.groupby("unique_id")["y"].diff(7).groupby(train["unique_id"])
    sizes, squares = naive.apply(lambda one: one.abs().mean()), naive.apply(lambda one: (one**2).mean())
    first = table[table["ds"] - table["cutoff"] == "1D"]
    level = report.segments["horizon"]["1"]
    for rows, found in (
        (table, [report.metrics[key].value for key in ("mase", "rmsse")]),
        (first, [level.mase, level.rmsse]),
    ):
        errors = (rows["y"] - rows["ETS"]).groupby(rows["unique_id"])
        mase, rmsse = (
            errors.apply(lambda one: one.abs().mean()) / sizes,
            errors.apply(lambda one: (one**2).mean()) / squares,
        )
        assert found == pytest.approx([mase.mean(), np.sqrt(rmsse).mean()], rel=1e-5)
    assert report.metrics["beats_naive"].value == 75


def test_a_panel_leads_with_them_and_draws_its_forecasts(scored):
    record = scored[2].record
    assert record.main_metrics[:3] == ("mase", "rmsse", "beats_naive")
    assert {"forecast", "worst_series_1", "horizon_error", "horizon_coverage"} <= record.plots.keys()
    assert int(record.plots["worst_series_1"].title.split()[-1]) >= 9
    assert [mark.kind for mark in record.plots["forecast"].marks] == ["band", "line", "line"]
    assert "Naive" in record.data.ignored


def test_every_horizon_is_listed_in_order():
    report = regdiag.diagnose(backtest(series=1, windows=3, horizon=120, step=60)[0])
    assert list(report.segments["horizon"]) == [str(steps) for steps in range(1, 121)]
    assert report.to_markdown().index("| 119 †") < report.to_markdown().index("| 120 †")


@pytest.mark.parametrize("shape", [{"series": 1, "windows": 30, "horizon": 14, "step": 7}, {"series": 20}])
def test_a_sound_backtest_gets_no_cause_and_no_lingering_errors(shape):
    for seed in range(3):
        report = regdiag.diagnose(backtest(seed=seed, **shape)[0])
        assert (report.hypotheses, report.checks["autocorrelation"].verdict in ("pass", "not_run")) == ((), True)


def test_repeated_times_that_nothing_explains_are_said_on_page_one():
    table = backtest(windows=1, horizon=20)[0].drop(columns="cutoff")
    table["store"] = "store " + table.pop("unique_id").astype(str)
    assert "60 rows repeat the ds of another" in str(regdiag.diagnose(table))
    assert '"store" tells them apart' in str(regdiag.diagnose(table))


def test_the_history_and_the_report_give_the_step_where_only_some_horizons_are_kept():
    table, train = backtest(series=10, windows=40, horizon=4, step=4)
    ahead = (table["ds"] - table["cutoff"]).dt.days
    assert list(regdiag.diagnose(table[ahead % 2 == 0], train=train).segments["horizon"]) == ["2", "4"]
    table = table.assign(Naive=np.random.default_rng(0).normal(100, 9, len(table)))
    table["y"] = table["Naive"] + 2 * ahead + np.random.default_rng(1).normal(size=len(table))
    last = table[ahead == 4]
    assert (regdiag.diagnose(table).corrected(last) - last["Naive"]).to_numpy() == pytest.approx(8, abs=0.3)


def test_scaled_errors_against_two_histories_are_not_compared(scored):
    table, train, report = scored
    old = regdiag.diagnose(table, predicted="ETS", train=train.assign(y=train["y"] / 2), season=7)
    assert regdiag.diff(old, report).metrics["mase"].verdict == "not_comparable"
