"""One score for two versions. It adds relative changes, because raw values have different units."""

import math
from collections.abc import Mapping
from typing import Literal

from regdiag import words
from regdiag.catalog import kind_of
from regdiag.record.schema import Change, Scorecard, ScorePart
from regdiag.review.changes import old_and_new


def scorecard(metrics: Mapping[str, Change], weights: Mapping[str, float], baseline: str) -> Scorecard:
    total = sum(weights.values())
    gains = {key: _gain(key, metrics.get(key)) for key in weights}
    parts = {
        key: ScorePart(weight=weights[key] / total, gain=gain, part=gain and gain * weights[key] / total)
        for key, gain in gains.items()
    }
    if unknown := [kind_of(key).label for key, gain in gains.items() if gain is None]:
        summary = f"The scorecard names no winner, because {words.listing(unknown)} cannot be compared."
        return Scorecard(winner="undecided", score=None, parts=parts, summary=summary)
    score = sum(part.part or 0 for part in parts.values())
    winner: Literal["new", "old", "tie"] = "new" if score > 0 else "old" if score < 0 else "tie"
    summary = f"The scorecard favours {'this version' if score > 0 else baseline} by {words.percent(abs(score))}"
    if all(metrics[key].verdict == "same" for key in weights):
        summary += ", though none of its metrics moved by more than noise"
    return Scorecard(
        winner=winner, score=score, parts=parts, summary=f"{summary}." if score else "The scorecard is a tie."
    )


def _gain(key: str, change: Change | None) -> float | None:
    if change is None or not (both := old_and_new(change)):
        return None
    old, new = both
    gain = new - old if kind_of(key).better == "higher" else abs(old) - abs(new)
    # A bias near zero is all noise, and any change in it is many times its size.
    if "bias" in key and change.verdict == "same":
        return 0.0
    # From a baseline near zero the ratio has no bound, and would drown the other metrics.
    return max(min(gain / abs(old), 1), -1) if old else math.copysign(bool(gain), gain)
