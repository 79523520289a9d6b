#!/usr/bin/env python3
"""Tables on which a plausible cause is the wrong one. Each is modelled on a real file or model.

python look_alikes.py [--seed 0] [--per-case 10] [--show-misses]
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import regdiag

Rng = np.random.Generator
Found = list[dict[str, Any]]
Case = Callable[[Rng], tuple[Found, bool]]
CASES: list[Case] = []


def case(function: Case) -> Case:
    CASES.append(function)
    return function


def causes(table: dict[str, Any] | pd.DataFrame, **settings: Any) -> Found:
    return regdiag.diagnose(pd.DataFrame(table), **settings).to_dict()["hypotheses"]


def kinds(found: Found) -> list[str]:
    return [one["kind"] for one in found]


def columns(found: Found) -> set[str]:
    return {name for one in found for name in one["columns"]}


@case
def no_skill_is_not_a_lost_join(rng: Rng) -> tuple[Found, bool]:
    """Share returns: the prediction follows the features, and the actual follows nothing."""
    x = rng.normal(size=(600, 4))
    predicted = 0.006 * (x[:, 0] - np.tanh(x[:, 1])) + rng.normal(0, 0.003, 600)
    found = causes({f"x{i}": x[:, i] for i in range(4)} | {"y_pred": predicted, "y_true": rng.normal(0, 0.04, 600)})
    return found, kinds(found)[:1] == ["no_skill"]


@case
def a_flat_trend_is_not_other_units(rng: Rng) -> tuple[Found, bool]:
    """A temperature anomaly outgrows its forecast. Adding 14 to both columns must not change the story."""
    t = np.linspace(0, 1, 500)
    table = {"ds": pd.date_range("1980", periods=500, freq="MS"), "y": 0.15 + 0.8 * t + rng.normal(0, 0.13, 500)}
    found = causes(table | {"yhat": 0.07 + 0.1 * t})
    return found, "wrong_scale" not in kinds(found) and bool({"drift", "miscalibration"} & set(kinds(found)[:2]))


@case
def one_house_is_not_a_category(rng: Rng) -> tuple[Found, bool]:
    """The worst row is alone in its level."""
    predicted = np.exp(rng.normal(12, 0.35, 900))
    actual, extra = (
        predicted * np.exp(rng.normal(0, 0.14, 900)),
        rng.choice(["none", "shed", "garage"], 900, p=[0.9, 0.07, 0.03]),
    )
    predicted[0], actual[0], extra[0] = 1.4e6, 1.6e5, "lift"
    found = causes({"extra": extra, "y_true": actual, "y_pred": predicted})
    return found, kinds(found)[:1] == ["outliers"] and "extra" not in columns(found)


@case
def three_wild_forecasts_are_not_a_slope(rng: Rng) -> tuple[Found, bool]:
    """Forecasts of several indicators, three of them with a slipped decimal."""
    indicator = rng.integers(0, 4, 450)
    truth = rng.normal(np.array([2, 4, -2, 12])[indicator], np.array([2, 3, 2, 9])[indicator])
    predicted = truth + rng.standard_t(3, 450) * np.array([1, 2, 1, 4])[indicator]
    predicted[np.flatnonzero(indicator == 2)[:3]] = rng.uniform(75, 90, 3)
    found = causes(
        {"indicator": np.array(["gdp", "cpi", "deficit", "exports"])[indicator], "y_true": truth, "y_pred": predicted}
    )
    return found, kinds(found)[:1] == ["outliers"]


@case
def outcomes_are_not_inputs(rng: Rng) -> tuple[Found, bool]:
    """Two columns were filled in after the actual was known. The spread follows the lead time."""
    lead, predicted = rng.choice([1, 3, 6, 12, 24], 4_000), rng.normal(8, 9, 4_000)
    actual = predicted + rng.normal(0, 0.2 * lead)
    after = {
        "forecast_correct": (np.abs(actual - predicted) + rng.normal(0, 1, 4_000) < 4).astype(int),
        "actual_clothing": np.array(list("wxyz"))[np.digitize(actual - rng.uniform(0, 6, 4_000), [0, 10, 20])],
    }
    found = causes({"y_true": actual, "y_pred": predicted, "lead_hours": lead} | after)
    return found, columns(found[:1]) == {"lead_hours"} and not columns(found) & set(after)


@case
def a_rival_forecast_is_not_a_feature(rng: Rng) -> tuple[Found, bool]:
    """A better model's forecast and its interval stand in the same file."""
    truth, missed = rng.normal(100, 20, 2_000), rng.normal(0, 6, 2_000)
    rival = truth + missed + rng.normal(0, 1, 2_000)
    table = {"y": truth + missed + rng.normal(0, 4, 2_000), "ETS": truth, "LGBM": rival}
    found = causes(table | {"LGBM-lo-80": rival - 5, "LGBM-hi-80": rival + 5}, predicted="ETS")
    return found, not any(name.startswith("LGBM") for name in columns(found))


@case
def an_echo_has_nothing_to_gain(rng: Rng) -> tuple[Found, bool]:
    """The model repeats the last actual. Shifting it back would be cheating, not a fix."""
    walk = 100 + np.cumsum(rng.normal(size=601))
    found = causes(
        {"date": pd.date_range("2024", periods=600), "y_true": walk[1:], "y_pred": walk[:-1] + rng.normal(0, 0.2, 600)}
    )
    return found, kinds(found)[:1] == ["time_lag"] and found[0]["share"] is None


@case
def a_factor_is_one_cause(rng: Rng) -> tuple[Found, bool]:
    """exp() of a model of logarithms runs 27% low everywhere."""
    x = rng.normal(size=3_000)
    found = causes({"x": x, "y_pred": np.exp(3 + 0.7 * x), "y_true": np.exp(3 + 0.7 * x + rng.normal(0, 0.8, 3_000))})
    return found, kinds(found)[:1] == ["bias"] and set(kinds(found)) <= {"bias", "heteroscedasticity"}


@case
def a_ramp_is_not_a_jump(rng: Rng) -> tuple[Found, bool]:
    """The fit holds up to a date, and then the miss grows steadily."""
    t = np.arange(2_000)
    actual = t / 8_000 + np.maximum(t - 1_500, 0) / 600 + rng.normal(0, 0.13, 2_000)
    found = causes({"ds": pd.date_range("1850", periods=2_000, freq="MS"), "yhat": t / 8_000, "y": actual})
    return found, kinds(found)[:1] == ["drift"]


@case
def holidays_are_days_not_data_errors(rng: Rng) -> tuple[Found, bool]:
    """Three years of ridership, which collapses on the public holidays of the United States."""
    days = pd.date_range("2021-01-01", "2023-12-31")
    predicted = np.where(days.day_of_week < 5, 20, 7) + 2 * np.sin(days.day_of_year / 58)
    monday, thursday = days.day_of_week == 0, days.day_of_week == 3
    holiday = (
        days.strftime("%m-%d").isin(["01-01", "07-04", "12-25"])
        | (monday & (days.month == 5) & (days.day > 24))
        | (monday & (days.month == 9) & (days.day < 8))
        | (thursday & (days.month == 11) & (days.day > 21) & (days.day < 29))
    )
    found = causes(
        {"ds": days, "yhat": predicted, "y": predicted * np.where(holiday, 0.35, 1) + rng.normal(0, 1.1, len(days))}
    )
    return found, kinds(found)[:1] == ["special_days"]


@case
def a_few_rows_in_one_place_are_that_place(rng: Rng) -> tuple[Found, bool]:
    """Orders for one product in one shop and channel run at a third of the forecast."""
    table = pd.DataFrame(
        {name: rng.choice([f"{name}{i}" for i in range(8)], 30_000) for name in ("shop", "product", "channel")}
    )
    predicted = rng.lognormal(4, 0.7, 30_000)
    place = (table["shop"] == "shop1") & (table["product"] == "product2") & (table["channel"] == "channel3")
    found = causes(
        table.assign(y_pred=predicted, y_true=predicted * np.where(place, 0.33, 1) * rng.normal(1, 0.02, 30_000))
    )
    return found, columns(found[:1]) == set(table) and "outliers" not in kinds(found)


def score(seed: int = 0, per_case: int = 10, show_misses: bool = False, cases: list[Case] = CASES) -> float:
    total = 0
    for number, run in enumerate(cases):
        results = [run(np.random.default_rng([seed, number, attempt])) for attempt in range(per_case)]
        total += (right := sum(bool(holds) for _, holds in results))
        miss = next((found for found, holds in results if not holds), None)
        shown = [(one["kind"], *one["columns"]) for one in miss] if show_misses and miss is not None else ""
        print(f"{run.__name__:44}{right}/{per_case}", shown)
    print(f"right {total / per_case / len(cases):.1%}")
    return total / per_case / len(cases)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--per-case", type=int, default=10)
    parser.add_argument("--show-misses", action="store_true")
    score(**vars(parser.parse_args()))
