import numpy as np
import pandas as pd
import pytest

import regdiag

MEASURES = ["y_true", "y_pred"]


@pytest.fixture
def rows(table):
    return table[:120][["region", *MEASURES]].sort_values("region").assign(shop=np.resize([*"abcd"], 120))


def summed(rows, how="sum", **labels):
    return pd.DataFrame([{**rows[MEASURES].agg(how).round(1), **labels}])


def assert_only_the_rows_are_scored(whole, rows, tmp_path):
    whole.to_csv(path := tmp_path / "a.csv", index=False)
    for report in map(regdiag.diagnose, (whole, path)):
        assert report.record.data.set_aside == {"totals": len(whole) - len(rows)}
        assert report.metrics["rmse"].value == pytest.approx(
            np.sqrt(np.mean((rows.y_true - rows.y_pred) ** 2)), rel=1e-5
        )


@pytest.mark.parametrize("place", [0, 57, 120])
@pytest.mark.parametrize("label", ["Total", "Yhteensä", "North", None])
@pytest.mark.parametrize("centre", [0, 50])
def test_a_total_is_known_by_its_values_wherever_it_stands(place, label, centre, rows, tmp_path):
    rows[MEASURES] -= centre
    total = pd.DataFrame([{**rows[MEASURES].sum(), "region": label}])
    assert_only_the_rows_are_scored(pd.concat([rows[:place], total, rows[place:]]), rows, tmp_path)


@pytest.mark.parametrize("grand", [False, True])
@pytest.mark.parametrize(
    ("label", "order"), [("{} total", "shuffled"), ("Subtotal", "shuffled"), ("{} yht.", "below"), ("{}", "above")]
)
def test_subtotals_are_set_aside(label, order, grand, rows, tmp_path):
    parts = [part for name, one in rows.groupby("region") for part in (one, summed(one, region=label.format(name)))]
    whole = pd.concat([*parts, *[summed(rows, region="Total")] * grand])
    whole = {"shuffled": whole.sample(frac=1, random_state=0), "below": whole, "above": whole[::-1]}[order]
    assert_only_the_rows_are_scored(whole, rows, tmp_path)


def test_the_blank_rows_of_a_rollup_are_set_aside_in_any_order(rows, tmp_path):
    rollup = [rows.groupby("region", as_index=False)[MEASURES].sum(), rows[MEASURES].sum().to_frame().T]
    assert_only_the_rows_are_scored(pd.concat([rows, *rollup]).sample(frac=1, random_state=0), rows, tmp_path)


def test_an_average_and_a_total_without_a_prediction_are_set_aside(rows, tmp_path):
    extras = [summed(rows, "mean", region="Average"), summed(rows, region="Total", y_pred=np.nan)]
    assert_only_the_rows_are_scored(pd.concat([rows[:40], *extras, rows[40:]]), rows, tmp_path)


@pytest.mark.parametrize("name", ["All Saints", "Total Wine", "Total", "Mean"])
def test_a_row_that_is_only_called_a_total_is_scored(name, rows, tmp_path):
    rows.assign(shop=[*map(str, range(100, 219)), name]).to_csv(path := tmp_path / "a.csv", index=False)
    assert regdiag.diagnose(path).record.data.rows == 120


def test_a_huge_total_that_does_not_add_up_is_refused(rows):
    with pytest.raises(regdiag.InputError, match=r'looks like a total \("Total", row 61\)'):
        regdiag.diagnose(pd.concat([rows[:60], summed(rows[:80], region="Total"), rows[60:]]))


def test_rows_keep_their_numbers_after_a_total(rows):
    rows.iloc[99, 1] += 50
    report = regdiag.diagnose(pd.concat([summed(rows, region="Total"), rows]))
    assert report.record.residuals.worst[0].id == "row 101"


def test_no_honest_row_is_taken_for_a_total():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        size = int(rng.choice([6, 12, 40, 300]))
        mean = [rng.normal(size=size), rng.pareto(0.8, size), rng.poisson(0.7, size) + 0.0][seed % 3]
        predicted = mean * rng.normal(1, 0.1, size)
        table = pd.DataFrame({"y_true": mean, "y_pred": predicted.round() if seed % 2 and size > 12 else predicted})
        table = table.loc[table.index.repeat(1 + (seed % 5 == 0))]
        table = table.assign(kind=rng.choice([*"abc"], len(table)))
        assert regdiag.diagnose(table, features=[], segments=[]).record.data.set_aside == {}, seed


def test_a_rating_of_average_is_scored_however_near_the_mean_it_lies(rng):
    predicted = rng.normal(1013, 6, 600)
    table = pd.DataFrame({"y_true": predicted + rng.normal(size=600), "y_pred": predicted})
    table.loc[3, "y_true"] = np.nan
    data = regdiag.diagnose(table.assign(rating=np.resize(["Poor", "Fair", "Good", "Average"], 600))).record.data
    assert (data.rows, data.missing_actuals, data.set_aside) == (599, 1, {})


@pytest.mark.parametrize("sets", [[["region"]], [["region"], ["day"]]], ids=["rollup", "cube"])
@pytest.mark.parametrize("day", [np.arange(120) % 40, pd.to_datetime(np.arange(120) % 40, unit="D")])
def test_a_rollup_over_dates_or_numbers_is_set_aside(day, sets, rows, tmp_path):
    rows = rows.drop(columns="shop").assign(day=day)
    sums = [rows.groupby(keys, as_index=False)[MEASURES].sum() for keys in sets]
    whole = pd.concat([rows, *sums, rows[MEASURES].sum().to_frame().T]).sample(frac=1, random_state=0)
    assert_only_the_rows_are_scored(whole, rows, tmp_path)


def test_single_subtotals_averages_and_formulas_not_worked_out_are_set_aside(rows, tmp_path):
    averages = [
        part for name, one in rows.groupby("region") for part in (one, summed(one, "mean", region=f"{name} Average"))
    ]
    for parts in (
        [rows[:70], summed(rows[30:70], region="North Total"), rows[70:]],
        [*averages, summed(rows, "mean", region="Grand Average")],
        [rows, summed(rows, "median", region="All")],
        [rows, summed(rows, region="Total", y_true=0, y_pred=0)],
    ):
        assert_only_the_rows_are_scored(pd.concat(parts), rows, tmp_path)


def test_the_total_of_a_hierarchy_is_scored_only_when_it_is_asked_for(rows, tmp_path):
    rows = rows.assign(step=np.arange(120) % 30)
    total = rows.groupby("step", as_index=False)[MEASURES].sum()
    whole = pd.concat([rows, total.assign(region="Total", y_pred=total.y_pred * 1.03)])
    assert_only_the_rows_are_scored(whole, rows, tmp_path)
    assert regdiag.diagnose(whole, where={"region": "Total"}).record.data.rows == 30
