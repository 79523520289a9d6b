"""A table from any source: named Arrow columns, each read and given its type only when it is asked for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdiag import words
from regdiag.data.timeline import DAY
from regdiag.errors import InputError, did_you_mean
from regdiag.inputs.arrow import CellError, Column, Times, floats, is_text, is_text_type, seconds, typed_times
from regdiag.inputs.pandas_types import Described
from regdiag.inputs.text.spelling import Spelling
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, Ints

Kind = Literal["numbers", "dates", "text", "other"]
Loader = Callable[[int], Column]


def simplified(name: str) -> str:
    """A header without the case, spaces and punctuation that vary from one export to the next."""
    return re.sub(r"[\s_.-]+", "", name).casefold()


@dataclass(frozen=True)
class Table:
    source: str
    names: tuple[str, ...]
    length: int
    load: Loader
    # Only columns of text go through it.
    spelling: Spelling
    # Where each row stands in a text file or sheet. None for typed sources, which have no lines.
    lines: Ints | None = None
    # The start of a column, for sources that can give it without reading the rest.
    peek: Loader | None = None
    # The positions of the columns whose type says that they hold labels, even if those are numbers.
    categorical: frozenset[int] = frozenset()
    # The unit in which a target of durations is scored, in seconds.
    time_unit: float = DAY
    # Where each row stood before any was taken out.
    origin: Ints | None = None
    # For a table of several files: the row at which each ends, and their names.
    files: tuple[Ints, tuple[str, ...]] | None = None
    # For each column read as labels so far, the spellings that were merged into another.
    respelled: dict[str, dict[str, str]] = field(default_factory=dict, init=False)
    _amounts: dict[str, Floats] = field(default_factory=dict, init=False)
    _kinds: dict[str, Kind] = field(default_factory=dict, init=False)
    _coded: dict[str, tuple[Ints, Column]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        names = tuple(name.strip() or f"column {position + 1}" for position, name in enumerate(self.names))
        object.__setattr__(self, "names", names)

    def check_headers(self, ignore: Iterable[str]) -> None:
        ignored = set(map(simplified, ignore))
        for name, times in Counter(self.names).items():
            if times > 1 and simplified(name) not in ignored:
                way_out = "Rename them, or leave them out with --ignore."
                raise InputError(f'{self.source} has {times} columns named "{name}". {way_out}')

    def find(self, typed: str) -> str | None:
        if typed.strip() in self.names:
            return typed.strip()
        alike = [name for name in self.names if simplified(name) == simplified(typed)]
        return alike[0] if len(alike) == 1 else None

    def require(self, typed: str, flag: str) -> str:
        if name := self.find(typed):
            return name
        hint = did_you_mean(typed, self.names) or f" Its columns are {self.listed()}."
        raise InputError(f'{self.source} has no column "{typed}".{hint} Name it with {flag}.')

    def listed(self) -> str:
        return words.listing((f'"{words.shorten(name, 40)}"' for name in self.names), most=12)

    def raw(self, name: str) -> Column:
        return _plain_type(self.load(self.names.index(name)))

    def head(self, name: str) -> Column:
        """The column, or just its start where that saves reading the rest."""
        return _plain_type((self.peek or self.load)(self.names.index(name)))

    def take(self, rows: Ints) -> Table:
        if len(rows) == self.length:
            return self
        lines = None if self.lines is None else self.lines[rows]
        origin = rows if self.origin is None else self.origin[rows]
        return replace(self, length=len(rows), load=lambda at: self.load(at).take(rows), lines=lines, origin=origin)

    def with_column(self, name: str, column: Column) -> Table:
        """With one more column, or with other values in one."""
        names = self.names if name in self.names else (*self.names, name)
        own, chunks = names.index(name), pa.chunked_array([column]) if isinstance(column, pa.Array) else column

        def adding(read: Loader) -> Loader:
            return lambda at: chunks if at == own else read(at)

        peek, categorical = self.peek and adding(self.peek), self.categorical - {own}
        return replace(self, names=names, load=adding(self.load), peek=peek, categorical=categorical)

    def cells(self, name: str, *positions: int) -> list[str]:
        column = self.load(self.names.index(name))
        return ["" if (value := column[row].as_py()) is None else str(value).strip() for row in positions]

    def is_categorical(self, name: str) -> bool:
        return self.names.index(name) in self.categorical

    def require_rows(self) -> None:
        if not self.length:
            raise InputError(f"{self.source} has a header but no rows. Check the export.")

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            column = self.head(name)
            self._kinds[name] = self._kind_of(self.raw(name) if self.peek and column.null_count else column)
        return self._kinds[name]

    def _kind_of(self, column: Column) -> Kind:
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            return "dates"
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return "numbers"
        return self.spelling.kind(column) if is_text(column) else "other"

    def numbers(self, name: str) -> Floats:
        """The column as numbers, or a CellError."""
        column = self.raw(name)
        if is_text(column):
            return floats(self.spelling.numbers(column))
        if self.kind(name) != "numbers":
            raise CellError("does not hold numbers", 0, "Name another column.")
        return floats(column)

    def holds_durations(self, name: str) -> bool:
        column = decoded((self.peek or self.load)(self.names.index(name)))
        head = self.head(name)
        return pa.types.is_duration(column.type) or (is_text(head) and self.spelling.holds_durations(head))

    def amounts(self, name: str) -> Floats:
        """A column on the target's scale: numbers, or durations in the stated unit. Or a CellError."""
        if name not in self._amounts:
            if self.holds_durations(name):
                column = decoded(self.load(self.names.index(name)))
                is_typed = pa.types.is_duration(column.type)
                lengths = seconds(column if is_typed else self.spelling.durations(self.raw(name)))
                self._amounts[name] = lengths / self.time_unit
            else:
                self._amounts[name] = self.numbers(name)
        return self._amounts[name]

    def times(self, name: str) -> Times:
        """The column as dates and times, or a CellError."""
        column = self.raw(name)
        if is_text(column) or self.kind(name) != "dates":
            column = self.spelling.times(column if is_text(column) else self.text(name))
        return typed_times(column)

    def text(self, name: str) -> Column:
        if self.kind(name) == "other":
            raise InputError(f'Column "{name}" holds {self.raw(name).type} values, which cannot be used. Name another.')
        return pc.utf8_trim_whitespace(pc.cast(self.raw(name), pa.large_string()))

    def coded(self, name: str) -> tuple[Ints, Column]:
        """The column as positions among its distinct texts, which spares spelling out every cell."""
        if name not in self._coded:
            column = self.load(self.names.index(name))
            if not (pa.types.is_dictionary(column.type) and is_text_type(column.type.value_type)):
                column = (raw if is_text(raw := _plain_type(column)) else self.text(name)).dictionary_encode()
            column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
            codes = pc.fill_null(pc.cast(column.indices, pa.int32()), len(column.dictionary))
            distinct = pc.utf8_trim_whitespace(pc.fill_null(column.dictionary, ""))
            self._coded[name] = np.asarray(codes), pa.concat_arrays([distinct, pa.array([""], distinct.type)])
        return self._coded[name]

    def place(self, name: str, position: int) -> str:
        """A cell's text and where to find it."""
        cell = words.shorten(str(self.raw(name)[position].as_py()), 40)
        row = position if self.origin is None else self.origin[position]
        file = ""
        if self.files is not None:
            at = int(np.searchsorted(self.files[0], row, side="right"))
            row, file = row - (self.files[0][at - 1] if at else 0), f" of {self.files[1][at]}"
        return f'"{cell}", ' + (f"row {row + 1}" if self.lines is None else f"line {self.lines[position]}") + file

    @contextmanager
    def explaining(self, name: str) -> Iterator[None]:
        """Turn a fault in one of this column's cells into a message for the user."""
        try:
            yield
        except CellError as error:
            where = self.place(name, error.position)
            raise InputError(f'Column "{name}" of {self.source} {error.problem} ({where}). {error.way_out}') from None


def from_arrow(source: str, table: pa.Table, settings: Settings) -> Table:
    return from_schema(source, table.schema, table.num_rows, table.column, settings)


def from_schema(
    source: str, schema: pa.Schema, length: int, load: Loader, settings: Settings, peek: Loader | None = None
) -> Table:
    """A table of Arrow columns, with the meaning that pandas gave them if it wrote them."""
    described = Described(schema, length)
    kept = list(described.names)

    def restoring(read: Loader) -> Loader:
        return lambda at: described.column(kept[at], load if kept[at] in described.dtypes else read)

    names, spelling = tuple(described.names.values()), Spelling.of(settings)
    categorical = frozenset(at for at, position in enumerate(kept) if position in described.categorical)
    start = peek and restoring(peek)
    return Table(source, names, length, restoring(load), spelling, peek=start, categorical=categorical)


def decoded(column: Column) -> Column:
    if not pa.types.is_dictionary(column.type):
        return column
    values = pa.large_string() if pa.types.is_string_view(column.type.value_type) else column.type.value_type
    return pc.cast(pc.cast(column, pa.dictionary(pa.int32(), values)), values)


def _plain_type(column: Column) -> Column:
    """The same values as chunks of plain numbers, times or text. Durations are numbers of days."""
    column = decoded(column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column]))
    kind = column.type
    if pa.types.is_duration(kind):
        return pa.chunked_array([pa.array(seconds(column) / DAY, from_pandas=True)])
    if pa.types.is_boolean(kind):
        return pc.if_else(column, "True", "False")
    if pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        return pc.cast(column, pa.float64())
    if pa.types.is_null(kind) or pa.types.is_string_view(kind):
        return pc.cast(column, pa.large_string())
    return column
