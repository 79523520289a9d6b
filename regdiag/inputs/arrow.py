"""Small helpers on Arrow columns of text."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdiag.stats.numeric import Floats, Mask

Column = Any  # An Arrow array. pyarrow ships no types.
SAMPLE = 500
MISSING_WORDS = pa.array(
    [
        *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "missing", "\\n"),
        *("-", "--", "–", "—", ".", "?", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    ]
)


class CellError(Exception):
    """A column cannot be read as asked. The table adds its name and the row's place."""

    def __init__(self, problem: str, position: int, way_out: str) -> None:
        self.problem, self.position, self.way_out = problem, position, way_out


class AmbiguousError(CellError):
    """A column can be read in two ways."""


def is_text(column: Column) -> bool:
    return is_text_type(column.type)


def is_text_type(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string())


def without_missing_words(text: Column) -> Column:
    """Trimmed text, null wherever a word stands for a missing number or date."""
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(pc.ascii_lower(text), value_set=MISSING_WORDS), pa.scalar(None, text.type), text)


def mask(booleans: Column, *, null: bool = False) -> Mask:
    return np.asarray(pc.fill_null(booleans, null), dtype=bool)


def is_blank(column: Column) -> Mask:
    return mask(pc.equal(pc.utf8_trim_whitespace(column), "") if is_text(column) else column.is_null(), null=True)


def matches(text: Column, pattern: str, *, null: bool = False) -> Mask:
    return mask(pc.match_substring_regex(text, pattern), null=null)


def floats(column: Column) -> Floats:
    return np.asarray(pc.cast(column, pa.float64(), safe=False), dtype=np.float64)


def sample(text: Column) -> Column:
    """Some cells that hold something, enough to tell what kind of column this is."""
    head = without_missing_words(text[:SAMPLE]).drop_null()
    return head if len(head) else without_missing_words(text).drop_null()[:SAMPLE]
