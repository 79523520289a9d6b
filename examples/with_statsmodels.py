"""Diagnose a statsmodels fit in one call: python examples/with_statsmodels.py"""

from pathlib import Path

import pandas as pd
import statsmodels.formula.api as smf

import regdiag

flights = pd.read_csv(Path(__file__).with_name("flights_v1.csv")).drop(columns="predicted")
results = smf.ols("actual ~ distance + origin", flights).fit()

report = regdiag.diagnose_model(results, model="flights-ols", unit="min", id="flight_id")
print(report)
print(*report.save("reports"), sep="\n")
