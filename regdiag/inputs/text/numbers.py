"""Numbers as people type them. How a column is spelled is decided once, for all its cells."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regdiag.inputs.arrow import AmbiguousError, CellError, Column, matches
from regdiag.inputs.text.cells import SAMPLE, sample, without_missing_words

SIGN = r"(?:[A-Z]{0,2}\$|\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|kr\.?|zł|%)"
GAP = "[ \u00a0\u202f\u2009'’]"


def _pattern(mark: str, thousands: str) -> str:
    # Groups of two before the last three are the Indian way: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{thousands}|{GAP})\d{{3}})+|[1-9]\d?(?:,\d\d)+{thousands}\d{{3}}"
    return rf"(?i)^[-+]?(?:(?:(?:\d+|{grouped})(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?|inf|infinity)$"


PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def looks_numeric(text: Column) -> bool:
    """Whether nearly all of a sample are numbers."""
    cells = _bare(sample(text))
    return bool(len(cells)) and any(matches(cells, pattern).mean() >= 0.9 for pattern in PATTERNS.values())


def decimal_mark_in(columns: Iterable[Column]) -> str | None:
    """The file's decimal mark, if the columns that leave no doubt agree on one."""
    marks: set[str] = set()
    for text in columns:
        cells = _bare(without_missing_words(text[:SAMPLE]))
        fitting = [mark for mark, pattern in PATTERNS.items() if matches(cells, pattern, null=True).all()]
        if len(fitting) == 2 and matches(cells, r"^-?\d{3}$").any():
            # Beside 980, 1.020 is a thousand and more: a program would have written 980.000, or 1.02.
            fitting = [mark for mark, other in (".,", ",.") if matches(cells, rf"[{other}]\d\d0$").any()]
        marks.update(fitting if len(fitting) == 1 else ())
    return marks.pop() if len(marks) == 1 else None


def parse_numbers(text: Column, *, given: str | None, usual: str | None, trust_dots: bool) -> Column:
    """`given` is the user's decimal mark, and `usual` the one elsewhere in the file, which settles 1.234."""
    expected = given or usual or ("." if trust_dots else None)
    if (plain := _plain(text, expected)) is not None:
        return plain
    text = without_missing_words(text)
    if (plain := _plain(text, expected)) is not None:
        return plain
    _check_one_unit(text)
    cells = _bare(text)
    fits = {mark: matches(cells, PATTERNS[mark], null=True) for mark in given or PATTERNS}
    marks = [mark for mark, fit in fits.items() if fit.all()]
    if not marks:
        stray = int(np.argmin(max(fits.values(), key=np.count_nonzero)))
        if any(matches(cells[stray : stray + 1], pattern)[0] for pattern in PATTERNS.values()):
            raise AmbiguousError("mixes decimal marks", stray, "Spell its numbers one way, and name it with --decimal.")
        raise CellError("holds text that is not a number", stray, "Correct the cell, or leave it empty.")
    if len(marks) == 2 and usual is None and (marked := matches(cells, "[.,]")).any():
        way_out = "Say which is the decimal mark: --decimal . or --decimal ,"
        raise AmbiguousError("could have a decimal mark or a thousands separator", int(np.argmax(marked)), way_out)
    mark = usual if len(marks) == 2 and usual else marks[0]
    digits = pc.replace_substring_regex(cells, f"{GAP}|[{',' if mark == '.' else '.'}]", "")
    return pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())


def legible_numbers(text: Column, usual: str) -> Column:
    """The cells that fit the commonest spelling, with gaps for the rest. To recognise a column, never to score it."""
    cells = _bare(text)
    mark = max([usual, *PATTERNS], key=lambda one: np.count_nonzero(matches(cells, PATTERNS[one])))
    legible = pc.if_else(matches(cells, PATTERNS[mark]), cells, None)
    return parse_numbers(legible, given=mark, usual=mark, trust_dots=False)


def _plain(text: Column, mark: str | None) -> Column | None:
    """The quick way, for the numbers that programs write."""
    if mark is None or (mark == "," and pc.any(pc.match_substring(text, ".")).as_py()):
        return None
    text = pc.replace_substring(text, ",", ".") if mark == "," else text
    with suppress(pa.ArrowInvalid):
        pc.cast(text[:SAMPLE], pa.float64())  # Arrow is slow to fail on a long column.
        return pc.cast(text, pa.float64())
    return None


def _bare(text: Column) -> Column:
    """Without currency and percent signs, and with every way of writing a negative as a leading hyphen."""
    if not matches(text, r"[^0-9.,-]|-$").any():
        return text
    text = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, rf"{GAP}*{SIGN}{GAP}*", "", max_replacements=1))
    text = pc.replace_substring_regex(text, "[−–]", "-")
    return pc.replace_substring_regex(text, r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2")


def _check_one_unit(text: Column) -> None:
    """5% beside 0.05, or dollars beside euros, cannot be read by dropping the signs."""
    signs = pc.struct_field(pc.extract_regex(text, f"(?P<sign>{SIGN})"), "sign")
    found = signs.drop_null().unique().to_pylist()
    if len(found) > 1:
        raise AmbiguousError("mixes units", pc.index(signs, found[1]).as_py(), "Give the whole column one unit.")
    if found == ["%"] and (unsigned := matches(text, "^[^%]*[1-9][^%]*$")).any():
        raise AmbiguousError("mixes percentages and plain numbers", int(np.argmax(unsigned)), "Write them all one way.")
