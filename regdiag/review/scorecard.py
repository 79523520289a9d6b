"""One score for two versions. It adds relative changes, because raw values have different units."""

import math
from collections.abc import Mapping
from typing import Literal

from regdiag import words
from regdiag.record.schema import Change, Metric, Scorecard, ScorePart
from regdiag.review.changes import old_and_new


def scorecard(
    changes: Mapping[str, Change], weights: Mapping[str, float], metrics: Mapping[str, Metric], baseline: str
) -> Scorecard:
    total = sum(weights.values())
    gains = {key: _gain(key, changes[key], metrics[key]) if key in changes else None for key in weights}
    shares = {key: weight / total for key, weight in weights.items()}
    parts = {key: ScorePart(weight=shares[key], gain=one, part=one and one * shares[key]) for key, one in gains.items()}
    if unknown := [metrics[key].label for key, gain in gains.items() if gain is None]:
        summary = f"The scorecard names no winner, because {words.listing(unknown)} cannot be compared."
        return Scorecard(winner="undecided", score=None, parts=parts, summary=summary)
    score = sum(part.part or 0 for part in parts.values())
    winner: Literal["new", "old", "tie"] = "new" if score > 0 else "old" if score < 0 else "tie"
    summary = f"The scorecard favours {'this version' if score > 0 else baseline} by {words.percent(abs(score))}"
    if all(changes[key].verdict == "same" for key in weights):
        summary += ", though none of its metrics moved by more than noise"
    summary = f"{summary}." if score else "The scorecard is a tie."
    return Scorecard(winner=winner, score=score, parts=parts, summary=summary)


def _gain(key: str, change: Change, metric: Metric) -> float | None:
    if not (both := old_and_new(change)):
        return None
    old, new = both
    gain = metric.shortfall(old) - metric.shortfall(new)
    # A bias near zero is all noise, and any change in it is many times its size.
    if (metric.better in ("zero", "ideal") or key == "abs_bias") and change.verdict == "same":
        return 0.0
    # From a baseline near zero the ratio has no bound, and would drown the other metrics.
    return max(min(gain / abs(old), 1), -1) if old else math.copysign(bool(gain), gain)
