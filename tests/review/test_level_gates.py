import pickle

import numpy as np
import pytest
from pytest import approx

import regdiag
from tests.tables import sound_table


def each(rule, column="store", **options):
    return [{"rule": rule, "each": column, **options}]


def failing(report):
    return [label for label, level in report.gates[0].levels.items() if level.passed is False]


def stores(rng, count, rows_each=40):
    table = sound_table(rng, count * rows_each).drop(columns=["region", "load"])
    return table.assign(store=np.resize(np.arange(1, count + 1), len(table)))


@pytest.mark.parametrize(
    ("spell", "label"), [(lambda k: k, "7"), (lambda k: k / 4, "1.75"), (lambda k: k.astype("category"), "7")]
)
def test_codes_are_never_binned(spell, label, rng):
    table = stores(rng, 60)
    table = table.assign(y_pred=table.y_pred + 4 * (table.store == 7), store=spell(table.store))
    report = regdiag.diagnose(table, gates=each("mae <= 3"))
    assert (report.passed, failing(report), len(report.segments["store"])) == (False, [label], 60)


@pytest.mark.parametrize("column", ["store", "store:kind"])
def test_a_level_with_no_predictions_fails_and_one_with_few_is_still_judged(column, rng):
    table = stores(rng, 5).assign(kind="a")
    table["y_pred"] = (table.y_pred + 9 * (table.store == 3)).mask(
        (table.store == 2) | (table.store == 3) & (table.index > 50)
    )
    report = regdiag.diagnose(table, gates=[*each("mae <= 3", column), "missing_predictions <= 99"])
    assert [label[0] for label in failing(report)] == ["2", "3"]
    assert "There are no predictions for 2" in report.gates[0].why


def test_confidential_levels_are_judged_apart_and_small_ones_stay_unnamed(rng):
    table = stores(rng, 4).assign(store=np.repeat(["Tiny", "Small", "Big", "Bigger"], [5, 35, 50, 70]))

    def judged(wrong, shift, **options):
        shifted = table.assign(y_pred=table.y_pred + shift * (table.store == wrong))
        return regdiag.diagnose(shifted, gates=each("mae <= 3", **options), confidential=True)

    assert judged("Tiny", 50).passed  # Merged with Small, it would fail it.
    report = judged("Tiny", 6, min_rows=1)
    assert (report.passed, report.gates[0].why, report.gates[0].value) == (False, "Fails for 1 small level.", None)
    assert "Tiny" not in report.to_json() + report.to_html()
    # Small's own value, taken from the merged level's, would leave that of five rows.
    assert (failing(report := judged("Small", 5)), report.gates[0].levels["Small"].value) == (["Small"], None)


@pytest.mark.parametrize("metric", ["mae", "abs_error_p90", "within_2", "huber"])
@pytest.mark.parametrize("kind", ["column", "table", "other rows", "report", "saved"])
def test_any_metric_holds_against_any_baseline_in_any_number_of_levels(kind, metric, rng, tmp_path):
    old = stores(rng, 700, 30).assign(store=lambda rows: "s" + rows.store.astype(str))
    gates = each(f"{metric} {'>= baseline * 0.95' if metric == 'within_2' else '<= baseline * 1.05'}")
    baseline = {
        "column": lambda: old.y_pred,
        "table": lambda: old[::-1],
        "other rows": lambda: old.drop(columns="timestamp")[::-1].assign(store=old.store.str.upper()),
        "report": lambda: regdiag.diagnose(old, features=[]),
        "saved": lambda: regdiag.diagnose(old, gates=gates, features=[]).save(tmp_path, formats="json")[0],
    }[kind]()
    new = old.assign(y_pred=old.y_pred + 5 * (old.store == "s678"))
    report = regdiag.diagnose(new, gates=gates, baseline=baseline, features=[])
    assert (report.passed, failing(report), report.gates[0].why[:15]) == (False, ["s678"], "Fails for s678.")
    assert "no value" not in report.gates[0].why


def test_a_level_that_the_baseline_lacks_fails_and_says_so(rng, tmp_path):
    table = stores(rng, 6)
    saved = regdiag.diagnose(table[table.store != 4]).save(tmp_path, formats="json")[0]
    for baseline in (saved, table.y_pred.mask((table.store == 4) & (table.index > 30))):
        report = regdiag.diagnose(table, gates=each("rmse <= baseline * 1.05"), baseline=baseline)
        assert (failing(report), "The baseline has no value for 4." in report.gates[0].why) == (["4"], True)
    unkept = regdiag.diagnose(table, gates=each("wape <= baseline"), baseline=saved).gates[0]
    assert (unkept.passed, "pass its predictions as --baseline" in unkept.why) == (False, True)


def test_measurements_are_cut_where_the_baseline_cut_them(rng, tmp_path):
    old, new, gates = sound_table(rng, 3000), sound_table(rng, 3000), each("mae <= baseline * 1.3", "age")
    first = regdiag.diagnose(old, gates=gates)
    for baseline in (first.save(tmp_path, formats="json")[0], old):
        report = regdiag.diagnose(new.assign(age=new.age + 3), gates=gates, baseline=baseline)
        assert (report.passed, len(report.gates[0].levels)) == (True, 5)


def test_a_report_keeps_its_own_copy_of_the_rows_and_no_pickle_of_it_does(rng):
    table = stores(rng, 5).set_index("timestamp").astype(float)
    mae, baseline = abs(table.y_true - table.y_pred).groupby(table.store).mean(), regdiag.diagnose(table, segments=[])
    table.loc[:, "y_pred"] += 9
    gate = regdiag.diagnose(table, gates=each("mae <= baseline"), baseline=baseline).gates[0]
    assert gate.passed is False
    assert any(gate.limit == approx(value, rel=1e-5) for value in mae)
    assert b"Predictions" not in pickle.dumps(baseline).replace(b"Predictions ", b"")


def test_fractions_that_repeat_as_often_as_the_gate_needs_are_codes(rng):
    table = stores(rng, 100, 18).assign(store=lambda rows: 250 + rows.store / 8)
    table["y_pred"] += 9 * (table.store == 250.5)
    assert failing(regdiag.diagnose(table, gates=each("mae <= 4", min_rows=10))) == ["250.5"]
    assert "Judged in ranges" in regdiag.diagnose(table, gates=each("mae <= 4")).gates[0].why


def test_a_gate_that_skips_nearly_all_rows_fails(rng):
    table = stores(rng, 30, 20).assign(store=lambda rows: rows.store.clip(lower=3))
    gate = regdiag.diagnose(table, gates=each("mae <= 9")).gates[0]
    assert (gate.passed, gate.why.startswith("It cannot be judged: few rows")) == (False, True)


def test_a_level_left_out_of_the_baselines_test_set_fails(rng):
    table = stores(rng, 6)
    gate = regdiag.diagnose(table[table.store != 4], gates=each("mae <= baseline"), baseline=table).gates[0]
    assert (gate.passed, gate.why) == (False, "The baseline has 1 level that this table lacks.")


def test_a_saved_confidential_report_serves_a_level_that_it_merges_without_giving_its_value(rng, tmp_path):
    table = stores(rng, 4).assign(store=np.repeat(["Tiny", "Small", "Big", "Bigger"], [1, 39, 50, 70]))
    settings = {"gates": each("mae <= baseline * 1.05"), "confidential": True}
    first = regdiag.diagnose(table, **settings)
    kept, exact = first.record.gate_levels["store"], abs(table.y_true - table.y_pred)[1:40].mean()
    assert (kept.labels, 0.96 < kept.values["mae"][2] / exact < 0.9999) == (("Big", "Bigger", "Small"), True)
    saved = first.save(tmp_path, formats="json")[0]
    assert regdiag.diagnose(table, baseline=saved, **settings).passed
    worse = table.assign(y_pred=table.y_pred + (table.y_pred - table.y_true) * 0.06 * (table.store == "Small"))
    assert failing(regdiag.diagnose(worse, baseline=saved, **settings)) == ["Small"]


@pytest.mark.parametrize("metric", ["abs_error_p95", "max_error"])
def test_a_confidential_gate_judges_a_value_that_it_may_not_show(metric, rng):
    table = stores(rng, 5)
    table["y_pred"] += 20 * (table.store == 2)
    report = regdiag.diagnose(table, gates=each(f"{metric} <= 10"), confidential=True)
    assert (failing(report), report.gates[0].value) == (["2"], None)
    assert {level.value for level in report.gates[0].levels.values()} == {None}
