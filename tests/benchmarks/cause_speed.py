#!/usr/bin/env python3
"""Time the search for causes alone, on a table with a biased region and a missed curve.

python cause_speed.py [ROWS ...] [--numbers 8] [--levels 20]
"""

from __future__ import annotations

import argparse
import time
import tracemalloc

import numpy as np

from regdiag.causes import find_causes
from regdiag.causes.target_proxies import target_proxies
from regdiag.data.category import Category
from regdiag.data.rows import Predictions
from regdiag.data.timeline import Timeline


def table(rows: int, numbers: int, levels: int) -> Predictions:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(numbers, rows))
    categories = {
        name: Category(rng.integers(size, size=rows, dtype=np.int32), tuple(f"{name}{i}" for i in range(size)))
        for name, size in (("region", 5), ("product", levels))
    }
    predicted = 50 + np.array([3.0, -2.0, 1.5, 1.0, 0.8, -0.5, 0.3, 0.0]) @ x[:8]
    actual = predicted + 1.5 * (categories["region"].codes == 4) + 0.6 * (x[3] ** 2 - 1) + rng.normal(size=rows)
    minutes = Timeline("timestamp", 1_704_067_200 + 60.0 * np.arange(rows), is_calendar=True)
    features = {f"x{i}": values for i, values in enumerate(x)}
    return Predictions(
        actual=actual,
        predicted=predicted,
        row_number=np.arange(rows),
        time=minutes,
        numbers=features,
        categories=categories,
    )


def search(rows: Predictions) -> tuple[float, list[str]]:
    start = time.perf_counter()
    target_proxies(rows)
    found = find_causes(rows).hypotheses
    return time.perf_counter() - start, [hypothesis.where for hypothesis in found]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int, default=[5_000, 100_000, 1_000_000])
    parser.add_argument("--numbers", type=int, default=8)
    parser.add_argument("--levels", type=int, default=20)
    options = parser.parse_args()
    for size in options.rows:
        seconds, places = sorted(search(table(size, options.numbers, options.levels)) for _ in range(3))[1]
        rows = table(size, options.numbers, options.levels)
        tracemalloc.start()
        search(rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{size:>12,} rows  {seconds:6.3f} s  {peak / 1e6:5.0f} MB extra  {places}")
