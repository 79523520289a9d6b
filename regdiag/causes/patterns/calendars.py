"""Which country's public holidays are the days that stand out."""

import re
import warnings
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from regdiag.causes import thresholds
from regdiag.stats.numeric import Floats

# For each holiday's name, its dates in ISO form.
Holidays = dict[str, list[str]]


class Calendar(NamedTuple):
    # None if others fit as well.
    country: str | None
    # Only those that are off, in these years and the next few.
    holidays: Holidays


def best_calendar(dates: list[str], score: Floats) -> Calendar | None:
    """`score` is each date's error, in deviations of an ordinary day, and positive on the side that stands out."""
    import holidays

    first, last = int(dates[0][:4]), int(dates[-1][:4])
    recent, scores = max(first, last + 1 - thresholds.CALENDAR_YEARS), dict(zip(dates, score.tolist(), strict=True))
    fits = {}
    for code in holidays.list_supported_countries(include_aliases=False):
        if not getattr(holidays, code).get_entity().parent_entity:  # A territory would tie with its state.
            found = list(_off(_holidays(code, recent, last), scores))
            fits[code] = sum(gain for _, _, gain in found), {day for _, days, _ in found for day in days}
    code = max(fits, key=lambda one: fits[one][0])
    gain, days = fits[code]
    odd = {day: value**2 for day, value in scores.items() if value > thresholds.ODD_DAY and int(day[:4]) >= recent}
    covered = sum(odd[day] for day in odd.keys() & days)
    # Dates that are the same each year need no country to explain them.
    if len({day[5:] for day in days}) < thresholds.FEWEST_HOLIDAYS or covered < thresholds.HOLIDAYS_COVER * sum(
        odd.values()
    ):
        return None
    is_clear = sum(other > gain - thresholds.CLEAR_COUNTRY for other, _ in fits.values()) == 1
    every = _holidays(code, first, min(last + thresholds.YEARS_AHEAD, date.max.year))
    name = re.sub("(?<=[a-z])(?=[A-Z])", " ", getattr(holidays, code).get_entity().__base__.__name__)
    country = f"the {name}" if name.startswith(("United", "Netherlands", "Philippines")) else name
    off = {name: every[name] for name, _, _ in _off(every, scores)}
    return Calendar(country if is_clear else None, off) if off else None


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
