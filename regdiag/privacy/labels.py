"""Taking out the labels that a report may not show, before any analysis sees them."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from regdiag.data import labels
from regdiag.data.category import MERGED, MISSING, Category
from regdiag.data.labels import MOST_SEGMENT_LEVELS, NAMES_A_THING
from regdiag.data.test_set import Forecast
from regdiag.privacy import people
from regdiag.privacy.disclosure import SMALLEST_GROUP, smallest_group
from regdiag.settings import Settings
from regdiag.stats.numeric import Floats, Mask, is_whole, more_distinct_than

# As a number, a phone number has seven digits or more, and with its area code ten to twelve. Unix time is smaller.
SHORTEST_PHONE, WHOLE_PHONES = 1e6, (2e9, 1e12)
INDICATOR = {"0", "1", "True", "False", MISSING}
# The level in a formula's term, such as C(rep)[T.north]:age.
LEVEL_IN_TERM = re.compile(r"([^:\[]+)\[(?:[TSD]\.)?(.*?)\](?=:|$)")
NAMES_A_PERSON = re.compile(
    r"(?i)(^|[\W_])(customer|client|borrower|patient|employee|user|account|name|e-?mail|phone|address|ssn|iban)([\W_]?(name|number|num))?$"
)
Value = TypeVar("Value")


def with_labels_withheld(forecast: Forecast) -> Forecast:
    """Columns that the user did not name lose the labels that name people, and in a confidential report all labels.

    Such a column is still searched for causes, with a number for each level.
    """
    confidential = forecast.settings.asked.confidential
    forecast = _with_headers_withheld(_aggregated(forecast) if confidential else forecast)
    rows, named = forecast.rows, _named(forecast)
    segments, categories, numbers = dict(rows.segments), dict(rows.categories), dict(rows.numbers)
    trained, ignored, withheld = dict(rows.training.categories if rows.training else {}), dict(forecast.ignored), {}
    for name in sorted(numbers.keys() - categories.keys() - named):
        if _could_be_dialled(name, numbers[name]):
            ignored[name] = "may be phone numbers"
            del numbers[name]
        elif confidential and is_whole(numbers[name]) and not more_distinct_than(numbers[name], MOST_SEGMENT_LEVELS):
            categories[name] = _without_small_levels(labels.from_numbers(numbers[name]))  # They may be codes.
    for name, category in (segments | categories).items():
        known = [label for label in category.labels if label not in (MISSING, MERGED)]
        if name in named or not (found := _private_labels(name, known, confidential=confidential)):
            continue
        hidden, withheld[name] = found
        numbered = _numbered(category, hidden)
        for group in (segments, categories, trained):
            if name in group:
                group[name] = replace(group[name], labels=tuple(numbered.get(one, one) for one in group[name].labels))
        numbers.pop(name, None)
        if len(hidden) > len(known) / 2:
            segments.pop(name, None)
    training = rows.training and replace(rows.training, categories=trained)
    rows = replace(rows, segments=segments, categories=categories, numbers=numbers, training=training)
    return replace(forecast, rows=rows, ignored=ignored, withheld=withheld)


def shown_terms(terms: Sequence[str], forecast: Forecast) -> tuple[str, ...]:
    """The names of a linear fit's terms, without the levels that they may not show."""
    levels: dict[str, list[str]] = {}
    for factor, level in dict.fromkeys(found for term in terms for found in LEVEL_IN_TERM.findall(term)):
        levels.setdefault(factor, []).append(level)
    hidden: dict[tuple[str, str], str] = {}
    for factor, known in levels.items():
        column = re.sub(r"""^(?:[CQ]\(["']?)+|["']?[,)].*""", "", factor)
        private = _private_labels(column, known, confidential=forecast.settings.asked.confidential)
        if column not in _named(forecast) and (private or column in forecast.withheld):
            hidden |= {(factor, level): f"{factor}[{withheld_label(rank)}]" for rank, level in enumerate(known, 1)}
    shown = (LEVEL_IN_TERM.sub(lambda found: hidden.get((found[1], found[2]), found[0]), term) for term in terms)
    return tuple(forecast.renamed.get(term, term) for term in shown)


def withheld_label(rank: int) -> str:
    return f"(withheld {rank})"


def shown_parts(parts: Mapping[str, Mask], settings: Settings, is_stage: Callable[[str], bool]) -> dict[str, str]:
    """For each part of a split, its label. In a confidential report, a column that nobody named shows only stages."""
    is_hidden = settings.confidential and not settings.split
    hidden = {label for label in parts if is_hidden and not (is_stage(label) or label == MISSING)}
    shown = {label: withheld_label(rank) if label in hidden else label for rank, label in enumerate(parts, 1)}
    return shown | {label: MERGED for label in list(parts)[:-1] if parts[label].sum() < smallest_group(settings)}


def _aggregated(forecast: Forecast) -> Forecast:
    """Without the columns that may identify a row, and with small levels merged."""
    rows, settings, ignored = forecast.rows, forecast.settings, dict(forecast.ignored)
    for name in {*rows.numbers, *rows.categories, *rows.segments} - _named(forecast):
        if name in settings.entity:
            ignored[name] = "names a series, in a confidential report"
        elif NAMES_A_THING.search(name) or NAMES_A_PERSON.search(name):
            ignored[name] = "an identifier, in a confidential report"
    rows = rows.without(ignored, "numbers", "categories", "segments")
    segments = {name: _without_small_levels(category) for name, category in rows.segments.items()}
    categories = {name: _without_small_levels(category) for name, category in rows.categories.items()}
    if training := rows.training:
        trained = {
            key: _merged_as(categories[key], old) for key, old in training.categories.items() if key in categories
        }
        training = replace(training, categories=trained)
    rows = replace(rows, segments=segments, categories=categories, training=training)
    splits = {label: part for label, part in forecast.splits.items() if len(part) >= SMALLEST_GROUP and label != MERGED}
    return replace(forecast, rows=rows, ignored=ignored, splits=splits)


def _merged_as(scored: Category, trained: Category) -> Category:
    shown = set(scored.labels if MERGED in scored.labels else trained.labels)
    return labels.relabelled(trained.codes, [one if one in shown else MERGED for one in trained.labels])


def _without_small_levels(category: Category) -> Category:
    """Small levels merged, and joined by the next smallest until the merged level is not small itself.

    The same holds within each level of a cross's columns, or subtracting from that level would give the rows away.
    """
    counts = category.counts
    small = counts < SMALLEST_GROUP
    one_row = np.zeros(len(counts), np.intp)
    one_row[category.codes] = np.arange(len(category.codes))
    groupings = [np.zeros(len(counts), np.intp), *(margin.codes[one_row] for margin in category.parts)]
    merged = -1
    while merged < small.sum():
        merged = int(small.sum())
        for grouping in groupings:
            held = np.bincount(grouping, counts * small)
            candidates = np.flatnonzero(~small & ((held > 0) & (held < SMALLEST_GROUP))[grouping])
            candidates = candidates[np.argsort(counts[candidates], kind="stable")]
            small[candidates[np.unique(grouping[candidates], return_index=True)[1]]] = True
    names = [MERGED if merge else label for label, merge in zip(category.labels, small, strict=True)]
    return labels.relabelled(category.codes, names) if small.any() else category


def _named(forecast: Forecast) -> set[str | None]:
    settings = forecast.settings
    others = () if settings.asked.confidential else (*settings.entity, *settings.where)
    return {*forecast.test_set.named, *settings.named_segments, settings.horizon, *others}


def _with_headers_withheld(forecast: Forecast) -> Forecast:
    """One-hot columns, such as rep_north and rep_south, carry their labels in their headers."""
    rows, families = forecast.rows, dict[str, dict[str, str]]()
    columns = {**rows.segments, **rows.categories}
    indicators = {name for name, column in columns.items() if INDICATOR.issuperset(column.labels)}
    for name in sorted({*indicators, *forecast.ignored} - _named(forecast)):
        prefix, _, label = name.partition("_") if "@" in name else name.rpartition("_")
        if prefix:
            families.setdefault(prefix, {})[name] = label
    renamed: dict[str, str] = {}
    for prefix, family in families.items():
        chosen = [np.isin(columns[name].labels, ["1", "True"])[columns[name].codes] for name in indicators & {*family}]
        is_one_hot = len(chosen) > 1 and np.sum(chosen, axis=0).max() == 1
        confidential = forecast.settings.asked.confidential
        if is_one_hot and _private_labels(prefix, [*family.values()], confidential=confidential):
            renamed |= {name: f"{prefix}_{withheld_label(rank)}" for rank, name in enumerate(family, 1)}

    def rekeyed(group: Mapping[str, Value]) -> dict[str, Value]:
        return {renamed.get(name, name): value for name, value in group.items()}

    def with_new_names(table: Any, *groups: str) -> Any:
        return table and replace(table, **{group: rekeyed(getattr(table, group)) for group in groups})

    rows = replace(rows, training=with_new_names(rows.training, "numbers", "categories"))
    rows = with_new_names(rows, "segments", "numbers", "categories")
    return replace(forecast, rows=rows, ignored=rekeyed(forecast.ignored), renamed=renamed)


def _private_labels(name: str, known: list[str], *, confidential: bool) -> tuple[Collection[str], str] | None:
    """Those of a column's labels that may not be shown, and why."""
    if confidential:
        return known, "not named, in a confidential report"
    contacts, why = [label for label in known if people.is_contact(name, label)], "e-mail addresses or phone numbers"
    if len(contacts) > len(known) / 2:
        return known, why
    if people.names_people(name, known):
        return known, "may name people"
    return (contacts, why) if contacts else None


def _could_be_dialled(name: str, values: Floats) -> bool:
    """By the header, or because every value is as long as a phone number and few end in zeros, as amounts do."""
    known = values[:1000][np.isfinite(values[:1000])]
    if not len(known) or not is_whole(known) or np.median(known) < SHORTEST_PHONE:
        return False
    are_as_long = WHOLE_PHONES[0] <= known.min() and known.max() < WHOLE_PHONES[1]
    is_repeated = len(np.unique(known)) < len(known) / 2
    return people.is_phone_header(name) or bool(are_as_long and is_repeated and np.mean(known % 1000 == 0) < 0.5)


def _numbered(category: Category, hidden: Collection[str]) -> dict[str, str]:
    """By size, since the order of the alphabet would be a clue."""
    hidden = set(hidden)
    ranked = (category.labels[code] for code in np.argsort(-category.counts, kind="stable"))
    return {label: withheld_label(rank) for rank, label in enumerate((one for one in ranked if one in hidden), 1)}
