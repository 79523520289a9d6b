"""Holding a version to its release contract. A gate that cannot be judged fails, and says why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regdiag import words
from regdiag.analysis.segments import metric_by_level
from regdiag.analysis.terms import Terms
from regdiag.record import Gate, Record, significant
from regdiag.review.changes import old_and_new
from regdiag.review.level_gates import judge_levels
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
        if rule.factor is not None and self.is_first_version:
            return {"metric": rule.metric, "passed": None, "why": "There is no earlier version to compare with."}
        if rule.factor is not None and (obstacle := self._why_incomparable()):
            return {"metric": rule.metric, "passed": False, "why": f"It cannot be judged: {obstacle}."}
        result = self._in_each_level(gate, rule, most_levels) if gate.each else self._overall(rule)
        why = " ".join(filter(None, [result.get("why"), None if rule.factor is None else self._rows_compared()]))
        return result | {"metric": rule.metric, "why": why or None}

    def _why_incomparable(self) -> str | None:
        if self.old is None or self.record.comparison is None:
            return "it needs a --baseline"
        matched = self.record.comparison.matched_rows
        if matched and matched < FEWEST_MATCHED * self.record.data.rows:
            return f"the baseline has only {matched:,} of these rows"
        is_weighted = {bool(record.settings.get("weight")) for record in (self.old, self.record)}
        return "only one of the two versions is weighted" if not matched and len(is_weighted) > 1 else None

    def _rows_compared(self) -> str:
        matched, rows = self.record.comparison and self.record.comparison.matched_rows, self.record.data.rows
        return "" if matched == rows else f"On {matched:,} of {rows:,} rows." if matched else "On different test sets."

    def _overall(self, rule: MetricRule) -> dict[str, Any]:
        metric, baseline = self.record.metrics[rule.metric], 0.0
        if metric.value is None:
            return {"passed": False, "why": f"It cannot be judged: {metric.why}."}
        value = metric.value
        if rule.factor is not None and self.record.comparison:
            change = self.record.comparison.metrics.get(rule.metric)
            if not (both := old_and_new(change)):
                obstacle = change.why if change else "it is undefined on the shared rows"
                return {"value": value, "passed": False, "why": f"It cannot be judged: {obstacle}."}
            baseline, value = both
        # Rounded as the record is, so that a gate never contradicts the figures beside it.
        limit, why = significant(rule.limit(baseline)), None
        if rule.metric == "missing_predictions" and value:
            why = "Rows without a prediction escape every other gate."
        elif rule.is_signed and rule.holds(value, limit) and not rule.holds(-value, limit):
            why = f"The rule limits one side only, and predictions run {words.direction(value)}."
        return {"value": value, "limit": limit, "passed": rule.holds(value, limit), "why": why}

    def _in_each_level(self, gate: GateSetting, rule: MetricRule, most: int) -> dict[str, Any]:
        assert gate.each
        category = self.terms.rows.segments[gate.each]
        if rule.factor is None:
            values, baselines = metric_by_level(rule.metric, self.terms, category), np.zeros(len(category.labels))
        else:
            values, baselines = (
                _listed(record, gate.each, category.labels, rule.metric) for record in (self.new, self.old)
            )
        return judge_levels(rule, category, values, baselines, min_rows=gate.min_rows, most_listed=most)


def _listed(record: Record | None, segment: str, labels: Sequence[str], metric: str) -> Any:
    levels = record.segments.get(segment, {}) if record else {}
    return np.array([getattr(levels.get(label), metric, None) for label in labels], dtype=float)
