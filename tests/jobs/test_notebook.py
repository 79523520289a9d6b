"""One call on a fitted model, and no files."""

import multiprocessing
import re

import matplotlib
import statsmodels.formula.api as smf

import regdiag
from regdiag.render.figures import svg


def test_a_report_shows_itself_in_a_frame_and_leaves_no_trace(table, folder):
    report = regdiag.diagnose_model(smf.ols("y_true ~ age + load", table).fit())
    plain = report._repr_html_()
    svg.cache_clear()
    with matplotlib.rc_context({"font.size": 30, "lines.linewidth": 9, "savefig.bbox": "tight"}):
        assert report._repr_html_() == plain
        assert matplotlib.rcParams["font.size"] == 30
    assert re.findall(r"<(/?\w+)", plain) == ["iframe", "/iframe"]
    assert "RMSE" in plain
    assert not list(folder.iterdir())
    assert not multiprocessing.active_children()
