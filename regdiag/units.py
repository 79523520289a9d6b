"""Units of time, in which durations are scored."""

from regdiag.words import folded

SPELLINGS = {
    1e-9: ("ns", "nanosecond"),
    1e-6: ("us", "μs", "microsecond"),
    1e-3: ("ms", "msec", "millisecond"),
    1: ("s", "sec", "second"),
    60: ("min", "minute"),
    3600: ("h", "hr", "hour"),
    86_400: ("d", "day"),
    7 * 86_400: ("w", "wk", "week"),
}


def seconds_in(unit: str | None) -> float | None:
    """The length of a unit of time, or None for any other unit. Months and years have no one length."""
    name = folded(unit or "").removesuffix(".")
    singular = name.removesuffix("s") if len(name) > 2 else name
    return next((seconds for seconds, names in SPELLINGS.items() if singular in names), None)
