"""Which calendar gives the days that stand out: a country's holidays, or days that come every year."""

import re
import warnings
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.corrections import MONTHS, WEEKDAYS
from regdiag.stats.numeric import Floats

# For each holiday's name, its dates in ISO form.
Holidays = dict[str, list[str]]


class Calendar(NamedTuple):
    # None if others fit as well.
    country: str | None
    # Only those that are off, in these years and the next few.
    holidays: Holidays


class Match(NamedTuple):
    code: str
    gain: float
    # The dates of its holidays that are off, and the number of the others.
    days: set[str]
    idle: int


def best_calendar(dates: list[str], score: Floats) -> Calendar | None:
    """`score` is each date's error, in deviations of an ordinary day, and positive on the side that stands out."""
    import holidays

    first, last = int(dates[0][:4]), int(dates[-1][:4])
    recent, scores = max(first, last + 1 - thresholds.CALENDAR_YEARS), dict(zip(dates, score.tolist(), strict=True))
    # A territory would tie with its state.
    codes = holidays.list_supported_countries(include_aliases=False)
    fits = [_fit(code, _holidays(code, recent, last), scores) for code in codes if not _country(code).parent_entity]
    least = max(one.gain for one in fits) - thresholds.CLEAR_COUNTRY
    near = [one for one in fits if one.gain > least]
    (code, _, days, idle), *others = sorted(near, key=lambda one: (one.idle, -one.gain))
    odd = {day: value**2 for day, value in scores.items() if value > thresholds.ODD_DAY and int(day[:4]) >= recent}
    covers = sum(odd[day] for day in odd.keys() & days) >= thresholds.HOLIDAYS_COVER * sum(odd.values())
    # A few dates fit some country by chance, and so does one run of days.
    is_spread = len({day[5:7] for day in days}) >= thresholds.FEWEST_HOLIDAYS
    if not (covers and is_spread and idle <= thresholds.IDLE_HOLIDAYS * len(days)):
        return None
    is_clear = all(other.idle > idle for other in others)
    every = _holidays(code, first, min(last + thresholds.YEARS_AHEAD, date.max.year))
    name = re.sub("(?<=[a-z])(?=[A-Z])", " ", _country(code).__base__.__name__)
    country = f"the {name}" if name.startswith(("United", "Netherlands", "Philippines")) else name
    off = {name: every[name] for name, _, _ in _off(every, scores)}
    return Calendar(country if is_clear else None, off) if off else None


def _country(code: str) -> Any:
    import holidays

    return getattr(holidays, code).get_entity()


def _fit(code: str, calendar: Holidays, scores: dict[str, float]) -> Match:
    found = list(_off(calendar, scores))
    days = {day for _, some, _ in found for day in some}
    idle = sum(day in scores and day not in days for every in calendar.values() for day in every)
    return Match(code, sum(gain for _, _, gain in found), days, idle)


def _off(calendar: Holidays, scores: dict[str, float]) -> Iterator[tuple[str, list[str], float]]:
    """The holidays that are worth a term of their own, with their dates here and what the term gains."""
    for name, every in calendar.items():
        days = [day for day in every if day in scores]
        if days and (total := sum(scores[day] for day in days)) > thresholds.HOLIDAY_SURE * len(days) ** 0.5:
            yield name, days, total**2 / len(days) - thresholds.HOLIDAY_SURE**2


@lru_cache(maxsize=1_000)
def _holidays(code: str, first: int, last: int) -> Holidays:
    import holidays

    with warnings.catch_warnings(action="ignore"):  # Some calendars warn of years that they cover only in part.
        calendar = holidays.country_holidays(code, years=range(first, last + 1), language="en_US")
    found: Holidays = {}
    for day, name in sorted(calendar.items()):
        found.setdefault(name.partition(";")[0], []).append(day.isoformat())
    return found


def yearly_days(dates: list[str], score: Floats) -> Holidays:
    """Odd days that come back each year: on one date, or on one weekday within one week, as Black Friday does."""
    scores, found = dict(zip(dates, score.tolist(), strict=True)), Holidays()
    years = range(int(dates[0][:4]), min(int(dates[-1][:4]) + thresholds.YEARS_AHEAD, date.max.year - 1) + 1)
    odd = [date.fromisoformat(day) for day in dates if scores[day] > thresholds.ODD_DAY and day[5:] != "02-29"]
    taken = set[str]()
    for is_fixed, day in product((True, False), sorted(odd, key=lambda one: (one.month, one.day))):
        starts = [day.replace(year=year) for year in years]
        days = [
            (one if is_fixed else one + timedelta((day.weekday() - one.weekday()) % 7)).isoformat() for one in starts
        ]
        seen = [scores[one] for one in days if one in scores]
        if (
            len(seen) > 2 - is_fixed
            and taken.isdisjoint(days)
            and np.quantile(seen, 0.25, method="lower") > thresholds.ODD_DAY
        ):
            name = f"{day.day} {MONTHS[day.month - 1]}"
            found[name if is_fixed else f"the first {WEEKDAYS[day.weekday()]} from {name}"] = days
            taken.update(days)
    return found
