"""A correction is data: saved with its hypothesis, it delivers on other rows what was promised."""

import json
from dataclasses import replace

import numpy as np
import pytest

from regdiag.causes import find_causes, thresholds
from regdiag.causes.corrections import corrected
from regdiag.record.json_text import as_dict
from regdiag.record.schema import Correction
from tests.causes.tables import (
    EFFECTS,
    broken,
    category,
    first,
    inside,
    kinds,
    progress,
    sound,
    with_effect,
    with_predictions,
)


def removed(hypotheses, rows):
    """The share of these rows' error that the corrections remove, once they have been through JSON."""
    saved = [Correction.model_validate(json.loads(json.dumps(as_dict(one.correction)))) for one in hypotheses]
    change = sum(corrected(replace(rows, actual=np.zeros(len(rows))), one) - rows.predicted for one in saved)
    return 1 - np.sum((rows.residual - change) ** 2) / np.sum(rows.residual**2)


@pytest.mark.parametrize("name", EFFECTS)
@pytest.mark.parametrize("size", [18_000, 30_000])
def test_a_correction_delivers_its_share_on_fresh_rows(name, size):
    found = first(broken(name, 0, size))
    assert removed([found], broken(name, 1, size)) == pytest.approx(found.share, abs=0.03)


@pytest.mark.parametrize("change", [np.log, np.log1p, np.log10, np.sqrt, lambda y: y / 1000, lambda y: (y - 47.5) / 3])
def test_a_wrong_scale_is_undone(change):
    rows, fresh = sound(0), sound(1)
    correction = first(with_predictions(rows, change(rows.predicted))).correction
    assert corrected(with_predictions(fresh, change(fresh.predicted)), correction) == pytest.approx(
        fresh.predicted, rel=0.03
    )


def test_corrections_add_up_and_leave_unknown_levels_and_gaps_alone():
    rows, fresh = (
        with_effect(broken("curve", seed, 6000), 1.5 * inside(sound(seed, 6000), "region", "West")) for seed in (0, 1)
    )
    found = find_causes(rows).hypotheses
    assert removed(found, fresh) == pytest.approx(sum(one.share for one in found), abs=0.03)
    strange = replace(fresh, categories={"region": category(["Moon"] * 6000)}, numbers={"age": np.full(6000, np.nan)})
    by_kind = {one.kind: corrected(strange, one.correction) - fresh.predicted for one in found}
    assert not by_kind["segment_bias"].any()
    assert np.isfinite(by_kind["missed_feature"]).all()


def test_a_correction_that_needs_withheld_or_too_many_labels_is_not_saved(monkeypatch):
    rows = broken("category")
    assert find_causes(rows, withheld=["region"]).hypotheses[0].correction is None
    monkeypatch.setattr(thresholds, "MOST_SAVED_LEVELS", 4)
    assert first(rows).correction is None


def test_a_jump_that_the_fit_has_centred_is_one_cause():
    rows = sound()
    assert kinds(with_effect(rows, (progress(rows) >= 0.5) - 0.5)) == ["level_shift"]
