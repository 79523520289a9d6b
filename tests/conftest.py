import logging
import os

import numpy as np
import pytest

from tests.tables import sound_table

# The tests run side by side, and threads on top of that only slow them down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def table(rng):
    return sound_table(rng)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def weasyprint_has_no_complaints(caplog):
    """It only logs CSS that it cannot use."""
    yield
    complaints = [
        entry.getMessage()
        for entry in caplog.get_records("call")
        if entry.name == "weasyprint"
        and entry.levelno >= logging.WARNING
        and "HarfBuzz-Subset" not in entry.getMessage()
    ]
    assert not complaints
