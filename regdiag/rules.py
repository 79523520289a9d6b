"""The grammar of a gate's rule. Rules are matched against patterns and never evaluated as code."""

import math
import operator
import re
from dataclasses import dataclass

COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?"
CHECK_RULE = re.compile(r"(\w+) (passes|does not fail)")
METRIC_RULE = re.compile(r"([\w.%+-]+) ?(<=|>=|<|>) ?(.+)")
FIXED_LIMIT = re.compile(rf"([-+]?{NUMBER}) ?(%?)")
RELATIVE_LIMIT = re.compile(rf"(?:({NUMBER}) ?\* ?)?baseline(?: ?\* ?({NUMBER}))?(?: ?([-+]) ?({NUMBER}))?")
LONGEST_RULE = 200
WITHIN = "within_"
# Joins every set of gates, so that a model cannot pass by skipping its hardest rows.
NO_MISSING_PREDICTIONS = "missing_predictions <= 0"


@dataclass(frozen=True)
class CheckRule:
    check: str
    accepted: tuple[str, ...]


@dataclass(frozen=True)
class MetricRule:
    """The limit is `offset`, plus the baseline's value times `factor` if there is one."""

    metric: str
    comparison: str
    offset: float
    factor: float | None = None
    has_percent_sign: bool = False
    # Whether the metric is best at zero, which only its definition can tell.
    is_signed: bool = False

    def limit(self, baseline: float = 0.0) -> float:
        """A factor is a share of the baseline's size, so that it loosens a negative R² as it does a positive one."""
        if self.factor is None:
            return self.offset
        baseline = abs(baseline) if self.is_signed else baseline
        return baseline + (self.factor - 1) * abs(baseline) + self.offset

    def holds(self, value: float, limit: float) -> bool:
        return bool(COMPARISONS[self.comparison](self._judged(value), limit))

    def slack(self, value: float, limit: float) -> float:
        """How far the value is from failing."""
        return limit - self._judged(value) if "<" in self.comparison else self._judged(value) - limit

    def _judged(self, value: float) -> float:
        """Against the baseline, a bias is judged by its size."""
        return abs(value) if self.is_signed and self.factor is not None else value


def tolerance_name(typed: object) -> str:
    """One spelling for each tolerance, so that 5.0 and 5 name the same metric."""
    text = str(typed).strip()
    try:
        size = float(text.removesuffix("%"))
    except ValueError:
        size = math.nan
    if not 0 <= size < math.inf:
        raise ValueError(f'"{text}" is not a tolerance. Give an error such as 5, or a share of the actual such as 15%')
    return f"{size:.15g}" + ("%" if text.endswith("%") else "")


def metric_key(typed: str) -> str:
    return WITHIN + tolerance_name(typed.removeprefix(WITHIN)) if typed.startswith(WITHIN) else typed


def parse_rule(rule: str) -> CheckRule | MetricRule:
    text = " ".join(rule.lower().replace("≤", "<=").replace("≥", ">=").split()) if len(rule) <= LONGEST_RULE else ""
    if found := CHECK_RULE.fullmatch(text):
        return CheckRule(found[1], ("pass",) if found[2] == "passes" else ("pass", "warn"))
    if found := METRIC_RULE.fullmatch(text):
        metric = metric_key(found[1])
        if fixed := FIXED_LIMIT.fullmatch(found[3]):
            return MetricRule(metric, found[2], float(fixed[1]), has_percent_sign=bool(fixed[2]))
        if relative := RELATIVE_LIMIT.fullmatch(found[3]):
            before, after, sign, offset = relative.groups()
            return MetricRule(
                metric, found[2], float(sign + offset) if sign else 0, float(before or 1) * float(after or 1)
            )
    examples = '"mae <= 3.5", "rmse <= baseline * 1.05" or "autocorrelation passes"'
    raise ValueError(f'Cannot read the rule "{rule[:LONGEST_RULE]}". Write it like {examples}')
