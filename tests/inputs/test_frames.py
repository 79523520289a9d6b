import re
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import regdiag
from tests.tables import base, value

ACTUAL, PREDICTED = base()


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        pd.Series,
        pl.Series,
        pa.array,
        pd.DataFrame,
        lambda y: y.reshape(-1, 1),
        lambda y: y.astype("uint8"),
        lambda y: y.astype("float32"),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pd.Series(y, dtype="category"),
        lambda y: pd.Series(y, dtype="int64[pyarrow]"),
        lambda y: [str(item) for item in y],
        lambda y: pl.DataFrame({"a": y}),
    ],
)
def test_every_kind_of_array_gives_the_same_numbers(wrap):
    for predicted in (wrap(PREDICTED), PREDICTED):
        report = regdiag.diagnose(actual=wrap(ACTUAL), predicted=predicted)
        assert (value(report, "r2"), value(report, "rmse")) == (approx(0.9925, abs=1e-4), 1)


def test_series_are_matched_by_label():
    actual, predicted = pd.Series(ACTUAL), pd.Series(PREDICTED)
    assert value(regdiag.diagnose(actual=actual, predicted=predicted[::-1]), "rmse") == 1
    with pytest.raises(regdiag.InputError, match="labels"):
        regdiag.diagnose(actual=actual, predicted=predicted.set_axis(predicted.index + 1))


@pytest.mark.parametrize(
    ("predicted", "message"),
    [(np.ones((40, 2)), "shape (40, 2)"), (np.ones(39), "differ in length"), (5, "actual= and predicted=")],
)
def test_arrays_that_do_not_fit_are_refused(predicted, message):
    with pytest.raises(regdiag.InputError, match=re.escape(message)):
        regdiag.diagnose(actual=ACTUAL, predicted=predicted)


def test_masked_values_are_missing():
    assert regdiag.diagnose(actual=np.ma.masked_less(ACTUAL, 3), predicted=PREDICTED).record.data.missing_actuals == 2


def test_every_kind_of_table_gives_the_same_report_and_is_left_unchanged(table):
    before, expected = table.copy(deep=True), regdiag.diagnose(table).to_json()
    categorical = table.astype({"region": "category"})
    for frame in (
        *(pl.from_pandas(table), pl.from_pandas(categorical), pa.table(table), table.convert_dtypes()),
        *(categorical, table.set_index("timestamp"), table.astype(object), dict(table.items())),
    ):
        assert regdiag.diagnose(frame).to_json() == expected
    pd.testing.assert_frame_equal(table, before)


def test_missing_actuals_and_predictions_are_counted_apart(table):
    table.loc[:2, "y_true"] = np.nan
    table.loc[2:4, "y_pred"] = [np.nan, np.inf, np.nan]
    report = regdiag.diagnose(table)
    data = report.record.data
    assert (data.rows, data.rows_dropped, data.missing_actuals, value(report, "missing_predictions")) == (595, 5, 3, 2)
    assert "3 rows without an actual and 2 rows without a prediction" in str(report)


def test_columns_find_their_roles(table, rng):
    rows = len(table)
    table = table.assign(
        counter=range(rows),
        customer=[f"C{k}" for k in range(rows)],
        error=table.y_true - table.y_pred,
        same="x",
        stars=rng.integers(1, 6, rows),
        promo=rng.random(rows) < 0.3,
        nested=[[1]] * rows,
    )
    data = regdiag.diagnose(table, ignore=["load"]).record.data
    assert data.columns["segments"] == ("promo", "region", "stars")
    assert data.columns["features"] == ("age", "promo", "region", "stars")
    assert set(data.ignored) == {"counter", "customer", "error", "same", "nested", "load"}
    assert regdiag.diagnose(table, features=["counter"], segments=[]).record.data.columns["features"] == ("counter",)


def test_segments_are_crossed_binned_and_keep_their_missing_rows(table):
    table.loc[:19, "region"] = None
    segments = regdiag.diagnose(table.assign(old=table.age > 40), segments=["region", "region:old", "age"]).segments
    assert segments["region"]["(missing)"].rows == 20
    assert (len(segments["region:old"]), len(segments["age"])) == (8, 5)
    assert all(sum(level.rows for level in levels.values()) == 600 for levels in segments.values())


def test_where_filters_and_counts(table):
    report = regdiag.diagnose(table, where=["region=North", "region=East"])
    assert report.record.data.set_aside == {"outside --where": (table.region == "South").sum()}
    assert regdiag.diagnose(table, where={"region": "north"}).record.data.rows == (table.region == "North").sum()
    with pytest.raises(regdiag.InputError, match='Did you mean "North"'):
        regdiag.diagnose(table, where={"region": "Norht"})


def test_an_unclear_or_gappy_time_column_is_never_passed_over_in_silence(table):
    two = table.rename(columns={"timestamp": "sold"}).assign(shipped=table.timestamp)
    assert "sold and shipped could each be the time column" in str(regdiag.diagnose(two))
    table.loc[:299, "timestamp"] = None
    assert "has no time in 300 rows, so nothing is judged over time" in str(regdiag.diagnose(table))
    assert regdiag.diagnose(table, time="timestamp").record.data.period[0] == "2024-01-13 12:00"
    with pytest.raises(regdiag.InputError, match="all of them"):
        regdiag.diagnose(table[:300], time="timestamp")


def test_bad_weights_are_refused_and_zero_weights_counted():
    with pytest.raises(regdiag.InputError, match="weight of 0 or more"):
        regdiag.diagnose(actual=ACTUAL, predicted=PREDICTED, weight=ACTUAL - 2)
    assert regdiag.diagnose(actual=ACTUAL, predicted=PREDICTED, weight=ACTUAL - 1).record.data.set_aside == {
        "zero weight": 1
    }


def test_a_date_that_never_changes_is_not_the_time(table):
    table = table.rename(columns={"timestamp": "sold"}).assign(scored=pd.Timestamp("2025-01-01"))
    assert regdiag.diagnose(table).record.data.columns["time"] == "sold"


def test_a_store_with_total_in_its_name_is_scored_whatever_it_sells(table):
    twins = pd.concat([table.assign(region="North"), table.assign(region="Total Wine")])
    assert regdiag.diagnose(twins).record.data.rows == 1200


def test_durations_keep_their_fractions_and_a_missing_prediction_changes_the_version(table):
    report = regdiag.diagnose(
        actual=pd.to_timedelta([300, 500], unit="ms"), predicted=pd.to_timedelta([100, 500], unit="ms")
    )
    assert value(report, "mae") == approx(0.1 / 86_400, rel=1e-5)
    gappy = pd.concat([table, table[-1:].assign(y_pred=np.nan)])
    assert regdiag.diagnose(gappy).record.model != regdiag.diagnose(table).record.model


def test_typed_columns_never_enter_the_code_for_text(table, tmp_path):
    typed = table.assign(region=np.arange(600) % 3, day=20240101 + np.arange(600) % 28)
    typed.to_parquet(path := tmp_path / "typed.parquet")
    regdiag.diagnose(typed)  # Loads the modules, which is a call too.

    def entered(source, **settings):
        calls = set()

        def watch(frame, event, _):
            if Path(frame.f_code.co_filename).parent.parts[-2:] == ("inputs", "text"):
                calls.add(frame.f_code.co_qualname)

        threading.setprofile(watch)
        sys.setprofile(watch)
        try:
            regdiag.diagnose(source, **settings)
        finally:
            sys.setprofile(None)
            threading.setprofile(None)
        return calls - {"Spelling.of"}

    assert entered(typed) == entered(path) == entered(typed, time="day") == set()
    assert "parse_numbers" in entered(typed.astype({"y_true": str}))
