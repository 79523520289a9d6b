"""A model is judged by what it claims: a family, an exposure, a quantile or an interval."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scoringrules
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lightgbm import LGBMRegressor
from pytest import approx
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor, TweedieRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

import regdiag
from regdiag.causes.corrections import corrected
from regdiag.inputs.names import quantile_in_name
from tests.tables import value


def policies(rng, rows=20_000, in_f=1.0):
    table = pd.DataFrame({"x": rng.normal(size=rows), "area": rng.choice([*"ABCDEF"], rows)})
    table["years"] = rng.uniform(0.1, 1, rows)
    table["y_pred"] = 0.3 * table.years * np.exp(0.4 * table.x)
    return table.assign(y_true=rng.poisson(table.y_pred * np.where(table.area == "F", in_f, 1)))


def fan(rng, rows=4000, levels=(0.1, 0.5, 0.9)):
    """Quantiles of rows whose spread follows z."""
    table = pd.DataFrame(
        {"x": rng.normal(size=rows), "z": rng.uniform(-1, 1, rows), "area": rng.choice([*"ABC"], rows)}
    )
    law = stats.norm(50 + 8 * table.x, 3 * np.exp(0.5 * table.z))
    columns = {name: law.ppf(level) for name, level in zip(("p10", "p50", "p90"), levels, strict=True)}
    return table.assign(y_true=law.rvs(random_state=rng), **columns)


def flagged(report, *verdicts):
    return [key for key, check in report.checks.items() if check.verdict in (verdicts or ("fail",))]


@pytest.mark.parametrize(("family", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2), ("gaussian", 0)])
def test_deviance_and_d2_are_scikit_learns_on_rates(family, power, rng):
    table = policies(rng, 2000).assign(y_true=lambda rows: rows.y_true + (power == 2) * rng.gamma(2, 0.1, 2000))
    report = regdiag.diagnose(table, family=family, exposure="years")
    for rows, found in (
        (table, lambda key: value(report, key)),
        (table[table.area == "B"], report.segments["area"]["B"].model_extra.get),
    ):
        rates, given = (
            (rows.y_true / rows.years, rows.y_pred / rows.years),
            {"sample_weight": rows.years, "power": power},
        )
        assert found("deviance") == approx(metrics.mean_tweedie_deviance(*rates, **given), rel=1e-5)
        assert found("d2") == approx(metrics.d2_tweedie_score(*rates, **given), rel=1e-5)
        assert found("actual_over_expected") == approx(rows.y_true.sum() / rows.y_pred.sum(), rel=1e-5)


def test_the_log_score_is_the_mean_over_rows(rng):
    table = policies(rng, 2000)
    report = regdiag.diagnose(table, family="poisson", exposure="years")
    assert value(report, "log_score") == approx(-stats.poisson.logpmf(table.y_true, table.y_pred).mean(), rel=1e-5)


def test_gini_of_outcomes_follows_from_the_area_under_the_roc_curve(rng):
    table = pd.DataFrame({"y_pred": rng.uniform(0.1, 0.9, 3000).round(1), "area": rng.choice([*"AB"], 3000)})
    table["y_true"], weight = rng.binomial(1, table.y_pred), rng.integers(1, 4, 3000)
    report, inside = regdiag.diagnose(table, family="binomial", weight=weight), table.area == "A"
    for found, rows in ((value(report, "gini"), slice(None)), (report.segments["area"]["A"].gini, inside)):
        area = metrics.roc_auc_score(table.y_true[rows], table.y_pred[rows], sample_weight=weight[rows])
        assert found == approx(2 * area - 1, rel=1e-5)


def test_the_scores_of_quantiles_are_scikit_learns(rng):
    table = fan(rng)
    table.loc[:7, "p10"] = table.p50 + 0.1
    report = regdiag.diagnose(table)
    low, middle, high = (
        metrics.mean_pinball_loss(table.y_true, table[f"p{at}"], alpha=at / 100) for at in (10, 50, 90)
    )
    assert value(report, "pinball") == approx((low + middle + high) / 3, rel=1e-5)
    assert value(report, "interval_score_80") == approx(10 * (low + high), rel=1e-5)
    assert value(report, "coverage_80") == approx(100 * table.y_true.between(table.p10, table.p90).mean())
    assert value(report, "width_80") == approx((table.p90 - table.p10).mean(), rel=1e-5)
    assert (value(report, "crossings"), report.record.loss.metric, flagged(report), report.hypotheses) == (
        8,
        "pinball",
        [],
        (),
    )


def test_scores_are_those_of_scoringrules(rng):
    table, counts = fan(rng, 500), policies(rng, 500)
    actual, low, high = table[["y_true", "p10", "p90"]].to_numpy().T
    winkler = scoringrules.interval_score(actual, low, high, 0.2).mean()
    assert value(regdiag.diagnose(table), "interval_score_80") == approx(winkler, rel=1e-5)
    pinball = scoringrules.quantile_score(actual, high, 0.9).mean()
    assert value(regdiag.diagnose(actual=actual, predicted=high, quantile=0.9), "pinball") == approx(pinball, rel=1e-5)
    surprise = scoringrules.logs_poisson(counts.y_true.to_numpy(), counts.y_pred.to_numpy()).mean()
    assert value(regdiag.diagnose(counts, family="poisson"), "log_score") == approx(surprise, rel=1e-5)


@pytest.mark.parametrize("settings", [{}, {"family": "poisson", "exposure": "years"}])
def test_claims_are_left_alone_when_right_and_named_when_low(settings, rng):
    table = policies(rng)
    sound, low = (regdiag.diagnose(table.assign(y_pred=table.y_pred * factor), **settings) for factor in (1, 0.7))
    assert (flagged(sound), sound.hypotheses) == ([], ())
    assert (flagged(low), [found.kind for found in low.hypotheses]) == (["calibration"], ["bias"])


def test_a_cause_is_a_factor_priced_in_deviance(rng):
    table = policies(rng, in_f=1.5)
    report = regdiag.diagnose(table, family="poisson")
    (found,), there = report.hypotheses, table[table.area == "F"]
    ratio, level = there.y_true.sum() / there.y_pred.sum(), report.segments["area"]["F"]
    assert (found.where, f"{ratio:.2f} times the expected" in found.title) == ("area = F", True)
    assert level.actual_over_expected_low < 1.5 < level.actual_over_expected_high
    fixed = corrected(replace(report._rows, categories=report._rows.segments), found.correction)
    before, after = (metrics.mean_poisson_deviance(table.y_true, one) for one in (table.y_pred, fixed))
    assert (found.share, found.rmse_after) == (approx(1 - after / before, rel=0.1), approx(after, rel=0.002))


def test_listed_p_values_of_right_counts_are_not_small(rng):
    reports = [regdiag.diagnose(policies(rng, 3000), family="poisson", exposure="years") for _ in range(25)]
    tests = pd.DataFrame(
        {key: one.p_value for check in report.checks.values() for key, one in check.tests.items()} for report in reports
    )
    assert (tests.astype(float) < 0.05).mean().max() <= 0.24


def test_dispersion_and_zeros_name_what_a_poisson_fit_misses(rng):
    table = pd.DataFrame({"x": rng.normal(size=3000)})
    table["n"] = rng.poisson(np.exp(1.5 + 0.4 * table.x) * rng.gamma(1, 1, 3000))
    fit = smf.glm("n ~ x", table, family=sm.families.Poisson()).fit()
    poisson = regdiag.diagnose_model(fit)
    assert poisson.checks["dispersion"].size == approx(fit.pearson_chi2 / 3000, rel=1e-4)
    assert poisson.checks["zeros"].size == approx((table.n == 0).sum() / np.exp(-fit.fittedvalues).sum(), rel=1e-4)
    assert ({"dispersion", "zeros"} <= {*flagged(poisson)}, poisson.hypotheses) == (True, ())
    wider = regdiag.diagnose_model(smf.negativebinomial("n ~ x", table).fit(disp=0), baseline=poisson)
    assert (flagged(wider), wider.comparison.metrics["deviance"].verdict) == ([], "not_comparable")
    assert wider.comparison.headline.startswith("Better than") and "Log score" in wider.comparison.headline


def test_the_largest_claim_is_no_data_error_and_an_absurd_one_is(rng):
    table = policies(rng).assign(y_true=lambda rows: rows.y_true * rng.lognormal(-1.1, 1.5, len(rows)))
    assert regdiag.diagnose(table, family="tweedie").hypotheses == ()
    table.loc[5, "y_true"] = 1e6
    assert regdiag.diagnose(table, family="tweedie").hypotheses[0].where == "row 6"


def test_an_impossible_prediction_fails_bounds_and_an_impossible_actual_is_refused(rng):
    table = policies(rng, 500)
    table.loc[3, "y_pred"] = -0.1
    report = regdiag.diagnose(table, family="poisson", gates=["deviance <= 9"])
    assert (report.checks["bounds"].verdict, report.metrics["deviance"].value, report.passed) == ("fail", None, False)
    assert "rules out 1 prediction" in report.to_markdown()
    with pytest.raises(regdiag.InputError, match="must be above 0"):
        regdiag.diagnose(table, family="gamma")
    with pytest.raises(regdiag.InputError, match="must be an exposure"):
        regdiag.diagnose(table.assign(years=table.years - 0.5), exposure="years")


def test_ratings_and_prices_are_not_taken_for_counts(rng):
    mean = rng.uniform(2, 8, 2000)
    for actual in (rng.normal(mean, 0.7).round(), rng.lognormal(mean, 0.3), rng.poisson(100 * mean)):
        assert regdiag.diagnose(actual=actual, predicted=actual.mean() * mean / 5)._rows.claim.recognised is None


def test_one_quantile_is_held_to_its_share(rng):
    right, low = (
        regdiag.diagnose(fan(rng, levels=(0.1, 0.5, at))[["x", "z", "y_true", "p90"]], predicted="p90", quantile=0.9)
        for at in (0.9, 0.8)
    )
    assert (flagged(right, "warn", "fail"), right.hypotheses) == ([], ())
    assert (flagged(low), low.hypotheses[0].kind) == (["calibration"], "bias")
    assert "squared" not in low.hypotheses[0].fix + low.hypotheses[0].gain


def test_a_quantile_of_counts_may_tie_with_its_actuals(rng):
    law = stats.poisson(rng.uniform(0.2, 4, 4000))
    report = regdiag.diagnose(actual=law.rvs(random_state=rng), predicted=law.ppf(0.9), quantile=0.9)
    assert (flagged(report), value(report, "share_below")) == ([], approx(90, abs=0.2))


def test_each_tail_of_an_interval_is_judged(rng):
    check = regdiag.diagnose(fan(rng, levels=(0.195, 0.5, 0.995))).checks["interval_coverage"]
    assert (check.verdict, "lie below it" in check.summary) == ("fail", True)


@pytest.mark.parametrize(
    ("name", "read"),
    [("p10", ("", 0.1)), ("q0.1", ("", 0.1)), ("0.9", ("", 0.9)), ("pred_q05", ("pred", 0.05)), ("P2.5", ("", 0.025)),
     ("ETS-lo-80", ("ETS", 0.1)), ("ETS-hi-95", ("ETS", 0.975)), ("shop10", None), ("p100", None), ("halo-80", None)],
)  # fmt: skip
def test_a_quantile_is_read_from_its_name(name, read):
    assert quantile_in_name(name) == read


def test_columns_are_quantiles_only_if_they_behave_so(rng):
    table = fan(rng, 500).assign(y_pred=lambda rows: rows.p50)
    assert "coverage_80" in regdiag.diagnose(table).metrics
    assert "coverage_80" in regdiag.diagnose(table.rename(columns={"p10": "yhat_lower", "p90": "yhat_upper"})).metrics
    for other in (table.assign(p10=table.p90 + 1), table.rename(columns={"p10": "q1", "p50": "q2", "p90": "q3"})):
        assert "coverage_80" not in regdiag.diagnose(other).metrics
    assert "coverage_80" not in regdiag.diagnose(table, quantile_columns=[]).metrics
    with pytest.raises(regdiag.InputError, match=r"p10.*about 4"):
        regdiag.diagnose(table.assign(p10=[*map(str, table.p10[1:]), "about 4"]))
    for empty in (np.nan, ""):
        assert "p10" in regdiag.diagnose(table.assign(p10=empty)).record.data.ignored


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        (PoissonRegressor(), "a Poisson mean"),
        (make_pipeline(StandardScaler(), TweedieRegressor(power=1.3)), "a Tweedie (power 1.3) mean"),
        (HistGradientBoostingRegressor(loss="poisson", max_iter=5), "a Poisson mean"),
        (HistGradientBoostingRegressor(loss="quantile", quantile=0.8, max_iter=5), "the 80% quantile"),
        (GradientBoostingRegressor(loss="quantile", alpha=0.7, n_estimators=5), "the 70% quantile"),
        (GradientBoostingRegressor(n_estimators=5), None),
        (LGBMRegressor(objective="tweedie", n_estimators=5, verbose=-1), "a Tweedie (power 1.5) mean"),
        (LGBMRegressor(objective="quantile", alpha=0.2, n_estimators=5, verbose=-1), "the 20% quantile"),
        (XGBRegressor(objective="count:poisson", n_estimators=5), "a Poisson mean"),
        (XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.9, n_estimators=5), "the 90% quantile"),
    ],
)
def test_a_fitted_model_states_its_claim(model, claim, rng):
    table = policies(rng, 600)
    fitted = model.fit(table[["x"]], table.y_true)
    assert regdiag.diagnose_model(fitted, table[["x"]], table.y_true).record.loss.claim == claim
    assert regdiag.diagnose_model(fitted, table[["x"]], table.y_true, family="gaussian").record.loss.claim is None


@pytest.mark.parametrize("confidential", [False, True])
@pytest.mark.parametrize("kind", ["family", "quantiles"])
def test_claimed_metrics_are_gated_compared_drawn_and_saved(kind, confidential, rng, folder):
    table, settings, key = (
        (policies(rng, 4000), {"family": "poisson"}, "deviance") if kind == "family" else (fan(rng), {}, "pinball")
    )
    columns = table.columns.intersection(["y_pred", "p10", "p50", "p90"])
    noise = np.exp(rng.normal(0, 0.4, len(table)))
    worse = table.assign(**{name: table[name] * noise for name in columns})
    old = regdiag.load(regdiag.diagnose(worse, segments="area", **settings).save(formats="json")[0])
    gates = [f"{key} <= baseline", {"rule": f"{key} <= baseline", "each": "area"}]
    for baseline in (old, worse):
        report = regdiag.diagnose(table, baseline=baseline, gates=gates, confidential=confidential, **settings)
        assert (report.passed, report.comparison.paired, report.comparison.metrics[key].verdict) == (
            True,
            True,
            "better",
        )
    wanted = {"by_tenth", "lorenz", "counts", "by_level", "double_lift"} if kind == "family" else {"reliability"}
    assert all(report.record.plots[name].title in report.to_html() for name in wanted)


def test_a_median_alone_is_not_compared_with_three_quantiles(rng):
    table = fan(rng).assign(old=lambda rows: rows.p50 + 3)
    report = regdiag.diagnose(table, baseline="old", gates=["pinball <= baseline"])
    assert (report.passed, "MAE fell" in report.comparison.headline) == (False, True)


def test_advice_does_not_work_against_what_is_declared_or_done(rng):
    table = pd.DataFrame({"x": rng.uniform(-2, 2, 2000)})
    table["y"] = np.exp(table.x + 0.3 * table.x**2 + rng.normal(size=2000) * (0.4 + 0.15 * table.x))
    advice = " ".join(found.fix for found in regdiag.diagnose_model(smf.ols("np.log(y) ~ x", table).fit()).hypotheses)
    assert advice and not any(words in advice for words in ("take the log", "Transform the target", "Add x"))
    (high,) = regdiag.diagnose(actual=rng.normal(9 * table.x), predicted=9 * table.x + 0.7, under_cost=3).hypotheses
    assert "may be meant" in high.fix


def solar(rng):
    """Hourly output that is zero at night, and its quantile at any level."""
    time = pd.date_range("2024-01-01", periods=6000, freq="h")
    clear = 100 * np.maximum(np.sin((time.hour.to_numpy() - 6) / 12 * np.pi), 0).round(6)
    return pd.DataFrame({"time": time, "y": clear * rng.beta(4, 2, 6000)}), lambda at: clear * stats.beta.ppf(at, 4, 2)


def test_certain_rows_neither_excuse_nor_accuse_a_quantile(rng):
    table, quantile = solar(rng)
    right, low = (regdiag.diagnose(table.assign(yhat=quantile(at)), quantile=0.9) for at in (0.9, 0.8))
    assert (flagged(right, "warn", "fail"), right.hypotheses) == ([], ())
    assert (flagged(low), value(low, "share_below") < 87) == (["calibration"], True)
    assert flagged(regdiag.diagnose(table.assign(yhat=quantile(0.99)), quantile=0.9)) == ["calibration"]
    fans = (table.assign(p10=quantile(at), p50=quantile(0.5), p90=quantile(1 - at)) for at in (0.1, 0.2))
    right, narrow = map(regdiag.diagnose, fans)
    assert (flagged(right, "warn", "fail"), right.hypotheses, flagged(narrow)) == ([], (), ["interval_coverage"])


def test_exact_quantiles_of_small_counts_are_left_alone(rng):
    law = stats.poisson(rng.lognormal(-1, 1, 9000))
    table = pd.DataFrame({"y": law.rvs(random_state=rng), **{f"p{at}": law.ppf(at / 100) for at in (10, 50, 90)}})
    for report in (regdiag.diagnose(table), regdiag.diagnose(table[["y", "p90"]], predicted="p90", quantile=0.9)):
        assert (flagged(report), report.hypotheses) == ([], ())


@pytest.mark.parametrize("settings", [{"family": "gamma"}, {"quantile": 0.5}])
def test_a_lag_and_lingering_errors_are_found_under_a_claim_only_if_there(settings, rng):
    mean = 1000 * np.exp(rng.normal(0, 0.5, 3000))
    table = pd.DataFrame({"step": np.arange(3000), "y": mean * rng.gamma(200, 1 / 200, 3000), "yhat": mean})
    assert regdiag.diagnose(table, **settings).hypotheses == ()
    assert regdiag.diagnose(table.assign(yhat=np.roll(mean, 2)), **settings).hypotheses[0].at == 2
    slow = np.exp(np.convolve(rng.normal(0, 0.05, 3009), np.ones(10), "valid"))
    assert "autocorrelation" in flagged(regdiag.diagnose(table.assign(y=table.y * slow), **settings))


def test_rates_are_not_divided_by_the_exposure_again(rng):
    table = policies(rng, 3000)
    for name, words in (("y_pred", "seem to be rates"), ("y_true", "already divided")):
        with pytest.raises(regdiag.InputError, match=words):
            regdiag.diagnose(table.assign(**{name: table[name] / table.years}), family="poisson", exposure="years")
    rates = table.assign(y_true=table.y_true / table.years, y_pred=table.y_pred / table.years)
    as_rates, as_totals = (
        regdiag.diagnose(rates, family="poisson", weight="years"),
        regdiag.diagnose(table, family="poisson", exposure="years"),
    )
    assert [value(as_rates, key) for key in ("deviance", "log_score")] == [
        value(as_totals, key) for key in ("deviance", "log_score")
    ]
    change = regdiag.diff(as_totals, regdiag.diagnose(table, family="poisson"))
    assert (change.metrics["deviance"].verdict, change.metrics["log_score"].verdict) == ("not_comparable", "same")


def test_one_impossible_prediction_sways_nothing_else(rng):
    mean = np.exp(rng.normal(7, 0.3, 4000))
    report = regdiag.diagnose(actual=rng.gamma(2, mean / 2), predicted=np.append(-4000, mean[1:]), family="gamma")
    assert flagged(report) == ["bounds"]


def test_rounded_proportions_are_still_counts(rng):
    chance, trials = rng.uniform(0.02, 0.2, 2000), rng.integers(20, 900, 2000)
    report = regdiag.diagnose(
        actual=(rng.binomial(trials, chance) / trials).round(3), predicted=chance, weight=trials, family="binomial"
    )
    assert report.checks["dispersion"].verdict == "pass"
