"""A backtest laid out as statsforecast, mlforecast and Prophet write theirs."""

import numpy as np
import pandas as pd


def backtest(frequency="D", series=4, windows=6, horizon=5, step=3, seed=0, history=60):
    """Random walks on very different scales. Returns the backtest, with a naive forecast, and the rows before it."""
    rng, length = np.random.default_rng(seed), history + (windows - 1) * step + horizon
    times = np.arange(length) if frequency is None else pd.date_range("2020-01-06", periods=length, freq=frequency)
    walks = (100 + np.cumsum(rng.normal(size=(series, length)), axis=1)) * 10.0 ** (np.arange(series) % 3)[:, None]
    grid = np.meshgrid(range(series), history - 1 + step * np.arange(windows), range(1, horizon + 1), indexing="ij")
    row, cutoff, ahead = (part.ravel() for part in grid)
    table = {"unique_id": row, "ds": times[cutoff + ahead], "cutoff": times[cutoff], "y": walks[row, cutoff + ahead]}
    train = {"unique_id": np.arange(series).repeat(history), "ds": np.tile(times[:history], series)}
    return pd.DataFrame(table | {"Naive": walks[row, cutoff]}), pd.DataFrame(train | {"y": walks[:, :history].ravel()})
