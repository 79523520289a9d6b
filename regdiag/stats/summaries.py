"""Summaries of batches that merge, in any order, into the summary of all their rows."""

import math
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from regdiag.stats.numeric import Floats, Ints, fraction, varies

Summary = TypeVar("Summary")


def merge(first: Summary, second: Summary) -> Summary:
    """Numbers, arrays and whatever else can be added are added. Dictionaries and dataclasses merge part by part."""
    one: Any = first
    other: Any = second
    if isinstance(one, dict):
        one = {key: merge(part, other[key]) for key, part in one.items()}
    elif hasattr(one, "__add__"):
        one = one + other
    elif is_dataclass(one) and not isinstance(one, type):
        one = replace(one, **merge(vars(one), vars(other)))
    return one  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Moments:
    """The count, mean, sum of squares about the mean, and range. Merged by Chan's update, which keeps the digits."""

    rows: int = 0
    mean: float = 0.0
    squares: float = 0.0
    low: float = math.inf
    high: float = -math.inf

    @classmethod
    def of(cls, values: Floats) -> Self:
        if not len(values):
            return cls()
        mean, variance = float(values.mean()), float(values.var())
        return cls(len(values), mean, variance * len(values), float(values.min()), float(values.max()))

    def __add__(self, other: Self) -> Self:
        rows, gap = self.rows + other.rows, other.mean - self.mean
        share = fraction(other.rows, rows)
        squares = self.squares + other.squares + gap**2 * self.rows * share
        return type(self)(rows, self.mean + gap * share, squares, min(self.low, other.low), max(self.high, other.high))

    @property
    def varies(self) -> bool:
        return varies(np.array([self.low, self.high]))


@dataclass(frozen=True)
class Maxima:
    """The largest of each group's values, which are never negative."""

    values: Floats

    @classmethod
    def of(cls, codes: Ints, values: Floats, size: int) -> Self:
        np.maximum.at(maxima := np.zeros(size), codes, values)
        return cls(maxima)

    def __add__(self, other: Self) -> Self:
        return type(self)(np.maximum(self.values, other.values))


@dataclass(frozen=True)
class Largest:
    """Up to `most` of the highest scores above zero, with their rows' positions. Among equals the earliest counts."""

    scores: Floats
    positions: Ints
    most: int

    @classmethod
    def of(cls, scores: Floats, positions: Ints, most: int) -> Self:
        cut = np.partition(scores, -most)[-most] if len(scores) > most else 0
        found = np.flatnonzero((scores >= cut) & (scores > 0))
        found = found[np.lexsort([positions[found], -scores[found]])[:most]]
        return cls(scores[found], positions[found], most)

    def __add__(self, other: Self) -> Self:
        return self.of(np.append(self.scores, other.scores), np.append(self.positions, other.positions), self.most)


def largest(scores: Floats, most: int) -> Ints:
    return Largest.of(scores, np.arange(len(scores)), most).positions
