"""What must hold for any table: invariance, no crash, and no single row in a confidential report."""

import re
from dataclasses import replace

import numpy as np
import pytest

from regdiag.causes import find_causes
from regdiag.causes.target_proxies import target_proxies
from regdiag.data.rows import Training
from regdiag.data.timeline import Timeline
from regdiag.privacy.redaction import redacted_plots
from tests.causes.tables import EVERY_FAULT, START, broken, category, first, sound, table, with_effect


def outline(rows, original=lambda name: name):
    hypotheses = find_causes(rows).hypotheses
    return [(one.kind, sorted(map(original, one.columns))) for one in hypotheses], [one.share for one in hypotheses]


def rescaled(rows, change):
    training = rows.training and Training(change(rows.training.actual))
    return replace(rows, actual=change(rows.actual), predicted=change(rows.predicted), training=training)


def disguised(rows):
    """The same columns under other names, in the opposite order and in other units."""
    numbers = {name.upper(): 5 - 1000 * values for name, values in reversed(rows.numbers.items())}
    return replace(
        rows, numbers=numbers, categories={name.upper(): one for name, one in reversed(rows.categories.items())}
    )


CHANGES = [lambda x: x * 1e9, lambda x: x * 1e-9, lambda x: x + 1e9, lambda x: -x]


@pytest.mark.parametrize("name", EVERY_FAULT)
def test_names_order_units_and_sign_change_nothing(name):
    rows = broken(name)
    causes, shares = outline(rows)
    for other in [outline(disguised(rows), str.lower), *(outline(rescaled(rows, change)) for change in CHANGES)]:
        assert other == (causes, pytest.approx(shares, abs=0.002))


@pytest.mark.parametrize("name", ["curve", "product", "level", "outliers", "segment_noise", "target_cap"])
def test_the_order_of_the_rows_changes_nothing(name):
    rows = replace(broken(name), time=None)
    causes, shares = outline(rows)
    assert outline(rows.take(np.arange(len(rows))[::-1])) == (causes, pytest.approx(shares, abs=1e-5))


def test_a_sampled_search_repeats_exactly():
    assert find_causes(broken("curve", size=30_000)) == find_causes(broken("curve", size=30_000))


def odd_values(rng, size):
    makers = [
        lambda: rng.normal(size=size),
        lambda: np.full(size, rng.choice([0, 0.1, 7])),
        lambda: rng.integers(rng.choice([2, 3, 9]), size=size).astype(float),
        lambda: rng.standard_cauchy(size),
        lambda: np.arange(size, dtype=float),
        lambda: (np.arange(size) < rng.choice([1, 6, 12])).astype(float),
        lambda: np.maximum(rng.normal(size=size), 0),
    ]
    return makers[rng.integers(len(makers))]()


def odd_table(seed):
    """Tiny, constant, tied, perfect, mostly missing, huge or minute, with faults of every sort by accident."""
    rng = np.random.default_rng(seed)
    size = int(rng.choice([1, 2, 3, 8, 12, 20, 25, 45, 120, 600]))
    columns = [odd_values(rng, size) for _ in range(5)]
    predicted = columns[0] + rng.choice([0, 1]) * columns[1]
    parts = [*columns, columns[2] * columns[3], odd_values(rng, size), rng.normal(size=size) / 10]
    actual = predicted * rng.choice([0, 1, 1, 1]) + sum(rng.choice([0, 0, 0, 1, 9]) * part for part in parts)
    unit = rng.choice([1, 1, 1e-30, 1e30])
    numbers = {
        f"x{i}": np.where(rng.random(size) < rng.choice([0, 0, 0.3, 0.95, 1]), np.nan, values * rng.choice([1, 1e40]))
        for i, values in enumerate(columns[: rng.integers(6)])
    }
    times = np.arange(size) // rng.choice([1, 1, 4, 1000]) * rng.choice([1.0, 3600, 86_400])
    calendar = bool(rng.integers(2))
    return table(
        actual * unit,
        predicted * unit,
        numbers=numbers,
        categories={f"c{i}": category(np.round(columns[4 - i])) for i in range(rng.integers(4))},
        time=Timeline("t", times + START * calendar, calendar) if rng.random() < 0.7 else None,
        weight=rng.lognormal(0, 3, size) if rng.random() < 0.3 else None,
        horizon=rng.integers(3, size=size) if rng.random() < 0.1 else None,
        expected_spread=rng.lognormal(size=size) if rng.random() < 0.1 else None,
        training=Training(odd_values(rng, 40) * unit) if rng.random() < 0.2 else None,
        smallest_group=10 if rng.random() < 0.3 else 1,
    )


def check_odd_table(seed):
    rows = odd_table(seed)
    target_proxies(rows)
    causes = find_causes(rows)
    assert len(causes.plots) == len(causes.hypotheses) <= 6
    assert not re.search(r"\b(nan|inf)\b", repr(causes))
    assert all(0 <= one.share <= 1 for one in causes.hypotheses if one.share is not None)


@pytest.mark.parametrize("batch", range(6))
def test_odd_tables_end_in_a_valid_result(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        check_odd_table(seed)


@pytest.mark.parametrize("name", EVERY_FAULT)
def test_a_confidential_report_shows_no_single_row(name):
    rows = broken(name)
    causes = find_causes(replace(rows, smallest_group=10))
    assert causes.hypotheses[0].kind == first(rows).kind
    assert not re.search(r"2024-\d\d-\d\d[ T]\d", repr(causes))
    plots = redacted_plots({"cause": causes.plots["hypothesis_1"]}, ["cause"])
    assert plots["cause"].marks
    assert not {"points", "flagged"} & {mark.kind for mark in plots["cause"].marks}


def test_a_confidential_report_only_counts_a_few_outliers():
    rows = broken("level")
    few, other = find_causes(replace(with_effect(rows, 400.0 * (np.arange(3000) == 7)), smallest_group=10)).hypotheses
    assert (few.where, few.share, few.rmse_after, other.share, other.rmse_after) == ("1 row", None, None, None, None)


def test_a_confidential_report_names_no_small_level():
    rows = sound(size=300)
    small = np.arange(300) % 40 == 0
    rows = replace(with_effect(rows, 5.0 * small), categories={"client": category(np.where(small, "Acme", "other"))})
    assert "Acme" in first(rows).where
    assert "Acme" not in repr(find_causes(replace(rows, smallest_group=10)))
