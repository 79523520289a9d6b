"""Cells of text that hold nothing, and a sample of those that do."""

import pyarrow as pa
import pyarrow.compute as pc

from regdiag.inputs.arrow import Column

SAMPLE = 500
MISSING_WORDS = pa.array(
    [
        *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "missing", "\\n"),
        *("-", "--", "–", "—", ".", "?", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    ]
)


def without_missing_words(text: Column) -> Column:
    """Trimmed text, null wherever a word stands for a missing number or date."""
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(pc.ascii_lower(text), value_set=MISSING_WORDS), pa.scalar(None, text.type), text)


def sample(text: Column) -> Column:
    """Some cells that hold something, enough to tell what kind of column this is."""
    head = without_missing_words(text[:SAMPLE]).drop_null()
    return head if len(head) else without_missing_words(text).drop_null()[:SAMPLE]
