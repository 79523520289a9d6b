"""Several models in one table."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import regdiag
from regdiag.cli import main
from tests.backtests import backtest


@pytest.fixture(scope="module")
def models():
    """Near is best up to two steps ahead and Far beyond, in all but the largest series."""
    table, train = backtest(series=21, windows=8)
    miss, is_near = table["Naive"] - table["y"], table["ds"] - table["cutoff"] <= "2D"
    table["Near"] = table["y"] + miss * np.where(is_near, 0.3, 0.7)
    table["Far"] = table["y"] + miss * np.where(is_near, 0.6, 0.3) * np.where(table["unique_id"] % 3 == 2, 1.8, 1)
    return table, train


def test_models_are_ranked_by_the_scaled_error_if_there_is_a_history(models):
    table, train = models
    board = regdiag.compare(table, train=train, gates=["mase <= 1.4"])
    found = board.to_dict()
    assert (found["ranked_by"], [one["name"] for one in found["models"]]) == ("mase", ["Far", "Near", "Naive"])
    assert [(one.rank, one.passed) for one in board.models] == [(1, True), (2, True), (3, False)]
    assert [one.wins for one in board.models] == pytest.approx([200 / 3, 100 / 3, 0], abs=1e-3)
    assert [lead["best"] for lead in found["leaders"]["horizon"].values()] == ["Near"] * 2 + ["Far"] * 3
    alone = regdiag.diagnose(table, predicted="Near", train=train).metrics["mase"]
    assert board.reports["Near"].metrics["mase"] == alone == board.models[1].metrics["mase"]
    assert regdiag.compare(table).to_dict()["ranked_by"] == "rmse"


def test_only_the_rows_that_all_predict_count():
    rng = np.random.default_rng(0)
    actual, is_hard = rng.normal(size=500), np.arange(500) < 100
    steady = actual + rng.normal(0, np.where(is_hard, 5, 0.5))
    evasive = np.where(is_hard, np.nan, actual + rng.normal(0, 1, 500))
    board = regdiag.compare(actual=actual, predicted={"evasive": evasive, "steady": steady}, gates=["rmse <= 9"])
    assert [(one.name, one.tied_with_best, one.passed, one.missing_predictions) for one in board.models] == [
        ("steady", True, True, 0),
        ("evasive", False, False, 100),
    ]
    assert "100 rows that some model does not predict" in board.to_markdown()


def test_among_equally_good_models_one_is_seldom_called_worse():
    def any_worse(rng):
        actual = rng.normal(size=150)
        board = regdiag.compare(actual=actual, predicted={name: actual + rng.normal(size=150) for name in "abcdef"})
        return not all(one.tied_with_best for one in board.models)

    assert sum(any_worse(np.random.default_rng(seed)) for seed in range(60)) <= 5


@pytest.mark.parametrize(
    ("claim", "key", "best"), [({"quantile": 0.9}, "pinball", "high"), ({"family": "poisson"}, "deviance", "mean")]
)
def test_a_claim_decides_the_ranking(claim, key, best):
    rng = np.random.default_rng(0)
    mean = rng.uniform(5, 50, 2000)
    table = pd.DataFrame({"y": rng.poisson(mean), "mean": mean, "high": mean + 1.28 * np.sqrt(mean)})
    board = regdiag.compare(table, predicted=["high", "mean"], **claim)
    assert (board.record.ranked_by, board.models[0].name) == (key, best)


def test_the_command_writes_four_formats_and_keeps_saved_verdicts(models, tmp_path, capsys):
    models[0].rename(columns={"Near": "<b>Near|"}).to_parquet(path := tmp_path / "cv.parquet")
    command = ["compare", str(path), "--out", str(tmp_path), "--predicted", "<b>Near|", "--predicted", "Naive"]
    assert main([*command, "--gate", "wape <= 0.01"]) == 1
    saved = {kind: (tmp_path / f"cv-leaderboard.{kind}").read_bytes() for kind in ("pdf", "html", "md", "json")}
    assert [one["name"] for one in json.loads(saved["json"])["models"]] == ["<b>Near|", "Naive"]
    assert "No model passes the gates" in PdfReader(io.BytesIO(saved["pdf"])).pages[0].extract_text()
    assert b"<b>Near" not in saved["html"] + saved["md"].replace(rb"\<", b"")
    assert main([*command, "--format", "json"]) == 2
    assert "--force" in capsys.readouterr().err


def test_a_report_on_several_predictions_offers_both_ways_on(models, capsys):
    with pytest.raises(regdiag.InputError, match="--predicted, or rank them all with regdiag compare"):
        regdiag.diagnose(models[0])
    with pytest.raises(SystemExit):
        main(["report", "cv.csv", "--predicted", "Near", "--predicted", "Far"])
    assert "regdiag compare" in capsys.readouterr().err


def test_a_model_that_predicted_nothing_is_named(models):
    assert 'they hold no value: "AutoARIMA"' in str(regdiag.compare(models[0].assign(AutoARIMA=np.nan)))


@pytest.mark.parametrize("column", ["y", "Naive", "Far"])
@pytest.mark.parametrize(("decimal", "cell"), [(".", "about 51"), (",", "about 51"), (".", "51,5"), (".", "51%")])
def test_a_mistyped_cell_is_named_and_hides_no_model(models, tmp_path, column, decimal, cell):
    table = models[0].astype({column: str})
    table[column] = table[column].str.replace(".", decimal)
    table.loc[table.index[3], column] = cell
    table.to_csv(path := tmp_path / "cv.csv", sep=";", decimal=decimal, index=False)
    with pytest.raises(regdiag.InputError, match=f'Column "{column}" of cv.csv'):
        regdiag.compare(path)


def test_a_table_without_rows_is_called_that(models):
    with pytest.raises(regdiag.InputError, match="a header but no rows"):
        regdiag.compare(models[0][:0])
