"""The error in each level of each segment."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regdiag import words
from regdiag.data.category import Category
from regdiag.data.rows import Predictions
from regdiag.losses import Loss
from regdiag.metrics.blocks import BLOCKS
from regdiag.metrics.intervals import compact
from regdiag.metrics.survey import GroupSums
from regdiag.record.schema import RATIO, Breakdown, Level
from regdiag.stats.groups import sums
from regdiag.stats.jackknife import without_each
from regdiag.stats.numeric import Floats, Ints, ratio, steady

# Bytes of the record that the levels may fill, and about what one takes without its label, and for each further metric.
LEVEL_BUDGET, LEVEL_BYTES, METRIC_BYTES = 220_000, 290, 35
MOST_HORIZONS = 500
# A level with fewer rows is listed, and not ranked.
SMALL_LEVEL = 10
# Below this ratio of the worst level's score to the best's, nobody would act on the difference.
EVEN = 1.15


@dataclass(frozen=True)
class LevelTable:
    """Every level's loss, from the first pass. Only the listed levels become part of the record."""

    labels: tuple[str, ...]
    sums: GroupSums
    loss: Loss

    @cached_property
    def score(self) -> Floats:
        return steady(self.loss.score(ratio(self.sums.loss, self.sums.weight)))

    @cached_property
    def share(self) -> Floats:
        return steady(self.sums.loss / (self.sums.loss.sum() or 1))

    @cached_property
    def ranked(self) -> Ints:
        """The levels that are not small, from the highest score down."""
        large = np.flatnonzero(self.sums.rows >= SMALL_LEVEL)
        return large[np.argsort(-self.score[large], kind="stable")]

    @cached_property
    def by_share(self) -> Ints:
        order = np.argsort(-self.share, kind="stable")
        return np.asarray(order[self.sums.rows[order] > 0])

    @property
    def unevenness(self) -> float:
        """How much the levels' mean losses differ, weighted by their rows and less what chance gives."""
        rows, ranked = self.sums.rows, self.ranked
        relative = self.share[ranked] * rows.sum() / rows[ranked]
        return float((rows[ranked] @ (relative - 1) ** 2 - 2 * len(ranked)) / rows.sum())

    def worst(self, most: int) -> Ints:
        """The levels to list: by turns, those with the most loss and those with the highest score."""
        chosen = dict.fromkeys([*self.ranked[: most // 2].tolist(), *self.by_share[:most].tolist()])
        return np.sort(np.array(list(chosen)[:most], dtype=int))

    def levels(self, codes: Iterable[int], figures: Mapping[str, Floats]) -> dict[str, Level]:
        def level(code: int, rows: int) -> Level:
            known = {key: None if math.isnan(values[code]) else values[code] for key, values in figures.items()}
            why = None if known["r2"] is not None else "only one row" if rows == 1 else "the actuals do not vary"
            facts = {"rows": rows, "share": self.share[code], "small": rows < SMALL_LEVEL, "why": why}
            return Level.model_validate(facts | known)

        return {self.labels[code]: level(code, int(self.sums.rows[code])) for code in codes}

    def breakdown(self, unit: str | None, levels: Mapping[str, Level]) -> Breakdown:
        summary = ratio_summary(levels) or self._summary(unit if self.loss.has_unit else None)
        return Breakdown(levels=len(self.by_share), summary=summary)

    def _summary(self, unit: str | None) -> str:
        if len(ranked := self.ranked) < 2:
            return f"Fewer than two levels have {SMALL_LEVEL} rows, so none is ranked."
        worst, best = (words.shorten(self.labels[code], 60) for code in ranked[[0, -1]])
        (highest, lowest), label = self.score[ranked[[0, -1]]], self.loss.label
        if highest <= EVEN * lowest:
            return f"The error is even: {label} runs from {words.number(lowest)} to {words.amount(highest, unit)}."
        rows = self.sums.rows[ranked[0]] / self.sums.rows.sum()
        return (
            f"{words.sentence(label)} is highest for {worst} ({words.amount(highest, unit)}), which has"
            f" {words.percent(rows)} of the rows and {words.percent(self.share[ranked[0]])} of the {self.loss.name},"
            f" and lowest for {best} ({words.amount(lowest, unit)})."
        )


def ratio_summary(levels: Mapping[str, Level]) -> str | None:
    """The level whose actual over expected is most surely off."""
    ranked = {label: level for label, level in levels.items() if not level.small and level.surely_off is not None}
    if len(ranked) < 2:
        return None
    ratios = {label: getattr(level, RATIO) for label, level in ranked.items()}
    span = f"Actual over expected runs from {min(ratios.values()):.2f} to {max(ratios.values()):.2f}"
    clear = [label for label, level in ranked.items() if level.surely_off]
    if not clear:
        return f"{span}, and every level's 95% interval includes 1."
    worst = max(clear, key=lambda label: ranked[label].surely_off or 0)
    counted = f"{len(clear)} of {words.count(len(ranked), 'level')}, where chance gives one in twenty"
    clearest = f"{words.shorten(worst, 60)} ({ratios[worst]:.2f})"
    return f"{span}. The 95% interval excludes 1 in {counted}. The clearest is {clearest}."


def listed_levels(tables: Mapping[str, LevelTable], more_metrics: int, horizon: str | None) -> dict[str, Ints]:
    """All levels, or the worst of each segment when all would swell the record. Horizons are all kept."""
    for most in (1000, 500, 200, 100, 50, 20, 10, 4, 2):
        listed = {name: table.worst(MOST_HORIZONS if name == horizon else most) for name, table in tables.items()}
        labels = [tables[name].labels[code] for name, codes in listed.items() for code in codes]
        if (
            sum(LEVEL_BYTES + METRIC_BYTES * more_metrics + 3 * len(label.encode(errors="replace")) for label in labels)
            <= LEVEL_BUDGET
        ):
            break
    return listed


def sums_by_slice(rows: Predictions, category: Category, codes: Ints, slices: Ints, size: int) -> Floats:
    """The rows, weight and loss of each of these levels in each slice of the table."""
    position = np.full(len(category.labels), len(codes))
    position[codes] = np.arange(len(codes))
    cell, losses = position[category.codes] * size + slices, rows.losses()
    parts = (None, rows.weight, losses if rows.weight is None else losses * rows.weight)
    return np.array([sums(cell, values, (len(codes) + 1) * size) for values in parts]).reshape(3, -1, size)[:, :-1]


def level_shifts(table: LevelTable, codes: Ints, by_slice: Floats, in_time: bool) -> dict[str, tuple[float, ...]]:
    """How far each level's score moves with each block of its own rows left out."""
    shifts = {}
    for code, (rows, *parts) in zip(codes, by_slice.transpose(1, 0, 2), strict=True):
        block = np.arange(len(rows))
        if in_time:  # A level may span only a few of the table's blocks, as a month does, so it gets its own.
            block = np.minimum(((np.cumsum(rows) - rows + 1) * BLOCKS - 1) // rows.sum(), BLOCKS - 1).astype(np.intp)
        weights, losses = (sums(block, values, BLOCKS) for values in parts)
        if np.count_nonzero(weights) >= BLOCKS // 2:
            scores = steady(table.loss.score(without_each(losses) / without_each(weights)))
            shifts[table.labels[code]] = compact(scores - table.score[code], digits=3)
    return shifts
