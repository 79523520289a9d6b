"""Diagnose a scikit-learn pipeline on held-out rows: python examples/with_sklearn.py"""

from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import regdiag

flights = pd.read_csv(Path(__file__).with_name("flights_v1.csv")).drop(columns="predicted")
train, test = train_test_split(flights, test_size=0.5, random_state=0)

encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["origin"]), remainder="passthrough")
model = make_pipeline(encode, Ridge()).fit(train[["distance", "origin"]], train["actual"])

# The model gets just the columns that it was trained on. The others are searched for what it misses.
report = regdiag.diagnose_model(model, test, "actual", train=train, model="flights-ridge", unit="min", id="flight_id")
print(report)
print(*report.save("reports"), sep="\n")
