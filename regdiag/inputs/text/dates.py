"""Dates, times and durations as people type them. How a column is spelled is decided once, for all its cells."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regdiag.data.timeline import DAY
from regdiag.errors import InputError
from regdiag.inputs.arrow import AmbiguousError, CellError, Column, Times, mask, matches, typed_times
from regdiag.inputs.text.cells import SAMPLE, sample, without_missing_words
from regdiag.stats.numeric import Floats

CLOCK = (
    r"(?i)^(?P<day>.*?)(?:(?:T|,?[\s\pZ]+(?:at"
    r" )?)(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"[\s\pZ]*(?P<half>[ap])?|[\s\pZ]*(?P<bare_half>[ap]))(?:\.?m\.?)?"
    r"\s*(?P<zone>(?:Z|UTC|GMT)?(?:(?P<zone_hours>[-+]\d\d?):?(?P<zone_minutes>\d\d)?)?))?$"
)
NOISE = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b|[年月日]")
LONG_MONTH = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")
QUARTER = re.compile(r"(\d{4}) ?q([1-4])|q([1-4]) ?(\d{4})")
DAY_FIRST, MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
ORDERS = (
    *("%Y %m %d", *DAY_FIRST, *MONTH_FIRST, "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"),
    *("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%d%b%Y", "%Ym%m", "%y %m %d", "%G w%V %u"),
)
HAS_CLOCK = re.compile("%[HIXTcs]")
# 0 days 00:12:30, 1:05:00 or P0DT0H12M30S. 12:30 is left out: it could be minutes or hours.
DURATION = (
    r"^(?:-?\d+ days?(?:,? \+?\d+:\d\d:\d\d(?:\.\d+)?)?|-?\d+:\d\d:\d\d(?:\.\d+)?|-?P(?:-?\d+D)?T(?:[\d.]+[HMS])+)$"
)


def looks_like_dates(text: Column, date_format: str | None) -> bool:
    """Whether nearly all of a sample are dates."""
    cells = sample(text)
    cells = cells[:: len(cells) // 25 + 1]
    if not len(cells):
        return False
    if date_format and HAS_CLOCK.search(date_format):
        return bool(np.isfinite(_by_format(cells, date_format).values).mean() >= 0.9)
    days = pc.fill_null(pc.struct_field(pc.extract_regex(cells, CLOCK), "day"), "").to_pylist()
    return any(np.isfinite(_days(days, order)).mean() >= 0.9 for order in filter(None, (date_format, *ORDERS)))


def parse_times(text: Column, date_format: str | None) -> Column:
    if not date_format:
        with suppress(pa.ArrowInvalid):  # The quick way, for plain ISO times.
            pc.cast(text[:SAMPLE], pa.timestamp("us"))
            return pc.cast(text, pa.timestamp("us"))
    text = without_missing_words(text).combine_chunks()
    is_whole_format = date_format and HAS_CLOCK.search(date_format)
    times = _by_format(text, date_format) if date_format and is_whole_format else _by_parts(text, date_format)
    if (unread := np.isnan(times.values) & mask(text.is_valid())).any():
        way_out = "Correct the cell, or give the spelling with --date-format, such as %d/%m/%Y."
        raise CellError("holds text that is not a date like the others", int(np.argmax(unread)), way_out)
    return times.as_arrow()


def _by_format(text: Column, date_format: str) -> Times:
    if "%z" in date_format:  # The offsets may differ from row to row, which only the parts can keep.
        return _by_parts(text, re.split("[ T]*%[HI]", date_format)[0])
    try:
        stamps = pd.to_datetime(text.to_pandas(), format=date_format, errors="coerce")
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format cannot be used: {error}.") from None
    return typed_times(pa.array(stamps))


def _by_parts(text: Column, date_format: str | None) -> Times:
    """Clocks are split off in bulk. What is left are few distinct days, which can be tried in every order."""
    parts = pc.extract_regex(text, CLOCK)

    def part(name: str) -> Column:
        return pc.fill_null(pc.struct_field(parts, name), "")

    def amount(name: str) -> Floats:
        distinct = part(name).dictionary_encode()
        values = [float(cell.replace(",", ".") or 0) for cell in distinct.dictionary.to_pylist()]
        return np.array(values, dtype=np.float64)[np.asarray(distinct.indices, dtype=np.intp)]

    days = part("day").dictionary_encode()
    day_codes = np.asarray(days.indices)
    try:
        midnight = _in_one_order(days.dictionary.to_pylist(), date_format)[day_codes]
    except AmbiguousError as error:
        error.position = int(np.argmax(day_codes == error.position))
        raise
    hour, minute, second = amount("hour"), amount("minute"), amount("second")
    half = pc.ascii_lower(pc.binary_join_element_wise(part("half"), part("bare_half"), pa.scalar("", text.type)))
    morning, afternoon = (mask(pc.equal(half, letter)) for letter in "ap")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    clock = hour * 3600 + minute * 60 + second
    local = np.where((clock <= DAY) & (minute < 60) & (second < 61), midnight + clock, np.nan)
    zoned = mask(pc.not_equal(part("zone"), ""))
    if not zoned.any():
        return Times(local)
    if (bare := ~zoned & np.isfinite(local)).any():
        way_out = "Give all an offset or none."
        raise AmbiguousError("mixes times with and without an offset", int(np.argmax(bare)), way_out)
    zone_hours = amount("zone_hours")
    offset = zone_hours * 3600 + np.copysign(amount("zone_minutes") * 60, zone_hours)
    return Times(np.where(np.abs(offset) < DAY, local - offset, np.nan), offset)


def _in_one_order(days: list[str], date_format: str | None) -> Floats:
    head = [day for day in days[:40] if day]
    orders = [order for order in ORDERS if np.isfinite(_days(head, order)).any()] or [ORDERS[0]]
    readings = {order: _days(days, order) for order in ([date_format] if date_format else orders)}
    best = max(readings, key=lambda order: np.isfinite(readings[order]).sum())
    rival = dict(zip(DAY_FIRST, MONTH_FIRST, strict=True)).get(best)
    if rival in readings and np.isfinite(readings[rival]).sum() == np.isfinite(readings[best]).sum():
        differ = np.abs(readings[best] - readings[rival]) > 0
        if differ.any():
            position = int(np.argmax(differ))
            gap = next(iter(re.findall(r"[-/.]", days[position])), "/")
            choices = " or ".join(f"--date-format {order.replace(' ', gap)}" for order in (best, rival))
            raise AmbiguousError("could be day first or month first", position, f"Say which with {choices}.")
    if best.endswith(" %y") and not date_format:
        year_first = _days(days, "%y %m %d")
        # Days that run on under one reading and leap across decades under the other.
        reads_as_many = np.isfinite(year_first).sum() == np.isfinite(readings[best]).sum()
        if reads_as_many and _span(year_first) < _span(readings[best]):
            way_out = "Say which with --date-format, such as %y-%m-%d or %d-%m-%y."
            raise AmbiguousError("could have its year first or last", int(np.argmax(np.isfinite(year_first))), way_out)
    return readings[best]


def _span(times: Floats) -> float:
    return float(np.fmax.reduce(times) - np.fmin.reduce(times))


def _days(days: list[str], order: str) -> Floats:
    """Midnight of each day, or NaN. Our own orders ignore punctuation; the user's format is taken as it is."""
    midnights = np.full(len(days), np.nan)
    for position, day in enumerate(days):
        with suppress(ValueError, re.error):
            midnight = datetime.strptime(_simplified(day) if order in ORDERS else day, order)
            midnights[position] = (midnight - datetime(1970, 1, 1)).total_seconds()
    return midnights


def _simplified(day: str) -> str:
    if len(day) > 40 or re.fullmatch(r"\d\.\d+\.\d\d?", day):  # A sentence, or a version number.
        return ""
    day = " ".join(re.split(r"[\s/.,-]+", LONG_MONTH.sub(r"\1", NOISE.sub(" ", day.lower())))).strip()
    if quarter := QUARTER.fullmatch(day):
        return f"{quarter[1] or quarter[4]} {3 * int(quarter[2] or quarter[3]) - 2}"
    if re.fullmatch(r"\d{4} w\d\d", day):
        return f"{day} 1"
    return re.sub(r"^((?:1[89]|2[01])\d\d)(\d\d)(\d\d)$", r"\1 \2 \3", day)


def looks_like_durations(text: Column) -> bool:
    cells = sample(text)
    return bool(len(cells)) and bool(matches(cells, DURATION).mean() >= 0.9)


def parse_durations(text: Column) -> Column:
    text = without_missing_words(text)
    # pandas reads Python's "-1 day, 23:59:00" as a minute before zero only in its own spelling.
    cells = text.to_pandas().str.replace(", ", " +")
    lengths = pd.to_timedelta(cells, errors="coerce")
    if (unread := ~matches(text, DURATION, null=True) | (lengths.isna() & cells.notna()).to_numpy()).any():
        raise CellError("holds text that is not a duration like the others", int(unread.argmax()), "Correct the cell.")
    return pa.array(lengths)
