"""A 64-bit hash of each row, the same on every machine and in every release."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdiag.stats.numeric import Floats

Hashes = NDArray[np.uint64]


def splitmix64(state: Hashes) -> Hashes:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)
    return state


def text_hashes(texts: Any) -> Hashes:
    """SipHash, under pandas' fixed key."""
    import pandas as pd  # Opening a saved report does without it.

    return pd.util.hash_array(np.asarray(texts, dtype=object), categorize=False)


def number_bits(values: Floats) -> Hashes:
    """With one spelling each for zero and for missing, which have several in floating point."""
    return np.asarray(np.fmin(values + 0.0, np.inf).view(np.uint64))


def row_hashes(columns: Iterable[Hashes], rows: int) -> Hashes:
    return reduce(lambda state, column: splitmix64(state ^ column), columns, np.zeros(rows, np.uint64))
