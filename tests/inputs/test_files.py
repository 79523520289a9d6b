import csv
import gzip
import itertools
import re

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import regdiag
from regdiag.errors import TooLargeError
from regdiag.inputs.files import read_file
from regdiag.inputs.limits import Limits
from regdiag.settings import Settings
from tests.tables import command, sound_table, value


@pytest.fixture(scope="module")
def clean():
    table = sound_table(np.random.default_rng(3), 60)
    table["timestamp"] = pd.date_range("2024-03-01 00:30", periods=60, freq="17h")
    table[["y_true", "y_pred"]] = ((table[["y_true", "y_pred"]] - 40) * 100).round(2)
    table.loc[[4, 9], "age"] = np.nan
    return table.assign(
        region=table.region.map({"North": "NA", "South": "007", "East": "Zürich, Ost"}), flag=table.load > 0
    )


def report_of(path, content, **settings):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return regdiag.diagnose(path, model="m", **settings)


def spelled(table, spell, **options):
    return table.assign(y_true=table.y_true.map(spell), y_pred=table.y_pred.map(spell)).to_csv(index=False, **options)


def dated(table, spelling):
    return table.assign(timestamp=table.timestamp.dt.strftime(spelling)).to_csv(index=False)


SPELLINGS = {
    "semicolons and decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "pipes": lambda t: t.to_csv(index=False, sep="|"),
    "mark and Windows line ends": lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
    "title": lambda t: "Forecast review, March\nTarget,sales\n\n" + t.to_csv(index=False),
    "blank rows": lambda t: t.to_csv(index=False).replace("\n", "\n\n,,,,,,\n", 5) + "\n\n",
    "trailing separators": lambda t: t.to_csv(index=False).replace("\n", ",\n"),
    "trailing separators on rows only": lambda t: t.to_csv(index=False).replace("\n", ",\n").replace(",\n", "\n", 1),
    "spaces in headers": lambda t: t.rename(columns=lambda name: f" {name} ").to_csv(index=False),
    "spaces after commas": lambda t: t.to_csv(index=False, sep="|", quoting=1).replace("|", ", "),
    "thousands": lambda t: spelled(t, "{:,.2f}".format),
    "dots for thousands": lambda t: spelled(
        t, lambda y: f"{y:_.2f}".replace(".", ",").replace("_", "."), sep=";", decimal=","
    ),
    "spaces for thousands": lambda t: spelled(t, lambda y: f"{y:_.2f} €".replace("_", "\u00a0")),
    "accounting": lambda t: spelled(t, lambda y: f"${y:,.2f}" if y >= 0 else f"(${-y:,.2f})"),
    "percent": lambda t: spelled(t, "{}%".format),
    "minus signs": lambda t: spelled(t, lambda y: str(y).replace("-", "−")),
    **{
        f"missing as {word}": lambda t, word=word: t.to_csv(index=False, na_rep=word)
        for word in ("NA", "n/a", "-", "#N/A")
    },
    **{
        spelling: lambda t, spelling=spelling: dated(t, spelling)
        for spelling in (
            *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M:%S", "%Y/%m/%d %H:%M", "%d-%b-%Y %H:%M"),
            *("%A, %B %d, %Y at %I:%M%p", "%Y-%m-%dT%H:%M:%S.000", "%Y年%m月%d日 %H:%M"),
        )
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_gives_the_same_report(spelling, clean, tmp_path):
    assert (
        report_of(tmp_path / "a.csv", SPELLINGS[spelling](clean)).to_json()
        == regdiag.diagnose(clean, model="m").to_json()
    )


@pytest.mark.parametrize("ending", ["csv.gz", "csv.bz2", "csv.xz", "csv.zip", "parquet", "feather", "xlsx", "jsonl"])
def test_every_format_gives_the_same_report(ending, clean, tmp_path):
    path = tmp_path / f"m.{ending}"
    writers = {
        "parquet": clean.to_parquet,
        "feather": clean.to_feather,
        "xlsx": lambda path: clean.to_excel(path, index=False, startrow=2, startcol=1),
        "jsonl": lambda path: clean.to_json(path, orient="records", lines=True, date_format="iso"),
    }
    writers.get(ending, lambda path: clean.to_csv(path, index=False))(path)
    report = regdiag.diagnose(path)
    assert report.to_json() == regdiag.diagnose(clean, model="m").to_json()
    assert list(report.segments["region"]) == ["NA", "Zürich, Ost", "007"]


@pytest.mark.parametrize("every", [1, 3], ids=["all text", "some text"])
@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if name not in ("tabs", "pipes")])
def test_a_workbook_takes_every_spelling_that_a_csv_does(spelling, every, clean, tmp_path):
    """Each cell is the CSV's text, or in two rows of three a number that the sheet holds as one."""
    text, book = SPELLINGS[spelling](clean).removeprefix("\ufeff"), openpyxl.Workbook()
    rows = list(csv.reader(text.splitlines(), delimiter=";" if ";" in text else ",", skipinitialspace=True))
    for row in rows:
        book.active.append(row)
    data = [cells for cells in book.active.iter_rows() if any(cell.value for cell in cells)][-len(clean) :]
    for cells, row in itertools.compress(zip(data, clean.itertuples(), strict=True), np.arange(len(clean)) % every):
        for cell, number in zip(cells[1:3], (row.y_true, row.y_pred), strict=True):
            cell.value, cell.number_format = (
                (round(number / 100, 6), "0.00%") if spelling == "percent" else (number, "0")
            )
        cells[4].value = cells[4].value if np.isnan(row.age) else row.age
    book.save(path := tmp_path / "m.xlsx")
    assert regdiag.diagnose(path).to_json() == regdiag.diagnose(clean, model="m").to_json()


@pytest.mark.parametrize(("shown", "mae"), [("0%", 2), ("0.0\\ %;[Red]-0.0\\ %", 2), ('0.00"%"', 0.02), ("0.00", 0.02)])
def test_a_percent_cell_is_the_number_that_the_sheet_shows(shown, mae, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    sheet = book.create_sheet("rates")
    for row in (["y", "yhat"], [0.07, 0.09], [1, 0.98], [0.125, 0.145]):
        sheet.append(row)
    for cell in itertools.chain(*sheet["A2:B5"]):
        cell.number_format = shown
    book.save(path := tmp_path / "a.xlsx")
    assert value(regdiag.diagnose(path), "mae") == mae


@pytest.mark.parametrize(
    ("typed", "text", "meant"), [(1200.5, "1,234", 1234), (1200.5, "1.234", 1234), (1.5, "1,234", 1.234)]
)
def test_a_number_kept_as_text_is_read_at_the_size_of_the_typed_ones(typed, text, meant, tmp_path):
    pd.DataFrame({"y": [typed, text], "yhat": [typed, meant + 2]}).to_excel(path := tmp_path / "a.xlsx", index=False)
    assert value(regdiag.diagnose(path), "mae") == 1


def test_an_index_that_counts_or_repeats_a_column_is_read_from_parquet(clean, tmp_path):
    yearly = clean.drop(columns="timestamp").set_axis(pd.RangeIndex(1900, 1960, name="year"))
    for rows, time in ((yearly, "year"), (clean.set_index("timestamp", drop=False), "timestamp")):
        rows.to_parquet(path := tmp_path / "m.parquet")
        assert regdiag.diagnose(path).record.data == regdiag.diagnose(rows).record.data
        assert regdiag.diagnose(path).record.data.columns["time"] == time


def test_a_hidden_sheet_is_read_only_when_it_is_named(clean, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx", engine="openpyxl") as book:
        for name, state in (("old", "hidden"), ("now", "visible"), ("older", "veryHidden")):
            clean[: 60 if name == "now" else 20].to_excel(book, sheet_name=name, index=False)
            book.sheets[name].sheet_state = state
    assert [regdiag.diagnose(path, sheet=name).record.data.rows for name in (None, "old")] == [60, 20]


def test_typed_dates_in_a_workbook_need_no_format_and_may_have_gaps(clean, tmp_path):
    clean.astype({"timestamp": object}).assign(timestamp=lambda rows: [*rows.timestamp[:-1], "n/a"]).to_excel(
        path := tmp_path / "a.xlsx", index=False
    )
    assert regdiag.diagnose(path, date_format="%d/%m/%Y").record.data.period[0] == "2024-03-01 00:30"


def test_headers_in_another_case_are_found(clean, tmp_path):
    report = report_of(tmp_path / "a.csv", clean.rename(columns=str.upper).to_csv(index=False), segments=["region"])
    assert report.metrics == regdiag.diagnose(clean).metrics


def test_offsets_order_the_rows_across_a_clock_change(clean, tmp_path):
    zoned = clean.assign(timestamp=pd.date_range("2024-10-26 12:00", periods=60, freq="h", tz="Europe/Berlin"))
    expected = regdiag.diagnose(zoned, model="m").to_json()
    for spelling in ("%Y-%m-%dT%H:%M:%S%z", "%d/%m/%Y %H:%M %z"):
        assert report_of(tmp_path / "a.csv", dated(zoned[::-1], spelling)).to_json() == expected


@pytest.mark.parametrize(
    ("first", "second", "day"),
    [
        (20240102, 20240103, "2024-01-02"),
        ("20240102.0", "20240103.0", "2024-01-02"),
        (45293.25, 45294, "2024-01-02 06:00"),
        ("2024Q2", "2024Q3", "2024-04-01"),
        ("Jan 2024", "Feb 2024", "2024-01-01"),
        ("2024-02", "2024-03", "2024-02-01"),
    ],
)
def test_other_spellings_of_periods(first, second, day, tmp_path):
    assert report_of(tmp_path / "a.csv", f"date,y,yhat\n{first},1,2\n{second},2,2\n").record.data.period[0] == day


@pytest.mark.parametrize("label", ["Total", ""])
def test_a_totals_row_is_counted_and_not_scored(label, clean, tmp_path):
    footer = f"{label},{clean.y_true.sum():.2f},{clean.y_pred.sum():.2f},,,,\nSource: the sales system\n"
    report = report_of(tmp_path / "a.csv", clean.to_csv(index=False) + footer)
    assert report.metrics == regdiag.diagnose(clean).metrics
    assert report.record.data.set_aside == {"totals": 1, "notes under the table": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("y,yhat\n", "no rows"),
        ("y,y_hatt\n1,2\n", 'Did you mean "y_hatt"? Name it with --predicted'),
        ("y,pred,forecast\n1,2,3\n", '"pred" and "forecast" could each be the prediction. Say which with --predicted'),
        ("y,yhat,x,x\n1,2,3,4\n", '2 columns named "x"'),
        ("y,yhat\n1,2\n\nabc,3\n4,5\n", '"y" of a.csv holds text that is not a number ("abc", line 4)'),
        ("y,yhat\n,2\n1,\n", "1 lack an actual"),
        ("y,yhat\n1,2\n3,4,5\n", "Line 3 of a.csv has 3 cells"),
        ('y,yhat,note\n1,2,"open\n3,4,b\n5,6,c\n', "quotes"),
        ("day,y,yhat\n03/04/2024,1,2\n05/04/2024,1,2\n", "--date-format %d/%m/%Y"),
        ("day,y,yhat\n13/04/2024,1,2\n04/13/2024,1,2\n" + "14/04/2024,1,2\n" * 30, "not a date like the others"),
        ("time,y,yhat\n2024-01-01T00:00Z,1,2\n2024-01-01T01:00,1,2\n", "with and without an offset"),
        ("y;yhat\n1.234;2.345\n987;999\n", "--decimal"),
        ('y,yhat\n"1,234",5\n987,6\n', "--decimal"),
        ("version;y;yhat\n2.1;1.234;2.345\n2.1;7.001;6.999\n", "--decimal"),
        ("sizes;y;yhat\n1,5;1.234;2.345\n2,7;7.001;6.999\n", "--decimal"),
        ("price\ty\tyhat\n2,5\t11.370\t11.520\n3,5\t12.370\t12.520\n", "--decimal"),
        ("y;yhat\n11.370;11520.0\n12.370;12520.0\n", "seems to separate thousands"),
        ("y,yhat\n12%,0.11\n15%,0.16\n", "seems to hold fractions"),
        ("y;yhat\n1,5;2\n2.5;3\n", "mixes decimal marks"),
        ("y,yhat\n5%,1\n0.05,1\n", "mixes percentages"),
        ("y,yhat\n$5,1\n€6,1\n", "mixes units"),
        ("y,yhat,city\n1,2,Zürich\n".encode("cp1252"), "--encoding"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(content, message, tmp_path):
    with pytest.raises(regdiag.InputError, match=re.escape(message)):
        report_of(tmp_path / "a.csv", content)


def test_only_the_actual_and_the_prediction_settle_the_decimal_mark(tmp_path):
    assert value(report_of(tmp_path / "a.csv", 'ids,y,yhat\n"1,5",1.234,1.232\n"2,7",7.001,7.003\n'), "mae") == 0.002
    assert value(report_of(tmp_path / "a.csv", "v;y;yhat\n2.1;1.234;1232,0\n2.1;7.001;7003,0\n"), "mae") == 2


@pytest.mark.parametrize("ending", ["parquet", "feather"])
@pytest.mark.parametrize("index", [None, "day", "unnamed"])
def test_what_pandas_wrote_means_what_it_means_in_pandas(ending, index, table, tmp_path):
    table = table.drop(columns="timestamp").assign(
        day=pd.period_range("2020-01-01", periods=600, freq="D"),
        store=pd.Categorical(np.resize(np.arange(100, 130), 600)),
        band=pd.arrays.IntervalArray.from_arrays(np.arange(600) % 3, np.arange(600) % 3 + 1),
    )
    table = (
        table.set_index("day").rename_axis(None if index == "unnamed" else index)
        if index
        else table.set_axis([0, 5] * 300)
    )
    getattr(table, f"to_{ending}")(path := tmp_path / f"m.{ending}")
    expected = regdiag.diagnose(table, model="m")
    assert (expected.record.data.period[0], list(expected.segments)) == ("2020-01-01", ["band", "region", "store"])
    assert regdiag.diagnose(pa.table(table), model="m").to_json() == expected.to_json()
    # A process of its own has not yet taught Arrow the types of pandas.
    assert command("report", path, "--format", "json", "--out", tmp_path).returncode == 0
    assert regdiag.load(next(tmp_path.glob("m/m-*.json"))).to_json() == expected.to_json()


def test_flags_settle_what_is_ambiguous(tmp_path):
    content = "day;y;yhat;city\n03/04/2024 10:00;1.234;1.230;Zürich\n".encode("cp1252")
    report = report_of(tmp_path / "a.csv", content, decimal=",", date_format="%d/%m/%Y", encoding="cp1252")
    assert (value(report, "mae"), report.record.data.period[0]) == (4, "2024-04-03 10:00")


def test_a_workbook_with_two_likely_sheets_needs_a_choice(clean, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        clean.to_excel(book, sheet_name="old", index=False)
        clean[:20].to_excel(book, sheet_name="new", index=False)
    with pytest.raises(regdiag.InputError, match="--sheet"):
        regdiag.diagnose(path)
    assert regdiag.diagnose(path, sheet="new").record.data.rows == 20


@pytest.mark.parametrize("ending", ["csv.gz", "zip", "parquet", "feather", "xlsx", "jsonl", "csv.zst", "csv.xz"])
def test_a_damaged_file_is_a_clear_error(ending, tmp_path):
    with pytest.raises(regdiag.InputError, match=r"a\." + ending):
        report_of(tmp_path / f"a.{ending}", b"not what it says")


@pytest.mark.parametrize("limits", [Limits(rows=10), Limits(columns=3), Limits(cells=99), Limits(unpacked_bytes=999)])
def test_input_past_a_limit_is_refused(limits, clean, tmp_path):
    clean.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(clean.to_csv().encode()))
    for path in tmp_path.iterdir():
        with pytest.raises(TooLargeError, match="limit"):
            read_file(path, Settings(), limits)


def test_parquet_columns_that_are_not_used_are_not_read(clean, tmp_path, monkeypatch):
    clean.to_parquet(path := tmp_path / "a.parquet")
    read, original = set(), pa.parquet.ParquetFile.read
    monkeypatch.setattr(
        pa.parquet.ParquetFile, "read", lambda file, columns: read.update(columns) or original(file, columns)
    )
    regdiag.diagnose(path, features=["age"], segments=[])
    assert read == {"timestamp", "y_true", "y_pred", "age"}


def test_a_label_merged_down_a_sheet_belongs_to_each_row(clean, tmp_path):
    clean.sort_values("region").set_index(["region", "timestamp"]).to_excel(path := tmp_path / "m.xlsx")
    assert regdiag.diagnose(path).segments == regdiag.diagnose(clean).segments


@pytest.mark.parametrize("content", ["y\tyhat\n980\t1.010\n1.020\t990\n", 'y,yhat\n980,"1,010"\n"1,020",990\n'])
def test_whole_numbers_beside_a_trailing_zero_show_a_thousands_separator(content, tmp_path):
    assert value(report_of(tmp_path / "a.csv", content), "mae") == 30


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('item,y,yhat\n"a,1,2\nb,3,4\nc,5,6\n"d,7,8\ne,1,2\n', "stray quote"),
        ("day,y,yhat\n" + "".join(f"24-01-{day},1,2\n" for day in range(10, 29)), "year first or last"),
    ],
)
def test_what_would_be_misread_in_silence_is_refused(content, message, tmp_path):
    with pytest.raises(regdiag.InputError, match=message):
        report_of(tmp_path / "a.csv", content)


@pytest.mark.parametrize(("label", "factor", "place"), [("Total", 1.01, -1), ("All regions", 1, 0)])
def test_a_stale_or_leading_total_is_not_scored(label, factor, place, clean):
    total = pd.DataFrame({"y_true": [clean.y_true.sum() * factor], "y_pred": [clean.y_pred.sum()], "region": [label]})
    assert (
        regdiag.diagnose(pd.concat([clean, total] if place else [total, clean])).metrics
        == regdiag.diagnose(clean).metrics
    )


def test_unix_times_and_long_codes_keep_their_meaning(clean, tmp_path):
    rows = clean.assign(timestamp=clean.timestamp.astype("datetime64[ms]").astype(int), code=2**60 + np.arange(60) % 3)
    for report in (regdiag.diagnose(rows), report_of(tmp_path / "a.csv", rows.to_csv(index=False))):
        assert (report.record.data.period[0], len(report.segments["code"])) == ("2024-03-01 00:30", 3)


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(clean, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx", engine="openpyxl") as book:
        clean.to_excel(book, index=False)
        book.book.active["XFD1048576"] = "oops"
    with pytest.raises(TooLargeError, match="XFD1048576"):
        regdiag.diagnose(path)


@pytest.mark.parametrize("settings", [{}, {"features": ["age"], "segments": ["region"]}])
def test_a_labelled_total_is_not_scored_in_parquet_either(settings, clean, tmp_path):
    total = pd.DataFrame({"y_true": [clean.y_true.sum()], "y_pred": [clean.y_pred.sum()], "region": ["Total"]})
    pd.concat([total, clean]).to_parquet(path := tmp_path / "a.parquet", index=False)
    assert regdiag.diagnose(path, **settings).metrics == regdiag.diagnose(clean, **settings).metrics
