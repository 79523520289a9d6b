"""Columns made from the answer are set aside, and honest ones are kept however well they predict."""

from dataclasses import replace

import numpy as np
import pytest

from regdiag.causes.target_proxies import target_proxies
from tests.causes.tables import EVERY_FAULT, broken, category, some, sound, table

RNG = np.random.default_rng(7)
PRICE = RNG.uniform(9, 11, 3000)
NOISE = RNG.normal(size=3000)

NUMBERS = {
    "copy": (lambda rows: rows.actual, "actual"),
    "rounded": (lambda rows: np.round(rows.actual, 1), "actual"),
    "whole": (lambda rows: np.round(rows.actual), "actual"),
    "log": (lambda rows: np.log(rows.actual), "actual"),
    "other units": (lambda rows: 32 + 1.8 * rows.actual, "actual"),
    "distance from a goal": (lambda rows: np.abs(rows.actual - 48), "actual"),
    "flag": (lambda rows: (rows.actual > 50).astype(float), "actual"),
    "half missing": (lambda rows: np.where(some(rows, 0.5), np.nan, rows.actual), "actual"),
    "error": (lambda rows: -rows.residual, "error"),
    "squared error": (lambda rows: rows.residual**2, "error"),
    "rounded absolute error": (lambda rows: np.round(np.abs(rows.residual), 2), "error"),
    "percentage error": (lambda rows: 100 * np.abs(rows.residual) / rows.actual, "error"),
    "large error flag": (lambda rows: (np.abs(rows.residual) > 2).astype(float), "error"),
    "prediction": (lambda rows: rows.predicted.astype(np.float32).astype(float), "prediction"),
    "rounded prediction": (lambda rows: np.round(rows.predicted, 1), "prediction"),
    "prediction in cents": (lambda rows: 100 * rows.predicted, "prediction"),
    "log prediction": (lambda rows: np.log(rows.predicted), "prediction"),
    "revenue at an unknown price": (lambda rows: rows.actual * PRICE, "actual times"),
    "revenue at a few prices": (lambda rows: np.round(rows.actual * np.round(3 * PRICE - 25), 2), "actual times"),
    "revenue at regional prices": (
        lambda rows: np.round(rows.actual * (1.99 + rows.categories["region"].codes), 2),
        "actual times",
    ),
    "actual per year of age": (lambda rows: rows.actual / rows.numbers["age"], "actual times"),
    "actual less a cost": (lambda rows: rows.actual - rows.numbers["load"], "actual"),
}


@pytest.mark.parametrize("name", NUMBERS)
def test_a_number_made_from_the_answer_is_caught(name):
    make, source = NUMBERS[name]
    rows = sound()
    found = target_proxies(replace(rows, numbers={**rows.numbers, "z": make(rows)}))
    assert list(found) == ["z"]
    assert source in found["z"]


@pytest.mark.parametrize("source", ["actual", "predicted", "residual"])
@pytest.mark.parametrize("cuts", [[0.5], [0.1, 0.9], np.arange(1, 10) / 10])
def test_text_bins_are_caught(source, cuts):
    rows = sound()
    values = getattr(rows, source)
    bins = category(np.digitize(values, np.quantile(values, cuts)))
    assert list(target_proxies(replace(rows, categories={**rows.categories, "z": bins}))) == ["z"]


@pytest.mark.parametrize("price", [PRICE, np.round(np.exp(NOISE) + 0.1, 1)])
def test_revenue_is_caught_and_its_price_is_kept(price):
    rows = sound()
    numbers = {**rows.numbers, "price": price, "revenue": np.round(rows.actual * price, 2)}
    assert list(target_proxies(replace(rows, numbers=numbers))) == ["revenue"]


def test_revenue_from_sparse_sales_is_caught():
    mean = np.exp(NOISE - 1)
    sales = np.random.default_rng(0).poisson(mean)
    assert list(target_proxies(table(sales, mean, numbers={"revenue": sales * PRICE**8}))) == ["revenue"]


@pytest.mark.parametrize("name", EVERY_FAULT)
def test_honest_columns_are_kept_whatever_the_fault(name):
    assert target_proxies(broken(name)) == {}


def test_the_only_input_of_a_model_is_kept():
    assert target_proxies(table(2 * PRICE + NOISE / 10, 2 * PRICE, numbers={"x": PRICE})) == {}


def test_a_very_strong_feature_is_kept_even_when_the_model_left_it_out():
    rows = sound()
    actual = 5 + 10 * rows.numbers["income"] + NOISE / 2
    assert target_proxies(replace(rows, actual=actual, predicted=rows.predicted - 13)) == {}


def test_groups_that_lie_far_apart_are_kept():
    rows = sound()
    effect = 100.0 * rows.categories["region"].codes
    assert target_proxies(replace(rows, actual=rows.actual + effect, predicted=rows.predicted + effect)) == {}
    assert target_proxies(replace(rows, actual=rows.actual + effect)) == {}


def test_a_short_trending_series_keeps_its_trending_columns():
    year = np.arange(16.0)
    assert target_proxies(table(year + NOISE[:16] / 9, year + 0.1, numbers={"population": np.exp(year / 9)})) == {}
