"""Training, validation and test rows in one confidential file."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regdiag
from tests.tables import pages, value

SETTINGS = {
    "id": "loan",
    "segments": ["region:product"],
    "tolerances": ["15%"],
    "gates": ["within_15% >= 70"],
    "unit": "$",
}


@pytest.fixture(scope="module")
def loans():
    rng, rows = np.random.default_rng(2), 2400
    table = pd.DataFrame(
        {
            "loan": [f"LN-{k:06d}X" for k in range(rows)],
            "sample": rng.choice(["Train", "Validation", "Test"], rows),
            "region": rng.choice(["North", "South"], rows),
            "product": rng.choice(["Fixed", "Tracker"], rows),
            "predicted": rng.lognormal(12, 0.4, rows).round(2),
        }
    )
    noise = table["sample"].map({"Train": 0.05, "Validation": 0.08, "Test": 0.1}) * rng.normal(size=rows)
    table["actual"] = (table.predicted * (1 + noise)).round(2)
    table.loc[7, ["sample", "region", "actual"]] = ["Test", "Lundy", 9_876_543.21]
    return table


def test_only_the_test_rows_reach_the_cards_and_gates(loans):
    report, test = regdiag.diagnose(loans, **SETTINGS), loans[loans["sample"] == "Test"]
    within = 100 * (abs(test.actual - test.predicted) <= 0.15 * test.actual).mean()
    assert (report.record.data.rows, report.gates[0].value) == (len(test), approx(within, rel=1e-5))
    assert list(report.record.splits) == ["Train", "Validation", "Test"]
    assert re.search(r"RMSE is \$[\d,]+ on Train and \$[\d,]+ on Test, [\d,]+% higher", str(report))
    assert value(report, "out_of_sample_r2") is not None
    assert report.segments["region:product"]["North / Fixed"].rows == len(
        test.query("region == 'North' and product == 'Fixed'")
    )


@pytest.mark.parametrize("with_baseline", [False, True])
def test_a_confidential_report_holds_no_single_row(loans, tmp_path, with_baseline):
    baseline = (
        regdiag.diagnose(loans.assign(actual=loans.actual.mask(loans.index == 8, 5e6)), **SETTINGS)
        if with_baseline
        else None
    )
    report = regdiag.diagnose(loans, confidential=True, baseline=baseline, bounds=(0, 1e6), **SETTINGS)
    (path := tmp_path / "report.pdf").write_bytes(report.to_pdf())
    attached = regdiag.load(path).to_json()
    text = " ".join(
        [attached, report.to_markdown(), html.unescape(report.to_html()), *pages(path.read_bytes()), str(report)]
    )
    assert not re.search("LN-0|Lundy", text)

    numbers = []
    json.loads(attached, parse_float=lambda number: numbers.append(abs(float(number))))
    wild = loans.loc[7]
    for secret in (wild.actual, wild.actual - wild.predicted):
        assert not np.isclose(numbers, secret, rtol=0.02).any()
    assert not set(numbers) & {value for value in (*loans.actual, *loans.predicted) if value % 1}
    assert not [
        mark
        for plot in report.record.plots.values()
        for mark in plot.marks
        if mark.kind == "flagged" and plot.title[-4:] != "(QQ)"
    ]
    assert min(level.rows for levels in report.segments.values() for level in levels.values()) >= 10
    counts = [
        count for plot in report.record.plots.values() for mark in plot.marks for row in mark.counts for count in row
    ]
    assert min(filter(None, counts)) >= 10


def test_no_row_is_left_over_when_confidential_figures_are_subtracted(table):
    table = table.assign(
        product=np.where(table.region == "North", "a", np.resize(["a", "b"], 600)), customer=np.resize([*"xyz"], 600)
    )
    lone = table.index[table.region == "North"][0]
    table["y_true"] = table.y_pred - abs(table.y_true - table.y_pred)
    table.loc[lone, ["product", "y_true"]] = ["b", table.y_pred[lone] + 1.23456]
    report = regdiag.diagnose(
        table, confidential=True, segments=["region", "region:product"], baseline=table.y_pred.mask(table.index == 3)
    )
    assert not any(level.startswith("North") for level in report.segments["region:product"])
    assert value(report, "under_mae") is None
    assert report.comparison.matched_rows <= 590
    assert "customer" in report.record.data.ignored
