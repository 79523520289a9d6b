"""Holding a version to its release contract. A gate that cannot be judged fails, and says why."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regdiag import words
from regdiag.data.category import MERGED
from regdiag.data.test_set import Baseline, Forecast
from regdiag.metrics.scores import Scores
from regdiag.record.schema import Gate, GateLevels, Record, significant
from regdiag.review.changes import old_and_new, redefinition
from regdiag.review.level_gates import GatedSegment, levels_in_record, levels_in_rows
from regdiag.rules import CheckRule, MetricRule
from regdiag.settings import GateSetting, with_missing_predictions
from regdiag.stats.numeric import Floats
from regdiag.units import seconds_in

# Over all gates, so that the record stays small. Failing levels are listed first.
LISTED_LEVELS = 300
# A rule against the baseline must cover this share of the rows, and of each level's.
FEWEST_MATCHED = 0.5
# Actuals that spread this many times as widely are in other units, or no longer logarithms.
OTHER_SCALE = 10


@dataclass(frozen=True)
class Contract:
    record: Record
    scores: Scores
    baseline: Baseline
    old: Record | None
    # The baseline's figures and this version's, on the rows that they share.
    shared: tuple[Scores, Scores] | None

    def judged(self) -> Record:
        """The record with its gates, and with the levels that the next version's gates will need."""
        gates = with_missing_predictions(self.scores.given.gates, has_baseline=self.old is not None)
        most = LISTED_LEVELS // max(sum(gate.each is not None for gate in gates), 1)
        judged = tuple(Gate(**_stated(gate), **self._result(gate, most)) for gate in gates)
        return self.record.model_copy(update={"gates": judged, "gate_levels": self._kept_levels()})

    def _kept_levels(self) -> dict[str, GateLevels]:
        metrics: dict[str, list[str]] = {}
        for gate in self.scores.given.gates:
            if gate.each and gate.is_relative and gate.metric:
                metrics.setdefault(gate.each, []).append(gate.metric)
        return {name: self._segment(name).kept(keys) for name, keys in metrics.items()}

    def _segment(self, name: str) -> GatedSegment:
        return GatedSegment(name, self.scores)

    def _result(self, gate: GateSetting, most_levels: int) -> dict[str, Any]:
        rule = gate.parsed
        if isinstance(rule, CheckRule):
            check = self.record.checks[rule.check]
            passed = check.verdict in rule.accepted
            why = None if passed else check.summary
            return {"check": rule.check, "value": check.verdict, "passed": passed, "why": why}
        rule = replace(rule, is_signed=self.record.metrics[rule.metric].better == "zero")
        if gate.is_relative and self.old is None and self.scores.given.asked.allow_no_baseline:
            return {"passed": None, "why": f"{words.sentence(self.baseline.remark)}."}
        if gate.is_relative and (obstacle := self._why_incomparable(rule.metric)):
            return {"passed": False, "why": f"It cannot be judged: {obstacle}."}
        result = self._in_each_level(gate, rule, most_levels) if gate.each else self._overall(rule)
        why = " ".join(filter(None, [result.get("why"), self._rows_compared() if gate.is_relative else None]))
        return result | {"why": why or None}

    def _why_incomparable(self, metric: str) -> str | None:
        if self.old is None or self.record.comparison is None:
            return f"{self.baseline.remark}. For a first version, pass --allow-no-baseline"
        matched = self.record.comparison.matched_rows
        if matched and matched < FEWEST_MATCHED * self.record.data.rows:
            return f"the baseline has only {matched:,} of these rows"
        is_rescored = isinstance(self.baseline.source, Forecast) and matched
        if not is_rescored and (changed := redefinition(self.old, self.record, metric)):
            return changed
        change = self.record.comparison.metrics.get(metric)
        if change and change.old is not None and change.new is not None and not old_and_new(change):
            return change.why
        units = {seconds_in(unit) or words.folded(unit) for unit in (self.old.unit, self.record.unit) if unit}
        if len(units) > 1 and not matched:
            return f"the unit changed from {self.old.unit} to {self.record.unit}"
        before, after = map(_spread_of_actuals, (self.old, self.record))
        if before and after and not matched and max(before / after, after / before) > OTHER_SCALE:
            return "the baseline's actuals are on another scale"
        is_weighted = {bool(record.settings.get("weight")) for record in (self.old, self.record)}
        return "only one of the two versions is weighted" if not matched and len(is_weighted) > 1 else None

    def _rows_compared(self) -> str:
        assert self.record.comparison
        matched, rows = self.record.comparison.matched_rows, self.record.data.rows
        if matched:
            return "" if matched == rows else f"On {matched:,} of {rows:,} rows."
        return "On different test sets." if self.record.comparison.unpaired_by == "test_set" else ""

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
        segment = self._segment(gate.each or "")
        if not gate.is_relative:
            return segment.judge(gate, rule, segment.values(rule.metric), np.zeros(len(segment.labels)), most)
        is_same_rows = self.old and self._shared_rows == self.old.data.rows == self.record.data.rows
        earlier = {} if is_same_rows else self._earlier_levels(segment.name, rule.metric)
        names = words.counterparts(segment.labels, earlier)
        if self.shared:
            values, baselines = self._on_shared_rows(segment.name, rule.metric)
        else:
            values = segment.values(rule.metric)
            baselines = np.array([earlier[names[label]] if label in names else None for label in segment.labels], float)
        result = segment.judge(gate, rule, values, baselines, most)
        remarks = [result["why"]]
        if gone := len(earlier) - len(names):
            remarks.append(f"The baseline has {words.count(gone, 'level')} that this table lacks.")
            # On what is otherwise the baseline's test set, they were left out rather than closed since.
            if self._shared_rows == self.record.data.rows and self._lacks_a_large_level(gate):
                result["passed"] = False
        is_unkept = isinstance(self.baseline.source, Record) and not self.baseline.rows and np.isnan(baselines).any()
        if is_unkept and not result["passed"]:
            remarks.append("Where a saved report lacks a level, pass its predictions as --baseline.")
        return result | {"why": " ".join(filter(None, remarks))}

    @property
    def _shared_rows(self) -> int:
        return len(self.shared[1].forecast.rows) if self.shared else 0

    def _lacks_a_large_level(self, gate: GateSetting) -> bool:
        source, segment = self.baseline.source, gate.each or ""
        if not isinstance(source, Forecast) or not (old := source.rows.gated.get(segment)):
            return False
        large = [label for label, rows in zip(old.labels, old.counts, strict=True) if rows >= gate.min_rows]
        return len(words.counterparts(large, self._segment(segment).labels)) < len(large)

    def _on_shared_rows(self, segment: str, metric: str) -> tuple[Floats, Floats]:
        assert self.shared
        old, new = (GatedSegment(segment, scores).values(metric) for scores in self.shared)
        is_covered = GatedSegment(segment, self.shared[1]).rows >= FEWEST_MATCHED * self._segment(segment).rows
        return new, np.where(is_covered, [*map(significant, old)], np.nan)

    def _earlier_levels(self, segment: str, metric: str) -> dict[str, float | None]:
        source = self.baseline.source
        rows = source.rows if isinstance(source, Forecast) else self.baseline.rows
        in_rows = levels_in_rows(rows, self.scores, segment, metric) if rows else {}
        in_record = levels_in_record(source, segment, metric) if isinstance(source, Record) else {}
        return {label: value for label, value in (in_record | in_rows).items() if label != MERGED}


def _stated(gate: GateSetting) -> dict[str, Any]:
    return gate.model_dump(exclude={"min_rows"}) | {"metric": gate.metric, "relative": gate.is_relative}


def _spread_of_actuals(record: Record) -> float | None:
    """Their standard deviation, unless R² is too near 1 for six digits to give it."""
    rmse, r2 = (record.metrics[key].value for key in ("rmse", "r2"))
    return None if rmse is None or r2 is None or r2 >= 1 else float(rmse / np.sqrt(1 - r2))
