"""A forecast's figures, from two passes over its batches: metrics, segments and gates' levels, with their noise."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from regdiag.data.resolved import Resolved
from regdiag.data.rows import Predictions
from regdiag.data.test_set import Forecast
from regdiag.metrics.batches import Batch, batches_of, summarised
from regdiag.metrics.blocks import BLOCKS, Blocks, time_slices
from regdiag.metrics.builtin import METRICS
from regdiag.metrics.catalog import definitions, with_defaults
from regdiag.metrics.claimed import RATIO_ENDS
from regdiag.metrics.definition import Definition
from regdiag.metrics.intervals import Measures, measure, rests_on_few, terms_of
from regdiag.metrics.levels import SMALL_LEVEL, LevelTable, level_shifts, listed_levels, sums_by_slice
from regdiag.metrics.residuals import RESIDUAL_TERMS, describe_residuals
from regdiag.metrics.series import series_metrics
from regdiag.metrics.survey import ENTITY, Grouping, groupings, survey
from regdiag.metrics.terms import Count, Facts, Sums, Term, Terms, add_up
from regdiag.privacy.disclosure import shown_quantile
from regdiag.record.schema import SEGMENT_BLOCKS, Level, Residuals
from regdiag.rules import WITHIN
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, Ints
from regdiag.stats.quantiles import Distribution
from regdiag.stats.summaries import Maxima

# Of the segments that we picked ourselves, a reader would not get through more.
MOST_FOUND_SEGMENTS = 20
LEVEL_METRICS = ("r2", "rmse", "mae", "bias")
WORST_SERIES = 10
# Time is cut this finely, so that each level can join the slices into blocks of its own.
TIME_SLICES = 4096


@dataclass(frozen=True)
class Totals:
    """What the second pass adds up."""

    cells: dict[Term | Count, Floats]
    maxima: Maxima
    groups: dict[Grouping, dict[Term | Count, Floats]]
    # The absolute errors by level, where a gate asks for their quantiles.
    sizes: dict[Grouping, Distribution]
    slices: dict[str, Floats]


@dataclass(frozen=True)
class Scores:
    forecast: Forecast
    # The forecast's settings, with any tolerances and δ that a baseline has set.
    given: Resolved
    # If only some metrics are wanted: these overall, and the first of them in each level.
    only: tuple[str, ...] = ()

    @cached_property
    def batches(self) -> list[Batch]:
        return batches_of(self.forecast.rows)

    @cached_property
    def facts(self) -> Facts:
        rows, asked = self.forecast.rows, self.given.asked
        needs_ranks = bool(rows.claim.family or asked.family) or "gini" in asked.required_metrics
        found, given = (
            summarised(
                self.batches,
                partial(survey, ranks=needs_ranks, series=bool(series_metrics(self.given, asked.required_metrics))),
            ),
            replace(self.given, claim=rows.claim),
        )
        settings, training_mean = with_defaults(given, found.sizes), rows.training.mean if rows.training else None
        missing = self.forecast.missing_predictions
        return Facts(
            settings,
            found,
            missing,
            rows.is_series,
            rows.is_sparse_counts,
            training_mean,
            rows.training.naive_errors if rows.training else None,
        )

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        found = definitions(self.facts.settings, self.facts.settings.tolerances)
        return {key: found[key] for key in found if not self.only or key in (*self.only, "bias", "abs_bias")}

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks.of(self.facts.survey, self.batches)

    def table(self, grouping: Grouping) -> LevelTable:
        labels = groupings(self.forecast.rows)[grouping].labels
        return LevelTable(labels, self.facts.survey.groups[grouping], self.forecast.rows.loss)

    @cached_property
    def tables(self) -> dict[str, LevelTable]:
        """The segments that the user named, in that order, and then the most uneven of the others."""
        tables = {name: self.table(("segment", name)) for name in self.forecast.rows.segments}
        named = [*self.given.named_segments, self.given.horizon]
        found = sorted(tables.keys() - set(named), key=lambda name: (-tables[name].unevenness, name))
        return {one: tables[one] for one in (*named, *sorted(found[:MOST_FOUND_SEGMENTS])) if one and one in tables}

    @cached_property
    def _listed(self) -> dict[str, Ints]:
        return listed_levels(self.tables, len(self._shown) - len(LEVEL_METRICS), self.given.horizon)

    @cached_property
    def _with_shifts(self) -> dict[str, Ints]:
        """The listed levels that are large enough to be cut into blocks."""
        smallest = self.forecast.rows.smallest_group
        least = SMALL_LEVEL if smallest == 1 else smallest * BLOCKS
        listed = self._listed if self.blocks.shared and not self.only else {}
        return {name: codes[self.tables[name].sums.rows[codes] >= least] for name, codes in listed.items()}

    @cached_property
    def _shown(self) -> dict[str, Definition]:
        """The metrics in the tables of levels: the usual four, those of the claim, and the team's own."""
        claim, found = self.forecast.rows.claim, self.definitions
        if self.only:
            return {self.only[0]: found[self.only[0]]}
        more = (key for key in found if key not in METRICS and not key.startswith(WITHIN))
        shown = {key: found[key] for key in (*LEVEL_METRICS, *more) if not found[key].unavailable(self.facts)}
        shown |= {"coverage": found[f"coverage_{max(claim.coverages):g}"]} if claim.coverages else {}
        return {"r2": found["r2"]} | shown | (RATIO_ENDS if claim.family else {})

    @cached_property
    def _by_level(self) -> dict[Grouping, dict[str, Definition]]:
        """The metrics that each grouping needs."""
        shown = self._shown
        wanted: dict[Grouping, dict[str, Definition]] = {("segment", name): shown for name in self.tables}
        for gate in self.given.gates:
            if gate.metric and gate.each and gate.each in self.forecast.rows.gated:
                wanted.setdefault(("gate", gate.each), {})[gate.metric] = self.definitions[gate.metric]
        return wanted | ({ENTITY: shown} if ENTITY in self.facts.survey.groups else {})

    def _terms(self, found: Mapping[str, Definition]) -> dict[Term | Count, None]:
        return dict.fromkeys(term for key in found for term in terms_of(key, found[key], self.facts))

    @cached_property
    def _totals(self) -> Totals:
        facts, blocks, times = self.facts, self.blocks, self.facts.survey.times
        overall, cells = [*self._terms(self.definitions), *RESIDUAL_TERMS], math.prod(blocks.shape)
        summed = {key: {k: one for k, one in found.items() if not one.of_rows} for key, found in self._by_level.items()}
        by_level = {grouping: self._terms(found) for grouping, found in summed.items()}
        centres = {grouping: facts.survey.groups[grouping].centre for grouping in by_level}
        ranked = [key for key, found in self._by_level.items() if any(metric.quantile for metric in found.values())]
        way = next(iter(blocks.shared.values()), None)
        way = time_slices(times, TIME_SLICES) if times and "time" in blocks.shared else way

        def summarise(batch: Batch) -> Totals:
            rows, cell, groups = batch.rows, blocks.cells(batch), groupings(batch.rows)

            def added(wanted: Iterable[Term | Count], codes: Ints, size: int, centre: Floats) -> dict[Any, Floats]:
                return add_up(wanted, Terms(batch, facts, rows.actual - centre), codes, size)

            slices = way.of(batch) if way and self._with_shifts else cell
            return Totals(
                cells=added(overall, cell, cells, facts.survey.whole.centre),
                maxima=Maxima.of(cell, batch.size, cells),
                groups={
                    key: added(by_level[key], groups[key].codes, len(centre), centre[groups[key].codes])
                    for key, centre in centres.items()
                },
                sizes={key: Distribution.of(batch.size, rows.weight, groups[key].codes) for key in ranked},
                slices={
                    name: sums_by_slice(rows, rows.segments[name], codes, slices, way.size)
                    for name, codes in self._with_shifts.items()
                    if way
                },
            )

        return summarised(self.batches, summarise)

    @cached_property
    def measures(self) -> Measures:
        return measure(self.definitions, Sums(self.facts, self._totals.cells), self._totals.maxima.values, self.blocks)

    @property
    def residuals(self) -> Residuals:
        return describe_residuals(self.forecast.rows, Sums(self.facts, self._totals.cells))

    def by_level(self, grouping: Grouping, key: str, *, exactly: bool = False) -> Floats:
        """A metric in every level: NaN where it is undefined and, unless `exactly`, where it may not be shown."""
        definition, rows = self._by_level[grouping][key], self.facts.survey.groups[grouping].rows
        if definition.unavailable(self.facts):
            return np.full(len(rows), np.nan)
        if share := definition.quantile:
            asked = Settings() if exactly else self.given.asked
            levels = self._totals.sizes[grouping].by_group(rows)
            return np.array([shown_quantile(sizes, share, asked) if sizes.rows else np.nan for sizes in levels])
        if definition.of_rows:
            return self._each_level(grouping, definition.of_rows)
        sums = Sums(self.facts, self._totals.groups[grouping])
        return np.where(False if exactly else rests_on_few(key, definition, sums), np.nan, definition.evaluate(sums))

    def _each_level(self, grouping: Grouping, of_rows: Callable[[Predictions], float]) -> Floats:
        """For the levels that are listed or gated. Ranks within a level cannot come from sums."""
        category, rows = groupings(self.forecast.rows)[grouping], self.forecast.rows
        bare = Predictions(actual=rows.actual, predicted=rows.predicted, weight=rows.weight, row_number=rows.row_number)
        bare = replace(bare, entity=rows.entity, at_cutoff=rows.last_known, training=rows.training)
        members = np.split(np.argsort(category.codes, kind="stable"), np.cumsum(category.counts)[:-1])
        listed = {"segment": self._listed.get(grouping[1]), "entity": self._worst_entities}.get(grouping[0])
        found, listed = np.full(len(members), np.nan), None if self.only else listed
        for code in np.flatnonzero(category.counts) if listed is None else listed:
            found[code] = of_rows(bare.take(members[code]))
        return found

    @cached_property
    def _worst_entities(self) -> Ints | None:
        return self.table(ENTITY).by_share[:WORST_SERIES] if ENTITY in self._by_level else None

    def levels(self, grouping: Grouping, codes: Iterable[int]) -> dict[str, Level]:
        figures = {key: self.by_level(grouping, key) for key in self._by_level[grouping]}
        return self.table(grouping).levels(codes, figures)

    @cached_property
    def segments(self) -> dict[str, dict[str, Level]]:
        return {name: self.levels(("segment", name), codes) for name, codes in self._listed.items()}

    @property
    def worst_series(self) -> dict[str, Level]:
        return {} if self._worst_entities is None else self.levels(ENTITY, self._worst_entities)

    @property
    def shifts(self) -> dict[str, dict[str, tuple[float, ...]]]:
        """The record's `blocks`."""
        in_time, by_level = "time" in self.blocks.shared, {}
        for name, codes in self._with_shifts.items():
            by_level[SEGMENT_BLOCKS + name] = level_shifts(self.tables[name], codes, self._totals.slices[name], in_time)
        return self.measures.shifts | by_level

    def own_blocks(self) -> list[Ints]:
        """Each row's block, in each way that this report's intervals use."""
        found = np.empty((len(self.blocks.own), len(self.forecast.rows)), np.int16)
        for batch in self.batches:
            for line, way in zip(found, self.blocks.own.values(), strict=True):
                line[batch.position] = way.of(batch)
        return list(found)
