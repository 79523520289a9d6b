"""Tables on which a wrong cause fits nearly as well as the right one."""

import numpy as np
import pandas as pd

import regdiag
from tests.tables import sound_table


def causes(table):
    return [(found.kind, *found.columns) for found in regdiag.diagnose(table).hypotheses]


def test_a_one_sided_curve_in_the_strongest_feature_is_not_a_bend_in_the_prediction(rng):
    table = sound_table(rng, 8000)
    table["y_true"] += (table.age - 40) ** 2 / 100
    assert causes(table) == [("missed_feature", "age"), ("bias",)]


def test_the_seasons_of_a_single_year_are_not_a_jump_and_a_drift(rng):
    table = sound_table(rng, 3650).assign(timestamp=pd.date_range("2023-01-01", periods=3650, freq="144min"))
    table["y_true"] += 1.5 * np.cos(2 * np.pi * np.arange(3650) / 3650)
    assert causes(table) == [("seasonality", "timestamp")]


def test_a_year_that_was_only_guessed_to_be_the_time_is_also_a_feature(rng):
    table = sound_table(rng, 2000).drop(columns="timestamp").assign(year=rng.integers(1990, 2020, 2000))
    table["y_true"] += 2 * np.sin(table.year / 3)
    assert causes(table)[0] == ("missed_feature", "year")


def test_revenue_at_unlisted_prices_is_ignored_in_a_small_table(rng):
    table = sound_table(rng, 500)
    table["revenue"] = table.y_true * rng.uniform(1, 2, 500)
    assert "revenue" in regdiag.diagnose(table).record.data.ignored
