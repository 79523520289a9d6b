import numpy as np
import pytest
from pytest import approx

import regdiag
from regdiag.inputs import prepare
from regdiag.inputs.features import read_columns
from tests.benchmarks import intervals
from tests.tables import sound_table


@pytest.fixture
def versions(rng):
    """The new version is better everywhere but in the East."""
    new = sound_table(rng, 3000).assign(key=[f"k{k}" for k in range(3000)])
    old = new.assign(y_pred=new.y_pred + np.where(new.region == "East", 0, 3 * rng.normal(size=3000)))
    return old, new.assign(y_pred=new.y_pred + np.where(new.region == "East", 2 * rng.normal(size=3000), 0))


def test_every_kind_of_baseline_gives_the_same_comparison(versions, folder):
    old, new = versions
    saved = regdiag.diagnose(old, model="m", model_version="1.9")
    paths = saved.save(formats="pdf")
    old[::-1].to_csv("old.csv", index=False)
    expected = regdiag.diff(saved, regdiag.diagnose(new, model="m")).metrics["rmse"]
    assert expected.verdict == "better"
    for baseline in ("old.csv", paths[0], paths[1], "1.9", "previous", saved, old, old.y_pred):
        comparison = regdiag.diagnose(new, model="m", model_version="1.10", baseline=baseline).comparison
        assert (comparison.paired, comparison.metrics["rmse"]) == (True, expected)
        assert "not_comparable" not in {change.verdict for change in comparison.metrics.values()}
    by_column = regdiag.diagnose(new.assign(champion=old.y_pred), baseline="champion")
    assert by_column.comparison.metrics["rmse"] == expected
    assert "champion" not in by_column.record.data.columns["features"]


def test_it_says_what_the_average_hides(versions):
    difference = regdiag.diff(*map(regdiag.diagnose, versions))
    assert [change.verdict for change in difference.segments["region"].values()] == ["worse", "better", "better"]
    assert difference.caveats[0].startswith("RMSE fell")
    assert "but region = East is" in difference.caveats[0]


def test_a_better_mean_with_a_worse_tail_is_said(rng):
    actual, noise = rng.normal(size=(2, 4000))
    new = actual + noise * np.where(rng.random(4000) < 0.25, 2.2, 0.1)
    caveats = regdiag.diagnose(actual=actual, predicted=new, baseline=actual + noise).comparison.caveats
    assert any("90th percentile error did not" in caveat for caveat in caveats)


def test_only_the_shared_rows_are_compared_and_counted(versions):
    old, new = (table.drop(columns="timestamp") for table in versions)
    comparison = regdiag.diagnose(new[:2000], id="key", baseline=old[1000:].sample(frac=1, random_state=0)).comparison
    shared = new[1000:2000]
    assert (comparison.paired, comparison.matched_rows) == (True, 1000)
    assert comparison.metrics["mae"].new == approx(abs(shared.y_true - shared.y_pred).mean(), rel=1e-5)
    assert "1,000 rows matched by id" in comparison.basis


def test_different_test_sets_are_said_on_page_one_and_widen_the_interval(versions):
    old, new = (table.drop(columns=["timestamp", "key"]) for table in versions)
    report = regdiag.diagnose(new[:1500], baseline=old[1500:])
    assert not report.comparison.paired
    assert "The test sets differ" in str(report)


@pytest.mark.parametrize(
    ("old", "new", "verdict"), [(2, 1, "better"), (-2, 1, "better"), (-1, -2, "worse"), (-1, 1, "same")]
)
def test_for_bias_nearer_zero_is_better(old, new, verdict, table):
    centred = table.y_pred + (table.y_true - table.y_pred).mean()
    comparison = regdiag.diagnose(table.assign(y_pred=centred - new), baseline=centred - old).comparison
    assert comparison.metrics["bias"].verdict == comparison.metrics["abs_bias"].verdict == verdict
    assert any("bias did not improve" in caveat for caveat in comparison.caveats) == (verdict != "better")


def test_a_changed_parameter_is_not_comparable(table):
    difference = regdiag.diff(regdiag.diagnose(table, huber_delta=1), regdiag.diagnose(table, huber_delta=2))
    assert (difference.metrics["huber"].verdict, difference.metrics["rmse"].verdict) == ("not_comparable", "same")


def test_checks_and_hypotheses_that_changed_are_listed(table):
    comparison = regdiag.diagnose(table, baseline=table.y_pred - 3).comparison
    assert comparison.checks == {"calibration": ("fail", "pass")}
    assert (len(comparison.hypotheses["gone"]), comparison.hypotheses["new"]) == (1, ())


def test_the_scorecard_weighs_relative_changes():
    actual = np.arange(100.0)
    card = regdiag.diagnose(
        actual=actual, predicted=actual + np.tile([0, 0, 0, 4], 25), baseline=actual + np.tile([1, 2], 50),
        scorecard={"mae": 3, "within_1": 1},
    ).comparison.scorecard  # fmt: skip
    assert (card.winner, card.parts["mae"].part, card.parts["within_1"].part) == ("new", approx(0.25), approx(0.125))


@pytest.mark.parametrize("errors", ["normal", "lingering"])
def test_intervals_cover_and_equal_models_are_the_same(errors):
    rates = intervals.simulate(errors, trials=200, seed=1)
    assert all(0.90 <= rates[f"{key} covered"] <= 0.985 for key in intervals.KEYS)
    assert all(rates[f"{key} differs"] <= 0.08 for key in intervals.KEYS)


def test_a_gain_of_three_percent_is_found_from_two_saved_reports(rng, tmp_path):
    table = sound_table(rng, 4000).drop(columns="timestamp")
    old = table.assign(y_pred=table.y_pred + 2 * np.sqrt(1 / 0.97**2 - 1) * rng.normal(size=4000))
    paths = [
        regdiag.diagnose(rows, model_version=k).save(tmp_path, formats="json")[0]
        for k, rows in enumerate([old[::-1], table])
    ]
    assert regdiag.diff(*paths).metrics["rmse"].verdict == "better"


def test_a_cause_that_became_a_symptom_has_not_gone(table):
    comparison = regdiag.diagnose(table.assign(y_pred=table.y_pred * 0.6 + 15), baseline=table.y_pred - 5).comparison
    assert (comparison.hypotheses["gone"], comparison.hypotheses["still"]) == (
        (),
        ("A bias in the average prediction",),
    )


def test_noise_in_a_bias_near_zero_does_not_decide_the_scorecard(table, rng):
    old = table.y_pred + 1.5 * rng.normal(size=len(table))
    old += (table.y_true - old).mean() - 0.001
    assert regdiag.diagnose(table, baseline=old, scorecard={"rmse": 9, "bias": 1}).comparison.scorecard.winner == "new"


def test_too_few_rows_is_not_called_the_same_and_a_small_level_can_still_be_named(table):
    assert (
        regdiag.diagnose(table[:3].assign(y_pred=900), baseline=table.y_pred[:3]).comparison.metrics["rmse"].verdict
        == "not_comparable"
    )
    table.loc[:18, "region"] = "Isle"
    comparison = regdiag.diagnose(
        table.assign(y_pred=table.y_pred + 100 * (table.region == "Isle")), baseline=table.y_pred
    ).comparison
    assert comparison.segments["region"]["Isle"].verdict == "worse"


def test_rows_are_matched_by_time_and_entity(table):
    panel = table.assign(timestamp=np.arange(600) // 3, shop=np.resize([*"abc"], 600))
    old = panel.assign(y_pred=panel.y_pred + 1).query("shop != 'b'")[::-1]
    comparison = regdiag.diagnose(panel, entity="shop", baseline=old).comparison
    assert (comparison.matched_rows, comparison.metrics["bias"].new - comparison.metrics["bias"].old) == (
        400,
        approx(1, abs=1e-4),
    )


def test_a_baseline_column_is_one_more_forecast_of_a_test_set_that_is_prepared_once(table, monkeypatch):
    calls = []
    monkeypatch.setattr(prepare, "read_columns", lambda *given: calls.append(given) or read_columns(*given))
    table = table.assign(old=(table.y_pred + 1).mask(table.index < 50), y_pred=table.y_pred.mask(table.index >= 580))
    report = regdiag.diagnose(table, baseline="old")
    assert (len(calls), report.comparison.matched_rows, report.record.data.missing_predictions) == (1, 530, 20)
    assert report.comparison.metrics["missing_predictions"].old == 50
    assert report.record.data == regdiag.diagnose(table.drop(columns="old")).record.data
