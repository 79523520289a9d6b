"""What a hypothesis promises is what its fix delivers, on fresh rows and on large tables."""

from dataclasses import replace

import numpy as np
import pytest

from regdiag.causes import find_causes
from tests.causes.tables import broken, category, first, hours, inside, sound, with_effect

# How a reader would apply each fix: the terms to add to the model.
TERMS = {
    "offset": lambda rows: [np.ones(len(rows))],
    "tilt": lambda rows: [np.ones(len(rows)), rows.predicted],
    "bend": lambda rows: [(rows.predicted - 47.5) ** power for power in range(3)],
    "curve": lambda rows: [rows.numbers["age"] ** power for power in range(3)],
    "product": lambda rows: [(rows.numbers["age"] - 45) * rows.numbers["load"]],
    "level": lambda rows: [inside(rows, "region", "West")],
    "daily": lambda rows: [hours(rows) == hour for hour in range(24)],
}


@pytest.mark.parametrize("name", TERMS)
def test_the_share_is_what_the_fix_removes_from_fresh_rows(name):
    gaps = []
    for seed in range(50):
        rows, fresh = broken(name, seed, 5000), broken(name, 1000 + seed, 5000)
        terms, fresh_terms = (np.array(TERMS[name](one), dtype=float).T for one in (rows, fresh))
        left = fresh.residual - fresh_terms @ np.linalg.lstsq(terms, rows.residual, rcond=None)[0]
        gaps.append(first(rows).share - (1 - left @ left / (fresh.residual @ fresh.residual)))
    assert abs(np.mean(gaps)) < 0.01


def test_many_levels_do_not_inflate_the_share():
    rng = np.random.default_rng(0)
    rows = sound(size=10_000)
    codes = rng.integers(1000, size=10_000)
    rows = replace(with_effect(rows, rng.normal(0, 0.5, 1000)[codes]), categories={"shop": category(codes)})
    # The shops hold 20% of the error, and ten rows each can recover 14 points of that.
    assert first(rows).share == pytest.approx(0.143, abs=0.025)


def test_shares_and_rmse_are_weighted():
    rows = broken("level")
    west = inside(rows, "region", "West")
    weight = np.where(west, 4.0, 1.0)
    left = rows.residual - west * rows.residual[west].mean()
    found = first(replace(rows, weight=weight))
    assert found.share == pytest.approx(1 - weight @ left**2 / (weight @ rows.residual**2), abs=0.005)
    assert found.rmse_after == pytest.approx(np.sqrt(np.average(left**2, weights=weight)), abs=0.005)


def test_outliers_are_priced_by_the_error_they_hold():
    rows = broken("outliers")
    squares = rows.residual**2
    assert first(rows).share == pytest.approx(squares[[7, 1234]].sum() / squares.sum(), rel=1e-5)


@pytest.mark.parametrize("column", ["shop", "income", "when"])
def test_a_tenth_of_the_error_in_a_thousandth_of_the_rows_is_found_and_priced_on_all_rows(column):
    rows = sound(size=200_000)
    shops = np.random.default_rng(1).integers(1000, size=len(rows))
    income = rows.numbers["income"]
    place = {
        "shop": shops == 77,
        "income": income > np.quantile(income, 0.999),
        "when": np.arange(len(rows)) // 200 == 600,
    }[column]
    rows = replace(with_effect(rows, 10.5 * place), categories={**rows.categories, "shop": category(shops)})
    causes = find_causes(rows)
    assert causes.hypotheses[0].columns == (column,)
    assert causes.hypotheses[0].share == pytest.approx(0.1, abs=0.015)
    assert "sample of 20,000 rows" in causes.searched
