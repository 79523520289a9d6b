"""The error in each level of each segment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from regdiag import words
from regdiag.data.rows import SMALLEST_GROUP, Category, Predictions
from regdiag.metrics.blocks import BLOCKS, Blocks
from regdiag.metrics.definitions import evaluate
from regdiag.metrics.intervals import QUANTILES, compact, why_undefined
from regdiag.metrics.terms import Terms, sums_by_level
from regdiag.record.schema import Breakdown, Level
from regdiag.settings import LEVEL_METRICS
from regdiag.stats.groups import means
from regdiag.stats.jackknife import without_each
from regdiag.stats.numeric import Floats, Ints
from regdiag.stats.quantiles import Distribution, shown_quantile

# Bytes of the record that the levels may fill, and about what one takes without its label.
LEVEL_BUDGET, LEVEL_BYTES = 220_000, 290
WORST_SERIES = 10
# Below this ratio of the worst level's RMSE to the best's, nobody would act on the difference.
EVEN = 1.15


@dataclass(frozen=True)
class LevelTable:
    """Every level's figures, as arrays. Only the listed ones become part of the record."""

    category: Category
    figures: Mapping[str, Floats]

    @classmethod
    def of(cls, terms: Terms, category: Category) -> "LevelTable":
        sums = sums_by_level(terms, category.codes, len(category.labels))
        figures = {key: evaluate(key, sums) for key in LEVEL_METRICS}
        figures["share"] = sums["square"] / (sums["square"].sum() or 1)
        if (covered := is_covered(terms.rows)) is not None:
            figures["coverage"] = 100 * means(category.codes, covered, len(category.labels))
        return cls(category, figures)

    @property
    def ranked(self) -> Ints:
        """The levels that are not small, from the highest RMSE down."""
        large = np.flatnonzero(self.category.counts >= SMALLEST_GROUP)
        return large[np.argsort(-self.figures["rmse"][large], kind="stable")]

    @property
    def unevenness(self) -> float:
        """How much the levels' mean squared errors differ, weighted by their rows and less what chance gives."""
        rows, ranked = self.category.counts, self.ranked
        relative = self.figures["share"][ranked] * rows.sum() / rows[ranked]
        return float((rows[ranked] @ (relative - 1) ** 2 - 2 * len(ranked)) / rows.sum())

    def worst(self, most: int) -> Ints:
        """The levels to list: by turns, those with the most error and those with the highest RMSE."""
        by_share = np.argsort(-self.figures["share"], kind="stable")
        by_share = by_share[self.category.counts[by_share] > 0][:most]
        chosen = dict.fromkeys([*self.ranked[: most // 2].tolist(), *by_share.tolist()])
        return np.sort(np.array(list(chosen)[:most], dtype=int))

    def levels(self, codes: Ints) -> dict[str, Level]:
        return {self.category.labels[code]: self._level(code) for code in codes}

    def _level(self, code: int) -> Level:
        rows = int(self.category.counts[code])
        figures = {key: None if math.isnan(values[code]) else values[code] for key, values in self.figures.items()}
        why = None if figures["r2"] is not None else "only one row" if rows == 1 else "the actuals do not vary"
        return Level.model_validate({"rows": rows, "small": rows < SMALLEST_GROUP, "why": why, **figures})

    def breakdown(self, unit: str | None) -> Breakdown:
        return Breakdown(levels=int(np.count_nonzero(self.category.counts)), summary=self._summary(unit))

    def _summary(self, unit: str | None) -> str:
        if len(ranked := self.ranked) < 2:
            return f"Fewer than two levels have {SMALLEST_GROUP} rows, so none is ranked."
        worst, best = (words.shorten(self.category.labels[code], 60) for code in ranked[[0, -1]])
        highest, lowest = self.figures["rmse"][ranked[[0, -1]]]
        if highest <= EVEN * lowest:
            return f"The error is even: RMSE runs from {words.number(lowest)} to {words.amount(highest, unit)}."
        rows = self.category.counts[ranked[0]] / self.category.counts.sum()
        return (
            f"RMSE is highest for {worst} ({words.amount(highest, unit)}), which has {words.percent(rows)} of the rows"
            f" and {words.percent(self.figures['share'][ranked[0]])} of the squared error, and lowest for {best}"
            f" ({words.amount(lowest, unit)})."
        )


def is_covered(rows: Predictions) -> np.ndarray | None:
    """Whether each actual lies inside its prediction interval. A row without an interval is not covered."""
    if rows.lower is None or rows.upper is None:
        return None
    return (rows.lower <= rows.actual) & (rows.actual <= rows.upper)


def listed_levels(tables: Mapping[str, LevelTable]) -> dict[str, Ints]:
    """All levels, or the worst of each segment when all would swell the record."""
    for most in (1000, 500, 200, 100, 50, 20, 10, 4, 2):
        listed = {name: table.worst(most) for name, table in tables.items()}
        labels = [tables[name].category.labels[code] for name, codes in listed.items() for code in codes]
        if sum(LEVEL_BYTES + 3 * len(label.encode(errors="replace")) for label in labels) <= LEVEL_BUDGET:
            break
    return listed


def level_shifts(terms: Terms, blocks: Blocks, table: LevelTable, codes: Ints) -> dict[str, tuple[float, ...]]:
    """How far each listed level's RMSE moves with each block of its own rows left out."""
    rows, category = terms.rows, table.category
    codes = codes[category.counts[codes] >= (SMALLEST_GROUP * BLOCKS if rows.confidential else SMALLEST_GROUP)]
    if not len(codes) or not blocks.shared:
        return {}
    position = np.full(len(category.labels), len(codes), np.int16)
    position[codes] = np.arange(len(codes))
    level = position[category.codes]
    if "time" in blocks.shared:  # A level may span only a few of the table's blocks, as a month does.
        order, counts = np.argsort(level, kind="stable"), np.bincount(level, minlength=len(codes) + 1)
        per_block = np.diff(np.arange(BLOCKS + 1) * counts[:, None] // BLOCKS)
        cell = np.repeat(np.arange(per_block.size), per_block.ravel())
    else:
        order, cell = np.arange(len(rows)), level.astype(np.intp) * BLOCKS + next(iter(blocks.shared.values()))
    weight = None if rows.weight is None else rows.weight[order]
    squares = rows.residual[order] ** 2 * (1 if weight is None else weight)
    errors, weights = (
        np.bincount(cell, values, minlength=(len(codes) + 1) * BLOCKS).reshape(-1, BLOCKS)[:-1].astype(float)
        for values in (squares, weight)
    )
    with np.errstate(invalid="ignore"):
        moved = np.sqrt(without_each(errors) / without_each(weights)) - table.figures["rmse"][codes, None]
    return {
        category.labels[code]: compact(shifts, digits=3)
        for code, shifts, filled in zip(codes, moved, np.count_nonzero(weights, axis=1), strict=True)
        if filled >= BLOCKS // 2
    }


def worst_series(terms: Terms) -> dict[str, Level]:
    """The entities with the most squared error."""
    if terms.rows.entity is None or terms.rows.confidential:
        return {}
    table = LevelTable.of(terms, terms.rows.entity)
    worst = np.argsort(-table.figures["share"], kind="stable")[:WORST_SERIES]
    return table.levels(worst[table.category.counts[worst] > 0])


def as_one_level(terms: Terms) -> Level:
    return LevelTable.of(terms, Category(np.zeros(len(terms.rows), np.int32), ("",))).levels(np.zeros(1, int))[""]


def metric_by_level(key: str, terms: Terms, category: Category) -> Floats:
    """Any metric in every level, NaN where it is undefined."""
    if key not in QUANTILES and key != "max_error":
        if key != "mape" and why_undefined(key, terms):
            return np.full(len(category.labels), np.nan)
        return evaluate(key, sums_by_level(terms, category.codes, len(category.labels)))
    rows, share, values = terms.rows, QUANTILES.get(key, 1.0), np.full(len(category.labels), np.nan)
    for code, members in enumerate(
        np.split(np.argsort(category.codes, kind="stable"), np.cumsum(category.counts)[:-1])
    ):
        if len(members):
            sizes = Distribution(terms.size[members], None if rows.weight is None else rows.weight[members])
            values[code] = shown_quantile(
                float(sizes.quantile(share)), share, len(members), confidential=rows.confidential
            )
    return values
