"""What the report says of labels that are spelled in several ways."""

from collections.abc import Iterator
from itertools import islice

from regdiag import words
from regdiag.data.test_set import Forecast

MOST_REMARKS = 2


def spelling_remarks(forecast: Forecast) -> Iterator[str]:
    rows, settings, respelled = forecast.rows, forecast.settings, forecast.test_set.respelled
    named = {*forecast.test_set.named, *settings.entity, *settings.where, settings.split}
    in_use = {*rows.categories, *rows.segments, *named}
    merged = sorted(name for name, spellings in respelled.items() if spellings and name in in_use)
    # A rare spelling may be that of one row.
    shown = [name for name in merged if name not in forecast.withheld and rows.smallest_group == 1][:MOST_REMARKS]
    for name in shown:
        variant, level = min(respelled[name].items())
        others = len(respelled[name]) - 1
        more = f", and likewise for {words.count(others, 'more spelling')}" if others else ""
        yield f"In {name}, {_quoted(variant)} is counted as {_quoted(level)}{more}."
    if rest := [name for name in merged if name not in shown]:
        yield f"In {words.listing(rest)}, labels that differ only in case or spacing count as one level."
    yield from islice(_lookalikes(forecast), MOST_REMARKS)


def _lookalikes(forecast: Forecast) -> Iterator[str]:
    """A final full stop may be a slip, or may tell two things apart."""
    for name, category in forecast.rows.segments.items():
        labels = set(category.labels)
        if found := [label for label in category.labels if label.endswith(".") and label[:-1] in labels]:
            yield f"In {name}, {_quoted(found[0][:-1])} and {_quoted(found[0])} count as two levels."


def _quoted(label: str) -> str:
    return f'"{words.shorten(label, 30)}"'
