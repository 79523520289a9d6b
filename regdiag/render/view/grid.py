"""A table of text that HTML and Markdown can both lay out."""

from dataclasses import dataclass
from typing import NamedTuple

from regdiag import words


class Column(NamedTuple):
    title: str
    # In percent of the table. Fixed widths spare the PDF from measuring every cell twice.
    width: int
    style: str = ""


class Mark(NamedTuple):
    """A verdict. Its word carries the meaning, and its tone only adds colour."""

    word: str
    tone: str


class Bar(NamedTuple):
    """A number with a bar beside it, `length` in percent."""

    text: str
    length: int
    tone: str = ""


Cell = str | Mark | Bar

MARKS = {
    "pass": Mark("✓ pass", "good"),
    "warn": Mark("! warn", "warn"),
    "fail": Mark("✗ fail", "bad"),
    "not_run": Mark("– not run", "quiet"),
    "skipped": Mark("– skipped", "quiet"),
    "better": Mark("✓ better", "good"),
    "worse": Mark("✗ worse", "bad"),
    "same": Mark("≈ same", "quiet"),
    "not_comparable": Mark("– unclear", "quiet"),
}


@dataclass(frozen=True)
class Grid:
    columns: list[Column]
    rows: list[list[Cell]]
    note: str = ""

    def __bool__(self) -> bool:
        return bool(self.rows)

    def without_empty_columns(self) -> "Grid":
        kept = [position for position in range(len(self.columns)) if any(row[position] for row in self.rows)]
        total = sum(self.columns[position].width for position in kept)
        columns = [
            self.columns[position]._replace(width=100 * self.columns[position].width // total) for position in kept
        ]
        return Grid(columns, [[row[position] for position in kept] for row in self.rows], self.note)


def numeric(title: str, width: int) -> Column:
    return Column(title, width, "n")


def p_value(value: float | None) -> str:
    if value is None:
        return ""
    return "< 0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def label(text: str, width: int = 80) -> str:
    return words.shorten(text, width)
