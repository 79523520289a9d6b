"""Quantiles that merge: exact up to a million rows, and from a logarithmic histogram beyond."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from regdiag.stats.groups import cut_points, sums
from regdiag.stats.numeric import ROUNDING_NOISE, Floats, Ints

EXACT_ROWS = 2**20
# Of a float's 52 binary digits, 12 remain in a bin, which is so 0.024% wide at most.
DROPPED_BITS = 40


@dataclass(frozen=True)
class Distribution:
    """Values in no order. A bin stands as its largest value, so whole numbers stay exact and no gate is eased."""

    values: Floats
    # The weight of each value, or None for one row each.
    mass: Floats | None
    rows: int
    # For several distributions in one: the group of each value.
    groups: Ints | None = None

    @classmethod
    def of(cls, values: Floats, weight: Floats | None = None, groups: Ints | None = None) -> Self:
        return cls(values, weight, len(values), groups)._bounded()

    def __add__(self, other: Self) -> Self:
        mass = None if self.mass is None and other.mass is None else np.append(self._mass, other._mass)
        groups = None if self.groups is None or other.groups is None else np.append(self.groups, other.groups)
        return type(self)(np.append(self.values, other.values), mass, self.rows + other.rows, groups)._bounded()

    @property
    def _mass(self) -> Floats:
        return np.ones(len(self.values)) if self.mass is None else self.mass

    def _bounded(self) -> Self:
        if self.rows <= EXACT_ROWS:
            return self
        bins = (self.values + 0.0).view(np.int64) >> DROPPED_BITS
        bins += 0 if self.groups is None else self.groups.astype(np.int64) << (64 - DROPPED_BITS)
        coded = pa.array(bins).dictionary_encode()
        codes, distinct = np.asarray(coded.indices), coded.dictionary
        np.maximum.at(values := np.full(len(distinct), -np.inf), codes, self.values)
        groups = (
            None if self.groups is None else (np.asarray(distinct) + 2 ** (63 - DROPPED_BITS)) >> (64 - DROPPED_BITS)
        )
        return type(self)(values, sums(codes, self.mass), self.rows, groups)

    def by_group(self, rows: Ints) -> Iterator[Self]:
        """Given how many rows each group has."""
        assert self.groups is not None
        ends = np.cumsum(np.bincount(self.groups, minlength=len(rows)))
        for count, members in zip(rows, np.split(np.argsort(self.groups), ends[:-1]), strict=True):
            yield type(self)(self.values[members], None if self.mass is None else self.mass[members], int(count))

    @cached_property
    def _ordered(self) -> tuple[Floats, Floats | None]:
        """The values ascending, and their cumulative weight unless they are single rows of one weight."""
        if self.mass is None or (len(self.values) == self.rows and not np.ptp(self.mass)):
            return np.sort(self.values), None
        order = np.argsort(self.values)
        return self.values[order], np.cumsum(self.mass[order])

    def quantile(self, shares: ArrayLike) -> Floats:
        """As numpy gives them: interpolated, or with weights the first value that reaches the share."""
        (ordered, cumulative), last = self._ordered, len(self.values) - 1
        shares = np.clip(np.asarray(shares, dtype=float), 0, 1)
        if cumulative is not None:
            reached = np.searchsorted(cumulative, shares * cumulative[-1] * (1 - ROUNDING_NOISE))
            return np.asarray(ordered[np.where(shares < 1, reached, last)])
        below = (shares * last).astype(int)
        low, high = ordered[below], ordered[np.minimum(below + 1, last)]
        return np.asarray(low + (high - low) * (shares * last - below))

    def share_up_to(self, limits: ArrayLike) -> Floats:
        ordered, cumulative = self._ordered
        rows = np.searchsorted(ordered, np.asarray(limits, dtype=float), side="right")
        if cumulative is None:
            return np.asarray(rows / len(ordered))
        return np.where(rows > 0, cumulative[rows - 1] / cumulative[-1], 0.0)

    def mid_ranks(self, values: Floats) -> Floats:
        """The share below each value, and half the share that equals it. A value in a bin counts as the bin's."""
        ordered, (distinct, codes) = self._ordered[0], np.unique(values, return_inverse=True)
        distinct = ordered[np.minimum(np.searchsorted(ordered, distinct), len(ordered) - 1)]
        return (self.share_up_to(distinct) + self.share_up_to(np.nextafter(distinct, -np.inf)))[codes] / 2

    def cuts(self, groups: int) -> Floats:
        """Points that cut the values into up to so many groups of about equal weight."""
        ordered, cumulative = self._ordered
        return cut_points(ordered, np.arange(1, groups) / groups, "down", cumulative)

    @property
    def repeats(self) -> Ints:
        """How often each distinct value is held."""
        return np.diff(np.flatnonzero(np.diff(self._ordered[0], prepend=-np.inf, append=np.inf)))
