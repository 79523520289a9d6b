import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from statsmodels.stats.outliers_influence import variance_inflation_factor

import regdiag
from tests.tables import lingering, value, verdicts

FEATURES = ["age", "load"]


def rmse(residual):
    return approx(np.sqrt(np.mean(np.square(residual))), rel=1e-5)


def test_ols_agrees_with_its_own_summary(table):
    table["near"] = table.age + table.y_true.sample(frac=1, random_state=0).to_numpy() / 5
    results = sm.OLS(table.y_true, sm.add_constant(table[[*FEATURES, "near"]])).fit()
    report, influence = regdiag.diagnose_model(results), results.get_influence()
    assert (value(report, "r2"), value(report, "adjusted_r2")) == approx(
        (results.rsquared, results.rsquared_adj), rel=1e-5
    )
    assert "in-sample" in str(report)
    fit, row = report.record.linear_fit, int(np.argmax(influence.cooks_distance[0]))
    assert fit.influential[0].id == f"row {row + 1}"
    assert (fit.influential[0].leverage, fit.influential[0].cooks_distance) == approx(
        (influence.hat_matrix_diag[row], influence.cooks_distance[0][row]), rel=1e-5
    )
    assert fit.variance_inflation["near"] == approx(variance_inflation_factor(results.model.exog, 3), rel=1e-5)
    assert "Variance inflation is over 10 for age and near" in report.to_markdown()


def test_rows_that_a_formula_drops_are_counted_and_the_rest_stay_matched(table):
    table = table.drop(columns="y_pred").sample(frac=1, random_state=0).set_axis([0] * len(table))
    table["age"] = table.age.mask(np.arange(len(table)) % 100 == 0)
    results = smf.ols("y_true ~ age + load", table).fit()
    report = regdiag.diagnose_model(results)
    assert (value(report, "missing_predictions"), value(report, "rmse")) == (6, rmse(results.resid))
    north = table.dropna().region.to_numpy() == "North"
    assert report.segments["region"]["North"].rmse == rmse(results.resid[north])
    worst = table.dropna().timestamp.iloc[np.argmax(results.get_influence().cooks_distance[0])]
    assert report.record.linear_fit.influential[0].id == f"{worst:%Y-%m-%d %H:%M}"


def test_wls_is_tested_on_weighted_residuals():
    x = np.repeat(np.arange(1.0, 51), 4)
    y = 2 * x + x * np.tile([-1.5, -0.5, 0.5, 1.5], 50)
    report = regdiag.diagnose_model(sm.WLS(y, sm.add_constant(x), weights=1 / x**2).fit())
    assert (verdicts(report)["heteroscedasticity"], report.hypotheses) == ("pass", ())
    assert verdicts(regdiag.diagnose(actual=y, predicted=2 * x, weight=1 / x**2))["heteroscedasticity"] == "pass"
    assert verdicts(regdiag.diagnose_model(sm.OLS(y, sm.add_constant(x)).fit()))["heteroscedasticity"] == "fail"


@pytest.mark.parametrize(
    "fit",
    [
        lambda data: smf.glm("n ~ x", data, family=sm.families.Poisson(), exposure=data.days).fit(),
        lambda data: smf.poisson("n ~ x", data, exposure=data.days).fit(disp=0),
        lambda data: sm.Poisson(
            data.n.to_numpy(), sm.add_constant(data.x.to_numpy()), exposure=data.days.to_numpy()
        ).fit(disp=0),
    ],
)
def test_count_models_are_scored_as_rates(fit, rng):
    data = pd.DataFrame({"x": rng.normal(size=1500), "days": rng.uniform(1, 3, 1500)})
    data["n"] = rng.poisson(mean := data.days * np.exp(1.5 + 0.6 * data.x))
    report = regdiag.diagnose_model(fit(data))
    assert value(report, "rmse") == approx(
        np.sqrt(np.sum((data.n - mean) ** 2 / data.days) / data.days.sum()), rel=0.01
    )
    assert (verdicts(report)["heteroscedasticity"], report.hypotheses) == ("pass", ())


def test_a_negative_binomial_fit_is_judged_by_its_own_variance(rng):
    x = rng.normal(size=2000)
    counts = rng.negative_binomial(3, 3 / (3 + np.exp(2.5 + 0.6 * x)))
    results = sm.NegativeBinomial(counts, sm.add_constant(x)).fit(disp=0)
    report = regdiag.diagnose_model(results)
    assert (value(report, "rmse"), verdicts(report)["heteroscedasticity"]) == (rmse(results.resid), "pass")


@pytest.mark.parametrize("model", [sm.tsa.ARIMA, sm.tsa.SARIMAX])
def test_a_series_model_loses_its_start_and_keeps_its_dates(model, rng):
    series = pd.Series(1000 + lingering(rng, 220, 0.5).cumsum(), pd.date_range("2020-01-01", periods=220))
    results = model(series[:200], order=(1, 1, 0)).fit(**({"disp": 0} if model is sm.tsa.SARIMAX else {}))
    report = regdiag.diagnose_model(results)
    assert (value(report, "rmse"), report.record.data.period[0]) == (rmse(results.resid[1:]), "2020-01-02")
    assert "1 row to start up" in str(report)
    assert value(regdiag.diagnose_model(results, None, series[200:]), "rmse") == rmse(
        series[200:] - results.forecast(20)
    )


def test_a_pipeline_is_scored_and_never_refitted(table, monkeypatch):
    train, test = table[:300], table[300:].drop(columns="y_pred")
    encode = make_column_transformer((OneHotEncoder(), ["region"]), remainder="passthrough")
    model = make_pipeline(encode, Ridge()).fit(train[["region", *FEATURES]], train.y_true)
    monkeypatch.setattr(model, "fit", pytest.fail)
    report = regdiag.diagnose_model(model, test.drop(columns="y_true"), test.y_true[::-1])
    assert value(report, "rmse") == rmse(test.y_true - model.predict(test[["region", *FEATURES]]))
    assert report.record.linear_fit is None


def test_columns_in_another_order_are_put_right_or_refused(table):
    class Bare:
        def predict(self, rows):
            return np.asarray(rows) @ [0.8, -5] + 18

    fits = [
        LinearRegression().fit(table[FEATURES], table.y_true),
        sm.OLS(table.y_true, sm.add_constant(table[FEATURES])).fit(),
    ]
    for model in fits:
        assert value(regdiag.diagnose_model(model, table[FEATURES[::-1]], table.y_true), "rmse") < 2.2
        with pytest.raises(regdiag.InputError, match='lacks "load"'):
            regdiag.diagnose_model(model, table[["age"]], table.y_true)
    assert value(regdiag.diagnose_model(Bare(), table[FEATURES[::-1]], table.y_true, train=table), "rmse") < 2.2


def test_a_scikit_learn_line_on_its_own_rows_is_known_to_be_in_sample(table):
    x, y = table[FEATURES].to_numpy(), table.y_true.to_numpy()
    report = regdiag.diagnose_model(LinearRegression().fit(x, y), x, y)
    assert "The residuals are in-sample" in str(report)
    assert (
        report.record.linear_fit.influential
        == regdiag.diagnose_model(sm.OLS(y, sm.add_constant(x)).fit()).record.linear_fit.influential
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [(object(), "no .predict"), (Ridge(), "could not predict"), (sm.OLS([1, 2], [1, 2]), "not fitted")],
)
def test_what_is_not_a_fitted_model_is_refused(model, message):
    with pytest.raises(regdiag.InputError, match=message):
        regdiag.diagnose_model(model, [[1], [2]], [1, 2])


@pytest.mark.parametrize(
    "change", [lambda rows: rows.sort_values("age", inplace=True), lambda rows: rows.update(rows.y_true * 2)]
)
@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_a_frame_changed_after_the_fit_is_not_trusted(change, table):
    results = smf.ols("y_true ~ age + load", table).fit()
    change(table)
    assert value(regdiag.diagnose_model(results), "r2") == approx(results.rsquared, rel=1e-5)


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
def test_other_statsmodels_fits_are_scored(table):
    fits = [
        smf.ols("y_true ~ age + load", table).fit_regularized(alpha=1e-4),
        smf.mixedlm(
            "y_true ~ age + load", table.assign(y_true=table.y_true + 5 * (table.region == "East")), groups="region"
        ).fit(),
        smf.wls("y_true ~ age + load", table, weights=np.arange(600) > 4).fit(),
        sm.GLS(table.y_true, sm.add_constant(table[FEATURES]), sigma=np.ones(600)).fit(),
    ]
    for results in fits:
        report = regdiag.diagnose_model(results)
        assert (value(report, "rmse"), verdicts(report)["heteroscedasticity"]) == (approx(2, rel=0.1), "pass")
    assert "np.log(y_true)" in str(regdiag.diagnose_model(smf.ols("np.log(y_true) ~ age", table).fit()))


def test_a_forecast_is_matched_by_label_and_gaps_delay_the_start(rng):
    series = pd.Series(1000 + rng.normal(size=300).cumsum()).mask(np.arange(300) < 5)
    results = sm.tsa.ARIMA(series[:250], order=(1, 1, 0)).fit()
    assert value(regdiag.diagnose_model(results), "rmse") == approx(1, rel=0.15)
    with pytest.raises(regdiag.InputError, match="labels"):
        regdiag.diagnose_model(results, None, series[280:])
