"""`where`: the rows that have a value, or compare with one."""

import operator
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regdiag import words
from regdiag.data.category import MISSING, Category
from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.columns import as_labels
from regdiag.inputs.table import Table
from regdiag.stats.numeric import Mask

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISON = re.compile(r"(!=|[<>]=?)\s*(.*)", re.DOTALL)
ISO_START = re.compile(r"\d{4}(-\d\d|-\d\d-\d\d([T ].+)?|Q\d)?")


class NoLevelError(InputError):
    """No row has the value that a filter names."""


def filtered(table: Table, where: Mapping[str, Sequence[str]]) -> Mask:
    """Several values of one column are alternatives, and every comparison must hold."""
    kept = np.ones(table.length, bool)
    for name, wanted in where.items():
        # A label such as >50K is no comparison.
        labels = as_labels(table, name).labels if table.kind(name) == "text" else ()
        comparisons = {
            value: found for value in wanted if value not in labels and (found := COMPARISON.fullmatch(value))
        }
        if values := [value for value in wanted if value not in comparisons]:
            kept &= np.any([_equal(table, name, value) for value in values], axis=0)
        for sign, value in (found.groups() for found in comparisons.values()):
            kept &= _unequal(table, name, value) if sign == "!=" else _compared(table, name, sign, value)
    return kept


def filtered_where_possible(table: Table, where: Mapping[str, Sequence[str]]) -> Mask:
    """For a second table, by the conditions that some of its rows meet."""
    kept = np.ones(table.length, bool)
    for name, values in where.items():
        with suppress(InputError):
            rows = filtered(table, {table.require(name, ""): values})
            kept &= rows | ~rows.any()
    return kept


def _unequal(table: Table, name: str, value: str) -> Mask:
    """What a daily job leaves out need not occur every day."""
    with suppress(NoLevelError):
        return ~_equal(table, name, value)
    return np.ones(table.length, bool)


def _equal(table: Table, name: str, value: str) -> Mask:
    is_compared = table.kind(name) == "dates" and ISO_START.fullmatch(value)
    is_compared = is_compared or (pa.types.is_float32(table.head(name).type) and re.fullmatch(r"-?[\d.]+", value))
    if is_compared and (rows := _compared(table, name, ">=", value) & _compared(table, name, "<=", value)).any():
        return rows
    category = as_labels(table, name)
    return np.asarray(category.codes == _level(table, name, category, value))


def _level(table: Table, name: str, category: Category, value: str) -> int:
    spellings = [value or MISSING]
    if table.kind(name) == "numbers":
        with suppress(ValueError):
            spellings.append(repr(float(value)).removesuffix(".0"))
    for spelling in spellings:
        if found := words.counterparts([spelling], category.labels):
            return category.labels.index(found[spelling])
    hint = did_you_mean(value, category.labels[:1000])
    raise NoLevelError(f'No row of {table.source} has {name} = "{value}".{hint} Correct --where.')


def _compared(table: Table, name: str, sign: str, value: str) -> Mask:
    is_dates, rule = table.kind(name) == "dates", f'"{name}{sign}{value}"'
    if not is_dates and table.kind(name) != "numbers":
        raise InputError(f"{rule} needs numbers or dates, and that column holds labels. Use = or != in --where.")
    try:
        (first, last), is_absolute = _span(value) if is_dates else ((float(value),) * 2, False)
    except ValueError:
        example = "an ISO date such as 2024-01-31" if is_dates else "a number such as 12.5"
        raise InputError(f"{rule} needs {example}. Correct --where.") from None
    with table.explaining(name):
        times: Any = table.times(name) if is_dates else None
        values = table.numbers(name) if times is None else times.values if is_absolute else times.local
    if pa.types.is_float32(table.head(name).type):  # There, 0.3 is a little more than 0.3.
        first = last = float(np.float32(first))
    return np.asarray(ORDERS[sign](values, first if sign in ("<", ">=") else last))


def _span(value: str) -> tuple[tuple[float, float], bool]:
    """A day or a month stands for all of it. Without a zone, it is compared with the clock on the wall."""
    if not ISO_START.fullmatch(value):
        raise ValueError(value)
    if len(value) > len("2024-01-31"):
        moment = pd.Timestamp(value)
        return (moment.timestamp(), moment.timestamp()), moment.tzinfo is not None
    period = pd.Period(value)
    return (period.start_time.timestamp(), (period + 1).start_time.timestamp() - 1e-3), False
