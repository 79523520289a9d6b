"""The reports whose documents are kept as snapshots. Between them they fill every section."""

import numpy as np
import pandas as pd

import regdiag
from regdiag.config import read_config
from tests.tables import ROOT, lingering, sound_table


def release():
    """Real flights: a new version against the last one's rows, with gates and a scorecard."""
    settings = read_config(ROOT / "examples/regdiag.toml") | {"baseline": ROOT / "examples/flights_v1.csv"}
    return regdiag.diagnose(ROOT / "examples/flights_v2.csv", model_version="2", **settings)


def panel():
    """Several series whose errors linger and then jump, with an interval, bounds and a training table."""
    rng, shops, days = np.random.default_rng(11), 6, 150
    predicted = 100 + 20 * np.tile(np.arange(shops), days) + 8 * rng.normal(size=shops * days)
    error = 4 * np.column_stack([lingering(rng, days, 0.5) for _ in range(shops)]).ravel()
    table = pd.DataFrame(
        {
            "day": np.repeat(pd.date_range("2024-01-01", periods=days), shops),
            "shop": np.tile([*"ABCDEF"], days),
            "actual": (predicted + error + 7 * (np.arange(shops * days) >= 100 * shops)).round(2),
            "predicted": predicted.round(2),
        }
    )
    return regdiag.diagnose(
        table.assign(low=table.predicted - 7, high=table.predicted + 7),
        model="sales",
        model_version="7",
        entity="shop",
        lower="low",
        upper="high",
        coverage=90,
        bounds=(0, 220),
        train=table.actual.to_numpy() - 25,
        unit="$",
        gates=["abs_bias <= 1", {"rule": "mae <= 4.6", "each": "shop"}],
    )


def confidential():
    """Weighted rows with no time: one region is predicted too high, and a curve is missed."""
    table = sound_table(np.random.default_rng(12), 1500).drop(columns="timestamp")
    table["y_true"] += (table.age - 40) ** 2 / 90 - 4 * (table.region == "East")
    return regdiag.diagnose(
        table.assign(size=np.resize([1.0, 2.0, 0.5, 1.5], 1500)),
        model="loans",
        model_version="3",
        weight="size",
        segments=["region"],
        confidential=True,
    )


REPORTS = [release, panel, confidential]
