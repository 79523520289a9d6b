"""The example workflow's own scripts, run against a repository on disk."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import regdiag
from regdiag.cli import main
from tests.tables import ROOT

pytestmark = pytest.mark.skipif(not (shutil.which("bash") and shutil.which("git")), reason="needs bash and git")
GIT = "git -c user.name=ci -c user.email=ci@example.invalid"


def shell(script, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "GITHUB_OUTPUT": "output", "TMPDIR": str(Path.cwd())} | variables
    done = subprocess.run(["bash", "-e", "-c", script], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def step(name, predictions, **variables):
    """Run the step with this id on a version of the demo's predictions, and give the status that it hands on."""
    workflow = (ROOT / "examples/github-workflow.yml").read_text(encoding="utf-8")
    shutil.copy(ROOT / f"examples/flights_v{predictions}.csv", "predictions.csv")
    shutil.copy(ROOT / "examples/regdiag.toml", ".")
    shell(re.search(rf"id: {name}\n.*?run: \|\n(.*?)\n      - ", workflow, re.DOTALL)[1], **variables)
    return Path("output").read_text().split()[-1]


def test_a_pull_request_is_held_to_the_last_release(folder):
    def push(version):
        return step("report", version, GITHUB_SHA=f"sha{version}"), Path("review/report.md").read_text(encoding="utf-8")

    status, comment = push(2)
    assert (status, "No earlier version" in comment) == ("status=0", True)
    released = ["report", "predictions.csv", "--out", ".base/reports", "--model-version", "v2", "--allow-no-baseline"]
    assert main([*released, "--format", "json"]) == 0
    status, comment = push(1)
    assert (status, "Worse than v2" in comment) == ("status=1", True)
    assert regdiag.load("review/report.pdf").passed is False
    assert not (folder / "reports").exists()


def test_a_release_that_fails_its_gates_is_committed_even_if_the_branch_moves(folder):
    shell(
        f"git init -q --bare -b trunk origin.git; git clone -q origin.git other; cd other; git checkout -qb trunk;"
        f" {GIT} commit -q --allow-empty -m start; git push -q origin trunk; cd ..; git clone -q origin.git .main"
    )
    assert step("release", 2, VERSION="v1", BRANCH="trunk") == "status=0"
    # Somebody else pushes just before our first try.
    race = f"unset GIT_DIR; cd ../other; git pull -q origin trunk; {GIT} commit -q --allow-empty -m theirs"
    race += "; git push -q origin trunk"
    (hook := folder / ".main/.git/hooks/pre-push").write_text(f'#!/bin/sh\nrm "$0"; {race}\n')
    hook.chmod(0o755)
    assert step("release", 1, VERSION="v2", BRANCH="trunk") == "status=1"
    assert shell("git -C origin.git log --format=%s trunk").split("\n")[:2] == ["Add the diagnostics of v2", "theirs"]
    assert "reports/flights/flights-v2.pdf" in shell("git -C origin.git ls-tree -r --name-only trunk")
    assert regdiag.load("report.pdf").comparison.baseline == "v1"
