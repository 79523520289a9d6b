"""Each cause is planted, found in its place, and gone once its remedy is applied."""

from dataclasses import replace

import numpy as np
import pytest

import regdiag
from regdiag.causes import find_causes
from regdiag.data.rows import Training
from regdiag.data.timeline import DAY, Timeline
from tests.causes.tables import (
    BREAKS,
    EFFECTS,
    EVERY_FAULT,
    START,
    broken,
    category,
    first,
    inside,
    kinds,
    progress,
    some,
    sound,
    table,
    with_effect,
    with_errors,
    with_predictions,
)


@pytest.mark.parametrize("name", EFFECTS)
def test_a_missed_effect_is_found_alone_and_its_remedy_clears_it(name):
    kind, columns, where, effect = EFFECTS[name]
    rows = broken(name)
    (found,) = find_causes(rows).hypotheses
    assert (found.kind, set(found.columns)) == (kind, columns)
    assert where in found.where
    assert kinds(with_predictions(rows, rows.predicted + effect(rows))) == []


@pytest.mark.parametrize("kind", BREAKS)
def test_a_break_is_found_alone(kind):
    assert kinds(broken(kind)) == [kind]
    assert kinds(sound()) == []


@pytest.mark.parametrize("name", EVERY_FAULT)
def test_a_hypothesis_is_complete_and_in_plain_words(name):
    causes = find_causes(replace(broken(name), unit="MW"))
    (found,), (plot,) = causes.hypotheses, causes.plots.values()
    assert all([found.title, found.where, found.evidence, found.gain, found.verify, found.fix, plot.caption])
    assert "_" not in found.title
    assert len(found.title) <= 110
    assert len(plot.x.names) <= 24
    assert any(mark.x or mark.counts for mark in plot.marks)


@pytest.mark.parametrize(
    ("kind", "at"), [("time_lag", 2), ("fallback_prediction", 47), ("prediction_cap", 50), ("target_cap", 51)]
)
def test_the_value_is_exact(kind, at):
    assert first(broken(kind)).at == at


def test_a_jump_is_dated():
    assert first(with_effect(sound(), 8.0 * (np.arange(3000) >= 24 * 71))).at == "2024-03-12T00:00:00"


def test_outliers_are_named():
    assert set(first(broken("outliers")).where.split("; ")) == {"2024-01-01 07:00", "2024-02-21 10:00"}


@pytest.mark.parametrize(
    ("transform", "words"),
    [(np.log, "logarithms"), (lambda values: values * 100, "other units"), (lambda x: (x - 47.5) / 3, "standardised")],
)
def test_the_wrong_scale_is_named(transform, words):
    rows = sound()
    causes = find_causes(with_predictions(rows, transform(rows.predicted)))
    assert words in causes.hypotheses[0].title
    assert causes.hypotheses[0].rmse_after == pytest.approx(1, abs=0.1)
    assert "stopped" in causes.searched


def test_a_forecast_that_repeats_the_last_actual_is_promised_no_gain():
    rows = sound()
    found = first(with_predictions(rows, np.roll(rows.actual, 1)))
    assert (found.kind, found.at, found.share) == ("time_lag", 1, None)


def test_early_predictions_have_a_negative_lag():
    rows = sound()
    assert first(with_predictions(rows, np.roll(rows.predicted, -3))).at == -3


def test_rows_that_miss_a_feature_are_a_segment():
    rows = sound()
    lost = some(rows, 0.08)
    rows = replace(rows, numbers={**rows.numbers, "load": np.where(lost, np.nan, rows.numbers["load"])})
    (found,) = find_causes(with_predictions(rows, rows.predicted - lost * 2 * (sound().numbers["load"] + 2))).hypotheses
    assert (found.kind, found.columns, found.where) == ("segment_bias", ("load",), "load = (missing)")


@pytest.mark.parametrize(
    ("kind", "place"),
    [("level_shift", lambda rows: progress(rows) > 0.7), ("segment_bias", lambda rows: inside(rows, "channel", "web"))],
)
def test_an_input_that_fails_in_one_place_is_one_cause_and_is_named(kind, place):
    rows = sound()
    (found,) = find_causes(
        with_predictions(rows, rows.predicted - place(rows) * (2 * rows.numbers["load"] + 1.5))
    ).hypotheses
    assert found.kind == kind
    assert "follows load" in found.evidence


def test_a_left_out_feature_is_seen_past_its_stand_in():
    rng = np.random.default_rng(0)
    stand_in, own, noise = rng.normal(size=(3, 2000))
    left_out = stand_in + 0.4 * own
    (found,) = find_causes(table(3 * left_out + noise, 3 * stand_in, numbers={"a": stand_in, "b": left_out})).hypotheses
    assert found.columns == ("b",)
    assert found.share == pytest.approx(1.44 / 2.44, abs=0.04)
    assert "known at prediction time" in found.fix


def test_a_model_without_skill_is_not_called_misaligned():
    rows = sound()
    assert "misaligned_rows" not in kinds(
        table(rows.actual - 0.1 * rows.numbers["age"], 38 + rows.numbers["age"] / 9, numbers=rows.numbers)
    )


def test_two_causes_are_priced_one_after_the_other():
    rows = broken("level")
    one, two = find_causes(with_effect(rows, 1.5 * EFFECTS["curve"][3](rows))).hypotheses
    assert (one.kind, two.kind) == ("missed_feature", "segment_bias")
    assert two.rmse_after == pytest.approx(1, abs=0.04)
    assert two.gain.startswith("After the fixes above")


def test_a_level_and_a_daily_cycle_are_not_taken_for_the_level_at_certain_hours():
    rows = broken("level")
    found = find_causes(with_effect(rows, EFFECTS["daily"][3](rows))).hypotheses
    assert {one.where for one in found} == {"region = West", "by hour"}


def test_a_broken_level_is_not_blamed_on_a_wider_one_that_holds_it():
    rows = sound()
    west = inside(rows, "region", "West")
    rows = replace(rows, categories={**rows.categories, "coast": category(west | inside(rows, "region", "East"))})
    assert first(with_effect(rows, west * (2 + 2 * np.roll(rows.residual, 5)))).where == "region = West"


def test_far_rows_that_fill_a_place_are_that_place():
    rows = sound(size=6000)
    place = inside(rows, "region", "North") & (np.arange(6000) % 24 == 3)
    assert first(with_effect(rows, 60.0 * place)).where == "region = North, hour 3"


def test_a_few_years_hold_no_cycle():
    rows = replace(sound(), time=Timeline("year", 1952 + 5.0 * (np.arange(3000) // 250), is_calendar=False))
    assert "seasonality" not in kinds(with_effect(rows, np.sin(np.arange(3000) // 250)))


def test_symptoms_are_listed_under_their_cause():
    (found,) = find_causes(broken("jump")).hypotheses
    assert "errors that linger from step to step" in found.symptoms


def test_a_yearly_season_is_found_in_daily_rows():
    rows = sound(size=1100)
    days = np.arange(1100.0)
    rows = replace(rows, time=Timeline("day", START + DAY * days, is_calendar=True))
    assert first(with_effect(rows, np.sin(days * 2 * np.pi / 365))).where == "by month"


def test_a_cycle_is_found_in_step_numbers():
    rows = replace(sound(), time=Timeline("step", np.arange(3000.0), is_calendar=False))
    assert first(with_effect(rows, 2.0 * (np.arange(3000) % 7 == 0) - 2 / 7)).where == "by step in a cycle of 7"


def test_lags_stay_inside_each_series():
    rows = sound()
    series = category(np.tile(np.arange(4), 750))
    rows = replace(rows, series=series, time=Timeline("step", np.arange(3000) // 4 * 1.0, is_calendar=False))
    assert first(with_predictions(rows, np.roll(rows.predicted, 4))).at == 1


def test_a_model_that_extrapolates_well_has_no_target_shift():
    rows = sound()
    assert kinds(replace(rows, training=Training(rows.actual[rows.actual < 49]))) == []


def test_one_outlier_in_eleven_rows_is_not_also_a_tilt():
    x = np.arange(4.0, 15)
    actual = 4 + x / 3 + 4 * (x == 13) + 0.002 * np.sin(x)
    (found,) = find_causes(table(actual, np.polyval(np.polyfit(x, actual, 1), x), numbers={"x": x})).hypotheses
    assert (found.kind, found.where) == ("outliers", "row 10")


def test_spread_is_judged_against_the_expected_spread():
    rows = sound()
    spread = np.exp(0.15 * (rows.predicted - 47.5))
    assert kinds(replace(with_errors(rows, rows.residual * spread), expected_spread=spread)) == []


def test_figures_that_allow_for_another_cause_say_so():
    one, two = find_causes(with_effect(broken("level"), 1.5 * EFFECTS["curve"][3](sound()))).hypotheses
    assert "other causes" not in one.evidence
    assert "other causes" in two.evidence


@pytest.mark.parametrize(
    ("equal", "near", "said"),
    [
        (32, 0, "equals the actual in 32 rows (5.3%), far"),
        (18, 14, "equals the actual in 18 rows and comes within 0.000100 of it in 14 more"),
        (0, 32, "comes within 0.000100 of the actual in 32 rows"),
    ],
)
def test_rows_that_are_only_near_their_actual_are_not_called_equal(equal, near, said, table):
    table["y_pred"] = np.append(table.y_true[:32] + np.repeat([0, 1e-4], [equal, near]), table.y_pred[32:])
    assert said in regdiag.diagnose(table).hypotheses[0].evidence
