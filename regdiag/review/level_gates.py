"""A gate that must hold in every level of a segment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from regdiag import words
from regdiag.catalog import kind_of
from regdiag.data.rows import SMALLEST_GROUP, Predictions
from regdiag.data.test_set import Dataset
from regdiag.metrics.levels import metric_by_level
from regdiag.metrics.terms import Terms
from regdiag.record.schema import GateLevels, LevelResult, Record, significant
from regdiag.rules import MetricRule
from regdiag.settings import LEVEL_METRICS, GateSetting
from regdiag.stats.numeric import Floats, Mask

# In the order of listing.
State = Literal["fails", "unpredicted", "unmatched", "undefined", "skipped", "holds"]
PASSED: dict[State, bool | None] = {
    **dict.fromkeys(("fails", "unpredicted", "unmatched", "undefined"), False),
    "skipped": None,
    "holds": True,
}
# A saved report keeps the largest so many levels of a segment, and so stays small enough to open.
MOST_KEPT = 100_000
# Steps of this size blur what one row adds to a level, and an unchanged model still passes a limit of 5%.
BLUR = 1.04
# A gate that skips more of the rows than this has judged nothing.
MOST_SKIPPED = 0.8


class Outcome(NamedTuple):
    label: str
    rows: int
    value: float
    limit: float
    state: State
    is_private: bool


@dataclass(frozen=True)
class GatedSegment:
    """The levels that a gate must hold in."""

    name: str
    dataset: Dataset
    terms: Terms

    @property
    def labels(self) -> tuple[str, ...]:
        return self.dataset.rows.gated[self.name].labels

    @property
    def _edges(self) -> dict[str, tuple[float, ...]]:
        return {name: cuts for name, cuts in self.dataset.edges.items() if name in (self.name, *self.name.split(":"))}

    def values(self, metric: str) -> Floats:
        return metric_by_level(metric, self.terms, self.dataset.rows.gated[self.name])

    def is_private(self) -> Mask:
        """The levels that a confidential report merges. Their values, with the merged one, would give rows away."""
        rows = self.dataset.rows
        shown = set(rows.segments[self.name].labels)
        return np.array([rows.confidential and label not in shown for label in self.labels])

    def kept(self, metrics: Sequence[str]) -> GateLevels:
        """What the same gates will need when this version is their baseline."""
        counts, is_private = self.dataset.rows.gated[self.name].counts, self.is_private()
        counts = np.where(is_private & (counts < SMALLEST_GROUP), 0, counts)
        values = {key: self.values(key) for key in metrics}
        values = {key: np.where(is_private, _blurred(key, exact), exact) for key, exact in values.items()}
        codes = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_KEPT)])
        return GateLevels(
            edges=self._edges,
            labels=tuple(self.labels[code] for code in codes),
            values={key: tuple(map(_known, values[key][codes].tolist())) for key in metrics},
        )

    def judge(
        self, gate: GateSetting, rule: MetricRule, values: Floats, baselines: Floats, most: int
    ) -> dict[str, Any]:
        """The gate's fields. Its value and limit are those of the level that is furthest from passing."""
        scored = self.dataset.rows.gated[self.name].counts
        # Rows without a prediction count, or leaving them out could make a level too small to judge.
        rows = scored + self.dataset.unpredicted[self.name]
        outcomes, private = [], self.is_private()
        if self.dataset.rows.confidential and not gate.is_relative and (withheld := np.isnan(values)).any():
            # A quantile that rests on too few rows to be shown is judged all the same.
            openly = replace(self, terms=Terms(replace(self.terms.rows, confidential=False), self.terms.settings))
            values, private = np.where(withheld, openly.values(rule.metric), values), private | withheld
        for code, (label, is_private) in enumerate(zip(self.labels, private, strict=True)):
            value, limit = significant(values[code]), significant(rule.limit(baselines[code]))
            states: dict[State, bool] = {
                "unpredicted": scored[code] == 0,
                "skipped": rows[code] < gate.min_rows,
                "unmatched": math.isnan(limit),
                "undefined": math.isnan(value),
                "holds": rule.holds(value, limit),
                "fails": True,
            }
            state = next(state for state, applies in states.items() if applies)
            outcomes.append(Outcome(label, int(rows[code]), value, limit, state, is_private))
        ranked = sorted(outcomes, key=lambda one: (list(PASSED).index(one.state), _slack(rule, one)))
        worst = next((one for one in ranked if one.state in ("fails", "holds")), None)
        listed = {one.label for one in ranked[:most] if _may_be_named(one)}
        skipped = sum(one.rows for one in outcomes if one.state == "skipped") / rows.sum()
        remarks = [
            f"It cannot be judged: {'no level has' if skipped == 1 else 'few rows are in levels of'} {gate.min_rows}"
            " rows. Lower min_rows, or group the values."
            if skipped > MOST_SKIPPED
            else "",
            "" if skipped == 1 else _why(ranked, gate.min_rows),
            "Judged in ranges, as the values hardly repeat." if self._edges else "",
        ]
        return {
            "value": worst.value if worst and not worst.is_private else None,
            "limit": worst.limit if worst and not (worst.is_private and gate.is_relative) else None,
            "passed": bool(skipped <= MOST_SKIPPED) and all(PASSED[one.state] is not False for one in outcomes),
            "why": " ".join(filter(None, remarks)) or None,
            "levels": {
                one.label: LevelResult(value=None if one.is_private else _known(one.value), passed=PASSED[one.state])
                for one in outcomes
                if one.label in listed
            },
        }


def levels_in_record(record: Record, segment: str, metric: str) -> dict[str, float | None]:
    """What a saved report kept for this gate, or else what its table of the segment shows."""
    if (kept := record.gate_levels.get(segment)) and metric in kept.values:
        return dict(zip(kept.labels, kept.values[metric], strict=True))
    levels = record.segments.get(segment, {}) if metric in (*LEVEL_METRICS, "abs_bias", "mse") else {}
    if metric in LEVEL_METRICS:
        return {label: getattr(level, metric) for label, level in levels.items()}
    return {label: abs(level.bias) if metric == "abs_bias" else level.rmse**2 for label, level in levels.items()}


def levels_in_rows(rows: Predictions, terms: Terms, segment: str, metric: str) -> dict[str, float | None]:
    columns = {**rows.segments, **rows.gated}
    if not (found := words.counterparts([segment], columns)):
        return {}
    category = columns[found[segment]]
    values = metric_by_level(metric, Terms(rows, terms.settings), category)
    return dict(zip(category.labels, map(_known, values.tolist()), strict=True))


def _blurred(metric: str, values: Floats) -> Floats:
    """Errors rounded down, so that the next version cannot pass by the rounding. Other figures cannot be blurred so."""
    if kind_of(metric).better != "lower" or metric == "abs_bias":
        return np.full(len(values), np.nan)
    with np.errstate(divide="ignore"):
        return np.asarray(BLUR ** np.floor(np.log(values) / np.log(BLUR)))


def _known(value: float) -> float | None:
    return None if math.isnan(value) else significant(value)


def _slack(rule: MetricRule, one: Outcome) -> float:
    return rule.slack(one.value, one.limit) if one.state in ("fails", "holds") else 0


def _may_be_named(one: Outcome) -> bool:
    return not one.is_private or one.rows >= SMALLEST_GROUP


def _why(outcomes: Sequence[Outcome], min_rows: int) -> str | None:
    sentences: dict[State, str] = {
        "fails": "Fails for {levels}.",
        "unpredicted": "There are no predictions for {levels}.",
        "unmatched": "The baseline has no value for {levels}.",
        "undefined": "It is undefined for {levels}.",
        "skipped": f"Skipped, with under {min_rows} rows each and {{share}} of all: {{levels}}.",
    }
    said = []
    for state, sentence in sentences.items():
        if found := [one for one in outcomes if one.state == state]:
            names = [words.shorten(one.label, 30) for one in found if _may_be_named(one)]
            names += [words.count(len(found) - len(names), "small level")] if len(names) < len(found) else []
            share = sum(one.rows for one in found) / sum(one.rows for one in outcomes)
            said.append(sentence.format(levels=words.listing(names, most=4), share=words.percent(share)))
    return " ".join(said) or None
