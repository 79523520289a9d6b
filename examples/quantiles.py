"""Review a forecast of three quantiles of air time: python examples/quantiles.py"""

from pathlib import Path

import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import train_test_split

import regdiag

flights = pd.read_csv(Path(__file__).with_name("flights_v1.csv")).drop(columns="predicted")
train, test = train_test_split(flights, test_size=0.5, random_state=0)

# Columns named so are found by themselves. Name any others with quantile_columns={0.1: "low", ...}.
for name, level in {"p10": 0.1, "p50": 0.5, "p90": 0.9}.items():
    model = HistGradientBoostingRegressor(loss="quantile", quantile=level).fit(train[["distance"]], train["actual"])
    test = test.assign(**{name: model.predict(test[["distance"]])})

report = regdiag.diagnose(test, model="flights-quantiles", unit="min", id="flight_id", gates=["coverage_80 >= 75"])
print(report)
print(*report.save("reports"), sep="\n")
