"""scikit-learn, LightGBM, XGBoost and CatBoost are held to their own predictions."""

import gc

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import regdiag
from tests.inputs.models.scoring import scores, shops

OLD, NEW = (rows.rename(columns={"a": "sq ft"})[["sq ft", "b", "z", "shop", "y"]] for rows in shops())
TERMS = ["sq ft", "b"]
CATBOOST = {"iterations": 8, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
WRAPPERS = {
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=8, verbose=-1, n_jobs=1),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=8, n_jobs=1, enable_categorical=True),
    "catboost": lambda: catboost.CatBoostRegressor(**CATBOOST),
}
each_booster = pytest.mark.parametrize("make", WRAPPERS.values(), ids=WRAPPERS)


def with_native(model):
    native = model.get_booster() if hasattr(model, "get_booster") else getattr(model, "booster_", None)
    return [model] if native is None else [model, native]


@each_booster
@pytest.mark.parametrize("labels", [{}, {"sq ft": 1, "b": 0}], ids=["spaces", "integers"])
def test_columns_are_found_under_the_names_that_a_booster_stores(make, labels):
    old, new, terms = OLD.rename(columns=labels), NEW.rename(columns=labels), [labels.get(name, name) for name in TERMS]
    model = make().fit(old[terms], old.y)
    for one in with_native(model):
        scores(new.y, model.predict(new[terms]), one, new.iloc[:, ::-1], "y")
        with pytest.raises(regdiag.InputError, match="X lacks"):
            regdiag.diagnose_model(one, new.drop(columns=terms[1]), "y")


@each_booster
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # LightGBM's own, for any array.
def test_a_booster_takes_any_kind_of_table(make):
    model, columns = make().fit(OLD[TERMS], OLD.y), NEW[["z", "b", "sq ft"]].to_dict("list")
    for rows in (NEW[TERMS].to_numpy(), pl.DataFrame(columns), pa.table(columns)):
        scores(NEW.y, model.predict(NEW[TERMS]), with_native(model)[-1], rows, NEW.y)


@each_booster
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_booster_fitted_on_an_array_takes_columns_by_position(make):
    model = make().fit(OLD[TERMS].to_numpy(), OLD.y)
    expected = model.predict(NEW[TERMS].to_numpy())
    for one in with_native(model):
        scores(NEW.y, expected, one, NEW[TERMS], NEW.y)
        for wrong in (NEW[["z", *TERMS]], NEW[["b"]].to_numpy()):
            with pytest.raises(regdiag.InputError, match="takes 2 columns by position"):
                regdiag.diagnose_model(one, wrong, NEW.y)
    scores(NEW.y, expected, model, NEW.iloc[:, ::-1], "y", train=OLD[[*TERMS, "y"]])


@each_booster
def test_a_wrapped_booster_gets_its_columns(make):
    inner = TransformedTargetRegressor(
        Pipeline([("skip", "passthrough"), ("fit", make())]), func=np.log, inverse_func=np.exp
    )
    model = GridSearchCV(inner, {"check_inverse": [False]}, cv=2).fit(OLD[TERMS], OLD.y)
    scores(NEW.y, model.predict(NEW[TERMS]), model, NEW.iloc[:, ::-1], "y")


@pytest.mark.parametrize("name", WRAPPERS)
def test_categories_reach_a_booster_as_categories(name):
    old, new = (rows.astype({"shop": "category"}) for rows in (OLD, NEW))
    model = WRAPPERS[name]().fit(
        old[["shop", "b"]], old.y, **({"cat_features": ["shop"]} if name == "catboost" else {})
    )
    scores(new.y, model.predict(new[["shop", "b"]]), with_native(model)[-1], new, "y")


def test_early_stopping_follows_the_object_that_is_passed():
    model = xgboost.XGBRegressor(early_stopping_rounds=3, learning_rate=1, n_jobs=1)
    model.fit(OLD[TERMS], OLD.y, eval_set=[(NEW[TERMS], NEW.y)], verbose=False)
    scores(NEW.y, model.predict(NEW[TERMS]), model, NEW, "y")
    scores(NEW.y, model.get_booster().predict(xgboost.DMatrix(NEW[TERMS])), model.get_booster(), NEW, "y")


def test_a_matrix_or_pool_is_used_as_it_is_and_survives():
    matrix, pool = xgboost.DMatrix(OLD[TERMS], OLD.y, base_margin=OLD.z), catboost.Pool(OLD[TERMS], OLD.y)
    for model, rows in ((xgboost.train({"nthread": 1}, matrix, 5), matrix), (WRAPPERS["catboost"]().fit(pool), pool)):
        expected = model.predict(rows)
        scores(OLD.y, expected, model, rows, OLD.y)
        gc.collect()
        assert np.array_equal(model.predict(rows), expected)


def test_a_lightgbm_dataset_and_names_that_it_confuses_are_refused():
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, rows := lightgbm.Dataset(OLD[TERMS], OLD.y), 3)
    with pytest.raises(regdiag.InputError, match="raw data"):
        regdiag.diagnose_model(booster, rows, OLD.y)
    with pytest.raises(regdiag.InputError, match='both "sq ft" and "sq_ft"'):
        regdiag.diagnose_model(booster, NEW.assign(sq_ft=0), "y")


def test_the_base_class_of_catboost_is_not_scored_on_raw_scores():
    counts = catboost.CatBoost(CATBOOST | {"loss_function": "Poisson"}).fit(OLD[TERMS], OLD.y)
    scores(NEW.y, np.exp(counts.predict(NEW[TERMS])), counts, NEW, "y")
    odds = catboost.CatBoost(CATBOOST | {"loss_function": "Logloss"}).fit(OLD[TERMS], OLD.y > 11)
    with pytest.raises(regdiag.InputError, match="log-odds"):
        regdiag.diagnose_model(odds, NEW, NEW.y > 11)


def test_scikit_learn_takes_an_array_for_a_frame_and_the_reverse():
    frames, arrays = (OLD[TERMS], NEW[TERMS]), (OLD[TERMS].to_numpy(), NEW[TERMS].to_numpy())
    for (old, new), (_, other) in ((frames, arrays), (arrays, frames)):
        model = make_pipeline(StandardScaler(), Ridge()).fit(old, OLD.y)
        scores(NEW.y, model.predict(new), model, other, NEW.y)


def test_numbered_columns_out_of_order_need_the_training_table():
    rows = OLD[TERMS].set_axis([1, 0], axis=1)
    model = Ridge().fit(rows, OLD.y)
    with pytest.raises(regdiag.InputError, match="numbered out of order"):
        regdiag.diagnose_model(model, rows, OLD.y)
    scores(OLD.y, model.predict(rows), model, rows[[0, 1]], OLD.y, train=rows.assign(y=OLD.y))


def test_a_classifier_is_named_as_one_and_several_outputs_are_refused():
    model = LogisticRegression().fit(OLD[TERMS], OLD.y // 4)
    assert "is a classifier" in str(scores(NEW.y // 4, model.predict(NEW[TERMS]), model, NEW[TERMS], NEW.y // 4))
    with pytest.raises(regdiag.InputError, match="classifier"):
        regdiag.diagnose_model(LogisticRegression().fit(OLD[TERMS], OLD.shop), NEW, "shop")
    with pytest.raises(regdiag.InputError, match="2 values for each row"):
        regdiag.diagnose_model(Ridge().fit(OLD[TERMS], OLD[["y", "z"]]), NEW, NEW[["y", "z"]])


def test_a_model_that_writes_to_its_input_leaves_the_callers_alone():
    model = make_pipeline(StandardScaler(copy=False), LinearRegression()).fit(OLD[TERMS].to_numpy(copy=True), OLD.y)
    rows = NEW[TERMS].to_numpy(copy=True)
    regdiag.diagnose_model(model, rows, NEW.y)
    pd.testing.assert_frame_equal(pd.DataFrame(rows, NEW.index, TERMS), NEW[TERMS])
