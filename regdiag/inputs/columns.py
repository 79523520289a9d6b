"""One column read for one purpose: as a measure, as labels, or as whatever it turns out to be."""

import numpy as np
import pyarrow as pa

from regdiag.data import labels
from regdiag.data.category import Category
from regdiag.data.labels import MOST_SEGMENT_LEVELS, NAMES_A_THING
from regdiag.errors import InputError
from regdiag.inputs.arrow import AmbiguousError, CellError, Column, is_text, matches
from regdiag.inputs.table import Table
from regdiag.stats.numeric import Floats, Ints, is_whole, more_distinct_than

# Past these sizes, fourth powers leave the range of floating point.
LARGEST, SMALLEST = 1e60, 1e-60
FEW_NUMBERS = 12


def segment_parts(table: Table, segment: str) -> list[str]:
    """The columns of a segment: one, or those of a cross such as region:product."""
    return [table.require(part, "--segment") for part in ([segment] if table.find(segment) else segment.split(":"))]


def measure(table: Table, name: str, *, is_target: bool = False) -> Floats:
    """A column that must hold numbers."""
    with table.explaining(name):
        values = table.amounts(name) if is_target else table.numbers(name)
    if not in_range(values):
        fact = f'Column "{name}" has values beyond {LARGEST:g}, or only values below {SMALLEST:g}'
        raise InputError(f"{fact}, which cannot be squared safely. Correct or rescale them.")
    return values


def in_range(values: Floats) -> bool:
    largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
    if largest == np.inf:
        return in_range(values[np.isfinite(values)])
    return bool(largest == 0 or SMALLEST <= largest <= LARGEST)


def numbers_if_any(table: Table, name: str) -> Floats | None:
    """The column as numbers, with infinities as missing, or None if it holds labels."""
    if table.kind(name) != "numbers" or table.is_categorical(name):
        return None
    with table.explaining(name):
        try:
            values = table.numbers(name)
        except AmbiguousError:
            raise
        except CellError:
            return None
    if is_whole(values) and _holds_codes(table.raw(name), values):
        return None
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _holds_codes(raw: Column, values: Floats) -> bool:
    """007, a 19-digit account number and +4930123456 would lose signs or digits as floating point."""
    if is_text(raw):
        return bool(matches(raw, r"^\s*(0\d+|\d{16,}|\+\d{10,})\s*$").any())
    return bool(pa.types.is_integer(raw.type) and (np.abs(values) >= 2**53).any())


def as_labels(table: Table, name: str, rows: Ints | slice = slice(None)) -> Category:
    """Every distinct value as a level."""
    values = numbers_if_any(table, name)
    # 1.10 is not 1.1 when both are there.
    if values is not None:
        category = labels.from_numbers(values)
        if is_whole(values) or len(category.labels) >= len(labels.from_text(*table.coded(name))[0].labels):
            return labels.used(Category(category.codes[rows], category.labels))
    if table.kind(name) == "dates" and not is_text(table.raw(name)):
        category = labels.from_times(table.times(name).local)
    else:
        category, table.respelled[name] = labels.from_text(*table.coded(name))
    return labels.used(Category(category.codes[rows], category.labels))


def as_segment(table: Table, name: str, rows: Ints | slice) -> Category:
    """The column's levels, or bins if it has many numbers."""
    values = numbers_if_any(table, name)
    if values is not None and not NAMES_A_THING.search(name):
        values = values[rows]
        if more_distinct_than(values, MOST_SEGMENT_LEVELS if is_whole(values) else FEW_NUMBERS):
            return labels.binned(values, labels.round_fifths(values))
    return as_labels(table, name, rows)


def is_mostly_distinct(table: Table, name: str, rows: Ints | slice) -> bool:
    codes = table.coded(name)[0][rows]
    return bool(np.count_nonzero(np.bincount(codes)) > len(codes) / 2)
