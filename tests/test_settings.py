import pytest

import regdiag
from regdiag import InputError
from regdiag.config import layered, read_config
from regdiag.rules import CheckRule, MetricRule, parse_rule
from regdiag.settings import make_settings


@pytest.mark.parametrize(
    ("rule", "parsed"),
    [
        ("mae <= 3.5", MetricRule("mae", "<=", 3.5)),
        ("R2>=-0.1", MetricRule("r2", ">=", -0.1)),
        ("within_5.0 >= 90%", MetricRule("within_5", ">=", 90, has_percent_sign=True)),
        ("within_15% > 80", MetricRule("within_15%", ">", 80)),
        ("rmse < baseline", MetricRule("rmse", "<", 0, 1)),
        ("rmse <= 1.05 * baseline", MetricRule("rmse", "<=", 0, 1.05)),
        ("r2 >= baseline - 0.01", MetricRule("r2", ">=", -0.01, 1)),
        ("autocorrelation passes", CheckRule("autocorrelation", ("pass",))),
        ("linearity does not fail", CheckRule("linearity", ("pass", "warn"))),
    ],
)
def test_rules_are_parsed(rule, parsed):
    assert parse_rule(rule) == parsed


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"segmnts": ["a"]}, 'no setting "segmnts". Did you mean "segments"'),
        ({"gates": "mea <= 3"}, 'no metric "mea". Did you mean "mae"'),
        ({"gates": "mae = 3"}, "Cannot read the rule"),
        ({"gates": "mae <= 3 + 4"}, "Cannot read the rule"),
        ({"gates": "mae <= print(1)"}, "Cannot read the rule"),
        ({"gates": "mae <= nan"}, "Cannot read the rule"),
        ({"gates": "mae <= 5%"}, "not a percentage"),
        ({"gates": "autocorelation passes"}, 'Did you mean "autocorrelation"'),
        ({"gates": [{"rule": "mae <= 1", "warnonly": True}]}, 'Did you mean "warn_only"'),
        ({"gates": [{"rule": "mae <= 1", "unit": "m"}]}, "above the first"),
        ({"gates": [{"rule": "linearity passes", "each": "region"}]}, "whole table"),
        ({"tolerances": ["-1"]}, "not a tolerance"),
        ({"bounds": [5, 1]}, "lowest value must come first"),
        ({"window": "a month"}, "30D"),
        ({"lower": "a"}, "--coverage"),
        ({"lower": "a", "upper": "b", "coverage": 0.9}, "--coverage"),
        ({"notes": ["ticket"]}, "name=value"),
        ({"scorecard": {"rsme": 1}}, 'Did you mean "rmse"'),
    ],
)
def test_a_mistake_is_named_with_its_way_out(settings, message):
    with pytest.raises(InputError, match=message):
        regdiag.diagnose("no such file.csv", **settings)


def test_a_config_keeps_version_digits_dotted_keys_and_its_own_folder(tmp_path):
    path = tmp_path / "regdiag.toml"
    path.write_text('\ufeffmodel_version = 1.10\ntrain = "t.csv"\n[scorecard]\nwithin_0.25 = 0.5\n', encoding="utf-8")
    settings = make_settings(read_config(path))
    assert (settings.model_version, settings.train) == ("1.10", tmp_path / "t.csv")
    assert settings.scorecard == {"within_0.25": 0.5}


def test_flags_win_but_a_gate_flag_does_not_drop_the_rest_of_the_contract():
    config = {"unit": "kg", "gates": ["mae <= 1", "r2 >= 0.5"], "notes": {"team": "a"}}
    settings = layered(config, {"unit": "g", "gates": ["mae <= 2"], "notes": ["commit=abc"]})
    assert settings.unit == "g"
    assert [gate.rule for gate in settings.gates] == ["r2 >= 0.5", "mae <= 2"]
    assert settings.notes == {"team": "a", "commit": "abc"}
