"""Durations, labels and missing times mean what the user meant."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

import regdiag
from tests.tables import statistics, value, verdicts

MEASURES = ["y_true", "y_pred"]


@pytest.fixture
def minutes(table):
    return table[MEASURES].round(1) - 35


def as_durations(minutes):
    return minutes.apply(lambda column: pd.to_timedelta((column * 60).round(), "s"))


@pytest.mark.parametrize(("unit", "factor"), [("min", 1), ("Minutes", 1), ("s", 60), ("ms", 6e4), ("hrs", 1 / 60)])
def test_durations_are_scored_in_the_stated_unit(unit, factor, minutes):
    rows = as_durations(minutes)
    report = regdiag.diagnose(rows, unit=unit, train=rows.y_true, baseline=rows.y_pred + pd.Timedelta("9min"))
    assert value(report, "mae") == approx(abs(minutes.y_true - minutes.y_pred).mean() * factor, rel=1e-5)
    assert (report.checks["target_shift"].size, report.comparison.metrics["bias"].old) == (
        0,
        approx(-9 * factor, rel=0.05),
    )
    assert value(regdiag.diagnose(rows.astype("category"), unit=unit), "mae") == value(report, "mae")
    assert value(regdiag.diagnose(rows.assign(y_pred=minutes.y_pred * factor), unit=unit), "mae") == value(
        report, "mae"
    )


@pytest.mark.parametrize("ending", ["csv", "python.csv", "parquet", "jsonl", "xlsx"])
def test_durations_in_a_file_are_read_as_durations(ending, minutes, tmp_path):
    minutes = minutes.abs() if ending in ("xlsx", "jsonl") else minutes
    rows, path = as_durations(minutes), tmp_path / f"a.{ending}"
    if ending == "xlsx":
        book = openpyxl.Workbook()
        for row in [MEASURES, *([cell.to_pytimedelta() for cell in row] for row in rows.itertuples(index=False))]:
            book.active.append(row)
        book.save(path)
    else:
        {
            "csv": lambda: rows.to_csv(path, index=False),
            "python.csv": lambda: rows.map(lambda cell: str(cell.to_pytimedelta())).to_csv(path, index=False),
            "parquet": lambda: rows.to_parquet(path),
            "jsonl": lambda: rows.to_json(path, orient="records", lines=True, date_format="iso"),
        }[ending]()
    assert value(regdiag.diagnose(path, unit="min"), "rmse") == value(regdiag.diagnose(minutes), "rmse")


@pytest.mark.parametrize("settings", [{"unit": "kg"}, {"unit": "months"}, {"gates": "mae <= 5"}, {"tolerances": 5}])
def test_durations_with_no_unit_of_time_are_days_unless_a_limit_would_rest_on_that(settings, minutes):
    assert regdiag.diagnose(as_durations(minutes)).record.unit == "days"
    with pytest.raises(regdiag.InputError, match="holds durations"):
        regdiag.diagnose(as_durations(minutes), **settings)


def test_a_gate_does_not_compare_minutes_with_hours(minutes):
    baseline = regdiag.diagnose(as_durations(minutes), unit="min")
    gate = regdiag.diagnose(as_durations(minutes * 9), unit="h", baseline=baseline, gates="mae <= baseline").gates[0]
    assert (gate.passed, gate.why) == (False, "It cannot be judged: the unit changed from min to h.")


def test_spellings_of_a_label_are_one_level_and_the_report_says_so(table):
    spelled = table.assign(region=table.region.mask(table.index % 5 == 0, table.region.str.lower()))
    report = regdiag.diagnose(spelled, train=table.assign(region=table.region.str.upper()))
    assert (report.segments, report.record.moved_features["region"]) == (
        regdiag.diagnose(table, train=table).segments,
        0,
    )
    assert 'In region, "east" is counted as "East", and likewise for 2 more spellings.' in str(report)


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        (["Z\u00fcrich", "Zu\u0308rich", "ZÜRICH", "Bern"], ["Bern", "Zürich"]),
        (["New York", "new  york", "New York ", "Ｎew York"], ["New York"]),
        (["McLean", "McLean", "mclean", "Bern"], ["Bern", "McLean"]),
        (["iPhone", "iPhone", "IPhone", "Pixel", "pixel"], ["iPhone", "Pixel"]),
        (["aB3x", "Ab3X", "ab3x", "q"], ["aB3x", "Ab3X", "ab3x", "q"]),
    ],
)
def test_case_and_spacing_tell_apart_only_codes(labels, levels, table):
    report = regdiag.diagnose(table.assign(region=np.resize(labels, 600)), segments="region")
    assert sorted(report.segments["region"]) == sorted(levels)


def test_labels_that_differ_in_a_full_stop_are_pointed_out(table):
    report = regdiag.diagnose(table.assign(region=np.resize(["Co", "Co."], 600)))
    assert '"Co" and "Co." count as two levels' in str(report)


def test_a_category_holds_labels_even_if_they_are_numbers(table):
    table = table.assign(
        store=pd.Categorical(np.resize(np.arange(100, 160), 600)), band=pd.cut(table.age, [20, 40, 60])
    )
    report = regdiag.diagnose(table.assign(y_pred=table.y_pred + 9 * (table.store == 117)), segments=["store", "band"])
    assert (len(report.segments["store"]), report.hypotheses[0].where) == (60, "store = 117")
    assert list(report.segments["band"]) == ["(20, 40]", "(40, 60]", "(missing)"]


@pytest.mark.parametrize("settings", [{}, {"time": "timestamp"}, {"entity": "shop"}, {"confidential": True}])
@pytest.mark.parametrize("gaps", [[10], [0, 250, 251, 599]])
def test_rows_without_a_time_are_scored_and_the_rest_are_judged_over_time(gaps, settings, table):
    if "entity" in settings:
        table = table.assign(timestamp=table.timestamp.dt.floor("3h"), shop=np.resize([*"abc"], 600))
    table.loc[400:, "y_pred"] += 3
    gappy = table.assign(timestamp=table.timestamp.mask(table.index.isin(gaps)))
    report, whole, dated = (regdiag.diagnose(rows, **settings) for rows in (gappy, table, gappy.dropna()))
    assert [value(report, key) for key in ("rmse", "r2")] == [value(whole, key) for key in ("rmse", "r2")]
    assert value(report, "relative_mae") == value(dated, "relative_mae")
    assert (report.hypotheses, report.record.data.period) == (dated.hypotheses, dated.record.data.period)
    assert statistics(report)["ljung_box"] == statistics(dated)["ljung_box"]
    assert (report.hypotheses[0].kind, verdicts(report)) == ("level_shift", verdicts(dated))
    assert f"has no time in {len(gaps)} row" in str(report)
    assert regdiag.diagnose(gappy[::-1], **settings).metrics == report.metrics


def test_rows_without_a_time_are_a_cause_if_their_errors_stand_out(table):
    lost = table.index % 20 == 3
    table.loc[400:, "y_pred"] += 3
    report = regdiag.diagnose(table.assign(timestamp=table.timestamp.mask(lost), y_pred=table.y_pred + 12 * lost))
    first, second = report.hypotheses
    assert (first.kind, first.where, second.kind) == ("segment_bias", "timestamp = (missing)", "level_shift")
    residual = table.y_true - table.y_pred - 12 * lost
    late, whole = residual[~lost].loc[400:], (residual**2).sum()
    expected = (residual[lost] ** 2).sum() / whole, len(late) * late.mean() ** 2 / whole
    assert (first.share, second.share) == approx(expected, abs=0.005)
    assert report.record.residuals.worst[0].id.startswith("row ")
