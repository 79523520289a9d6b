"""Every saved version of one model, in order, with its main metrics plotted."""

import re
from collections.abc import Iterable
from typing import Any

from regdiag import words
from regdiag.analysis import charts
from regdiag.catalog import kind_of, unit_of, value_of
from regdiag.record import Plot, Record

# Commit hashes, which may be all digits, and dates that do not start with the year.
UNORDERED = re.compile(r"(?!20\d\d[01]\d[0-3]\d\d*$)[0-9a-f]{7,}|\d\d?[-./]\d\d?[-./]\d{4}")


def in_order(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: version_key(record.model.version))


def version_key(version: str) -> tuple[Any, ...]:
    """v1.9 comes before 1.10."""
    return words.natural_order(re.sub(r"^[vV](?=\d)", "", version))


def is_numbered(version: str) -> bool:
    """Whether versions like this one can be put in order by name. Commit hashes and code names cannot."""
    return any(map(str.isdigit, version)) and not UNORDERED.fullmatch(version)


def family(version: str) -> str:
    """The word before the number. release-12 and 1.11 belong to different sequences."""
    return re.split(r"\d", version.lower())[0].removesuffix("v")


def history_plots(records: list[Record]) -> dict[str, Plot]:
    plots, latest = {}, records[-1]
    x = charts.named_axis("Version", [record.model.version for record in records])
    for key in latest.main_metrics:
        known = {
            position: (
                metric.value,
                metric.value if metric.low is None else metric.low,
                metric.value if metric.high is None else metric.high,
            )
            for position, record in enumerate(records)
            if (metric := record.metrics.get(key)) and metric.value is not None
        }
        if not known:
            continue
        values, lows, highs = zip(*known.values(), strict=True)
        label = kind_of(key).label
        y = charts.axis(words.labelled(label, unit_of(key, latest.unit)), lows, highs)
        first, last = (
            f"{value_of(key, known[position][0], latest.unit)} in {records[position].model.version}"
            for position in (min(known), max(known))
        )
        marks = [
            charts.mark("line", x=list(known), y=values),
            charts.mark("means", x=list(known), y=values, low=lows, high=highs),
        ]
        caption = (
            f"From {first} to {last}, with 95% intervals." if len(known) > 1 else f"{last}, with its 95% interval."
        )
        plots[key] = charts.plot(label, caption, x, y, *marks)
    return plots
