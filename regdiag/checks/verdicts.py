"""From evidence and size to a verdict."""

import math

from regdiag import words
from regdiag.record.schema import Check, Statistic, Verdict

# Several checks run on every report, so 5% would flag most sound models somewhere.
EVIDENCE = 0.01


def verdict(p_value: float, *, size: float, warn: float, fail: float = math.inf) -> Verdict:
    """At a million rows every p-value is zero, so a small effect passes whatever its evidence."""
    if not p_value < EVIDENCE or size < warn:
        return "pass"
    return "fail" if size >= fail else "warn"


def not_run(why: str, tests: dict[str, Statistic] | None = None) -> Check:
    return Check(verdict="not_run", summary=f"{words.sentence(why)}.", tests=tests or {})


def statistic(value: float, p_value: float | None = None, df: int | None = None) -> Statistic:
    if not math.isfinite(value) or not math.isfinite(p_value or 0):
        return Statistic(why="the residuals leave nothing to test")
    # A statistic of 1e-19 is rounding noise, and would differ from one machine to the next.
    return Statistic(statistic=value if abs(value) > 1e-12 else 0, p_value=p_value, df=df)
