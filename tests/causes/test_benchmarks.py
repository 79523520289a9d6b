"""A short seeded run of each benchmark of causes, held to the goals. docs/root-causes.md has the full runs."""

import importlib

import numpy as np
import pytest

from tests.tables import ROOT


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests/benchmarks")
    return importlib.import_module


@pytest.mark.parametrize(("hard", "first"), [(False, 0.98), (True, 0.96)])
def test_planted_faults_come_first_and_sound_models_are_left_alone(hard, first, script):
    rates = script("planted_faults").score(seed=11, per_kind=3, hard=hard)
    assert rates["top1"] >= first
    assert rates["no_extras"] >= 0.95
    assert rates["both_in_top3"] >= 0.9
    assert rates["false_alarm"] <= 0.03


def test_pipeline_bugs_in_real_models_come_first(script):
    rates = script("broken_pipelines").score(seed=11)
    assert rates["top1"] >= 0.9
    assert rates["top3"] >= 0.97


def test_models_are_judged_by_what_they_claim(script):
    claims = script("claims")
    cases = [(model, fault) for model in claims.MODELS for fault in claims.FAULTS]
    right = [claims.is_right(*case, np.random.default_rng(number)) for number, case in enumerate(cases)]
    assert np.mean(right) >= 0.97


def test_hidden_slices_are_found(script):
    assert script("hidden_slices").score(seed=11, count=30)["f1"] >= 0.97


def test_sound_models_are_seldom_given_a_slice(script):
    slices, worlds = script("hidden_slices"), ["amounts", "counts", "plain"] * 20
    tables = (slices.make_case(one, 0, np.random.default_rng([11, at]), True)[0] for at, one in enumerate(worlds))
    assert np.mean([bool(slices.regdiag_slices(table)) for table in tables]) <= 0.03


def test_look_alikes_are_told_apart(script):
    assert script("look_alikes").score(seed=11, per_case=3) >= 0.95


def test_corrections_recover_what_boosting_does_and_keep_their_promise(script):
    models = script("honest_models")
    rates = models.score(seed=11, tasks=models.OPEN_TASKS[:6])
    assert rates["recovered"] >= 0.85
    assert min(rates["kept"], rates["headroom"]) >= 0.88
    assert rates["harmed"] == 0
