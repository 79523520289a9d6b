"""regdiag fits beside the user's own stack, and leaves the process as it is."""

import gc
import os
import re
import sys
import tomllib

import matplotlib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import regdiag
from tests.tables import ROOT


def test_the_library_leaves_the_collector_blas_and_the_environment_alone(table, tmp_path):
    def state():
        blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        return gc.isenabled(), *sorted(blas), *os.environ.items(), sys.stdout

    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_name in ("find_causes", "svg", "write_pdf"):
            seen.add((frame.f_code.co_name, state()))

    regdiag.diagnose(table).to_pdf()  # Loads the libraries, and with them their own BLAS.
    seen, style = set(), dict.copy(matplotlib.rcParams)
    with threadpool_limits(2, user_api="blas"):
        before = state()
        sys.setprofile(watch)
        try:
            regdiag.diagnose(table[1:]).save(tmp_path)
        finally:
            sys.setprofile(None)
        assert gc.isenabled()
        assert seen == {(name, before) for name in ("find_causes", "svg", "write_pdf")}
        assert (state(), dict.copy(matplotlib.rcParams)) == (before, style)


@pytest.mark.parametrize(("name", "floor"), [("pandas", "2.2"), ("numpy", "1.26"), ("statsmodels", "0.14.4")])
def test_the_floors_admit_the_usual_forecasting_libraries(name, floor):
    assert f"{name}>={floor}" in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


def test_ci_pins_every_dependency_at_its_floor():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = dict(re.findall(r"(\S+)==(\S+)", (ROOT / ".ci/lowest.lock").read_text()))
    floors = dict(item.split(">=") for item in project["dependencies"] + project["optional-dependencies"]["serve"])
    assert [name for name, floor in floors.items() if pinned[name] not in (floor, f"{floor}.0", f"{floor}.0.0")] == []
