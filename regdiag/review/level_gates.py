"""A gate that must hold in every level of a segment."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from regdiag import words
from regdiag.predictions import Category, Floats
from regdiag.record import LevelResult, significant
from regdiag.rules import MetricRule

State = Literal["fails", "unjudged", "skipped", "holds"]
PASSED: dict[State, bool | None] = {"fails": False, "unjudged": False, "skipped": None, "holds": True}


class Outcome(NamedTuple):
    label: str
    value: float
    limit: float
    state: State


def judge_levels(
    rule: MetricRule, category: Category, values: Floats, baselines: Floats, *, min_rows: int, most_listed: int
) -> dict[str, Any]:
    """The gate's fields. Its value and limit are those of the level that is furthest from passing."""
    outcomes = [
        _outcome(rule, label, significant(value), significant(rule.limit(baseline)), is_small=rows < min_rows)
        for label, rows, value, baseline in zip(category.labels, category.counts, values, baselines, strict=True)
    ]
    side = 1 if "<" in rule.comparison else -1
    judged = [one for one in outcomes if one.state in ("fails", "holds")]
    judged.sort(key=lambda one: side * (one.limit - one.value))
    ranked = sorted(
        [*judged, *(one for one in outcomes if one.state in ("unjudged", "skipped"))],
        key=lambda one: list(PASSED).index(one.state),
    )
    listed = {one.label for one in ranked[:most_listed]}
    is_empty = all(one.state == "skipped" for one in outcomes)
    return {
        "value": judged[0].value if judged else None,
        "limit": judged[0].limit if judged else None,
        "passed": not is_empty and all(PASSED[one.state] is not False for one in outcomes),
        "why": f"It cannot be judged: no level has {min_rows} rows. Lower min_rows."
        if is_empty
        else _why(ranked, min_rows),
        "levels": {
            one.label: LevelResult(value=None if math.isnan(one.value) else one.value, passed=PASSED[one.state])
            for one in outcomes
            if one.label in listed
        },
    }


def _outcome(rule: MetricRule, label: str, value: float, limit: float, *, is_small: bool) -> Outcome:
    if is_small or math.isnan(value) or math.isnan(limit):
        return Outcome(label, value, limit, "skipped" if is_small else "unjudged")
    return Outcome(label, value, limit, "holds" if rule.holds(value, limit) else "fails")


def _why(outcomes: Sequence[Outcome], min_rows: int) -> str | None:
    openings = {
        "fails": "Fails for",
        "unjudged": "Cannot be judged for",
        "skipped": f"Skipped, with under {min_rows} rows:",
    }
    named = {state: [words.shorten(one.label, 30) for one in outcomes if one.state == state] for state in openings}
    return (
        " ".join(f"{openings[state]} {words.listing(labels, most=4)}." for state, labels in named.items() if labels)
        or None
    )
