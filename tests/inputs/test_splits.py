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
        ["Training", "Testing"],
    ],
)
def test_the_last_stage_is_scored_in_any_order(labels, table):
    for rows in (marked(table, labels), marked(table, labels)[::-1]):
        report = regdiag.diagnose(rows)
        assert (report.record.data.rows, list(report.record.splits)[-1]) == (600 // len(labels), labels[-1])


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("part", ["prod", "dev", "test"]),
        ("part", ["Sales", "Training", "Testing"]),
        ("part", ["test", "control"]),
        ("asset", ["bus", "tram", "train", "test track"]),
        ("asset", ["train", "test track"]),
        ("mode", ["bus", "train", "test"]),
        ("department", ["Training", "Testing"]),
        ("environment", ["dev", "test"]),
        ("phase", ["Development", "Testing"]),
        ("group", ["test", "holdout"]),
        ("sample_site", ["training ground", "test pit", "river"]),
        ("ab_split", ["test", "holdout"]),
        ("department", ["Training", "Validation", "Testing"]),
        ("handset", ["valid", "test"]),
    ],
)
def test_ordinary_words_are_no_split(name, labels, table):
    assert regdiag.diagnose(marked(table, labels, name)).record.data.rows == 600


@pytest.mark.parametrize("name", ["split", "scaffold_split", "DataSet", "sample type"])
def test_a_header_that_says_split_allows_other_parts(name, table):
    assert regdiag.diagnose(marked(table, ["gap", "train", "test"], name)).record.data.rows == 200


def test_a_column_that_may_be_a_split_is_pointed_out(table):
    assert 'If "kind" marks training and test rows' in str(
        regdiag.diagnose(marked(table, ["train", "test", "x"], "kind"))
    )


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
