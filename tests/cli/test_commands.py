import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import regdiag
from regdiag.cli import main
from regdiag.settings import Settings, flag
from tests.tables import command, contents

NAMED = ("--model", "m", "--model-version", "1")


@pytest.fixture
def csv(table, folder):
    table.to_csv("demand.csv", index=False)
    return folder / "demand.csv"


def test_the_same_bytes_come_from_any_folder_from_python_and_from_render(csv, folder):
    (elsewhere := folder / "elsewhere").mkdir()
    done = command("report", "demand.csv", *NAMED)
    assert (done.returncode, done.stderr) == (0, "")
    assert "RMSE" in done.stdout
    expected = contents(folder / "reports")
    assert sorted(expected) == ["m/latest.md", "m/m-1.html", "m/m-1.json", "m/m-1.md", "m/m-1.pdf", "m/versions.json"]
    command("report", "-", *NAMED, cwd=elsewhere, input=csv.read_text(), env=os.environ | {"TZ": "Asia/Tokyo"})
    regdiag.diagnose(csv, model="m", model_version="1").save("python")
    assert main(["render", "reports/m/m-1.pdf", "--out", "rendered"]) == 0
    assert all(contents(folder / name) == expected for name in ("elsewhere/reports", "python", "rendered"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["demnd.csv"], 'Did you mean "demand.csv"'),
        (["demand.csv", "--predicted", "y_prd"], 'Did you mean "y_pred"'),
        (["demand.csv", "--actual", "region"], "not a number"),
        (["demand.csv", "--format", "docx"], "no format"),
        (["demand.csv", "--baseline", "0.9"], "not a column, a file or a saved version"),
        (["absent.csv", "--gate", "mae =< 3"], "Cannot read the rule"),
        (["demand.csv", "--segmnt", "region"], 'Did you mean "--segment"'),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(csv, folder, arguments, message):
    done = command("report", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert list(folder.iterdir()) == [csv]


def test_a_failed_gate_writes_the_documents_and_exits_with_1(csv, capsys):
    Path("regdiag.toml").write_text('model = "m"\nunit = "kg"\n[[gates]]\nrule = "mae <= 1"\n')
    assert main(["report", "demand.csv", "--format", "md", "--unit", "MW", "--model-version", "1"]) == 1
    assert "MW" in Path("reports/m/m-1.md").read_text(encoding="utf-8")
    assert "Does not meet" in capsys.readouterr().out


def test_every_setting_is_a_flag(capsys):
    with pytest.raises(SystemExit):
        main(["report", "--help"])
    text = capsys.readouterr().out.replace(",", " ").split()
    assert all(flag(name) in text for name in Settings.model_fields)


def test_without_pango_other_formats_work_and_the_pdf_names_the_command(csv, folder):
    (stub := folder / "stub").mkdir()
    (stub / "weasyprint.py").write_text('print("banner")\nraise OSError("cannot load library")')
    environment = os.environ | {"PYTHONPATH": str(stub)}
    refused = command("report", csv, env=environment)
    assert (refused.returncode, refused.stdout, (folder / "reports").exists()) == (2, "", False)
    assert "pango" in refused.stderr
    assert command("report", csv, "--format", "html,md", env=environment).returncode == 0


def test_init_writes_a_contract_that_today_passes_and_never_overwrites(csv, capsys):
    assert main(["init", "demand.csv", "--unit", 'say "kg"', "--where", "region=North", "--bounds", "0", "none"]) == 0
    written = Path("regdiag.toml").read_text(encoding="utf-8")
    assert 'time = "timestamp"' in written
    assert main(["report", "demand.csv", "--format", "json"]) == 0
    assert "Meets the release criteria" in capsys.readouterr().out
    assert main(["init", "demand.csv"]) == 2
    assert Path("regdiag.toml").read_text(encoding="utf-8") == written


def test_history_and_diff(table, folder, capsys):
    for version, shift in (("1.10", 0), ("1.9", 2), ("1.2", 3)):
        regdiag.diagnose(
            table.assign(y_pred=table.y_pred + shift), model="m", model_version=version, gates="mae <= 2"
        ).save(formats="md")
    assert main(["history", "reports/m"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[2:5]] == ["1.2", "1.9", "1.10"]
    page = Path("reports/m/history.html").read_text(encoding="utf-8")
    assert ('href="./m-1.9.md"' in page, "m-1.9.pdf" in page, page.count("<img")) == (True, False, 4)
    assert main(["diff", "reports/m/m-1.9.json", "reports/m/m-1.10.json", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["metrics"]["rmse"]["verdict"] == "better"
    assert main(["history", "reports"]) == 2


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (None, "numpy pydantic"),
        (["--help"], "numpy matplotlib statsmodels"),
        (["diff", "m/m-1.json", "m/m-1.json"], "matplotlib statsmodels weasyprint pandas"),
        (["history", "m"], "statsmodels weasyprint"),
        (["report", "demand.csv", "--format", "json"], "matplotlib weasyprint sklearn"),
    ],
)
def test_commands_load_only_what_they_need(csv, arguments, unwanted):
    regdiag.diagnose(csv, model="m", model_version="1").save(".", formats="json")
    program = ["-c", "import regdiag"] if arguments is None else ["-m", "regdiag", *arguments]
    done = subprocess.run([sys.executable, "-X", "importtime", *program], capture_output=True, text=True, check=True)
    assert {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}.isdisjoint(unwanted.split())


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_diffs_the_pdfs_with_the_documented_lines(table, folder):
    def shell(script):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            script, shell=True, check=True, capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path}
        ).stdout

    manual = (Path(__file__).parents[2] / "docs/releases.md").read_text(encoding="utf-8")
    setup = next(block for block in manual.split("```")[1::2] if "textconv" in block).removeprefix("sh")
    regdiag.diagnose(table, model="m", model_version="1").save(formats="pdf")
    shell(f"git init -q . {setup} git add .")
    regdiag.diagnose(table.assign(y_pred=table.y_pred + 9), model="m", model_version="1").save(
        formats="pdf", force=True
    )
    assert "\n+- RMSE: 9." in shell("git diff -- reports/m/m-1.pdf")


def test_progress_shows_on_a_terminal_only(monkeypatch, capsys):
    import time

    from regdiag.cli import progress

    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda is_terminal=is_terminal: is_terminal)
        with progress.progress("Reading the table"):
            time.sleep(0.05)
        assert ("Reading the table" in capsys.readouterr().err) == is_terminal


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("report demand.csv --format json >/dev/full", 2),
        ("report demand.csv --format html >&-", 2),
        ("report demand.csv --format json >/dev/full 2>/dev/full", 2),
        ("report demand.csv --format html 2>&-", 0),
        ("report absent.csv 2>/dev/full", 2),
        ("report absent.csv >&- 2>&-", 2),
        ("report - <&-", 2),
        ("--help >/dev/full", 2),
    ],
)
def test_a_closed_or_full_stream_is_no_crash_and_no_failed_gate(line, status, csv, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run(f"{sys.executable} -m regdiag {line}", shell=True, capture_output=True, env=environment)
    assert (done.returncode, b"Traceback" in done.stderr) == (status, False)
    assert bool(list(folder.glob("reports/demand/demand-*.json"))) == ("demand.csv" in line)
