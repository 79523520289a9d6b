"""The actual and the prediction are found wherever a person would find them, and never guessed wrongly."""

import numpy as np
import pandas as pd
import pytest

import regdiag

RNG = np.random.default_rng(0)
ACTUAL = RNG.normal(200, 40, 60).round(2)
PREDICTED = (ACTUAL + RNG.normal(0, 15, 60)).round(2)
# What each letter holds: the actual, the prediction, another near them, their error, a far number, a counter, a date.
VALUES = {
    "a": ACTUAL,
    "p": PREDICTED,
    "e": ACTUAL - PREDICTED,
    "c": np.arange(1, 61),
    "d": pd.date_range("2024", periods=60),
}


def table(header, kinds):
    rng = np.random.default_rng(1)
    others = {"n": lambda: ACTUAL + rng.normal(0, 20, 60), "f": lambda: rng.integers(1, 24, 60)}
    return pd.DataFrame(
        {
            name: VALUES[kind] if kind in VALUES else others[kind]()
            for name, kind in zip(header.split(","), kinds, strict=True)
        }
    )


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("Actual Price ($100k),Predicted Price ($100k)", "ap"),
        ("Date,Actual_Close,Predicted_Close", "dap"),
        ("datetime,Price,Price_forecast,rmse", "dapf"),
        ("timestamp,price,predicted", "dap"),
        ("estimate,sale_price", "pa"),
        ("실제,예측,잔차", "ape"),
        ("日期,真实值,预测值", "dap"),
        ("fecha,valor_real,predicción", "dap"),
        ("Istwert,Prognose,Fehler", "ape"),
        ("Факт,Прогноз", "ap"),
        (".pred,.row,Sale_Price,beds", "pcaf"),
        ("pred,obs,rowIndex,mtry", "pacf"),
        ("rooms,medv,prediction_label", "fap"),
        ("rooms,medv,Label", "fap"),
        ("predict,response,x1", "paf"),
        ("label,prediction", "ap"),
        ("x,y,z,price,.pred", "fffap"),
        ("forecast_id,forecast_hour,load,load_forecast", "cfap"),
        ("temp_forecast,demand,demand_forecast", "fap"),
        ("observation,yield,fitted,residual", "cape"),
        ("Open,Close,Predicted_Close", "nap"),
        ("Open,Close,Predicted,Error", "nape"),
        ("sales_lag_1,sales,forecast", "nap"),
        ("Sales,Target,Sales Forecast", "anp"),
        ("Actual LY,Sales,Forecast", "nap"),
        ("x,y,depth,depth_pred", "fnap"),
        ("target,actual,y_pred,y_pred_old", "dapn"),
    ],
)
def test_a_file_with_one_right_answer_needs_no_flag(header, kinds, tmp_path):
    table(header, kinds).to_csv(path := tmp_path / "t.csv", index=False)
    columns, names = regdiag.diagnose(path).record.data.columns, header.split(",")
    assert (columns["actual"], columns["predicted"]) == (names[kinds.index("a")], names[kinds.index("p")])


@pytest.mark.parametrize(
    ("header", "kinds", "asks"),
    [
        ("Open,Close,Predicted", "nap", '"Open" and "Close" could each be the actual. Say which with --actual.'),
        ("actual,pred_rf,pred_xgb", "apn", "Say which with --predicted, or rank them all with regdiag compare."),
        ("actual,forecast_id,forecast_hour", "acf", "no column for the prediction"),
        ("age,predicted_salary", "fp", "no column for the actual"),
        ("Revenue,Sales Target,Forecast", "anp", "could each be the actual"),
        ("real_estate_tax,price,predicted", "nap", "could each be the actual"),
        ("Actual,Forecast Adjustment,Final", "aep", "no column for the prediction"),
        ("actual,baseline_pred,ours", "anp", "could each be the prediction"),
        ("Budget,Forecast", "np", "no column for the actual"),
        ("Open,Predicted Close", "np", "no column for the actual"),
        ("first,second", "ap", "Name them with --actual and --predicted."),
    ],
)
def test_any_other_file_is_asked_for_everything_at_once(header, kinds, asks):
    with pytest.raises(regdiag.InputError) as error:
        regdiag.diagnose(table(header, kinds))
    assert asks in str(error.value)
