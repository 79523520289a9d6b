"""The features of a sample, prepared once for every cause that searches them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from regdiag.data.rows import MISSING, Predictions
from regdiag.record.schema import Condition
from regdiag.stats.groups import cut_points, quantile_bins
from regdiag.stats.numeric import Floats, Ints, inner_range, varies

# Fewer rows than this are an anecdote, not a group.
FEWEST_ROWS = 5
# Sixteenths, and finer in the tails, where a small broken range would otherwise be diluted.
TAIL_CUTS = np.array([0.001, 0.004, 0.015])
CUTS = np.concatenate([TAIL_CUTS, np.arange(1, 16) / 16, 1 - TAIL_CUTS])
PREDICTION_BINS = 10
# Levels stand beside the numbers in searches over pairs, whose cost is the square of their count.
MOST_LEVEL_SCORES = 120
COMMON_LEVEL = 0.03

Reader = Callable[[Predictions], Floats]


@dataclass(frozen=True)
class Grouping:
    """A way to split rows into named levels: a category, a number present or missing, or the calendar."""

    name: str
    labels: tuple[str, ...]
    read: Callable[[Predictions], Ints]
    only_missing: bool = False

    def place(self, level: int) -> str:
        return f"{self.name} = {self.labels[level]}"

    def condition(self, *levels: int) -> Condition:
        return Condition(column=self.name, levels=tuple(self.labels[level] for level in levels))

    def indicator(self, level: int, rows: Predictions) -> Floats:
        return np.asarray(self.read(rows) == level, dtype=np.float64)

    def score(self, level: int, rows: Predictions) -> "Score | None":
        return Score.of(self.name, partial(self.indicator, level), rows, self.labels[level])


@dataclass(frozen=True)
class Score:
    """A number with its tails pulled in, or membership of a level, at mean 0 and variance 1. Missing is 0."""

    name: str
    level: str | None
    read: Reader
    low: float
    high: float
    mean: float
    deviation: float

    @staticmethod
    def of(name: str, read: Reader, rows: Predictions, level: str | None = None) -> "Score | None":
        values = read(rows)
        ordered = np.sort(values[np.isfinite(values)])
        if len(ordered) < FEWEST_ROWS or not varies(ordered):
            return None
        low, high = inner_range(ordered)
        unit = (np.clip(ordered, low, high) - low) / (high - low)
        return Score(name, level, read, low, high, low + (high - low) * unit.mean(), (high - low) * unit.std())

    def __call__(self, rows: Predictions) -> Floats:
        values = np.clip(self.read(rows), self.low, self.high)
        values -= self.mean
        values /= self.deviation
        values[np.isnan(values)] = 0
        return values


@dataclass(frozen=True)
class Bins:
    """A number cut into ranges. Missing values have the code after the last range."""

    cuts: Floats
    codes: Ints


@dataclass(frozen=True)
class Columns:
    rows: Predictions

    @property
    def fewest(self) -> int:
        """The smallest group of rows that a hypothesis may describe."""
        return max(self.rows.smallest_group, FEWEST_ROWS)

    @cached_property
    def groupings(self) -> list[tuple[Grouping, Ints]]:
        found = [Grouping(name, column.labels, partial(_codes, name)) for name, column in self.rows.categories.items()]
        found += [
            Grouping(name, ("present", MISSING), partial(_is_missing, name), only_missing=True)
            for name, values in self.rows.numbers.items()
            if name not in self.rows.categories and np.isnan(values).any()
        ]
        coded = [(grouping, grouping.read(self.rows).astype(np.intp)) for grouping in found]
        return [(grouping, codes) for grouping, codes in coded if codes.min() < codes.max()]

    @cached_property
    def prediction(self) -> Score | None:
        return Score.of("the prediction", lambda rows: rows.predicted, self.rows)

    @cached_property
    def prediction_bins(self) -> Ints:
        return quantile_bins(self.rows.predicted, int(np.clip(len(self.rows) // 40, 1, PREDICTION_BINS)))

    @cached_property
    def numbers(self) -> list[Score]:
        scores = (Score.of(name, partial(_numbers, name), self.rows) for name in self.rows.numbers)
        return [score for score in scores if score]

    @cached_property
    def scores(self) -> list[Score]:
        """The numbers, then the commonest levels of each category."""
        named = [pair for pair in self.groupings if pair[0].name not in self.rows.numbers]
        levels = (
            grouping.score(level, self.rows)
            for grouping, codes in named
            for level in self._common_levels(codes)[: max(MOST_LEVEL_SCORES // len(named), 1)]
        )
        return self.numbers + [score for score in levels if score]

    @cached_property
    def matrix(self) -> Floats:
        """One line for each score."""
        return np.array([score(self.rows) for score in self.scores]).reshape(len(self.scores), len(self.rows))

    @cached_property
    def gram(self) -> Floats:
        return self.matrix @ self.matrix.T

    @cached_property
    def product_squares(self) -> Floats:
        """For each pair of scores, the sum of squares of their product about its mean."""
        squares = self.matrix**2
        return squares @ squares.T - self.gram**2 / len(self.rows)

    @cached_property
    def bins(self) -> dict[str, Bins]:
        return {score.name: self._binned(score.read(self.rows)) for score in self.numbers}

    def _binned(self, values: Floats) -> Bins:
        missing = np.isnan(values)
        ordered = np.sort(values[~missing])
        cuts = cut_points(ordered, CUTS[np.minimum(CUTS, 1 - CUTS) * len(ordered) >= 2 * self.fewest])
        # Counting the cuts below each value is several times faster than a binary search among so few.
        codes = (values > cuts[:, None]).sum(axis=0, dtype=np.int8).astype(np.intp)
        codes[missing] = len(cuts) + 1
        return Bins(cuts, codes)

    def _common_levels(self, codes: Ints) -> list[int]:
        counts = np.bincount(codes)
        common = np.minimum(counts, len(codes) - counts) >= max(COMMON_LEVEL * len(codes), 2 * self.fewest)
        levels = [int(level) for level in np.argsort(-counts, kind="stable") if common[level]]
        # Of two levels, either says all that the other does.
        return levels[1:] if np.count_nonzero(counts) == 2 else levels


def _numbers(name: str, rows: Predictions) -> Floats:
    return rows.numbers[name]


def _codes(name: str, rows: Predictions) -> Ints:
    return rows.categories[name].codes


def _is_missing(name: str, rows: Predictions) -> Ints:
    return np.isnan(rows.numbers[name]).astype(np.int8)
