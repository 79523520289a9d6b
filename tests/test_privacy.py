"""Whatever is not cleared is withheld, so that new code cannot leak by default."""

import re

import numpy as np
import pytest

import regdiag
from regdiag import checks, evaluation
from regdiag.causes import Causes
from regdiag.plots import charts
from regdiag.privacy import redaction
from regdiag.record.schema import Check, Headroom, Hypothesis, Metric, Record
from tests.tables import ROOT

SECRET = "77.1234"


@pytest.fixture
def careless(table, monkeypatch):
    """A new check, cause and plot that each tell of one row."""

    def worst_row(subject):
        return Check(verdict="fail", summary=f"{subject.rows.name(0)} has {SECRET}.", size=float(SECRET))

    def find_causes(rows, withheld, is_brief):
        axis = charts.axis(SECRET, 0, 100)
        found = Hypothesis(kind="new_kind", title=SECRET, evidence=SECRET, verify=SECRET, fix=SECRET, at=SECRET)
        return Causes((found,), {"hypothesis_1": charts.plot(SECRET, SECRET, axis, axis)}, "", (), Headroom())

    monkeypatch.setitem(checks.CHECKS, "worst_row", ("Worst row", worst_row))
    monkeypatch.setattr(evaluation, "find_causes", find_causes)
    return table.assign(loan=[f"LN-{row}" for row in range(600)])


def test_a_new_check_cause_and_plot_show_only_their_names(careless):
    assert regdiag.diagnose(careless, id="loan").to_json().count(SECRET) > 8
    report = regdiag.diagnose(careless, id="loan", confidential=True)
    assert (report.checks["worst_row"].verdict, report.hypotheses[0].title) == ("fail", "New kind")
    assert not re.search(f"{SECRET}|LN-", report.to_json() + report.to_html())


def test_a_field_that_is_not_cleared_is_left_out(table, monkeypatch):
    cleared = redaction.CLEARED_FIELDS
    monkeypatch.setitem(cleared, Metric, cleared[Metric].replace("low high ", ""))
    assert regdiag.diagnose(table, confidential=True).metrics["rmse"].low is None


def test_rows_series_and_corrections_are_taken_out_whatever_the_analysis_gives(table):
    table = table.assign(y_true=table.y_true + (table.age - 40) ** 2 / 50, shop=np.arange(600) % 3)
    record = regdiag.diagnose(table, entity="shop", bounds=(0, 60), where={"region": ["East", "North"]}).record
    assert record.residuals.worst and record.worst_series and record.hypotheses[0].correction
    shown = redaction.redacted(record.model_copy(update={"settings": record.settings | {"confidential": True}}))
    assert (shown.residuals.worst, shown.checks["bounds"].rows.worst, shown.worst_series) == ((), (), {})
    assert (shown.hypotheses[0].correction, shown.settings["where"]) == (None, {"region": ["(withheld)"]})
    assert not {"points", "flagged"} & {mark.kind for mark in shown.plots["residual_fitted"].marks}


def test_only_fields_that_exist_are_cleared():
    assert all(kind.model_fields.keys() >= {*names.split()} for kind, names in redaction.CLEARED_FIELDS.items())
    assert Record.model_fields.keys() - redaction.CLEARED_FIELDS[Record].split() == {"worst_series"}


def test_only_privacy_reads_the_setting():
    readers = {path for path in (ROOT / "regdiag").rglob("*.py") if ".confidential" in path.read_text(encoding="utf-8")}
    assert {path.parent.name for path in readers} == {"privacy", "service"}
