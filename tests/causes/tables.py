"""Seeded tables of a sound model, the faults to plant in them, and short ways to read the result."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from regdiag.causes import find_causes
from regdiag.data.category import Category
from regdiag.data.rows import Predictions, Training
from regdiag.data.timeline import Timeline

START = 1_704_067_200  # Monday 1 January 2024
HOUR = 3600


def category(values) -> Category:
    labels, codes = np.unique(np.asarray(values).astype(str), return_inverse=True)
    return Category(codes, tuple(map(str, labels)))


def table(actual, predicted, **more) -> Predictions:
    return Predictions(
        actual=np.asarray(actual, float),
        predicted=np.asarray(predicted, float),
        row_number=np.arange(1, len(actual) + 1),
        **more,
    )


def sound(seed: int = 0, size: int = 3000) -> Predictions:
    """Hourly rows with errors of variance 1 and nothing else wrong."""
    rng = np.random.default_rng(seed)
    numbers = {"age": rng.uniform(20, 70, size), "income": rng.lognormal(1, 0.4, size), "load": rng.normal(size=size)}
    predicted = 40 + 0.1 * numbers["age"] + numbers["income"] + 2 * numbers["load"]
    categories = {
        "region": category(rng.choice(["East", "North", "South", "West", "Centre"], size)),
        "channel": category(rng.choice(["shop", "web"], size)),
    }
    time = Timeline("when", START + HOUR * np.arange(size, dtype=float), is_calendar=True)
    return table(predicted + rng.normal(size=size), predicted, time=time, numbers=numbers, categories=categories)


def inside(rows: Predictions, name: str, level: str):
    column = rows.categories[name]
    return column.codes == column.labels.index(level)


def hours(rows: Predictions):
    return rows.time.values // HOUR % 24


def progress(rows: Predictions):
    return np.arange(len(rows)) / len(rows)


def some(rows: Predictions, share: float):
    return np.random.default_rng(99).random(len(rows)) < share


def with_effect(rows: Predictions, effect) -> Predictions:
    return replace(rows, actual=rows.actual + effect)


def with_errors(rows: Predictions, errors) -> Predictions:
    return replace(rows, actual=rows.predicted + errors)


def with_predictions(rows: Predictions, predicted) -> Predictions:
    return replace(rows, predicted=predicted)


def kinds(rows: Predictions) -> list[str]:
    return [hypothesis.kind for hypothesis in find_causes(rows).hypotheses]


def first(rows: Predictions):
    return find_causes(rows).hypotheses[0]


# What the model misses, by name: the kind, columns and place expected, and the effect on the actuals.
EFFECTS: dict[str, tuple[str, set[str], str, Callable]] = {
    "offset": ("bias", set(), "all rows", lambda rows: np.full(len(rows), 0.6)),
    "tilt": ("miscalibration", set(), "prediction", lambda rows: 0.25 * (rows.predicted - 47.5)),
    "bend": ("miscalibration", set(), "prediction", lambda rows: 0.06 * ((rows.predicted - 47.5) ** 2 - 7.6)),
    "curve": ("missed_feature", {"age"}, "age", lambda rows: (rows.numbers["age"] - 45) ** 2 / 300 - 0.7),
    "step": ("missed_feature", {"income"}, "income above", lambda rows: 1.5 * (rows.numbers["income"] > 4)),
    "product": (
        "interaction",
        {"age", "load"},
        "",
        lambda rows: (rows.numbers["age"] - 45) * rows.numbers["load"] / 25,
    ),
    "slope in a level": (
        "interaction",
        {"load", "region"},
        "North",
        lambda rows: 1.3 * rows.numbers["load"] * inside(rows, "region", "North"),
    ),
    "level": ("segment_bias", {"region"}, "region = West", lambda rows: 1.3 * inside(rows, "region", "West")),
    "category": ("segment_bias", {"region"}, "region = ", lambda rows: 0.4 * (rows.categories["region"].codes - 2)),
    "level at night": (
        "segment_bias",
        {"region", "when"},
        "region = North, hour 3 to 5",
        lambda rows: -3.0 * inside(rows, "region", "North") * np.isin(hours(rows), [3, 4, 5]),
    ),
    "jump": ("level_shift", {"when"}, "from 2024-", lambda rows: 1.2 * (progress(rows) >= 0.7)),
    "outage": ("level_shift", {"when"}, " to 2024-", lambda rows: 4.0 * (np.abs(progress(rows) - 0.5) < 0.01)),
    "creep": ("drift", {"when"}, "when", lambda rows: 1.2 * progress(rows)),
    "daily": ("seasonality", {"when"}, "hour", lambda rows: 0.8 * np.sin(hours(rows) * np.pi / 12)),
    "weekend": ("seasonality", {"when"}, "weekday", lambda rows: (np.arange(len(rows)) // 24 % 7 >= 5) - 2 / 7),
}


def _shifted_target(rows: Predictions) -> Predictions:
    seen = rows.actual[rows.actual < 50]
    return replace(rows, predicted=np.minimum(rows.predicted, 49), training=Training(seen))


# Faults that no added term would mend, by kind.
BREAKS: dict[str, Callable[[Predictions], Predictions]] = {
    "wrong_scale": lambda rows: with_predictions(rows, rows.predicted / 1000),
    "misaligned_rows": lambda rows: with_predictions(rows, np.random.default_rng(1).permutation(rows.predicted)),
    "time_lag": lambda rows: with_predictions(rows, np.roll(rows.predicted, 2)),
    "leakage": lambda rows: with_predictions(rows, np.where(some(rows, 0.2), rows.actual, rows.predicted)),
    "fallback_prediction": lambda rows: with_predictions(rows, np.where(some(rows, 0.06), 47.0, rows.predicted)),
    "prediction_cap": lambda rows: with_predictions(rows, np.minimum(rows.predicted, 50)),
    "target_cap": lambda rows: replace(rows, actual=np.minimum(rows.actual, 51)),
    "target_shift": _shifted_target,
    "outliers": lambda rows: with_effect(rows, 400.0 * np.isin(np.arange(len(rows)), [7, 1234])),
    "segment_noise": lambda rows: with_errors(rows, rows.residual * (1 + 2 * inside(rows, "region", "East"))),
    "heteroscedasticity": lambda rows: with_errors(rows, rows.residual * np.exp(0.15 * (rows.predicted - 47.5))),
    "autocorrelation": lambda rows: with_errors(rows, lfilter([0.7], [1, -0.7], rows.residual)),
}


def broken(name: str, seed: int = 0, size: int = 3000) -> Predictions:
    rows = sound(seed, size)
    return BREAKS[name](rows) if name in BREAKS else with_effect(rows, EFFECTS[name][3](rows))


EVERY_FAULT = [*EFFECTS, *BREAKS]
