import numpy as np
import pytest

import regdiag


def marked(table, labels, name="part"):
    return table.assign(**{name: np.repeat(labels, len(table) // len(labels))})


@pytest.mark.parametrize(
    "labels",
    [
        ["train", "test_2024"],
        ["train", "validation", "OOT test"],
        ["Development", "Validation", "Out-of-time"],
        ["calibration", "train", "test"],
        ["train", "valid"],
    ],
)
def test_the_last_stage_is_scored_in_any_order(labels, table):
    for rows in (marked(table, labels), marked(table, labels)[::-1]):
        report = regdiag.diagnose(rows)
        assert (report.record.data.rows, list(report.record.splits)[-1]) == (600 // len(labels), labels[-1])


@pytest.mark.parametrize(
    "labels", [["prod", "dev", "test"], ["Sales", "Training", "Testing"], ["train", "bus"], ["test", "control"]]
)
def test_ordinary_words_are_no_split(labels, table):
    assert regdiag.diagnose(marked(table, labels)).record.data.rows == 600


@pytest.mark.parametrize("labels", [["train", "test1", "test2"], ["train", "2024"]])
def test_it_never_guesses_between_parts(labels, table):
    with pytest.raises(regdiag.InputError, match="could each be the rows to score"):
        regdiag.diagnose(marked(table, labels), split="part")


def test_a_feature_called_y_is_not_the_training_target(table):
    table = table.rename(columns={"y_true": "price", "load": "y"})
    report = regdiag.diagnose(table[["y"]], actual=table.price, predicted=table.y_pred, train=table)
    assert report.metrics["out_of_sample_r2"].value == report.metrics["r2"].value


def test_filters_and_weights_reach_the_training_rows(table):
    table = table.assign(y_true=table.y_true + 99 * (table.region == "East"), w=table.y_true**4)
    report = regdiag.diagnose(table, where="region=North", weight="w", train=table)
    assert report.checks["target_shift"].size == 0
    assert report.metrics["out_of_sample_r2"].value == report.metrics["r2"].value
