"""Holding a version to its release contract. A gate that cannot be judged fails, and says why."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regdiag import words
from regdiag.analysis.segments import metric_by_level
from regdiag.analysis.terms import Terms
from regdiag.record import Gate, LevelResult, Record
from regdiag.rules import NO_MISSING_PREDICTIONS, CheckRule, MetricRule
from regdiag.settings import GateSetting

# Over all gates, so that the record stays small. Failing levels are listed first.
LISTED_LEVELS = 300
# A rule against the baseline must cover this share of the rows.
FEWEST_MATCHED = 0.5


@dataclass(frozen=True)
class Contract:
    """`old` and `new` hold the figures that were compared: those of the shared rows, if only some are."""

    record: Record
    terms: Terms
    old: Record | None
    new: Record
    is_first_version: bool

    def judge(self, gates: Sequence[GateSetting]) -> tuple[Gate, ...]:
        limits_missing = any(
            isinstance(rule := gate.parsed, MetricRule)
            and rule.metric == "missing_predictions"
            and not (rule.factor is not None and self.is_first_version)
            for gate in gates
        )
        if gates and not limits_missing:
            gates = [*gates, GateSetting(rule=NO_MISSING_PREDICTIONS)]
        most = LISTED_LEVELS // max(sum(gate.each is not None for gate in gates), 1)
        return tuple(
            Gate(
                rule=gate.rule, each=gate.each, action=gate.action, warn_only=gate.warn_only, **self._result(gate, most)
            )
            for gate in gates
        )

    def _result(self, gate: GateSetting, most_levels: int) -> dict[str, Any]:
        rule = gate.parsed
        if isinstance(rule, CheckRule):
            check = self.record.checks[rule.check]
            passed = check.verdict in rule.accepted
            return {"value": check.verdict, "passed": passed, "why": None if passed else check.summary}
        if rule.factor is not None and self.old is None:
            if self.is_first_version:
                return {"metric": rule.metric, "passed": None, "why": "There is no earlier version to compare with."}
            return {"metric": rule.metric, "passed": False, "why": "It needs a baseline; give one with --baseline."}
        matched = self.record.comparison and self.record.comparison.matched_rows
        if rule.factor is not None and matched and matched < FEWEST_MATCHED * self.record.data.rows:
            return {
                "metric": rule.metric,
                "passed": False,
                "why": f"It cannot be judged: the baseline has only {matched:,} of these rows.",
            }
        return {"metric": rule.metric} | (
            self._in_each_level(gate, rule, most_levels) if gate.each else self._overall(rule)
        )

    def _overall(self, rule: MetricRule) -> dict[str, Any]:
        metric, baseline = self.record.metrics[rule.metric], 0.0
        if metric.value is None:
            return {"passed": False, "why": f"It cannot be judged: {metric.why}."}
        value = metric.value
        if rule.factor is not None and self.record.comparison:
            change = self.record.comparison.metrics.get(rule.metric)
            if change is None or change.old is None or change.new is None or change.verdict == "not_comparable":
                return {
                    "value": value,
                    "passed": False,
                    "why": f"It cannot be judged: {change.why if change else 'it is undefined on the shared rows'}.",
                }
            value, baseline = change.new, change.old
        limit = _rounded(rule.limit(baseline))
        why = "Rows without a prediction escape every other gate." if rule.metric == "missing_predictions" else None
        if rule.is_signed and rule.factor is None and rule.holds(value, limit) and not rule.holds(-value, limit):
            why = f"The rule limits one side only, and predictions run {words.direction(value)}."
        return {"value": value, "limit": limit, "passed": rule.holds(value, limit), "why": why if value else None}

    def _in_each_level(self, gate: GateSetting, rule: MetricRule, most: int) -> dict[str, Any]:
        assert gate.each
        category = self.terms.rows.segments[gate.each]
        values, baselines = metric_by_level(rule.metric, self.terms, category), np.zeros(len(category.labels))
        if rule.factor is not None:
            values, baselines = (
                _listed(record, gate.each, category.labels, rule.metric) for record in (self.new, self.old)
            )
        results, shortfalls = {}, {}
        for label, rows, value, baseline in zip(category.labels, category.counts, values, baselines, strict=True):
            limit = _rounded(rule.limit(baseline))
            passed = None if rows < gate.min_rows else rule.holds(_rounded(value), limit)
            results[label] = LevelResult(value=None if math.isnan(value) else value, passed=passed)
            if passed is not None:
                shortfalls[label] = (
                    not passed,
                    np.nan_to_num((value - limit) * (1 if "<" in rule.comparison else -1), nan=-np.inf),
                    limit,
                )
        worst_first = sorted(shortfalls, key=lambda label: shortfalls[label][:2], reverse=True)
        failing = [label for label in worst_first if not results[label].passed]
        skipped = [label for label, result in results.items() if result.passed is None]
        unjudged = {label for label in failing if math.isinf(shortfalls[label][1])}
        sentences = {
            "Fails for": [label for label in failing if label not in unjudged],
            "Cannot be judged for": [label for label in failing if label in unjudged],
            f"Skipped, with under {gate.min_rows} rows:": skipped,
        }
        why = " ".join(
            f"{start} {words.listing((words.shorten(label, 30) for label in labels), most=4)}."
            for start, labels in sentences.items()
            if labels
        )
        listed = set([*failing, *skipped, *worst_first[len(failing) :]][:most])
        worst = worst_first[0] if worst_first else None
        return {
            "value": None if worst is None else results[worst].value,
            "limit": None if worst is None or math.isnan(shortfalls[worst][2]) else shortfalls[worst][2],
            "passed": bool(worst_first) and not failing,
            "why": (why or None)
            if worst_first
            else f"It cannot be judged: no level has {gate.min_rows} rows. Lower min_rows.",
            "levels": {label: result for label, result in results.items() if label in listed},
        }


def _listed(record: Record | None, segment: str, labels: Sequence[str], metric: str) -> Any:
    levels = record.segments.get(segment, {}) if record else {}
    return np.array([getattr(levels.get(label), metric, None) for label in labels], dtype=float)


def _rounded(value: float) -> float:
    """As the record holds it, so that a gate never contradicts the figures beside it."""
    return float(f"{value:.6g}")
