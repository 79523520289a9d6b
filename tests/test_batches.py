"""However a table is cut into batches, and in whatever order they come, its record is the same."""

import numpy as np
import pandas as pd
import pytest

import regdiag
from regdiag.metrics import batches
from regdiag.stats import quantiles
from regdiag.stats.quantiles import Distribution
from tests.tables import sound_table
from tests.test_properties import odd_case


@regdiag.metric()
def shortfall(actual, predicted):
    return np.maximum(actual - predicted - 1, 0)


def random_case(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([40, 300, 2500]))
    table = sound_table(rng, rows).assign(
        shop=np.arange(rows) % 12, old=lambda table: table.y_pred + rng.normal(size=rows)
    )
    table = table.assign(
        y_true=(table.y_true + 2 * (table.region == "East")).round(rng.choice([0, 2])), name=table.index
    )
    table.loc[rng.random(rows) < rng.choice([0, 0.05]), "y_pred"] = np.nan
    times = [{"time": ""}, {}, {"time": pd.to_datetime(np.arange(rows) // 12, unit="D"), "entity": "shop"}]
    gates = [
        {"rule": f"{key} <= {limit}", "each": "region"}
        for key in ("abs_error_p90", "mape")
        for limit in (9, "baseline")
    ]
    options = {
        "id": "name", "weight": rng.integers(1, 4, rows) / 2, "baseline": "old", "gates": gates, "confidential": True,
        "plugins": [shortfall], "segments": ["region:shop", "age"], "train": rng.normal(50, 9, 99), "tolerances": "5%",
    }  # fmt: skip
    table = table.assign(years=rng.uniform(0.5, 1, rows), low=table.y_pred - 4, high=table.y_pred + 4)
    claims = [
        {},
        {},
        {"family": "gamma", "exposure": "years"},
        {"quantile_columns": {0.1: "low", 0.5: "y_pred", 0.9: "high"}},
    ]
    return table, times[rng.integers(3)] | claims[rng.integers(4)] | {
        name: option for name, option in options.items() if rng.random() < 0.4
    }


def cut_at_random(monkeypatch, seed):
    def partition(rows):
        rng = np.random.default_rng(seed)
        shares = rng.dirichlet(np.full(rng.integers(2, 12), 0.7))
        batch = rng.choice(len(shares), rows, p=shares)
        batch = np.sort(batch) if seed % 2 else batch  # Runs of rows, or rows from all over the table.
        return [np.flatnonzero(batch == number) for number in rng.permutation(np.unique(batch))]

    monkeypatch.setattr(batches, "partition", partition)


@pytest.mark.parametrize("seed", range(40))
def test_random_batches_give_the_same_record(seed, monkeypatch):
    if seed % 4 == 0:  # As for a table too large for exact quantiles.
        monkeypatch.setattr(quantiles, "EXACT_ROWS", 100)
    table, settings = random_case(seed)
    whole = regdiag.diagnose(table, **settings).to_json()
    cut_at_random(monkeypatch, seed)
    assert regdiag.diagnose(table, **settings).to_json().splitlines() == whole.splitlines()


@pytest.mark.parametrize("seed", range(40))
def test_odd_tables_in_random_batches_give_the_same_fingerprints_and_verdict(seed, monkeypatch):
    table, settings = odd_case(seed)

    def outcome():
        try:
            report = regdiag.diagnose(table, **settings)
        except regdiag.InputError as error:
            return str(error)
        return report.record.data, report.passed, report.metrics["rmse"].value

    whole = outcome()
    cut_at_random(monkeypatch, seed)
    assert outcome() == whole


@pytest.mark.parametrize("is_weighted", [False, True])
def test_quantiles_of_many_rows_are_within_a_thousandth_and_whole_numbers_stay_exact(is_weighted, rng):
    values, shares = rng.standard_t(3, 1_200_000) * 1e4, [0.01, 0.25, 0.6, 0.95, 0.9999, 1]
    repeats = rng.integers(1, 4, len(values)) if is_weighted else np.ones(len(values), int)
    for column, tolerance in ((values, 1e-3), (np.round(values / 1e4), 0)):
        parts = zip(np.array_split(column, 5), np.array_split(repeats * 1.0, 5), strict=True)
        first, *rest = (Distribution.of(part, weight if is_weighted else None) for part, weight in parts)
        merged = sum(rest, first)
        expected = np.quantile(np.repeat(column, repeats), shares, method="inverted_cdf")
        assert merged.quantile(shares) == pytest.approx(expected, rel=tolerance, abs=0)
        assert len(merged.values) < 150_000


def test_rows_with_no_key_and_two_outcomes_fill_every_block(rng):
    chance = rng.uniform(0.1, 0.9, 4000)
    actual = (rng.random(4000) < chance) * 1.0
    report = regdiag.diagnose(actual=actual, predicted=chance)
    bias, error = report.metrics["bias"], np.std(actual - chance) / np.sqrt(4000)
    assert len(report.record.blocks["rows"]["bias"]) == 20
    assert bias.high - bias.low == pytest.approx(2 * 1.96 * error, rel=0.15)


def test_the_fingerprint_is_the_same_in_every_release():
    """Saved reports pair by it, so a change here needs a new format."""
    table = pd.DataFrame({"y": [1.5, -0.0, 7], "yhat": 1.0, "key": ["a", "é", "c"], "day": [3, 1, 2], "shop": [*"xyx"]})
    assert (
        regdiag.diagnose(table, id="key", time="day", entity="shop").record.data.test_fingerprint == "a75c6db24ea7f794"
    )
