"""Refusing rates where an exposure calls for totals. They would be divided by it a second time."""

import numpy as np

from regdiag.errors import InputError
from regdiag.stats.numeric import Floats, fraction, is_whole, varies

WAY_OUT = "Give both as totals for the row, or both as rates with the exposure as --weight."
FEWEST_ROWS = 30


def check_totals(actual: Floats, predicted: Floats, exposure: Floats) -> None:
    if len(actual) < FEWEST_ROWS or not varies(exposure):
        return
    counts = actual * exposure
    is_divided = counts.max() > 0.5 and np.allclose(counts, np.round(counts), rtol=0, atol=0.01)
    if is_divided and not is_whole(actual):
        raise InputError(f"The actuals are counts that were already divided by the exposure. {WAY_OUT}")
    # Totals double with the exposure. Rates do not, and add up right only once they are multiplied by it.
    longer = exposure > np.median(exposure)
    if longer.any() and predicted.min() >= 0:
        growth, due = (fraction(values[longer].mean(), values[~longer].mean()) for values in (predicted, exposure))
        as_given, as_rates = (fraction(actual.sum(), total) for total in (predicted.sum(), float(predicted @ exposure)))
        if growth < np.sqrt(due) and 0.8 < as_rates < 1.25 and abs(as_given - 1) > 0.1 + abs(as_rates - 1):
            raise InputError(f"The predictions seem to be rates, and the actuals totals. {WAY_OUT}")
