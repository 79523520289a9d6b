"""A team's own metric gets all that ours get."""

import json

import numpy as np
import pytest
from pytest import approx

import regdiag
from regdiag.cli import main
from tests.tables import command, pages

SOURCE = """
import numpy as np
import regdiag

@regdiag.metric(label="Cost of a miss", unit="$", better="lower")
def cost(actual, predicted):
    return np.where(predicted < actual, 7, 2) * np.abs(actual - predicted)
"""


def from_source(source=SOURCE):
    exec(source, names := {})
    return names["cost"]


cost = from_source()


def figures(metric):
    return metric.value, metric.low, metric.high


def test_it_is_measured_as_the_same_metric_of_ours_is(table, rng):
    @regdiag.metric()
    def size(actual, predicted):
        return abs(actual - predicted)

    @regdiag.metric(better="zero")
    def offset(actual, predicted):
        return actual - predicted

    old, weight = table.y_pred + rng.normal(1, 1, 600), rng.uniform(1, 3, 600)
    report = regdiag.diagnose(table, plugins=[size, offset], baseline=old, weight=weight)
    for own, ours in (("size", "mae"), ("offset", "bias")):
        assert figures(report.metrics[own]) == figures(report.metrics[ours])
        assert report.comparison.metrics[own] == report.comparison.metrics[ours]
        assert report.comparison.metrics[own].verdict == "better"
        assert all(getattr(level, own) == getattr(level, ours) for level in report.segments["region"].values())


def test_it_serves_every_kind_of_gate_and_the_scorecard(table):
    table["y_pred"] -= 2 * (table.region == "East")
    gates = ["cost <= 10", {"rule": "cost <= 10", "each": "region"}, {"rule": "cost <= baseline", "each": "region"}]
    report = regdiag.diagnose(table, plugins=cost, gates=gates, baseline=table.y_pred - 3, scorecard={"cost": 1})
    east = table[table.region == "East"]
    assert report.gates[0].value == approx(cost(table.y_true, table.y_pred).mean(), rel=1e-5)
    assert report.gates[1].levels["East"].value == approx(cost(east.y_true, east.y_pred).mean(), rel=1e-5)
    assert [gate.passed for gate in report.gates] == [True, False, True, True]
    assert report.comparison.scorecard.winner == "new"


def test_its_reports_open_and_pair_without_it(table, folder):
    (team := folder / "team").mkdir()
    (team / "costs.py").write_text(SOURCE)
    (team / "regdiag.toml").write_text('plugins = ["costs.py"]\nmodel = "m"\n[[gates]]\nrule = "cost <= 9"\n')
    for version, shift in (("1", 0.5), ("2", 0)):
        table.assign(y_pred=table.y_pred - shift).to_csv("t.csv", index=False)
        assert (
            main(["report", "t.csv", "--config", "team/regdiag.toml", "--model-version", version, "--format", "json"])
            == 0
        )
    (team / "costs.py").unlink()
    difference = json.loads(
        command("diff", "team/../reports/m/m-1.json", "reports/m/m-2.json", "--format", "json").stdout
    )
    assert (difference["paired"], difference["metrics"]["cost"]["verdict"]) == (True, "better")
    report = regdiag.load("reports/m/m-2.json")
    assert (report.metrics["cost"].unit, report.record.settings["plugins"]) == ("$", ["cost"])
    assert " ".join(pages(report.to_pdf())).count("Cost of a miss") == 2  # Among the metrics, and by level.


def test_a_new_definition_is_not_compared_with_the_old_and_a_new_comment_is(table):
    old = regdiag.diagnose(table, plugins=cost).record
    for source, passed in (
        (SOURCE.replace("7, 2", "3, 2"), False),
        (SOURCE.replace("    return", "    # Why.\n    return"), True),
    ):
        report = regdiag.diagnose(table, plugins=from_source(source), baseline=old, gates="cost <= baseline")
        assert report.passed == passed
        assert report.comparison.metrics["cost"].why == (None if passed else "its definition changed")


def test_a_value_that_is_not_a_number_fails_its_gate_and_the_table_stays_as_it_is(table):
    @regdiag.metric()
    def root(actual, predicted):
        actual -= 35
        return np.sqrt(actual)

    before = table.copy()
    report = regdiag.diagnose(table, plugins=root, gates="root <= 99")
    assert (report.passed, report.metrics["root"].why) == (
        False,
        f"it is not a finite number in {(table.y_true < 35).sum()} rows",
    )
    assert table.equals(before)
    assert report.metrics["rmse"] == regdiag.diagnose(table).metrics["rmse"]


def test_a_confidential_report_withholds_it_where_it_rests_on_few_rows(table):
    @regdiag.metric()
    def fine(actual, predicted):
        return np.maximum(actual - predicted - 20, 0)

    table.loc[[5], "y_true"] += 100
    report = regdiag.diagnose(table, plugins=[fine, cost], segments="region", confidential=True)
    assert (report.metrics["fine"].value, report.segments["region"][table.region[5]].fine) == (None, None)
    assert "fine" not in report.record.blocks["time"]
    assert report.metrics["cost"].value == approx(cost(table.y_true, table.y_pred).mean(), rel=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def cost", "def rmse", '"rmse" is taken'),
        ("def cost", "def share", '"share" is taken'),
        ("predicted)\n", "predicted).mean() * actual\n", "no other row changes"),
        ("return ", "return 1.0  #", "one value for each row"),
        ("np.abs", "np.nothing", "failed: AttributeError"),
        ("import numpy", "import nothing", "cannot be run: ModuleNotFoundError"),
        ('"lower"', '"less"', "not 'less'"),
        ("@regdiag", "# ", "holds no metric"),
    ],
)
def test_a_faulty_plug_in_is_a_clear_error(old, new, message, table, tmp_path):
    (path := tmp_path / "costs.py").write_text(SOURCE.replace(old, new))
    with pytest.raises(regdiag.InputError, match=message):
        regdiag.diagnose(table, plugins=path)
