"""Nobody is named unless the user names the column. The names here are placeholders, and the numbers fictitious."""

import html
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

import regdiag

PEOPLE = [
    ("contact", [f"user{k}@mail.example" for k in range(6)]),
    ("x", [f"Desk <desk{k}@mail.example>" for k in range(6)]),
    ("x", [f"+1 202 555 01{k}0" for k in range(6)]),
    ("x", [f"(202) 555-01{k}0" for k in range(6)]),
    ("x", [f"+447700900{k}23" for k in range(6)]),
    ("x", [f"07700 900{k}23" for k in range(6)]),
    ("x", [2025550100 + 10 * k for k in range(6)]),
    ("Phone", [f"555-01{k}0" for k in range(6)]),
    ("patient_name", [f"Roe{k}" for k in range(6)]),
    ("captain_name", ["Roe", "Doe", "Poe"]),
    ("lastName", ["Roe", "Doe", "Poe"]),
    ("Name", ["Roe", "Doe", "Poe"]),
    ("Sales Rep", ["Roe", "Doe", "Poe"]),
    ("handled_by", ["j.roe", "j.doe", "k.poe"]),
    ("x", ["Jane Roe", "John Doe", "Xy Poe", "Zy Noe"]),
    ("x", ["ROE, JANE", "DOE, JOHN", "POE, XY"]),
    ("x", ["Dr. Roe", "Dr. Doe", "Ms Poe"]),
    ("x", ["J. Roe", "J. Doe", "K. Poe"]),
    ("last_name_x", ["Roe", "Doe", "Poe"]),
    ("username", ["JROE1", "JDOE2"]),
    ("owner", ["roe", "xdoe", "xpoe"]),
    ("x", ["R12 - Jane Roe", "R13 - John Doe"]),
    ("x", ["ROE, J", "DOE, J", "POE, K"]),
    ("x", ["alice", "bob", "carol"]),
]
THINGS = [
    ("product_name", ["Blue Kettle", "Red Toaster"]),
    ("Store Name", ["High Street", "Old Mill"]),
    ("city", ["New York", "San Jose", "Santa Clara", "Charlotte", "St. Louis", "Austin"]),
    ("customer", ["new", "returning"]),
    ("customer", ["C100", "C200"]),
    ("customer", ["Retail", "Wholesale"]),
    ("owner", ["First Owner", "Second Owner"]),
    ("team_full_name", ["Red Sox", "Blue Jays"]),
    ("sku", [1234567890, 1234567891]),
    ("customer_type", ["Retail", "Trade"]),
    ("owner", [True, False]),
    ("phone", ["Android", "iPhone"]),
    ("batch", ["2024-01-02 A", "01.02.2024 10h", "10-20", "1.2.3"]),
]


def everything(report):
    """The figures are drawn from the record, so its words cover theirs."""
    page = re.sub(r"base64,[^\"]+", "", report.to_html())
    return report.to_json() + report.to_markdown() + html.unescape(page) + str(report)


def with_column(table, name, labels):
    """The first label is predicted too low, so that a cause would name it."""
    return table.assign(**{name: np.resize(labels, 600)}, y_true=table.y_true + 9 * (np.arange(600) % len(labels) == 0))


@pytest.mark.parametrize(("name", "labels"), PEOPLE)
def test_people_are_withheld_unless_their_column_is_named(name, labels, table, tmp_path):
    with_column(table, name, labels).to_csv(path := tmp_path / "a.csv", index=False)
    report = regdiag.diagnose(path)
    text = report.to_json() + report.to_markdown()
    assert [label for label in labels if str(label).lstrip("+") in text] == []
    assert report.hypotheses[0].where.startswith(f"{name} = (withheld")
    assert f"Labels in {name} are withheld" in str(report)
    assert regdiag.diagnose(path, segments=name).hypotheses[0].where == f"{name} = {labels[0]}"


@pytest.mark.parametrize(("name", "labels"), THINGS)
def test_things_keep_their_labels(name, labels, table):
    assert sorted(regdiag.diagnose(with_column(table, name, labels)).segments[name]) == sorted(map(str, labels))


def test_a_stray_address_is_withheld_and_the_other_levels_stay(table):
    report = regdiag.diagnose(with_column(table, "channel", ["roe@mail.example", "web", "shop"]))
    assert sorted(report.segments["channel"]) == ["(withheld 1)", "shop", "web"]
    assert "mail.example" not in everything(report)


@pytest.mark.parametrize(("name", "first"), [("mobile", 5550100), ("x", 2025550100)])
def test_phone_numbers_are_no_feature(name, first, table):
    table = table.assign(**{name: first + np.arange(600) % 50}, mobile_price=2e6 + np.arange(600) % 50)
    assert regdiag.diagnose(table).record.data.ignored == {name: "may be phone numbers"}


@pytest.mark.parametrize("confidential", [False, True])
@pytest.mark.parametrize("one_hot", [False, True])
def test_a_fits_terms_and_one_hot_headers_name_nobody(one_hot, confidential, table):
    table = with_column(table, "rep", ["Jane Roe", "John Doe", "Xy Poe"]).drop(columns=["timestamp", "y_pred"])
    if one_hot:
        terms = pd.get_dummies(table.drop(columns="y_true"), drop_first=True, dtype=float)
        results = sm.OLS(table.y_true, sm.add_constant(terms)).fit()
    else:
        results = smf.ols("y_true ~ age * C(rep) + load + region", table).fit()
    report = regdiag.diagnose_model(results, confidential=confidential)
    assert not re.search("Roe|Doe|Poe", everything(report))
    assert ("South" in report.to_json()) != confidential
    assert len(report.record.linear_fit.variance_inflation) == len(results.params) - 1


def test_a_confidential_report_gives_no_code_as_a_threshold(table):
    report = regdiag.diagnose(with_column(table, "branch", list(range(7001, 7021))), confidential=True)
    assert report.hypotheses[0].where.startswith("branch = (withheld")


@pytest.mark.parametrize("drop", [[], ["doctor"]])
def test_a_baselines_findings_name_nobody_either(drop, table):
    old = with_column(table, "doctor", ["Roe", "Doe", "Poe"])
    baseline = regdiag.diagnose(old, segments="doctor")
    report = regdiag.diagnose(old.assign(y_true=table.y_true).drop(columns=drop), baseline=baseline)
    assert report.comparison.hypotheses["gone"] == ("Segment bias doctor",)
    assert "Roe" not in everything(report)


@pytest.mark.parametrize("labels", [["Acme", "Bolt", "Corex"], [48213, 51877, 90210]])
def test_a_confidential_report_shows_the_levels_of_named_columns_only(labels, table):
    table = with_column(table, "x", labels).assign(split=np.repeat(["train", "Secret", "test", "test"], 150))
    report = regdiag.diagnose(table, confidential=True, segments="region")
    assert not [
        word for word in (*labels, "48,213", "Secret") if f"{word}" in report.to_markdown() + str(report.record.data)
    ]
    assert (list(report.segments["region"]), report.hypotheses[0].columns) == (["East", "North", "South"], ("x",))
    assert report.record.moved_features["x"] == approx(0, abs=0.01)
    assert regdiag.diagnose(table, confidential=True).segments == {}


def test_a_confidential_report_hides_its_filters(table):
    table["owner"] = np.resize(["Acme", "ACME", "Bolt", "Corex"], 600)
    report = regdiag.diagnose(table, confidential=True, where={"owner": ["Acme", "Bolt"]})
    assert report.record.data.rows == 450
    assert not [word for word in ("Acme", "ACME", "Bolt") if word in everything(report)]
