"""Store, item, date, cutoff and horizon, with mostly zero sales."""

import numpy as np
import pandas as pd
import pytest

import regdiag
from tests.tables import value, verdicts

KEYS = {"entity": ["store", "item"], "horizon": "horizon", "unit": "units"}


@pytest.fixture(scope="module", params=["poisson", "lumpy"])
def backtest(request):
    rng = np.random.default_rng(5)
    levels = [[f"S{k}" for k in range(4)], [f"I{k:02d}" for k in range(25)], pd.date_range("2024-01-01", periods=84)]
    sales = pd.MultiIndex.from_product(levels, names=["store", "item", "date"]).to_frame(index=False)
    mean = np.repeat(rng.lognormal(-1.5, 1, 100), 84) * np.where(sales.date.dt.day_of_week >= 5, 1.5, 1)
    sales = sales.assign(
        forecast=mean, actual=rng.poisson(mean * (1 if request.param == "poisson" else rng.gamma(2, 0.5, len(mean))))
    )
    return pd.concat([sales.assign(horizon=days, cutoff=sales.date - pd.Timedelta(days=days)) for days in (1, 2, 7)])


def test_the_true_mean_gets_a_clean_report(backtest):
    report = regdiag.diagnose(backtest, **KEYS)
    assert (report.hypotheses, set(verdicts(report).values())) == ((), {"pass", "not_run"})
    assert list(report.segments["horizon"]) == ["1", "2", "7"]
    worst = ((backtest.actual - backtest.forecast) ** 2).groupby([backtest.store, backtest["item"]]).sum().nlargest(10)
    assert list(report.record.worst_series) == [" / ".join(key) for key in worst.index]
    assert "Relative bias" in str(report)
    assert "MAE:" not in str(report)


def test_the_true_mean_beats_zeroing_the_slow_sellers(backtest):
    zeroed = backtest.forecast.where(backtest.forecast > 0.5, 0)
    report = regdiag.diagnose(backtest, baseline=zeroed, **KEYS)
    assert report.comparison.headline.startswith("Better")
    assert report.comparison.metrics["bias_pct"].verdict == "better"
    assert value(report, "mae") > report.comparison.metrics["mae"].old
    assert "reward a forecast that is too low" in str(report)


def test_repeated_keys_name_the_column_that_tells_them_apart(backtest):
    with pytest.raises(regdiag.InputError, match='differ in "horizon" and "cutoff"'):
        regdiag.diagnose(backtest, entity=["store", "item"], cutoff="", horizon="")
