"""The figures of a table that two versions are compared by: its metrics and its segments, with their noise."""

from dataclasses import dataclass
from functools import cached_property

from regdiag.data.test_set import Dataset
from regdiag.metrics.blocks import Blocks
from regdiag.metrics.intervals import Measures, measure, with_defaults
from regdiag.metrics.levels import LevelTable, level_shifts, listed_levels
from regdiag.metrics.terms import Terms
from regdiag.record.schema import SEGMENT_BLOCKS, Level
from regdiag.stats.quantiles import Distribution

# Of the segments that we picked ourselves, a reader would not get through more.
MOST_FOUND_SEGMENTS = 20


@dataclass(frozen=True)
class Scores:
    dataset: Dataset

    @cached_property
    def sizes(self) -> Distribution:
        rows = self.dataset.rows
        return Distribution(abs(rows.residual), rows.weight)

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.dataset.rows, with_defaults(self.dataset.settings, self.sizes))

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.dataset.rows)

    @cached_property
    def measures(self) -> Measures:
        return measure(self.terms, self.sizes, self.blocks, self.dataset.missing_predictions)

    @cached_property
    def tables(self) -> dict[str, LevelTable]:
        """The segments that the user named, in that order, and then the most uneven of the others."""
        settings = self.dataset.settings
        tables = {name: LevelTable.of(self.terms, category) for name, category in self.dataset.rows.segments.items()}
        named = [*settings.named_segments, settings.horizon]
        found = sorted(tables.keys() - set(named), key=lambda name: (-tables[name].unevenness, name))
        return {
            name: tables[name] for name in (*named, *sorted(found[:MOST_FOUND_SEGMENTS])) if name and name in tables
        }

    @cached_property
    def segments(self) -> tuple[dict[str, dict[str, Level]], dict[str, dict[str, tuple[float, ...]]]]:
        """The listed levels of each segment, and their shifts as they are kept among the record's blocks."""
        listed = listed_levels(self.tables)
        levels = {name: table.levels(listed[name]) for name, table in self.tables.items()}
        shifts = {
            SEGMENT_BLOCKS + name: level_shifts(self.terms, self.blocks, table, listed[name])
            for name, table in self.tables.items()
        }
        return levels, shifts
