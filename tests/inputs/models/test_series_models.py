"""Each supported statsmodels time series model is held to the library's own predictions."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa import api as tsa
from statsmodels.tsa.forecasting.theta import ThetaModel
from statsmodels.tsa.statespace.exponential_smoothing import ExponentialSmoothing as StateSpaceSmoothing

import regdiag
from regdiag.inputs.models.supported import SUPPORTED, Kind
from tests.inputs.models.scoring import scores

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")

ROWS = pd.DataFrame(np.random.default_rng(5).normal(size=(130, 4)), pd.date_range("2024", periods=130), [*"abzy"])
ROWS["y"] = 90 + ROWS.y.cumsum() + 3 * ROWS.a - ROWS.b + ROWS.index.day_of_week
OLD, NEW = ROWS[:100], ROWS[100:]
TERMS, QUICK, ESTIMATED = ["a", "b"], {"disp": 0, "maxiter": 5}, {"initialization_method": "estimated"}
# The model, the keywords of its fit, and the rows that it needs to start up.
CLASSES = [
    (tsa.ARIMA(OLD.y, OLD[TERMS], order=(1, 0, 0), trend="ct"), {}, 0),
    (tsa.SARIMAX(OLD.y, OLD[TERMS], order=(1, 1, 0), trend="c"), QUICK, 1),
    (tsa.UnobservedComponents(OLD.y, "llevel", exog=OLD[TERMS]), QUICK, 1),
    (StateSpaceSmoothing(OLD.y), QUICK, 0),
    (tsa.ETSModel(OLD.y, error="mul"), QUICK, 0),
    (tsa.ExponentialSmoothing(OLD.y, use_boxcox=0.5), {}, 0),
    (tsa.SimpleExpSmoothing(OLD.y, **ESTIMATED), {}, 0),
    (tsa.Holt(OLD.y, **ESTIMATED), {}, 0),
    (tsa.AutoReg(OLD.y, 2, exog=OLD[TERMS]), {}, 2),
    (tsa.ARDL(OLD.y, 1, OLD[TERMS], 3, fixed=OLD[["z"]]), {}, 3),
]


def test_every_supported_class_is_tested():
    tested = [tsa.UECM, ThetaModel, tsa.STLForecast, *(type(model) for model, *_ in CLASSES)]
    assert {f"{model.__module__}.{model.__name__}".removeprefix("statsmodels.") for model in tested} == {
        path for path, kind in SUPPORTED.items() if kind in (Kind.SERIES, Kind.FORECAST_ONLY)
    }


@pytest.mark.parametrize(("model", "options", "start"), CLASSES, ids=[type(case[0]).__name__ for case in CLASSES])
def test_a_class_agrees_with_its_own_predictions(model, options, start):
    results = model.fit(**options)
    scores(OLD.y[start:], results.fittedvalues[start - len(OLD) :], results)
    future = {} if model.exog is None else {"exog": NEW[TERMS]}
    future |= {"fixed": NEW[["z"]]} if isinstance(model, tsa.ARDL) else {}
    scores(NEW.y, results.forecast(len(NEW), **future), results, NEW.iloc[::-1, ::-1], "y")


def test_the_trend_of_arima_is_no_regressor():
    results = tsa.ARIMA(OLD.y.to_numpy(), order=(1, 0, 0)).fit()
    scores(NEW.y, results.forecast(len(NEW)), results, None, NEW.y.to_numpy())
    results = tsa.ARIMA(OLD.y.to_numpy(), OLD[TERMS].to_numpy(), order=(1, 0, 0)).fit()
    scores(NEW.y, results.forecast(len(NEW), exog=NEW[TERMS]), results, NEW[TERMS].to_numpy(), NEW.y)


def test_a_fit_on_arrays_forecasts_in_the_order_of_dates_but_not_of_other_labels():
    results = tsa.AutoReg(OLD.y.to_numpy(), 1, exog=OLD[TERMS].to_numpy()).fit()
    for rows in (NEW[::-1], NEW.set_axis(range(30, 0, -1))):
        scores(NEW.y, results.forecast(len(NEW), exog=NEW[TERMS]), results, rows[TERMS], rows.y)


@pytest.mark.parametrize("rows", [ROWS, ROWS.reset_index(drop=True)], ids=["dated", "numbered"])
def test_simple_differencing_is_scored_in_levels(rows):
    old, new = rows[:100], rows[100:]
    shape = {"order": (1, 1, 0), "seasonal_order": (0, 1, 0, 7)}
    results = tsa.SARIMAX(old.y, old[TERMS], simple_differencing=True, **shape).fit(**QUICK)
    own = scores(old.y[8:], old.y[8:].to_numpy() - results.resid.to_numpy(), results)
    assert "8 rows to start up" in str(own)
    in_levels = tsa.SARIMAX(old.y, old[TERMS], use_exact_diffuse=True, **shape).filter(results.params)
    scores(new.y, in_levels.forecast(len(new), exog=new[TERMS]), results, new, "y")


def test_an_error_correction_model_is_scored_in_levels_and_cannot_forecast():
    results = tsa.UECM(OLD.y, 2, OLD[TERMS], 2).fit()
    report = scores(OLD.y[2:], (OLD.y.shift() + results.fittedvalues)[2:], results)
    assert report.metrics["r2"].value > 0.5
    with pytest.raises(regdiag.InputError, match=r"could not forecast.*pass the predictions"):
        regdiag.diagnose_model(results, NEW, "y")


@pytest.mark.parametrize("model", [ThetaModel(OLD.y), tsa.STLForecast(OLD.y, tsa.AutoReg, model_kwargs={"lags": 1})])
def test_some_models_only_forecast(model):
    results = model.fit()
    scores(NEW.y, results.forecast(len(NEW)), results, None, NEW.y)
    for rows in ((), (None, OLD.y.to_numpy())):
        with pytest.raises(regdiag.InputError, match="no predictions for its own rows"):
            regdiag.diagnose_model(results, *rows)


def test_fitted_rows_are_never_taken_for_the_future():
    gappy = OLD.y.mask(np.arange(100) == 50).to_numpy()
    results = tsa.ARIMA(gappy, order=(1, 0, 0)).fit()
    scores(gappy, results.fittedvalues, results, None, gappy)
    for actual in (ROWS.y.to_numpy(), gappy[-30:]):
        with pytest.raises(regdiag.InputError, match="starts with rows that the model was fitted on"):
            regdiag.diagnose_model(results, None, actual)
    with pytest.raises(regdiag.InputError, match="labels"):
        regdiag.diagnose_model(tsa.AutoReg(OLD.y, 1).fit(), NEW[5:], NEW.y[5:].to_numpy())
