"""The features of a sample, prepared once for every cause that searches them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.corrections import PREDICTION, Shape, levels_of, numbers_of
from regdiag.data.rows import Predictions
from regdiag.data.timeline import DAY
from regdiag.record.schema import Condition, Factor, Summand
from regdiag.stats.groups import cut_points, quantile_bins
from regdiag.stats.numeric import Floats, Ints, Mask, inner_range, varies

CUTS = np.concatenate([thresholds.TAIL_CUTS, np.arange(1, 16) / 16, 1 - np.array(thresholds.TAIL_CUTS)])


HOUR = Factor(of="hour")
# Each cycle, with the span of time that shows it.
CALENDAR = [
    (HOUR, thresholds.LEAST_PERIODS * DAY),
    (Factor(of="weekday"), thresholds.LEAST_PERIODS * 7 * DAY),
    (Factor(of="month"), thresholds.LEAST_YEARS * 365 * DAY),
]


@dataclass(frozen=True)
class Grouping:
    """A way to split rows into named levels: a category, a number present or missing, or the calendar."""

    name: str
    source: Factor
    labels: tuple[str, ...]
    # Of the rows that it was found in.
    codes: Ints

    @staticmethod
    def of(name: str, source: Factor, rows: Predictions) -> "Grouping":
        category = levels_of(source, rows)
        return Grouping(name, source, category.labels, category.codes.astype(np.intp))

    @property
    def eligible(self) -> Mask:
        """The levels that may be blamed. That a number is present says nothing."""
        return np.arange(len(self.labels)) >= (self.source.of == "missing")

    def condition(self, *levels: int) -> Condition:
        return Condition(column=self.name, levels=tuple(self.labels[level] for level in levels))

    def indicator(self, rows: Predictions, *levels: int) -> Shape:
        return Shape.of(rows, self.source, levels={self.labels[level]: 1.0 for level in levels})

    def score(self, level: int, rows: Predictions) -> "Score | None":
        return Score.of(self.name, self.source, rows, self.labels[level])


@dataclass(frozen=True)
class Score:
    """A number with its tails pulled in, or membership of a level, at mean 0 and variance 1. Missing is 0."""

    name: str
    level: str | None
    source: Factor
    low: float
    high: float
    mean: float
    deviation: float

    @staticmethod
    def of(name: str, source: Factor, rows: Predictions, level: str | None = None) -> "Score | None":
        values = Score(name, level, source, 0, 0, 0, 0).read(rows)
        ordered = np.sort(values[np.isfinite(values)])
        if len(ordered) < thresholds.FEWEST_IN_GROUP or not varies(ordered):
            return None
        low, high = inner_range(ordered)
        unit = (np.clip(ordered, low, high) - low) / (high - low)
        return Score(name, level, source, low, high, low + (high - low) * unit.mean(), (high - low) * unit.std())

    def read(self, rows: Predictions) -> Floats:
        if self.level is None:
            return numbers_of(self.source, rows)
        return Shape.of(rows, self.source, levels={self.level: 1.0}).values

    def __call__(self, rows: Predictions) -> Floats:
        return np.nan_to_num((np.clip(self.read(rows), self.low, self.high) - self.mean) / self.deviation, copy=False)

    def shape(self, rows: Predictions) -> Shape:
        if self.level is not None:
            return (Shape.of(rows, self.source, levels={self.level: 1.0}) + -self.mean) * (1 / self.deviation)
        heights = tuple((end - self.mean) / self.deviation for end in (self.low, self.high))
        line = self.source.model_copy(update={"knots": (self.low, self.high), "heights": heights})
        return Shape((Summand(coefficient=1, factors=(line,)),), self(rows))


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
        return max(self.rows.smallest_group, thresholds.FEWEST_IN_GROUP)

    @cached_property
    def groupings(self) -> list[Grouping]:
        rows, gaps = self.rows, (name for name, values in self.rows.numbers.items() if np.isnan(values).any())
        sources = [Factor(of="level", column=name) for name in rows.categories]
        sources += [Factor(of="missing", column=name) for name in gaps if name not in rows.categories]
        found = (Grouping.of(source.column or "", source, rows) for source in sources)
        return [grouping for grouping in found if np.ptp(grouping.codes)]

    @cached_property
    def cycles(self) -> list[Grouping]:
        """Those of the calendar, or of step numbers, that these rows go through often enough."""
        if (time := self.rows.time) is None or np.abs(time.values[[0, -1]]).max() > 2**53:
            return []
        span = time.values[-1] - time.values[0]
        if time.is_calendar:
            return [Grouping.of(cycle.of, cycle, self.rows) for cycle, least in CALENDAR if span >= least]
        longest = min(span, time.step[-1]) / thresholds.LEAST_STEP_PERIODS
        sizes = (size for size in thresholds.STEP_PERIODS if size <= longest)
        return [Grouping.of(f"step in a cycle of {size}", Factor(of="step", period=size), self.rows) for size in sizes]

    @cached_property
    def prediction(self) -> Score | None:
        return Score.of("the prediction", PREDICTION, self.rows)

    @cached_property
    def prediction_bins(self) -> Ints:
        return quantile_bins(self.rows.predicted, int(np.clip(len(self.rows) // 40, 1, thresholds.PREDICTION_BINS)))

    @cached_property
    def numbers(self) -> list[Score]:
        scores = (Score.of(name, Factor(of="number", column=name), self.rows) for name in self.rows.numbers)
        return [score for score in scores if score]

    @cached_property
    def scores(self) -> list[Score]:
        """The numbers, then the commonest levels of each category."""
        named = [grouping for grouping in self.groupings if grouping.name not in self.rows.numbers]
        most = max(thresholds.MOST_LEVEL_SCORES // max(len(named), 1), 1)
        levels = (one.score(level, self.rows) for one in named for level in self._common_levels(one.codes)[:most])
        return self.numbers + [score for score in levels if score]

    @cached_property
    def matrix(self) -> Floats:
        """One line for each score."""
        return np.array([score(self.rows) for score in self.scores]).reshape(len(self.scores), len(self.rows))

    @cached_property
    def product_squares(self) -> Floats:
        """For each pair of scores, the sum of squares of their product about its mean."""
        squares = self.matrix**2
        return squares @ squares.T - (self.matrix @ self.matrix.T) ** 2 / len(self.rows)

    @cached_property
    def bins(self) -> dict[str, Bins]:
        return {score.name: self.binned(score.read(self.rows)) for score in self.numbers}

    @cached_property
    def fine_bins(self) -> dict[str, Ints]:
        """Of the first numbers that have many values."""
        count = int(np.clip(len(self.rows) // thresholds.ROWS_PER_FINE_BIN, 1, thresholds.GRID_PIECES[0]))
        varied = [score for score in self.numbers if len(self.bins[score.name].cuts) > thresholds.PREDICTION_BINS]
        columns = {
            one.name: np.nan_to_num(one.read(self.rows), nan=one.mean) for one in varied[: thresholds.MOST_BOOSTED]
        }
        return {name: quantile_bins(values, count) for name, values in columns.items()}

    @cached_property
    def prediction_ranges(self) -> Bins:
        return self.binned(self.rows.predicted)

    def binned(self, values: Floats) -> Bins:
        missing = np.isnan(values)
        ordered = np.sort(values[~missing])
        cuts = cut_points(ordered, CUTS[np.minimum(CUTS, 1 - CUTS) * len(ordered) >= 2 * self.fewest])
        # Counting the cuts below each value is several times faster than a binary search among so few.
        codes = (values > cuts[:, None]).sum(axis=0, dtype=np.int8).astype(np.intp)
        codes[missing] = len(cuts) + 1
        return Bins(cuts, codes)

    def _common_levels(self, codes: Ints) -> list[int]:
        counts = np.bincount(codes)
        common = np.minimum(counts, len(codes) - counts) >= max(thresholds.COMMON_LEVEL * len(codes), 2 * self.fewest)
        levels = [int(level) for level in np.argsort(-counts, kind="stable") if common[level]]
        # Of two levels, either says all that the other does.
        return levels[1:] if np.count_nonzero(counts) == 2 else levels
