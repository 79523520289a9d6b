import numpy as np
import pytest
from pytest import approx

import regdiag
from tests.tables import pages


def gate(table, rule, **settings):
    return regdiag.diagnose(table, gates=[rule], **settings).gates[0]


def test_without_gates_nothing_is_decided(table):
    report = regdiag.diagnose(table)
    assert report.passed is None
    assert "No release criteria are set" in str(report)


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("mae <= 2", True),
        ("mae <= 1", False),
        ("within_3 >= 80", True),
        ("within_1% >= 80", False),
        ("linearity passes", True),
    ],
)
def test_a_limit_or_a_verdict_decides(table, rule, passed):
    assert regdiag.diagnose(table, gates=[rule]).passed is passed


@pytest.mark.parametrize("rule", ["adjusted_r2 >= 0", "bounds does not fail", "rmse <= baseline"])
def test_a_gate_that_cannot_be_judged_fails_and_says_why(table, rule):
    judged = gate(table, rule)
    assert judged.passed is False
    assert "--" in judged.why


def test_relative_gates_use_the_baseline(table):
    worse = table.y_true + (table.y_pred - table.y_true) * 2
    judged = gate(table, "mae <= baseline * 0.4", baseline=worse)
    assert (judged.passed, judged.limit) == (False, approx(0.8 * judged.value, rel=1e-5))
    assert gate(table, {"rule": "rmse <= baseline * 0.6", "each": "region"}, baseline=worse).passed


@pytest.mark.parametrize("settings", [{}, {"model": "demnad"}, {"out": "reprots"}, {"model_version": "0.1"}])
def test_a_relative_gate_with_no_baseline_fails_unless_that_is_allowed(settings, table, folder):
    regdiag.diagnose(table, model="demand", model_version="1").save(formats="json")
    settings = {"model": "demand", "gates": "rmse <= baseline", "baseline": "previous" if settings else None} | settings
    failed, allowed = (regdiag.diagnose(table, allow_no_baseline=allow, **settings) for allow in (False, True))
    assert (failed.passed, "--allow-no-baseline" in failed.gates[0].why) == (False, True)
    assert (allowed.passed, allowed.gates[0].passed) == (True, None)


def test_a_skipped_limit_on_missing_predictions_leaves_the_usual_one(table):
    table.loc[0, "y_pred"] = np.nan
    assert regdiag.diagnose(table, gates="missing_predictions <= baseline", allow_no_baseline=True).passed is False


def test_a_model_cannot_pass_by_skipping_its_hardest_rows(table):
    table["y_pred"] = table.y_pred.mask(abs(table.y_true - table.y_pred) > 4)
    assert [judged.passed for judged in regdiag.diagnose(table, gates=["mae <= 2"]).gates] == [True, False]
    assert regdiag.diagnose(table, gates=["mae <= 2", "missing_predictions <= 100"]).passed


@pytest.mark.parametrize("metric", ["mae", "abs_error_p90", "max_error"])
def test_each_level_is_judged_and_small_ones_are_skipped(table, metric):
    table.loc[:4, "region"] = "Isle"
    table["y_pred"] += table.region.map({"Isle": 90, "East": 20}).fillna(0)
    judged = gate(table, {"rule": f"{metric} <= 10", "each": "region"}, segments=[])
    assert {level: result.passed for level, result in judged.levels.items()} == {
        "East": False,
        "Isle": None,
        "North": True,
        "South": True,
    }
    sizes = abs(table.y_true - table.y_pred)[table.region == "East"]
    assert judged.value == approx(
        {"mae": sizes.mean(), "abs_error_p90": np.quantile(sizes, 0.9), "max_error": sizes.max()}[metric], rel=1e-5
    )
    assert gate(table, {"rule": f"{metric} <= 99", "each": "region", "min_rows": 999}).passed is False


def test_a_warning_gate_does_not_block_and_gates_head_page_one(table):
    report = regdiag.diagnose(table, gates=[{"rule": "mae <= 1", "warn_only": True, "action": "Automate"}])
    assert report.passed
    first = pages(report.to_pdf())[0]
    assert first.index("mae <= 1") < first.index("Would permit: Automate") < first.index("RMSE")


def test_a_baseline_with_few_of_the_rows_cannot_pass_a_gate(table):
    few = table.y_pred.where(table.index < 100)
    judged = gate(table.assign(y_pred=table.y_pred + 30 * few.isna()), "rmse <= baseline", baseline=few)
    assert (judged.passed, judged.why) == (False, "It cannot be judged: the baseline has only 100 of these rows.")


def test_signs_do_not_turn_a_relative_gate_round(table):
    assert gate(table.assign(y_pred=table.y_pred + 50), "bias <= baseline", baseline=table.y_pred).passed is False
    assert gate(table.assign(y_pred=table.y_pred + 50), "r2 >= baseline * 0.95", baseline=table.y_pred + 50).passed
    assert "one side only" in gate(table.assign(y_pred=table.y_pred + 50), "bias <= 2").why
    with pytest.raises(regdiag.InputError, match="Write 90"):
        gate(table, "within_1 >= 0.9")


def test_a_baseline_on_another_scale_cannot_pass_a_gate(table):
    logs = table.assign(y_true=np.log(table.y_true), y_pred=np.log(table.y_pred) + 0.3)
    judged = gate(logs, "rmse <= baseline", baseline=regdiag.diagnose(table))
    assert (judged.passed, judged.why) == (False, "It cannot be judged: the baseline's actuals are on another scale.")
