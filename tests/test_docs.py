"""The manual's examples run, and its lists are complete."""

import inspect
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib

import pydantic
import pytest

import regdiag
from regdiag.checks import CHECKS
from regdiag.cli import main
from regdiag.metrics.builtin import METRICS
from regdiag.metrics.claimed import OF_A_FAMILY
from regdiag.metrics.series import SERIES_METRICS
from regdiag.record.schema import Record
from regdiag.settings import OPTIONS, Settings, make_settings
from tests.tables import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def clone(folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, clone):
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            make_settings(tomllib.loads(code))
        for line in re.findall(r"^regdiag (.*)", code, re.MULTILINE) if language == "sh" else ():
            assert main(shlex.split(line, comments=True)) == 0
    links = re.findall(r'(?:\]\(|src="|href=")(?!https:|\{)([^)"#]+)', text)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("settings", Settings.model_fields),
        ("metrics-and-checks", [*METRICS, *CHECKS]),
        ("record", Record.model_fields),
        ("claims", OF_A_FAMILY),
        ("forecasting", SERIES_METRICS),
    ],
)
def test_every_name_is_documented(page, names):
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.skipif(pydantic.VERSION.startswith("2.6."), reason="the oldest pydantic words a schema differently")
def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/record.schema.json").read_text(encoding="utf-8")) == Record.model_json_schema()


def test_an_editor_is_offered_every_setting():
    path = ROOT / "regdiag/api/keywords.py"
    head, opening, _ = path.read_text(encoding="utf-8").partition("total=False):\n")
    text = head + opening + "".join(f"    {name}: {option.python} | None\n" for name, option in OPTIONS.items())
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8")
    assert path.read_text(encoding="utf-8") == text
    for function in (regdiag.diagnose, regdiag.diagnose_model):
        assert inspect.signature(function).parameters.keys() >= OPTIONS.keys()
        assert "huber_delta: δ of the Huber loss" in function.__doc__


@pytest.mark.parametrize(
    "script", ["with_statsmodels.py", "with_sklearn.py", "claims.py", "quantiles.py", "backtest.py"]
)
def test_an_example_writes_its_report(script, clone):
    runpy.run_path(f"examples/{script}")
    assert len(list(clone.glob("reports/*/*.pdf"))) == 1


def test_a_wheel_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("regdiag", "templates"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = "import setuptools.build_meta as backend; backend.build_wheel('.')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    shutil.unpack_archive(next(source.glob("*.whl")), site, "zip")
    program = (
        "import regdiag, regdiag_templates as t, sys; regdiag.diagnose(sys.argv[1]).save(); print(regdiag.__file__,"
        " t.__file__)"
    )
    line = [sys.executable, "-c", program, ROOT / "examples/flights_v1.csv"]
    done = subprocess.run(line, cwd=site, check=True, capture_output=True, text=True)
    assert done.stdout.count(str(site)) == 2
    assert len(list(site.glob("reports/*/*"))) == 6
