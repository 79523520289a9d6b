"""Numbers and lists as a reader wants them: few digits, real minus signs, units attached."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_CEILING, Context

CURRENCY_SIGNS = ("$", "€", "£", "¥")
PRE_RELEASE = ("alpha", "beta", "dev", "pre", "rc", "snapshot")
# Control characters break XML and drive terminals; direction overrides make text read as something else.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def number(value: float, digits: int = 3) -> str:
    """0.727, 41,500 or 1.20e-9: `digits` significant digits."""
    if value == 0:
        return "0"
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    exponent = int(power)
    if -5 <= exponent < 12:
        text = f"{float(f'{mantissa}e{power}'):,.{max(digits - 1 - exponent, 0)}f}"
    else:
        text = f"{mantissa}e{exponent}"
    return text.replace("-", "−")


def plain(value: float, digits: int = 6) -> str:
    """A value from the table or a setting, without trailing zeros: 5, 0.25, 5.00001."""
    return re.sub(r"(\.\d*?[1-9])0+(?=e|$)|\.0+(?=e|$)", r"\1", number(value, digits))


def to_scale(value: float, scale: float) -> str:
    """A value with the digits needed to see differences of `scale`: 1,000,000,004.2 beside errors near 1."""
    extra = math.floor(math.log10(abs(value)) - math.log10(scale)) if value and scale > 0 else 0
    return plain(value, min(3 + max(extra, 0), 15))


def among(value: float, deviation: float) -> str:
    """A value of a column, to about a hundredth of its spread."""
    return to_scale(round(value, 1 - math.floor(math.log10(deviation))), 10 * deviation)


def rounded_up(value: float, digits: int) -> float:
    return float(Context(prec=digits, rounding=ROUND_CEILING).create_decimal(f"{value:.12g}"))


def with_unit(text: str, unit: str | None) -> str:
    if not unit:
        return text
    if unit in CURRENCY_SIGNS:
        sign = text[:1] if text.startswith(("−", "+")) else ""
        return f"{sign}{unit}{text.removeprefix(sign)}"
    return f"{text}%" if unit == "%" else f"{text} {unit}"


def amount(value: float, unit: str | None) -> str:
    """15.2 MW, or −$1,200."""
    return with_unit(number(value), unit)


def percent(fraction: float) -> str:
    """23%, 4.2% or 0.03%. Nothing short of the whole reads as 100%."""
    value = 100 * fraction
    if 99.5 <= abs(value) < 100:
        return plain(math.trunc(value * 10) / 10) + "%"
    return plain(value, 1 if abs(value) < 1 else 2 if abs(value) < 99.5 else 3) + "%"


def r_squared(value: float) -> str:
    """Three decimals, and more where those would round to a perfect 1."""
    if value <= -1:
        return number(value)
    decimals = next((places for places in (3, 4, 5) if round(value, places) < 1 or value >= 1), 6)
    return f"{value:z.{decimals}f}".replace("-", "−")


def count(total: int, noun: str, plural: str | None = None) -> str:
    """1 row, or 4,128 rows."""
    return f"{total:,} {noun if total == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], most: int = 6, joint: str = "and") -> str:
    """a, b and c; past `most`, the rest are counted."""
    names = list(items)
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(text: str) -> str:
    """With a capital first letter. str.capitalize would lower the rest, units and names too."""
    return text[:1].upper() + text[1:]


def direction(residual: float) -> str:
    """A residual is actual minus predicted, so a positive one means that the model predicts too low."""
    return "too low" if residual > 0 else "too high"


def labelled(label: str, unit: str | None) -> str:
    """An axis or column title: Residual (MW)."""
    return f"{label} ({unit})" if unit else label


def shorten(text: str, width: int) -> str:
    """Keep both ends, because long names often differ only in their last characters."""
    tail = width // 3
    return text if len(text) <= width else f"{text[: width - tail - 1]}…{text[-tail:]}"


def visible(text: str) -> str:
    r"""The text with each unprintable character spelled out, as \n or \x1b."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def natural_order(text: str) -> tuple[tuple[tuple[int, int, str], ...], str]:
    """A sort key that gives 1.9, 1.10, 2.0rc1, 2.0, 2.0-hotfix, 2.0.1."""
    parts = re.findall(r"([0-9]{1,30})|([^\W\d_]+)", text.lower())
    keys = [
        (1, int(digits), "") if digits else (-1 if position and word in PRE_RELEASE else 0, 0, word)
        for position, (digits, word) in enumerate(parts)
    ]
    return (*keys, (0, 0, "")), text


def folded(label: str) -> str:
    """What spellings of one label have in common: no case, and no difference in width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def counterparts(labels: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For each label that the others have too, their spelling of it."""
    labels, others = set(labels), set(others)
    respelled = {folded(other): other for other in sorted(others - labels)}
    found = {label: label if label in others else respelled.get(folded(label)) for label in labels}
    return {label: other for label, other in found.items() if other is not None}


def words_in(text: str) -> list[str]:
    """In lower case, and Latin letters without their accents. firstName is two."""
    bare = re.sub("(?<=[a-zA-Z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text))
    plain = unicodedata.normalize("NFC", bare)
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower())
