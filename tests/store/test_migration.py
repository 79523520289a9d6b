"""Reports that a release saved. Never regenerate these files: a new format adds its own, and a migration for these."""

import json
import shutil

import numpy as np
import pytest

import regdiag
from regdiag.cli import main
from tests.tables import ROOT, pages, sound_table

FIXTURES = ROOT / "tests/fixtures"
EARLIER, LATER = (FIXTURES / f"format-1-{name}.json" for name in ("earlier", "later"))


def version(number):
    """The tables behind those two. Both miss in the East, and the first is also biased and a little noisier."""
    rng = np.random.default_rng(5)
    table = sound_table(rng, 1200).drop(columns="timestamp")
    worse = 0.8 + 0.5 * rng.normal(size=1200) if number == 1 else 0
    return table.assign(y_pred=(table.y_pred + 2 * (table.region == "East") + worse).round(4))


def holds(new, old):
    """Whether every key and value of the old is in the new."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], part) for key, part in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format-1*")), ids=lambda path: path.name)
def test_a_format_1_report_opens_whole(path, tmp_path):
    report, saved = regdiag.load(path), json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    assert saved["format"] == 1
    assert holds(report.to_dict(), saved | {"format": 2})
    assert saved["checks"]["calibration"]["summary"][:30] in pages(report.to_pdf())[0]
    assert regdiag.load(report.save(tmp_path, formats="json")[0]).record == report.record


def test_what_format_1_kept_as_words_becomes_data():
    record, today = regdiag.load(LATER).record, regdiag.diagnose(version(2), unit="kg").record
    assert [(gate.check, gate.relative) for gate in record.gates] == [(None, True), ("linearity", False), (None, False)]
    assert [(one.conditions, one.signs) for one in record.hypotheses] == [
        (one.conditions, one.signs) for one in today.hypotheses
    ]
    assert record.hypotheses[0].conditions[0].levels == ("East",)
    assert (record.metrics["mse"].unit, record.metrics["r2"].better, record.checks["linearity"].label) == (
        "kg²",
        "higher",
        "Linearity",
    )


def test_two_format_1_reports_still_pair_as_their_release_did():
    difference, saved = regdiag.diff(EARLIER, LATER), regdiag.load(LATER).comparison
    assert (difference.paired, difference.matched_rows, difference.metrics["rmse"].verdict) == (True, 1200, "better")
    assert (difference.segments, difference.hypotheses) == (saved.segments, saved.hypotheses)
    assert difference.metrics["rmse"].low == pytest.approx(saved.metrics["rmse"].low, rel=1e-5)


def test_against_format_1_a_comparison_says_why_it_is_unpaired(folder, capsys):
    (home := folder / "reports/m").mkdir(parents=True)
    shutil.copy(EARLIER, home / "m-1.json")
    report = regdiag.diagnose(version(2), model="m", model_version="2", baseline="previous", gates="rmse <= baseline")
    assert (report.passed, report.comparison.paired, report.comparison.unpaired_by) == (True, False, "format")
    report.save(formats="json")
    assert main(["history", "reports/m"]) == 0
    text = report.to_markdown() + capsys.readouterr().out
    assert "saved in format 1" in text
    assert not [claim for claim in ("test sets differ", "different test sets", "Another test set") if claim in text]


@pytest.mark.parametrize("damage", [{"metrics": {"x": {}}}, {"gates": [{"rule": 3}]}, {"checks": []}, {"data": None}])
def test_a_damaged_format_1_report_is_a_clear_error(damage, tmp_path):
    (path := tmp_path / "saved.json").write_text(json.dumps(json.loads(LATER.read_bytes()) | damage))
    with pytest.raises(regdiag.InputError, match="damaged"):
        regdiag.load(path)
