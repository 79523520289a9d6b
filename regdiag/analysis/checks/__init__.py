"""The checks. Each answers one question with a verdict that needs both evidence and size."""

from collections.abc import Callable

from regdiag.analysis.checks.autocorrelation import autocorrelation
from regdiag.analysis.checks.bounds import bounds
from regdiag.analysis.checks.calibration import calibration
from regdiag.analysis.checks.heteroscedasticity import heteroscedasticity
from regdiag.analysis.checks.interval_coverage import interval_coverage
from regdiag.analysis.checks.linearity import linearity
from regdiag.analysis.checks.normality import normality
from regdiag.analysis.checks.stability import stability
from regdiag.analysis.checks.subject import Subject
from regdiag.analysis.checks.target_shift import target_shift
from regdiag.record import Check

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
