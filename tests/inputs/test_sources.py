"""However the rows are stored, the report is the same."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

import regdiag


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"time": pd.date_range("2024", periods=600, freq="h"), "x": rng.normal(size=600).round(4)})
    table = table.assign(region=rng.choice(["East", "New York", "a/b"], 600), y_pred=rng.normal(50, 5, 600).round(4))
    return table.assign(y_true=(table["y_pred"] + table["x"] + rng.normal(size=600)).round(4))


@pytest.fixture
def lake(rows, tmp_path):
    rows.sample(frac=1, random_state=0).to_parquet(
        folder := tmp_path / "scores", partition_cols=["region"], index=False
    )
    for marker in ("_SUCCESS", ".part-0.parquet.crc"):
        (folder / marker).touch()
    return folder


def facts(source, **settings):
    record = regdiag.diagnose(source, **settings).record
    return record.metrics, record.segments, record.hypotheses, record.data.fingerprint


def test_a_partitioned_folder_and_a_pattern_give_the_tables_report(rows, lake):
    assert facts(lake) == facts(str(lake / "*/*.parquet")) == facts(rows)
    assert regdiag.diagnose(lake).record.model.name == "scores"
    assert regdiag.diagnose(rows, baseline=str(lake), train=lake).comparison.paired


def test_files_may_differ_in_the_order_and_the_width_of_their_columns(rows, tmp_path):
    rows.loc[:99, "y_true"] = rows["y_true"].round()
    rows[:100].astype({"y_true": int}).to_parquet(tmp_path / "a.parquet", index=False)
    rows[100:].iloc[:, ::-1].astype({"region": "category"}).to_parquet(tmp_path / "b.parquet", index=False)
    rows[:0].to_parquet(tmp_path / "c.parquet", index=False)
    assert facts(tmp_path) == facts(rows)


def test_a_folder_of_csv_files_names_the_file_with_a_bad_cell(rows, tmp_path):
    rows[:300].to_csv(tmp_path / "a.csv", index=False)
    rows[300:].to_csv(tmp_path / "b.csv.gz", index=False)
    assert facts(tmp_path) == facts(rows)
    rows[:3].assign(y_true=["1", "oops", "3"]).to_csv(tmp_path / "c.csv", index=False)
    with pytest.raises(regdiag.InputError, match=r'"oops", line 3 of c\.csv'):
        regdiag.diagnose(tmp_path)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        (
            "region=West/bad.parquet",
            lambda rows, path: path.write_bytes(b"PAR1"),
            r"Cannot read region=West.bad\.parquet",
        ),
        ("region=West/z.parquet", lambda rows, path: rows.drop(columns="x").to_parquet(path), r"z\.parquet lacks x"),
        ("region=West/z.parquet", lambda rows, path: rows.assign(x="a").to_parquet(path), r'"x" holds .*z\.parquet'),
        ("notes/extra.csv", lambda rows, path: rows.to_csv(path), r"extra\.csv is no \.parquet file"),
        ("_delta_log/0.json", lambda rows, path: path.touch(), "Delta.*DeltaTable"),
        ("metadata/v1.metadata.json", lambda rows, path: path.touch(), "Iceberg"),
    ],
)
def test_what_would_lose_or_add_rows_stops_the_run(rows, lake, name, write, message):
    (lake / name).parent.mkdir()
    write(rows, lake / name)
    with pytest.raises(regdiag.InputError, match=message):
        regdiag.diagnose(lake)


def test_no_pattern_reaches_into_a_delta_table(lake):
    (lake / "_delta_log").mkdir()
    for source in (lake / "*/*.parquet", lake / "region=East"):
        with pytest.raises(regdiag.InputError, match="Delta"):
            regdiag.diagnose(source)


def once(rows):
    table = pa.Table.from_pandas(rows)
    return pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches(70)))


SOURCES = {
    "lazy frame": lambda rows: pl.from_arrow(pa.Table.from_pandas(rows)).lazy(),
    "relation": lambda rows: duckdb.from_arrow(pa.Table.from_pandas(rows)),
    "dataset": lambda rows: pyarrow.dataset.dataset(pa.Table.from_pandas(rows)),
    "stream": once,
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_lazy_table_or_a_stream_gives_the_tables_report(rows, kind):
    assert facts(SOURCES[kind](rows), train=SOURCES[kind](rows)) == facts(rows, train=rows)
    assert regdiag.diagnose(rows, baseline=SOURCES[kind](rows)).comparison.paired
