"""The checks. Each answers one question with a verdict that needs both evidence and size.

statsmodels and scipy.stats take longer to import than a small table takes to analyse, so they load when a test runs.
"""

from collections.abc import Callable

import numpy as np

from regdiag.checks.autocorrelation import autocorrelation
from regdiag.checks.bounds import bounds
from regdiag.checks.calibration import calibration
from regdiag.checks.dispersion import dispersion, zeros
from regdiag.checks.heteroscedasticity import heteroscedasticity
from regdiag.checks.interval_coverage import interval_coverage
from regdiag.checks.linearity import linearity
from regdiag.checks.normality import normality
from regdiag.checks.stability import stability
from regdiag.checks.subject import Subject
from regdiag.checks.target_shift import target_shift
from regdiag.record.schema import Check

CHECKS: dict[str, tuple[str, Callable[[Subject], Check]]] = {
    "calibration": ("Calibration", calibration),
    "linearity": ("Linearity", linearity),
    "heteroscedasticity": ("Even spread", heteroscedasticity),
    "dispersion": ("Dispersion", dispersion),
    "zeros": ("Zeros", zeros),
    "autocorrelation": ("Independence", autocorrelation),
    "stability": ("Stability", stability),
    "normality": ("Normality", normality),
    "bounds": ("Bounds", bounds),
    "interval_coverage": ("Interval coverage", interval_coverage),
    "target_shift": ("Target shift", target_shift),
}
TESTS = {
    "mincer_zarnowitz": "Mincer-Zarnowitz",
    "reset": "Ramsey RESET",
    "breusch_pagan": "Breusch-Pagan",
    "white": "White",
    "goldfeld_quandt": "Goldfeld-Quandt",
    "spearman": "Spearman",
    "breusch_pagan_features": "Breusch-Pagan on features",
    "durbin_watson": "Durbin-Watson",
    "ljung_box": "Ljung-Box",
    "breusch_godfrey": "Breusch-Godfrey",
    "jarque_bera": "Jarque-Bera",
    "shapiro_wilk": "Shapiro-Wilk",
    "kolmogorov_smirnov": "Kolmogorov-Smirnov",
    "binomial": "Binomial",
    "pearson": "Pearson's χ² for each row",
    "zero_count": "Zeros seen over expected",
}


def run_checks(subject: Subject) -> dict[str, Check]:
    with np.errstate(all="ignore"):  # A test that divides by zero is reported as undefined.
        found = {key: check(subject) for key, (_, check) in CHECKS.items()}
    return {key: labelled(key, check) for key, check in found.items()}


def labelled(key: str, check: Check) -> Check:
    tests = {name: test.model_copy(update={"label": TESTS[name]}) for name, test in check.tests.items()}
    return check.model_copy(update={"label": CHECKS[key][0], "tests": tests})
