"""Daily jobs: actuals that arrive later, one period at a time, and results for a tracker or a test."""

import re

import numpy as np
import pandas as pd
import pytest

import regdiag


@pytest.fixture
def whole():
    rng = np.random.default_rng(0)
    times, stores = pd.date_range("2024-01-01", periods=100, freq="12h").repeat(3), np.tile(["a", "b", ">c"], 100)
    table = pd.DataFrame(
        {"order_id": np.arange(300), "time": times, "store": stores, "forecast": rng.normal(50, 9, 300)}
    )
    return table.assign(size=np.arange(300) % 50, sales=table["forecast"] + rng.normal(size=300))


@pytest.mark.parametrize(
    ("keys", "settings"), [(["order_id"], {"id": "order_id"}), (["time", "store"], {"entity": "store"})]
)
def test_late_actuals_are_joined_and_both_sides_are_counted(whole, keys, settings, tmp_path):
    whole[[*keys, "sales"]][10:].sample(frac=1, random_state=0).to_csv(
        late := tmp_path / "late.csv", sep=";", decimal=",", index=False
    )
    report = regdiag.diagnose(whole.drop(columns="sales")[:-4], actuals=late, **settings)
    assert report.record.data.unmatched == {"predictions": 10, "actuals": 4}
    assert "10 predictions find none, and 4 actuals find no prediction" in str(report)
    assert report.metrics["rmse"] == regdiag.diagnose(whole[10:-4], **settings).metrics["rmse"]


def test_repeated_keys_and_keys_that_never_meet_are_refused(whole):
    early, late = whole.drop(columns="sales"), whole[["order_id", "sales"]]
    for tables in ((early, pd.concat([late, late[:2]])), (pd.concat([early, early[:2]]), late)):
        with pytest.raises(regdiag.InputError, match="order_id of 2 rows is that of an earlier one"):
            regdiag.diagnose(tables[0], actuals=tables[1], id="order_id")
    with pytest.raises(regdiag.InputError, match="No row of the table matches"):
        regdiag.diagnose(early, actuals=late.assign(order_id=late["order_id"] + 1000), id="order_id")


@pytest.mark.parametrize(
    ("where", "query"),
    [
        (["time>=2024-01-10", "time<2024-01-20"], "'2024-01-10' <= time < '2024-01-20'"),
        (["time <= 2024-01-10"], "time < '2024-01-11'"),
        (["time>2024-01"], "time >= '2024-02-01'"),
        (["time=2024-02"], "time >= '2024-02-01'"),
        (["time>2024-01-10T06:00"], "time > '2024-01-10 06:00'"),
        (["size>9.5", "store!=a"], "size > 9.5 and store != 'a'"),
        ({"size <=": 20, "store": ["a", "b"]}, "size <= 20 and store != '>c'"),
        ({"size": ">=20"}, "size >= 20"),
        (["store!=closed"], "size >= 0"),
        (["store=>c"], "store == '>c'"),
    ],
)
def test_where_compares(whole, where, query):
    assert regdiag.diagnose(whole, where=where).record.data.rows == len(whole.query(query))


@pytest.mark.parametrize(
    ("where", "message"),
    [("store>a", "holds labels"), ("time<01/02/2024", "an ISO date"), ("size>big", "a number"), ("size>99", "No row")],
)
def test_a_comparison_that_cannot_be_made_says_why(whole, where, message):
    with pytest.raises(regdiag.InputError, match=message):
        regdiag.diagnose(whole, where=[where])


def test_flat_metrics_are_floats_under_plain_keys(whole):
    report = regdiag.diagnose(whole, tolerances=["15%", 0.5], gates=["mae <= 2"])
    flat = report.flat_metrics()
    assert (flat["rmse"], flat["within_15pct"], flat["passed"]) == (report.metrics["rmse"].value, 100, 1)
    assert all(type(value) is float and re.fullmatch(r"[\w.-]+", key) for key, value in flat.items())


def test_assert_passed_names_each_failed_gate_and_never_passes_without_any(whole):
    regdiag.diagnose(whole, gates=["mae <= 2"]).assert_passed()
    with pytest.raises(AssertionError, match=r"(?s)- mae <= 0.1, but it is 0.\d.*- r2 >= 0.9999") as failure:
        regdiag.diagnose(whole, gates=["mae <= 0.1", "rmse <= 5", "r2 >= 0.9999"]).assert_passed()
    assert "rmse" not in str(failure.value)
    with pytest.raises(AssertionError, match="no gates"):
        regdiag.diagnose(whole).assert_passed()


def test_a_single_precision_column_is_compared_at_its_own_precision(whole):
    table = whole.assign(rate=np.float32(whole["size"] / 10))
    assert [regdiag.diagnose(table, where=[one]).record.data.rows for one in ("rate<=0.3", "rate=0.3")] == [24, 6]
