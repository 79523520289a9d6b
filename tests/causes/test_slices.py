"""Slices name the exact place, leave sound models alone, and say where a version got worse."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import regdiag


def orders(seed=0, size=20_000):
    rng = np.random.default_rng(seed)
    names = "shop", "product", "channel"
    table = pd.DataFrame({name: rng.choice([f"{name}{at}" for at in range(6)], size) for name in names})
    table = table.assign(age=rng.uniform(18, 80, size), y_pred=rng.lognormal(4, 0.6, size))
    return table.assign(y_true=table["y_pred"] * rng.gamma(50, 1 / 50, size))


def scaled(table, inside, factor=0.5):
    return table.assign(y_true=table["y_true"] * np.where(inside, factor, 1))


def test_a_small_place_is_found_with_the_figures_of_its_rows():
    table = orders()
    inside = table.eval("shop == 'shop1' and product == 'product2' and channel == 'channel3' and age > 50")
    table = scaled(table, inside)
    (found,), there = regdiag.diagnose(table).to_dict()["slices"], table[inside]
    assert [one["column"] for one in found["conditions"]] == ["shop", "product", "channel", "age"]
    assert found["conditions"][3] == {"column": "age", "low": pytest.approx(50, abs=1.5)}
    assert found["rows"] == pytest.approx(len(there), abs=2)
    assert found["bias"] == pytest.approx((there["y_true"] - there["y_pred"]).mean(), rel=0.05)
    assert found["actual_over_expected"] == pytest.approx(there["y_true"].sum() / there["y_pred"].sum(), abs=0.03)


def test_a_place_that_matters_to_the_whole_is_a_cause_and_its_correction_is_a_percentage():
    table, fresh = (
        scaled(one, one.eval("shop == 'shop1' and product == 'product2'")) for one in (orders(0), orders(1))
    )
    report, inside = regdiag.diagnose(table), fresh.eval("shop == 'shop1' and product == 'product2'")
    assert (report.hypotheses[0].kind, report.hypotheses[0].columns) == ("segment_bias", ("shop", "product"))
    assert (report.corrected(fresh) / fresh["y_pred"]).to_numpy() == pytest.approx(np.where(inside, 0.5, 1), abs=0.02)


def test_missing_values_and_time_can_be_conditions():
    table = orders().assign(day=pd.date_range("2024", periods=100).repeat(200))
    table["age"] = table["age"].mask(np.arange(len(table)) % 9 == 0)
    inside = table["age"].isna() & (table["shop"] == "shop4") & (table["day"] > "2024-03-01")
    (found,) = regdiag.diagnose(scaled(table, inside)).slices
    assert found.where == "shop = shop4, age is missing and day after 2024-03-01"
    assert found.conditions[2].low == "2024-03-01T00:00:00"


def test_a_place_too_rare_for_any_sample_is_found_beside_a_missed_curve():
    rng, table = np.random.default_rng(3), orders(size=400_000)
    inside = table.eval("shop == 'shop1' and product == 'product2' and age > 79.8")
    actual = table["y_pred"] + (table["age"] - 49) ** 2 / 300 - 7 * inside + rng.normal(size=len(table))
    (found,) = regdiag.diagnose(table.assign(y_true=actual)).slices
    assert found.where == "shop = shop1, product = product2 and age above 79.8"


def test_two_effects_that_add_up_are_not_the_corner_where_they_meet():
    rng, table = np.random.default_rng(4), orders()
    actual = table["y_pred"] + (table["age"] > 50) + table["shop"].eq("shop0") * 1.5 + rng.normal(0, 2, len(table))
    assert {one.columns for one in regdiag.diagnose(table.assign(y_true=actual)).hypotheses} - {()} == {
        ("age",),
        ("shop",),
    }


NOISES = {
    "skewed": lambda rng, table: table["y_pred"] * rng.lognormal(-0.72, 1.2, len(table)),
    "heavy tails": lambda rng, table: table["y_pred"] + rng.standard_t(2.5, len(table)),
    "rare claims": lambda rng, table: (
        table["y_pred"] * (rng.random(len(table)) < 0.03) * rng.gamma(2, 1 / 0.06, len(table))
    ),
    "a noisy shop": lambda rng, table: table["y_pred"] + rng.normal(0, np.where(table["shop"] == "shop2", 5, 1)),
    "lingering": lambda rng, table: table["y_pred"] + lfilter([1], [1, -0.9], rng.normal(size=len(table))),
}


@pytest.mark.parametrize("name", NOISES)
def test_a_sound_model_gets_no_slice(name):
    for seed in range(3):
        table = orders(seed, 6000).assign(time=pd.date_range("2024", periods=6000, freq="h"))
        assert regdiag.diagnose(table.assign(y_true=NOISES[name](np.random.default_rng(seed), table))).slices == ()


def test_a_version_says_where_it_got_worse_and_not_where_it_got_better():
    table = orders()
    worse, better = table.eval("shop == 'shop3' and age <= 30"), table["product"] == "product0"
    table = table.assign(old=table["y_pred"] * np.where(better & ~worse, 1.5, 1))
    table["y_pred"] *= np.where(worse, 1.5, 1)
    comparison = regdiag.diagnose(table, baseline="old").comparison
    ((found,), there) = comparison.slices, table[worse]
    assert (found.where, found.rows) == ("shop = shop3 and age up to 30", len(there))
    errors = [np.sqrt(np.mean((there["y_true"] - there[name]) ** 2)) for name in ("old", "y_pred")]
    assert [found.old, found.score] == pytest.approx(errors, rel=1e-5)
    assert any(found.where in caveat for caveat in comparison.caveats)


def test_a_confidential_report_has_no_ranges_and_no_labels_that_were_not_named():
    table = orders()
    table = scaled(table, table.eval("(shop == 'shop1' and product == 'product2') or age > 78"))
    report = regdiag.diagnose(table, confidential=True, segments=["shop"])
    assert [one.where.partition("(withheld")[0] for one in report.slices] == ["shop = shop1 and product = "]
