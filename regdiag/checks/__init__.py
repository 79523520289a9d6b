"""The checks. Each answers one question with a verdict that needs both evidence and size."""

from collections.abc import Callable

from regdiag.checks.autocorrelation import autocorrelation
from regdiag.checks.bounds import bounds
from regdiag.checks.calibration import calibration
from regdiag.checks.heteroscedasticity import heteroscedasticity
from regdiag.checks.interval_coverage import interval_coverage
from regdiag.checks.linearity import linearity
from regdiag.checks.normality import normality
from regdiag.checks.stability import stability
from regdiag.checks.subject import Subject
from regdiag.checks.target_shift import target_shift
from regdiag.record.schema import Check

__all__ = ["CHECKS", "Subject"]

CHECKS: tuple[Callable[[Subject], Check], ...] = (
    calibration,
    linearity,
    heteroscedasticity,
    autocorrelation,
    stability,
    normality,
    bounds,
    interval_coverage,
    target_shift,
)
