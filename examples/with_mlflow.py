"""Log a report to MLflow's local store, and fail the job if a gate fails. Needs `pip install mlflow`."""

import mlflow

import regdiag

report = regdiag.diagnose("examples/flights_v2.csv", model="flights", unit="min", gates=["mae <= 8"])

mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.set_experiment("flights")
with mlflow.start_run():
    mlflow.log_metrics(report.flat_metrics())
    for path in report.save("reports"):
        mlflow.log_artifact(str(path), "regdiag")
    report.assert_passed()
