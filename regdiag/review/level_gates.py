"""A gate that must hold in every level of a segment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from regdiag import words
from regdiag.data.rows import Predictions
from regdiag.metrics.scores import Scores
from regdiag.privacy.disclosure import blurred, is_too_few, private_levels
from regdiag.record.schema import GateLevels, LevelResult, Record, significant
from regdiag.rules import MetricRule
from regdiag.settings import GateSetting
from regdiag.stats.numeric import Floats, Ints

# In the order of listing.
State = Literal["fails", "unpredicted", "unmatched", "undefined", "skipped", "holds"]
PASSED: dict[State, bool | None] = {**dict.fromkeys(get_args(State), False), "skipped": None, "holds": True}
# A saved report keeps the largest so many levels of a segment, and so stays small enough to open.
MOST_KEPT = 100_000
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
    scores: Scores

    @property
    def labels(self) -> tuple[str, ...]:
        return self.scores.forecast.rows.gated[self.name].labels

    @property
    def rows(self) -> Ints:
        return self.scores.facts.survey.groups["gate", self.name].rows

    @property
    def _edges(self) -> dict[str, tuple[float, ...]]:
        columns = self.name, *self.name.split(":")
        return {name: cuts for name, cuts in self.scores.forecast.edges.items() if name in columns}

    def values(self, metric: str, *, exactly: bool = False) -> Floats:
        return self.scores.by_level(("gate", self.name), metric, exactly=exactly)

    def kept(self, metrics: Sequence[str]) -> GateLevels:
        """What the same gates will need when this version is their baseline."""
        is_private, values = private_levels(self.scores.forecast.rows, self.name), {}
        counts = np.where(is_private & is_too_few(self.rows), 0, self.rows)
        for key in metrics:
            is_error = self.scores.definitions[key].better == "lower" and key != "abs_bias"  # No other can be blurred.
            exact = self.values(key)
            values[key] = np.where(is_private, blurred(exact) if is_error else np.nan, exact)
        codes = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_KEPT)])
        kept = {key: tuple(map(_known, values[key][codes].tolist())) for key in metrics}
        return GateLevels(edges=self._edges, labels=tuple(self.labels[code] for code in codes), values=kept)

    def judge(
        self, gate: GateSetting, rule: MetricRule, values: Floats, baselines: Floats, most: int
    ) -> dict[str, Any]:
        """The gate's fields. Its value and limit are those of the level that is furthest from passing."""
        scored = self.rows
        # Rows without a prediction count, or leaving them out could make a level too small to judge.
        rows = scored + self.scores.forecast.unpredicted[self.name]
        outcomes, private = [], private_levels(self.scores.forecast.rows, self.name)
        if not gate.is_relative and np.isnan(values).any():
            # A figure that rests on too few rows to be shown is judged all the same.
            exact = self.values(rule.metric, exactly=True)
            withheld = np.isnan(values) & ~np.isnan(exact)
            values, private = np.where(withheld, exact, values), private | withheld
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
        few = f"{'no level has' if skipped == 1 else 'few rows are in levels of'} {gate.min_rows} rows"
        is_mostly_skipped = bool(skipped > MOST_SKIPPED)
        remarks = [f"It cannot be judged: {few}. Lower min_rows, or group the values."] if is_mostly_skipped else []
        remarks += ["" if skipped == 1 else _why(ranked, gate.min_rows) or ""]
        remarks += ["Judged in ranges, as the values hardly repeat."] if self._edges else []
        shown = {one.label: None if one.is_private else _known(one.value) for one in outcomes if one.label in listed}
        passed = {one.label: PASSED[one.state] for one in outcomes}
        return {
            "value": worst.value if worst and not worst.is_private else None,
            "limit": worst.limit if worst and not (worst.is_private and gate.is_relative) else None,
            "passed": not is_mostly_skipped and False not in passed.values(),
            "why": " ".join(filter(None, remarks)) or None,
            "levels": {label: LevelResult(value=value, passed=passed[label]) for label, value in shown.items()},
        }


def levels_in_record(record: Record, segment: str, metric: str) -> dict[str, float | None]:
    """What a saved report kept for this gate, or else what its table of the segment shows."""
    if (kept := record.gate_levels.get(segment)) and metric in kept.values:
        return dict(zip(kept.labels, kept.values[metric], strict=True))
    levels = record.segments.get(segment, {})
    if metric in ("abs_bias", "mse"):
        return {label: abs(level.bias) if metric == "abs_bias" else level.rmse**2 for label, level in levels.items()}
    return {label: getattr(level, metric) for label, level in levels.items() if hasattr(level, metric)}


def levels_in_rows(rows: Predictions, scores: Scores, segment: str, metric: str) -> dict[str, float | None]:
    columns = {**rows.segments, **rows.gated}
    if not (found := words.counterparts([segment], columns)):
        return {}
    rows = replace(rows, segments={}, gated={segment: columns[found[segment]]})
    levels = GatedSegment(segment, Scores(replace(scores.forecast, rows=rows), scores.facts.settings))
    return dict(zip(levels.labels, map(_known, levels.values(metric).tolist()), strict=True))


def _known(value: float) -> float | None:
    return None if math.isnan(value) else significant(value)


def _slack(rule: MetricRule, one: Outcome) -> float:
    return rule.slack(one.value, one.limit) if one.state in ("fails", "holds") else 0


def _may_be_named(one: Outcome) -> bool:
    return not (one.is_private and is_too_few(one.rows))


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
