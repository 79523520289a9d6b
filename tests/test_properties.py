import json
import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regdiag
from tests.tables import sound_table, statistics, verdicts


@pytest.mark.parametrize("step", ["h", "D"])
def test_row_order_changes_nothing_when_there_is_time(table, step):
    table = table.assign(
        timestamp=table.timestamp.dt.floor(step), y_true=table.y_true.round(-1), y_pred=table.y_pred.round(-1)
    )
    assert regdiag.diagnose(table.sample(frac=1, random_state=1)).to_json() == regdiag.diagnose(table).to_json()


@pytest.mark.parametrize(("digits", "key"), [(4, None), (0, "row"), (0, None)])
def test_row_order_changes_no_metric_without_time(table, digits, key):
    table = table.drop(columns="timestamp").assign(y_true=table.y_true.round(digits), row=np.arange(600))
    first, second = (
        regdiag.diagnose(rows, id=key, ignore="row") for rows in (table, table.sample(frac=1, random_state=1))
    )
    assert verdicts(first) == verdicts(second)
    assert first.segments == second.segments
    assert [one.value for one in first.metrics.values()] == [one.value for one in second.metrics.values()]
    assert first.record.data.fingerprint == second.record.data.fingerprint
    assert first.record.data.test_fingerprint == second.record.data.test_fingerprint
    comparison = regdiag.diff(first, second)
    if digits or key:
        assert (first.metrics, comparison.paired) == (second.metrics, True)
    else:  # Nothing but their position tells these rows apart.
        assert first.metrics["rmse"].high == approx(second.metrics["rmse"].high, rel=0.01)
        assert (comparison.paired, comparison.unpaired_by) == (False, "order")
        assert "the same 600 rows, in another order" in comparison.basis


@pytest.mark.parametrize("change", [lambda y: y * 1e9, lambda y: y * 1e-9, lambda y: y + 1e9])
def test_units_and_origin_change_no_statistic(table, change):
    table["y_true"] += (table.y_pred - 50) ** 2 / 60
    before = regdiag.diagnose(table)
    after = regdiag.diagnose(table.assign(y_true=change(table.y_true), y_pred=change(table.y_pred)))
    assert verdicts(after) == verdicts(before)
    for name, test in statistics(before).items():
        assert statistics(after)[name].statistic == approx(test.statistic, rel=1e-4), name


def odd_column(rng, rows):
    values = [
        rng.normal(size=rows), np.zeros(rows), np.full(rows, 0.1), rng.integers(0, 2, rows), rng.poisson(0.2, rows),
        rng.standard_cauchy(rows) ** 3, np.arange(rows), np.arange(rows) == 0,
    ][rng.integers(8)].astype(float)  # fmt: skip
    values = values * rng.choice([1, 1, 1, 1e-40, 1e-12, 1e15, 1e50, 1e200]) + rng.choice([0, 0, 0, 1e9])
    values[rng.random(rows) < rng.choice([0, 0, 0, 0.1, 0.9])] = rng.choice([np.nan, np.inf])
    return values


def odd_case(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([1, 2, 3, 5, 9, 12, 30, 100, 400]))
    actual, error = odd_column(rng, rows), odd_column(rng, rows)
    table = pd.DataFrame(
        {
            "y_true": actual,
            "y_pred": [actual + error, error, actual, actual * 2][rng.integers(4)],
            "x": odd_column(rng, rows),
            "g": rng.choice(["a", "b", None, "NA"][: rng.integers(1, 5)], rows),
            "old": actual + odd_column(rng, rows),
        }
    )
    options = {
        "time": [np.arange(rows), np.zeros(rows), pd.to_datetime(rng.integers(0, 9, rows), unit="D")][rng.integers(3)],
        "entity": "g", "weight": abs(np.nan_to_num(odd_column(rng, rows), posinf=1)), "confidential": True,
        "segments": ["x", "g:x"], "baseline": "old", "bounds": (0, 1), "train": odd_column(rng, 20), "window": 3,
        "gates": [{"rule": "r2 >= 0", "each": "g", "min_rows": 1}, "mape <= baseline"], "n_features": 2,
        "scorecard": {"rmse": 1, "r2": 1}, "tolerances": ["10%"],
    }  # fmt: skip
    return table, {name: option for name, option in options.items() if rng.random() < 0.25}


@pytest.mark.parametrize("seed", [*range(150), 437, 1460, 2986, 3365, 3673])
def test_an_odd_table_ends_in_a_valid_report_or_a_clear_error(seed, tmp_path):
    table, settings = odd_case(seed)
    try:
        report = regdiag.diagnose(table, **settings)
    except regdiag.InputError as error:
        assert str(error).endswith((".", "?"))
        return
    (path := tmp_path / "saved.json").write_text(report.to_json(), encoding="utf-8")
    assert regdiag.load(path).record == report.record
    json.loads(report.to_json(), parse_constant=pytest.fail)
    # The one sentence that may start with the word.
    assert not re.search(r"\b(nan|inf|None)\b", report.to_markdown().replace("None was clipped.", ""))
    if seed % 6 == 0:
        assert "<h1>" in report.to_html()


def test_the_record_does_not_grow_with_rows_levels_or_columns(rng):
    table = sound_table(rng, 60_000).assign(shop=[f"shop {k}" for k in rng.integers(0, 3000, 60_000)])
    table = table.assign(**{f"c{k}": rng.choice([*"abcdefghijklmnopqrstuvwxyz"], len(table)) for k in range(25)})
    for settings in ({}, {"segments": ["shop"], "gates": [{"rule": "mae <= 1", "each": "shop", "min_rows": 5}]}):
        report = regdiag.diagnose(table, features=["age"], **settings)
        assert len(report.to_json().encode()) < 400_000
        assert len(report.to_markdown()) < 65_000
    assert len(report.to_pdf()) < 600_000
    assert len(report.to_html()) < 1_500_000
