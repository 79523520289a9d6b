import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pypdf
import pytest

import regdiag
from tests.tables import contents


@pytest.fixture
def reports(table):
    return [regdiag.diagnose(table.assign(y_pred=table.y_pred + k), model="m", model_version="1") for k in range(2)]


def test_a_named_version_is_replaced_only_by_force_which_removes_outdated_formats(reports, folder):
    first, second = reports
    assert [path.name for path in first.save(formats="md")] == ["m-1.md", "m-1.json", "latest.md"]
    first.save(formats="json")
    before = contents(folder)
    with pytest.raises(regdiag.InputError, match="--force"):
        second.save(formats="json")
    assert contents(folder) == before
    second.save(formats="json", force=True)
    assert sorted(contents(folder)) == ["reports/m/latest.md", "reports/m/m-1.json", "reports/m/versions.json"]


@pytest.mark.parametrize(
    "trouble", [OSError(errno.ENOSPC, "No space left"), OSError(errno.EROFS, "Read-only"), KeyboardInterrupt()]
)
def test_a_failed_write_leaves_the_earlier_report_whole(reports, folder, monkeypatch, trouble):
    reports[0].save(formats="md")
    before, calls = contents(folder), []

    def fail_on_the_second_file(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise trouble

    monkeypatch.setattr(os, "fsync", fail_on_the_second_file)
    with pytest.raises((regdiag.InputError, KeyboardInterrupt)):
        reports[1].save(formats="md", force=True)
    assert contents(folder) == before


def test_runs_at_once_never_mix_their_files(reports, folder):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda report: report.save(formats="md", force=True), reports * 6))
    files = contents(folder / "reports/m")
    assert files["m-1.md"] == files["latest.md"] == regdiag.load("reports/m/m-1.json").to_markdown().encode()
    assert len(files) == 4


def test_no_name_leaves_the_folder(table, folder):
    paths = regdiag.diagnose(table, model="../..", model_version="/etc/x").save("out", formats="json")
    assert {path.resolve().parent.parent for path in paths} == {folder / "out"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda record: json.dumps(record)[:500], "damaged"),
        (lambda record: "[1]", "not a regdiag report"),
        (lambda record: json.dumps(record | {"format": 3}), "Upgrade"),
        (lambda record: json.dumps(record | {"metrics": {}}), "damaged"),
        (lambda record: json.dumps(record | {"data": None}), "damaged at data"),
        (lambda record: "%PDF-1.7 and no more", "damaged"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_a_clear_error(reports, tmp_path, damage, message):
    (path := tmp_path / "saved").write_text(damage(reports[0].to_dict()))
    with pytest.raises(regdiag.InputError, match=message):
        regdiag.load(path)


def test_somebody_elses_pdf_is_a_clear_error(tmp_path):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(10, 10)
    writer.write(path := tmp_path / "other.pdf")
    with pytest.raises(regdiag.InputError, match="carries no regdiag record"):
        regdiag.load(path)
