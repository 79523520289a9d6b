"""Stories that resemble each other, each told of its own table only."""

import holidays
import numpy as np
import pandas as pd
import pytest

import regdiag

DAYS = pd.date_range("2021-01-01", "2023-12-31")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def first(**columns):
    return regdiag.diagnose(pd.DataFrame(columns)).hypotheses[0]


def daily(rng, factor, days=DAYS):
    predicted = 100 + 10 * np.sin(days.day_of_year / 58) + 5 * (days.day_of_week < 5)
    return pd.DataFrame({"date": days, "y_pred": predicted, "y_true": predicted * factor + rng.normal(0, 3, len(days))})


@pytest.mark.parametrize(("code", "name"), [("DE", "Germany"), ("GB", "the United Kingdom"), ("JP", "Japan")])
def test_holidays_name_their_country_and_are_corrected_next_year(rng, code, name):
    calendar, later = holidays.country_holidays(code), pd.date_range("2024-01-01", "2024-12-31")
    table, fresh = (daily(rng, np.where([day in calendar for day in days], 0.75, 1), days) for days in (DAYS, later))
    report = regdiag.diagnose(table)
    assert [one.title for one in report.hypotheses] == [f"The model may miss public holidays of {name}"]
    assert report.verify(fresh)[0].verdict == "held"


@pytest.mark.parametrize(
    ("is_special", "title"),
    [
        (DAYS.is_month_end, "the last day of each month"),
        (DAYS.days_in_month - DAYS.day < 3, "the last 3 days of each month"),
        (DAYS.isin(pd.to_datetime(["2021-11-26", "2022-11-25", "2023-11-24"])), "the first Fri from 24 Nov"),
        (DAYS.strftime("%m-%d").isin(["02-14", "11-11"]), "every year"),
    ],
)
def test_other_special_days_name_no_country(rng, is_special, title):
    (found,) = regdiag.diagnose(daily(rng, np.where(is_special, 1.5, 1))).hypotheses
    assert (found.kind, found.only_within) == ("special_days", None)
    assert title in found.title


@pytest.mark.parametrize(("days", "kind"), [([17, 90, 151], "special_days"), ([90, 91, 92], "level_shift")])
def test_a_few_dates_and_an_outage_over_easter_hold_only_within_the_period(rng, days, kind):
    hours = pd.date_range("2024-01-01", periods=24 * 200, freq="h")
    found = regdiag.diagnose(daily(rng, np.where(hours.day_of_year.isin(days), 0.7, 1), hours)).hypotheses[0]
    assert (found.kind, found.only_within) == (kind, "period")


def test_no_skill_is_told_from_rows_that_were_shuffled(rng):
    x, noise = rng.normal(size=(2, 800))
    assert first(x=x, y_pred=0.3 * x, y_true=noise).kind == "no_skill"
    assert first(x=x, y_pred=rng.permutation(x), y_true=x + noise / 3).kind == "misaligned_rows"
    assert "or have no skill" in first(y_pred=x, y_true=noise).title


@pytest.mark.parametrize("origin", [0, 14])
def test_a_trend_that_is_too_flat_is_drift_wherever_zero_lies(rng, origin):
    t = np.linspace(0, 1, 500)
    actual, days = origin + 0.8 * t + rng.normal(0, 0.1, 500), pd.date_range("2020", periods=500)
    assert first(date=days, y_pred=origin + 0.15 * t, y_true=actual).kind == "drift"


@pytest.mark.parametrize(
    ("shape", "kind"), [(lambda t: np.maximum(t - 0.7, 0) * 8, "drift"), (lambda t: t > 0.7, "level_shift")]
)
def test_a_ramp_is_told_from_a_jump(rng, shape, kind):
    table = daily(rng, 1)
    table["y_true"] += 8 * shape(np.linspace(0, 1, len(table)))
    assert [one.kind for one in regdiag.diagnose(table).hypotheses] == [kind]


def test_a_percentage_is_one_bias_and_an_offset_stays_an_offset(rng):
    predicted = rng.lognormal(3, 0.7, 3000)
    actual = predicted * rng.gamma(9, 1 / 9, 3000)
    assert first(y_pred=predicted, y_true=actual * 1.25).title.endswith("% too low throughout")
    assert "constant offset" in first(y_pred=predicted, y_true=actual + 6).title


def test_late_predictions_have_a_price_only_if_they_cannot_be_an_echo(rng):
    steps, noise = rng.normal(size=601), rng.normal(0, 0.3, 600)
    echo, late = (first(date=DAYS[:600], y_true=one[1:], y_pred=one[:-1] + noise) for one in (np.cumsum(steps), steps))
    assert (echo.kind, echo.share, late.kind) == ("time_lag", None, "time_lag")
    assert late.share > 0.9


def test_columns_of_hindsight_are_ignored_and_honest_ones_with_such_names_are_kept(rng):
    temperature, missed, noise = rng.normal(size=(3, 3000))
    predicted = 100 + 10 * temperature
    actual = predicted + 3 * missed + 2 * noise
    late = {
        "flag": np.abs(actual - predicted) + rng.normal(0, 0.5, 3000) > 4,
        "observed_band": np.digitize(actual + rng.normal(0, 4, 3000), [90, 110]),
        "was_late": actual - predicted + rng.normal(size=3000) > 3,
        "vendor": actual - 2 * noise + missed / 9,
        "xgb": actual - 2 * noise,
        "yearly": missed,
        "yearly_lower": missed - 1,
        "yearly_upper": missed + 1,
    }
    honest = {"actual_temperature": temperature + noise / 50, "wind_forecast": missed + rng.normal(0, 0.2, 3000)}
    report = regdiag.diagnose(pd.DataFrame({"y_true": actual, "y_pred": predicted, **late, **honest}))
    assert report.record.data.ignored.keys() == late.keys()
    assert report.hypotheses[0].columns == ("wind_forecast",)


def test_a_flag_that_splits_the_predictions_in_two_is_still_a_feature(rng):
    smoker, mass = rng.random(400) < 0.3, rng.normal(size=400)
    predicted = 10 * smoker + rng.triangular(0, 5, 10, 400)
    found = first(
        smoker=smoker, mass=mass, y_pred=predicted, y_true=predicted + 3 * smoker * mass + rng.normal(size=400)
    )
    assert {*found.columns} == {"smoker", "mass"}


def test_a_case_that_several_models_predict_is_no_cause(rng):
    truth, case = rng.normal(size=40), np.tile(np.arange(40), 6)
    actual, predicted = (truth + rng.normal(0, 0.5, 40))[case], truth[case] + rng.normal(0, 0.2, 240)
    report = regdiag.diagnose(pd.DataFrame({"cell": [f"c{at}" for at in case], "y_true": actual, "y_pred": predicted}))
    assert "cell" in report.record.data.ignored
