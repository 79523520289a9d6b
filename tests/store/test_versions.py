import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import regdiag
from regdiag.cli import main
from regdiag.store.versions import in_order, number_of
from tests.tables import ROOT, contents, sound_table

TABLE = sound_table(np.random.default_rng(5), 60)
pytestmark = pytest.mark.usefixtures("folder")


def run(version, shift=0, **settings):
    return regdiag.diagnose(TABLE.assign(y_pred=TABLE.y_pred + shift), model="m", model_version=version, **settings)


def previous(version, shift=0):
    comparison = run(version, shift, baseline="previous").comparison
    return comparison and comparison.baseline


def save(*versions, **settings):
    for version in versions:
        run(version, **settings).save(formats="json")


@pytest.mark.parametrize(
    ("saved", "version", "expected"),
    [
        (["1.9", "1.10", "1.2"], "1.11", "1.10"),
        (["1.9", "1.10"], "1.2", None),
        (["v1.9", "2.0"], "1.10", "v1.9"),
        (["20240101", "20240301"], "20240201", "20240101"),
        (["1.1"], "1.1-hotfix", "1.1"),
        (["1.9", "1.10", "1.2"], "f00ba12", "1.10"),
        (["sha-9f2a1b9", "sha-1c2d3e4"], "sha-5a5a5a5", "sha-1c2d3e4"),
        (["run-9", "run-10-xgb", "run-2-lgbm"], "run-3", "run-2-lgbm"),
        (["9876543"], "1234567", "9876543"),
        (["482913", "9f2a1b", "771234"], "123456", "771234"),
        (["2024.01", "1.0", "1.1"], "1.2-rc1", "1.1"),
        (["31.01.2024"], "10.02.2024", "31.01.2024"),
        (["31.01.24"], "10.02.24", "31.01.24"),
        (["zebra", "apple", "mango"], "apple", "zebra"),
        (["zebra", "apple"], "zebra", None),
        (["format", "b"], "c", "b"),
    ],
)
def test_previous_goes_by_number_among_plain_versions_and_else_by_first_saving(saved, version, expected):
    save(*saved)
    assert previous(version) == expected
    assert json.loads(Path("reports/m/versions.json").read_text()) == saved


@pytest.mark.parametrize("seed", range(20))
def test_a_new_version_never_reorders_the_others_and_numbers_ascend(seed):
    names = np.random.default_rng(seed).permutation([*(f"1.{k}" for k in range(12)), *"abcdef"]).tolist()
    order = in_order(names)
    assert [name for name in order if name != names[-1]] == in_order(names[:-1])
    assert [name for name in order if number_of(name)] == [f"1.{k}" for k in range(12)]


def test_failed_versions_are_passed_over_while_an_earlier_one_passed():
    save("a", "b", shift=9, gates="mae <= 3")
    assert previous("c") == "b"
    save("c", gates="mae <= 3")
    save("d", "e", shift=9, gates="mae <= 3")
    report = run("f", 9, baseline="previous", gates="mae <= baseline * 1.05")
    assert (report.passed, report.comparison.baseline) == (False, "c")
    assert "passes over d and e, which failed their gates" in str(report)


def test_a_worse_model_does_not_pass_on_its_second_try_even_if_no_version_has_passed():
    for version, shift in (("1", 0), ("2", 9), ("3", 9)):
        (report := run(version, shift, baseline="previous", gates="mae <= baseline * 1.05")).save(formats="json")
    assert (report.passed, report.comparison.baseline) == (False, "1")


@pytest.mark.parametrize("versions", [("1.0", "2.0"), ("zebra", "apple"), (None, None)])
def test_running_an_old_version_again_moves_nothing(versions):
    for shift, version in enumerate(versions):
        run(version, shift).save(formats="md")
    before = contents(Path("reports"))
    for force in (False, True):
        run(versions[0]).save(formats="md", force=force)
        assert contents(Path("reports")) == before
    assert previous(versions[0]) is None


def test_a_trial_with_no_name_is_neither_its_own_baseline_nor_that_of_a_named_version():
    save("1")
    save(None, shift=9, segments=[])
    assert (previous(None, 9), previous("2", 9)) == ("1", "1")
    assert run(None, 8, baseline="previous", gates="mae <= baseline").comparison.baseline == "1"


def test_other_settings_need_no_flag_and_never_replace_a_saved_verdict():
    TABLE.to_csv("t.csv", index=False)
    assert main(["report", "t.csv", "--gate", "mae <= 0.1", "--format", "md"]) == 1
    failed = {name: content for name, content in contents(Path("reports/t")).items() if name.startswith("t-")}
    for flags in (["--unit", "kg"], ["--unit", "g"], ["--gate", "mae <= 9"], ["--gate", "mae <= 9"], []):
        assert main(["report", "t.csv", "--format", "json", *flags]) == 0
    assert failed.items() <= contents(Path("reports/t")).items()
    saved = [
        regdiag.load(f"reports/t/t-{name}.json") for name in json.loads(Path("reports/t/versions.json").read_text())
    ]
    assert [(report.record.model.version[8:], report.passed) for report in saved] == [
        ("", False),
        ("-2", True),
        ("-3", None),
    ]
    regdiag.diagnose("t.csv").save(formats="json", force=True)
    assert regdiag.load(min(Path("reports/t").glob("t-????????.json"))).passed is None


def test_a_folder_from_the_first_release_keeps_its_order():
    """It has no versions.json, and its latest.md names the last version written."""
    for version in ("zebra", "mango", "apple"):
        save(version, baseline="previous")
    Path("reports/m/versions.json").unlink()
    with pytest.raises(regdiag.InputError, match="Nothing tells which version"):
        previous("kiwi")
    Path("reports/m/latest.md").write_text("# m apple\n\n<!-- regdiag record: m-apple.json -->\n")
    assert (previous("kiwi"), previous("apple")) == ("apple", "mango")
    save("kiwi")
    assert json.loads(Path("reports/m/versions.json").read_text()) == ["zebra", "mango", "apple", "kiwi"]


def test_a_report_copied_in_is_found_and_a_damaged_list_is_named():
    model = regdiag.load(ROOT / "tests/fixtures/format-1.json").record.model
    (home := Path("reports", model.name)).mkdir(parents=True)
    shutil.copy(ROOT / "tests/fixtures/format-1.json", home / "copy.json")
    assert regdiag.diagnose(TABLE, model=model.name, baseline="previous").comparison.baseline == model.version
    (home / "versions.json").write_text('[\n<<<<<<< HEAD\n "1"')
    with pytest.raises(regdiag.InputError, match="damaged, perhaps by a merge"):
        regdiag.diagnose(TABLE, model=model.name, baseline="previous")
