"""Which of the remaining columns are segments and features, and why the others are ignored."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from regdiag.data import labels
from regdiag.data.category import Category
from regdiag.data.labels import MOST_SEGMENT_LEVELS, NAMES_A_THING
from regdiag.data.resolved import Resolved
from regdiag.data.test_set import GateColumn
from regdiag.inputs.columns import (
    FEW_NUMBERS,
    as_labels,
    as_segment,
    in_range,
    is_mostly_distinct,
    numbers_if_any,
    segment_parts,
)
from regdiag.inputs.table import Table
from regdiag.stats.numeric import Floats, Ints, is_whole, more_distinct_than

# If chance alone would repeat this many values and none repeats, somebody made them distinct.
EXPECTED_REPEATS = 15


@dataclass
class Columns:
    segments: dict[str, Category] = field(default_factory=dict)
    numbers: dict[str, Floats] = field(default_factory=dict)
    categories: dict[str, Category] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    numbers: Floats | None = None
    category: Category | None = None
    ignored_as: str | None = None


def read_columns(
    table: Table, rows: Ints | slice, settings: Resolved, taken: Collection[str], named: Collection[str]
) -> Columns:
    """`taken` are the columns with another role, and `named` those that the user asked for."""
    keys = [*settings.entity, *filter(None, [settings.horizon])]
    listed = settings.features is not None and settings.segments is not None
    candidates = [one for one in table.names if one in named or not (listed or one in taken or one in settings.ignore)]
    candidates = [name for name in candidates if name not in taken or name in (settings.features or ())]

    def read(name: str) -> Reading:
        if name in keys:
            return Reading(category=as_labels(table, name, rows))
        return _read(table, name, rows, is_named=name in named)

    with ThreadPoolExecutor(2) as pool:
        readings = dict(zip(candidates, pool.map(read, candidates), strict=True))
    columns = Columns(ignored={one: "left out with --ignore" for one in settings.ignore if one not in {*named, *taken}})
    for name, reading in readings.items():
        if reading.ignored_as:
            columns.ignored[name] = reading.ignored_as
        if settings.features is None or name in settings.features:
            columns.numbers |= {} if reading.numbers is None else {name: reading.numbers}
            columns.categories |= {} if reading.category is None else {name: reading.category}
        if settings.segments is None and reading.category and 2 <= len(reading.category.labels) <= MOST_SEGMENT_LEVELS:
            columns.segments[name] = reading.category
    for segment in filter(None, [*settings.named_segments, settings.horizon]):
        names = segment_parts(table, segment)
        parts = [_segment(table, name, rows, readings.get(name), is_key=name in keys) for name in names]
        columns.segments[segment] = labels.used(labels.crossed(parts))
    return columns


def _segment(table: Table, name: str, rows: Ints | slice, reading: Reading | None, *, is_key: bool) -> Category:
    read = as_labels if is_key else as_segment
    return reading.category if reading and reading.category else read(table, name, rows)


def _read(table: Table, name: str, rows: Ints | slice, *, is_named: bool) -> Reading:
    kind = table.kind(name)
    if kind == "other" and not is_named:
        return Reading(ignored_as="neither numbers nor labels")
    if kind == "dates" and not is_named:
        return Reading(ignored_as="dates, but not the time column")
    values = numbers_if_any(table, name)
    if values is not None:
        return _read_numbers(table, name, rows, values[rows], is_named=is_named)
    if not is_named and is_mostly_distinct(table, name, rows):
        stray_text = kind == "numbers" and not table.is_categorical(name)
        return Reading(ignored_as="numbers with text among them" if stray_text else "an identifier or free text")
    category = as_labels(table, name, rows)
    if not is_named and len(category.labels) == 1:
        return Reading(ignored_as="the same in every row")
    return Reading(category=category)


def _read_numbers(table: Table, name: str, rows: Ints | slice, values: Floats, *, is_named: bool) -> Reading:
    if not in_range(values):
        return Reading(ignored_as="numbers too large or too small to compute with")
    if not is_named and not more_distinct_than(values, 0 if np.isnan(values).any() else 1):
        return Reading(ignored_as="the same in every row")
    if not is_whole(values):
        return Reading(numbers=values)
    if not is_named and _is_identifier(name, values):
        return Reading(ignored_as="a row counter or identifier")
    if NAMES_A_THING.search(name) and more_distinct_than(values, FEW_NUMBERS):
        return Reading(category=as_labels(table, name, rows))
    category = None if more_distinct_than(values, FEW_NUMBERS) else labels.from_numbers(values)
    return Reading(numbers=values, category=category)


def _is_identifier(name: str, values: Floats) -> bool:
    if NAMES_A_THING.search(name):
        return more_distinct_than(values, len(values) // 2)
    if len(values) < 3 or not all((np.diff(np.sort(part)) > 0).all() for part in (values[:1000], values)):
        return False
    counts_up = bool((np.diff(values) == 1).all())
    return counts_up or len(values) / 2 / float(np.mean(np.diff(np.sort(values)))) > EXPECTED_REPEATS


def read_gate_columns(table: Table, rows: Ints, settings: Resolved) -> dict[str, dict[str, GateColumn]]:

    def column(name: str) -> GateColumn:
        values = None if name in (*settings.entity, settings.horizon) else numbers_if_any(table, name)
        return GateColumn(cache(partial(as_labels, table, name, rows)), None if values is None else values[rows])

    segments = dict.fromkeys(gate.each for gate in settings.gates if gate.each)
    return {segment: {name: column(name) for name in segment_parts(table, segment)} for segment in segments}
