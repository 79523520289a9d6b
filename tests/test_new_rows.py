"""Corrections and hypotheses on new rows: what was promised is delivered, and a saved report can tell."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import regdiag
from regdiag.cli import main


def sales(seed, lift=2.0, size=6000):
    rng = np.random.default_rng(seed)
    x, z, region = *rng.uniform(-2, 2, (2, size)), rng.choice(["East", "North", "South", "West"], size)
    table = pd.DataFrame({"x": x, "z": z, "region": region, "y_pred": rng.normal(50, 5, size)})
    return table.assign(
        y_true=table["y_pred"] + 2 * np.sin(2 * x) * np.cos(2 * z) + lift * (region == "West") + rng.normal(size=size)
    )


def removed(table, corrected):
    return 1 - np.sum((table["y_true"] - corrected) ** 2) / np.sum((table["y_true"] - table["y_pred"]) ** 2)


@pytest.fixture(scope="module")
def report():
    return regdiag.diagnose(sales(0))


def test_a_saved_report_delivers_what_it_promised_and_the_headroom_is_what_can_be_had(report, tmp_path):
    path, fresh = report.save(tmp_path, formats="json")[0], sales(1)
    corrected = regdiag.load(path).corrected(fresh.drop(columns="y_true"))
    assert {frozenset(one.columns) for one in report.hypotheses} == {frozenset("xz"), frozenset(["region"])}
    assert removed(fresh, corrected) == pytest.approx(sum(one.share for one in report.hypotheses), abs=0.03)
    assert report.headroom.low < 1 - 1 / np.mean((fresh["y_true"] - fresh["y_pred"]) ** 2) < report.headroom.high + 0.02


def test_a_sound_model_has_no_headroom_and_keeps_its_predictions():
    table = sales(0).assign(y_true=lambda one: one["y_pred"] + np.random.default_rng(1).normal(size=len(one)))
    sound = regdiag.diagnose(table)
    assert sound.headroom.value < 0.01
    assert "needs new data" in sound.to_markdown()
    assert sound.corrected(table).equals(table["y_pred"])


def test_rows_keep_their_order_their_gaps_and_their_index(report):
    fresh = sales(1, size=50).set_axis(range(150, 100, -1))
    untidy = fresh.assign(region=fresh["region"].str.upper(), y_pred=fresh["y_pred"].mask(fresh.index == 120))
    expected = report.corrected(fresh).mask(fresh.index == 120)
    pd.testing.assert_series_equal(report.corrected(untidy), expected)
    assert report.corrected(fresh.drop(columns="y_pred"), predicted=fresh["y_pred"]).equals(report.corrected(fresh))
    assert np.isfinite(report.corrected(fresh.assign(x=np.nan, region="Moon"))).all()


def test_a_missing_column_and_a_report_without_corrections_are_clear_errors(report):
    with pytest.raises(regdiag.InputError, match='need the column "region"'):
        report.corrected(sales(1).drop(columns="region"))
    with pytest.raises(regdiag.InputError, match="holds no correction"):
        regdiag.diagnose(sales(0), confidential=True).corrected(sales(1))


def test_under_an_exposure_totals_are_corrected():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"years": rng.uniform(0.2, 3, 9000), "area": rng.choice(list("abcd"), 9000)})
    table["y_pred"] = table["years"] * rng.lognormal(0, 0.4, 9000)
    factor = np.where(table["area"] == "c", 1.5, 1)
    table["y_true"] = rng.poisson(table["y_pred"] * factor)
    counts = regdiag.diagnose(table, family="poisson", exposure="years")
    assert (counts.corrected(table) / table["y_pred"]).to_numpy() == pytest.approx(factor, abs=0.06)
    assert counts.verify(table)[0].verdict == "held"


@pytest.mark.parametrize(("lift", "verdict"), [(2.0, "held"), (0.9, "weaker"), (0.0, "gone")])
def test_verify_says_which_hypotheses_held(report, lift, verdict):
    fresh = sales(1, lift)
    results = report.verify(fresh)
    assert {one.kind: one.verdict for one in results} == {"interaction": "held", "segment_bias": verdict}
    assert sum(one.delivered for one in results) == pytest.approx(removed(fresh, report.corrected(fresh)), abs=1e-5)


def test_a_place_without_new_rows_is_unknown(report):
    results = report.verify(sales(1).query("region != 'West'"))
    assert [one.verdict for one in results if one.kind == "segment_bias"] == ["unknown"]


def test_the_command_verifies_a_file(report, tmp_path, capsys):
    saved, path = report.save(tmp_path, formats="json")[0], tmp_path / "later.csv"
    sales(1, 0).to_csv(path, sep=";", decimal=",", index=False)
    assert main(["verify", str(saved), str(path), "--format", "json"]) == 0
    assert {one["verdict"] for one in json.loads(capsys.readouterr().out)["hypotheses"]} == {"held", "gone"}
    assert main(["verify", str(saved), str(path)]) == 0
    assert "✗ gone" in capsys.readouterr().out


def test_a_gain_that_rests_on_two_series_is_not_promised_for_a_column():
    """The two large series have offsets, and are also the only ones with a high price."""
    rng, size = np.random.default_rng(0), np.repeat([30, 30, *np.ones(38)], 100)
    table = pd.DataFrame({"store": np.arange(40).repeat(100), "date": np.tile(pd.date_range("2024", periods=100), 40)})
    table = table.assign(price=rng.normal(size=4000) + 5 * (size > 1), y_pred=size * rng.normal(50, 5, 4000))
    table["y_true"] = table["y_pred"] + size * (rng.normal(size=4000) + np.repeat([2, -2, *np.zeros(38)], 100))
    found = regdiag.diagnose(table, entity="store").hypotheses
    assert {one.columns for one in found if one.correction} == {("store",)}


def test_a_column_that_only_marks_one_stretch_promises_nothing_after_it():
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=365)
    wave = 4 * np.sin(days.day_of_year * 2 * np.pi / 365) + lfilter([1], [1, -0.2], rng.normal(size=365))
    predicted = rng.normal(50, 9, 365)
    table = pd.DataFrame({"date": days, "y_pred": predicted, "y_true": predicted + wave})
    found = regdiag.diagnose(table).hypotheses[0]
    assert (found.kind, found.only_within, found.share, found.correction) == ("seasonality", "period", None, None)
    assert "do not expect the gain after it" in found.gain


def test_a_flag_may_be_spelled_another_way_but_a_time_zone_may_not_change():
    rng, times = np.random.default_rng(0), pd.date_range("2024", periods=3000, freq="h", tz="America/New_York")
    table = pd.DataFrame({"time": times, "promo": rng.random(3000) < 0.3, "y_pred": rng.normal(50, 5, 3000)})
    table["y_true"] = table["y_pred"] + 4 * table["promo"] + 5 * times.hour.isin([17, 18]) + rng.normal(size=3000)
    found = regdiag.diagnose(table)
    assert found.corrected(table.assign(promo=table["promo"] * 1)).equals(found.corrected(table))
    with pytest.raises(regdiag.InputError, match=r"is in UTC\+0, and was in UTC-5"):
        found.corrected(table.assign(time=times.tz_convert("UTC")))
