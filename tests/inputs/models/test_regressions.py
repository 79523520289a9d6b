"""Each supported statsmodels regression is held to the library's own predictions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.discrete import truncated_model as truncated
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

import regdiag
from regdiag.inputs.models.reading import read_model
from regdiag.inputs.models.supported import SUPPORTED, Kind
from tests.inputs.models.scoring import scores, shops
from tests.tables import ROOT, value

# Whether a fit on so few rows converges is beside the point.
pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")

POISSON, BINOMIAL = sm.families.Poisson(), sm.families.Binomial()
QUIET = {"disp": 0}
# The class, its target, whether it takes an exposure, and the keywords of its fit.
CLASSES = [
    *((model, "y", False, {}) for model in (sm.OLS, sm.WLS, sm.GLS, sm.GLSAR, sm.QuantReg, sm.RLM)),
    (sm.GLM, "n", True, {}),
    (sm.GEE, "n", True, {}),
    (BetaModel, "share", False, QUIET),
    (sm.Logit, "hit", False, QUIET),
    (sm.Probit, "hit", False, QUIET),
    (truncated.TruncatedLFNegativeBinomialP, "n", False, QUIET),
    (truncated.HurdleCountModel, "n", False, QUIET),
    *(
        (model, "n", True, QUIET)
        for model in (
            sm.Poisson,
            sm.GeneralizedPoisson,
            sm.NegativeBinomial,
            sm.NegativeBinomialP,
            sm.ZeroInflatedPoisson,
            sm.ZeroInflatedGeneralizedPoisson,
            sm.ZeroInflatedNegativeBinomialP,
            truncated.TruncatedLFPoisson,
        )
    ),
]


@pytest.fixture
def old():
    return shops()[0]


@pytest.fixture
def new():
    return shops()[1]


def searched(results):
    return read_model(results, None, None, None).features


def test_every_supported_class_is_tested_and_documented():
    regressions = {path for path, kind in SUPPORTED.items() if kind not in (Kind.SERIES, Kind.FORECAST_ONLY)}
    tested = [sm.MixedLM, *(model for model, *_ in CLASSES)]
    assert {f"{model.__module__}.{model.__name__}".removeprefix("statsmodels.") for model in tested} == regressions
    page = (ROOT / "docs/fitted-models.md").read_text(encoding="utf-8")
    assert [path for path in SUPPORTED if f"`{path.rpartition('.')[2]}`" not in page] == []


@pytest.mark.filterwarnings("ignore::RuntimeWarning:statsmodels")
@pytest.mark.parametrize(("model", "target", "exposed", "options"), CLASSES, ids=[case[0].__name__ for case in CLASSES])
def test_a_class_agrees_with_its_own_predictions(model, target, exposed, options, old, new):
    given = {"family": POISSON} if model in (sm.GLM, sm.GEE) else {}
    given |= {"groups": old.shop} if model is sm.GEE else {"weights": old.days} if model is sm.WLS else {}
    given |= {"exposure": old.days.to_numpy()} if exposed else {}
    results = model(old[target], sm.add_constant(old[["a", "b"]]), **given).fit(**options)
    is_truncated = hasattr(results.model, "truncation")
    is_rate = model in (sm.GLM, sm.GEE, sm.Poisson, sm.NegativeBinomial, sm.NegativeBinomialP)
    scores(results.model.endog, results.predict(), results, per=old.days if is_rate else 1)
    pd.testing.assert_frame_equal(
        searched(results).dropna(),
        old.loc[old.n > 0 if is_truncated else slice(None), ["a", "b"]],
        check_index_type=False,
    )
    expected = results.predict(
        sm.add_constant(new[["a", "b"]]), **({"offset": np.log(new.days), "exposure": 1} if exposed else {})
    )
    actual = new[target].where(new[target] > 0) if is_truncated else new[target]
    scores(
        actual, expected, results, new[["days", "b", target, "a"]], target, train=old, per=new.days if is_rate else 1
    )


@pytest.mark.parametrize(
    "terms",
    [
        lambda rows: {"exposure": rows.days / 365},
        lambda rows: {"offset": np.log(rows.days)},
        lambda rows: {"offset": rows.z, "exposure": rows.days},
    ],
)
def test_an_offset_is_traced_to_its_column_or_refused(terms, old, new):
    old.loc[3, "a"] = new.loc[200, "a"] = np.nan
    results = smf.glm("n ~ a + b", old, family=POISSON, **terms(old)).fit()
    scores(
        new.n,
        results.predict(new, **terms(new)),
        results,
        new.set_axis([0] * len(new)),
        "n",
        per=terms(new).get("exposure", 1),
    )
    with pytest.raises(regdiag.InputError, match=r"(offset|exposure) cannot be traced.*pass the predictions"):
        regdiag.diagnose_model(results, new.drop(columns="days"), "n")
    for rows in (old, old.dropna()):
        again = scores(
            old.n.drop(3),
            results.predict(),
            results,
            rows[["b", "a"]],
            rows.n[::-1],
            per=terms(old.drop(3)).get("exposure", 1),
        )
        assert "in-sample" in str(again)


def test_an_exposure_of_one_in_training_is_still_read_from_new_rows(old, new):
    old["days"] = 1.0
    results = smf.poisson("n ~ a", old, exposure=old.days).fit(disp=0)
    scores(new.n, results.predict(new, exposure=new.days), results, new, "n", per=new.days)


def test_the_same_terms_with_other_actuals_are_new_rows(old):
    results = sm.Poisson(old.n, old[["a", "b"]], exposure=old.days).fit(disp=0)
    with pytest.raises(regdiag.InputError, match="exposure cannot be traced"):
        regdiag.diagnose_model(results, old[["a", "b"]], old.n * 2)


def test_frequency_weights_count_rows_and_variance_weights_do_not(old):
    counted = smf.glm("n ~ a", old, family=POISSON, freq_weights=old.s).fit()
    expected = np.sqrt(np.average((old.n - counted.predict()) ** 2, weights=old.s))
    for rows in ((), (old, "n")):
        assert value(regdiag.diagnose_model(counted, *rows), "rmse") == pytest.approx(expected, rel=1e-4)
    precise = smf.glm("y ~ a", old, var_weights=old.days).fit()
    scores(old.y, precise.predict(), precise)


def test_inflation_terms_are_read_from_new_rows(old, new):
    terms = [sm.add_constant(rows[[name]]) for rows in (old, new) for name in ("a", "z")]
    results = sm.ZeroInflatedPoisson(old.n, terms[0], exog_infl=terms[1]).fit(disp=0)
    scores(new.n, results.predict(terms[2], exog_infl=terms[3]), results, new, "n")
    with pytest.raises(regdiag.InputError, match="inflation terms cannot be traced"):
        regdiag.diagnose_model(results, new[["a"]], new.n)


def test_a_mixed_model_keeps_the_effects_of_groups_that_it_has_seen(old, new):
    results = smf.mixedlm("y ~ a + b", old, groups="shop", re_formula="~a").fit()
    scores(old.y, results.fittedvalues, results)
    scores(old.y[::-1], results.fittedvalues[::-1], results, old[::-1], "y")
    new["shop"] = new.shop.replace("p", "unseen")
    effects = pd.DataFrame(results.random_effects).T.reindex(new.shop).fillna(0).to_numpy()
    scores(new.y, results.predict(new) + effects[:, 0] + effects[:, 1] * new.a, results, new, "y")
    with pytest.raises(regdiag.InputError, match="groups cannot be traced"):
        regdiag.diagnose_model(results, new.drop(columns="shop"), "y")


def test_rows_that_gee_drops_are_counted(old):
    old.loc[5, "a"] = np.nan
    results = smf.gee("y ~ a", "shop", old).fit()
    report = scores(old.y.drop(5), results.predict(), results)
    assert (value(report, "missing_predictions"), "shop" in report.segments) == (1, True)


def test_a_regularized_fit_scores_new_rows(old, new):
    results = smf.glm("n ~ a + b", old, family=POISSON, exposure=old.days).fit_regularized(alpha=0.01)
    scores(
        new.n, results.predict(new, exposure=new.days), results, pl.DataFrame(new.to_dict("list")), "n", per=new.days
    )


def test_a_fit_on_arrays_takes_its_columns_by_position(old, new):
    results = sm.OLS(old.y.to_numpy(), sm.add_constant(old[["a", "b"]].to_numpy())).fit()
    expected = results.predict(matrix := sm.add_constant(new[["a", "b"]].to_numpy()))
    for rows in ((matrix, new.y), (matrix[:, 1:].tolist(), new.y.tolist()), (new[["a", "y", "b"]], "y")):
        scores(new.y, expected, results, *rows)
    for wrong in (new[["z", "a", "b"]], matrix[:, :2]):
        with pytest.raises(regdiag.InputError, match="by position"):
            regdiag.diagnose_model(results, wrong, new.y)


@pytest.mark.parametrize(
    ("left", "transform"),
    [
        ("np.log(price)", lambda price, old: np.log(price)),
        ("I(price / 1000)", lambda price, old: price / 1000),
        ("standardize(price)", lambda price, old: (price - old.price.mean()) / old.price.std(ddof=0)),
    ],
)
def test_a_transformed_response_is_scored_on_the_models_scale(left, transform, old, new):
    old.loc[3, "a"] = np.nan
    results = smf.ols(f"{left} ~ a + b", old).fit()
    own = scores(results.model.endog, results.predict(), results)
    assert (left in str(own), "price" in searched(results)) == (True, False)
    actual, bare = transform(new.price, old), new[["a", "b"]]
    for rows in ((new, "price"), (new, actual), (bare, new.price.to_numpy()), (bare, actual)):
        scores(actual, results.predict(new), results, *rows)


def test_a_baseline_in_the_raw_unit_is_refused_beside_logarithms(table):
    results = smf.ols("np.log(y_true) ~ age + load", table).fit()
    assert regdiag.diagnose_model(results, table, "y_true", baseline=np.log(table.y_pred)).comparison.paired
    with pytest.raises(regdiag.InputError, match="not on the scale of"):
        regdiag.diagnose_model(results, table, "y_true", baseline="y_pred", gates="rmse <= baseline")


def test_small_counts_are_told_from_their_logarithms(old, new):
    results = smf.ols("np.log1p(n) ~ a + b", old).fit()
    for actual in (new.n, np.log1p(new.n)):
        scores(np.log1p(new.n), results.predict(new), results, new[["a", "b"]], actual)


def test_training_rows_are_put_on_the_models_scale_too(old, new):
    results = smf.ols("np.log(price) ~ a + b", old).fit()
    for train in (old, old.price):
        assert regdiag.diagnose_model(results, new, "price", train=train).checks["target_shift"].verdict == "pass"


def test_a_quoted_response_is_not_its_own_feature(old, new):
    old, new = (rows.rename(columns={"y": "net sales"}) for rows in (old, new))
    results = smf.ols('Q("net sales") ~ a', old).fit()
    scores(old["net sales"], results.predict(), results)
    assert "net sales" not in searched(results)
    scores(new["net sales"], results.predict(new), results, new, "net sales")


@pytest.mark.parametrize("left", ["I(y - y.mean())", "I(y + 0.01)"])
def test_actuals_whose_scale_cannot_be_told_are_refused(left, old, new):
    with pytest.raises(regdiag.InputError, match="cannot be put on that scale"):
        regdiag.diagnose_model(smf.ols(f"{left} ~ a + b", old).fit(), new[["a", "b"]], new.y)


def test_successes_and_failures_are_scored_as_a_share(old, new):
    results, share = smf.glm("s + f ~ a + b", old, family=BINOMIAL).fit(), new.s / (new.s + new.f)
    scores(old.s / (old.s + old.f), results.predict(), results, trials=old.s + old.f)
    assert not {"s", "f"} & {*searched(results)}
    bare = new[["a", "b"]]
    for *rows, trials in ((new, "s", new.s + new.f), (bare, new[["s", "f"]], new.s + new.f), (bare, share, 1)):
        scores(share, results.predict(new), results, *rows, trials=trials)
    for model in (results, sm.GLM(old[["s", "f"]], old[["a", "b"]], family=BINOMIAL).fit()):
        with pytest.raises(regdiag.InputError, match=r"scale|share"):
            regdiag.diagnose_model(model, bare, new.s)


@pytest.mark.parametrize(
    ("left", "column"), [("won", "won"), ("word", "word"), ("C(hit)", "hit"), ("I(hit > 0)", "won")]
)
def test_a_boolean_or_categorical_response_is_the_chance_of_its_first_level(left, column, old, new):
    old, new = (rows.assign(word=np.where(rows.won, "yes", "no")) for rows in (old, new))
    results = smf.glm(f"{left} ~ a + b", old, family=BINOMIAL).fit()
    scores(~old.won, results.predict(), results)
    for rows in ((new, column), (new[["a", "b"]], new[column].to_numpy())):
        scores(~new.won, results.predict(new), results, *rows)


def test_a_logit_takes_booleans_for_its_ones(old, new):
    results = sm.Logit(old.won, old[["a", "b"]]).fit(disp=0)
    scores(new.won, results.predict(new[["a", "b"]]), results, new, "won")


def test_other_classes_are_refused_with_the_way_out(old):
    class Mine(sm.OLS):
        pass

    terms = old[["a", "b"]]
    others = [
        Mine(old.y, terms).fit(),
        sm.MNLogit(old.s % 3, terms).fit(disp=0),
        OrderedModel(old.s % 3, terms).fit(disp=0, maxiter=5),
        sm.PHReg(old.days, terms).fit(),
        sm.tsa.VAR(terms).fit(1),
        sm.OLS(old.y, terms).fit().get_influence(),
    ]
    for results in others:
        for rows in ((), (terms, old.y)):
            with pytest.raises(regdiag.InputError, match=r"is not among.*pass the predictions"):
                regdiag.diagnose_model(results, *rows)
