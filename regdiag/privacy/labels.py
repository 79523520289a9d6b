"""Taking out the labels that a report may not show, before any analysis sees them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from regdiag.data.rows import MERGED, MISSING, Category
from regdiag.data.test_set import Dataset
from regdiag.inputs import labels
from regdiag.inputs.columns import MOST_SEGMENT_LEVELS, is_whole, more_distinct_than
from regdiag.privacy import people
from regdiag.stats.numeric import Floats

# As a number, a phone number has seven digits or more, and with its area code ten to twelve. Unix time is smaller.
SHORTEST_PHONE, WHOLE_PHONES = 1e6, (2e9, 1e12)
INDICATOR = {"0", "1", "True", "False", MISSING}
# The level in a formula's term, such as C(rep)[T.north]:age.
LEVEL_IN_TERM = re.compile(r"([^:\[]+)\[(?:[TSD]\.)?(.*?)\](?=:|$)")
Value = TypeVar("Value")


def with_labels_withheld(dataset: Dataset) -> Dataset:
    """Columns that the user did not name lose the labels that name people, and in a confidential report all labels.

    Such a column is still searched for causes, with a number for each level.
    """
    dataset = _with_headers_withheld(dataset)
    rows, named, confidential = dataset.rows, _named(dataset), dataset.settings.confidential
    segments, categories, numbers = dict(rows.segments), dict(rows.categories), dict(rows.numbers)
    trained, ignored, withheld = dict(rows.training.categories if rows.training else {}), dict(dataset.ignored), {}
    for name in sorted(numbers.keys() - categories.keys() - named):
        if _could_be_dialled(name, numbers[name]):
            ignored[name] = "may be phone numbers"
            del numbers[name]
        elif confidential and is_whole(numbers[name]) and not more_distinct_than(numbers[name], MOST_SEGMENT_LEVELS):
            categories[name] = labels.without_small_levels(labels.from_numbers(numbers[name]))  # They may be codes.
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
    return replace(dataset, rows=rows, ignored=ignored, withheld=withheld)


def shown_terms(terms: Sequence[str], dataset: Dataset) -> tuple[str, ...]:
    """The names of a linear fit's terms, without the levels that they may not show."""
    levels: dict[str, list[str]] = {}
    for factor, level in dict.fromkeys(found for term in terms for found in LEVEL_IN_TERM.findall(term)):
        levels.setdefault(factor, []).append(level)
    hidden: dict[tuple[str, str], str] = {}
    for factor, known in levels.items():
        column = re.sub(r"""^(?:[CQ]\(["']?)+|["']?[,)].*""", "", factor)
        private = _private_labels(column, known, confidential=dataset.settings.confidential)
        if column not in _named(dataset) and (private or column in dataset.withheld):
            hidden |= {(factor, level): f"{factor}[(withheld {rank})]" for rank, level in enumerate(known, 1)}
    shown = (LEVEL_IN_TERM.sub(lambda found: hidden.get((found[1], found[2]), found[0]), term) for term in terms)
    return tuple(dataset.renamed.get(term, term) for term in shown)


def _named(dataset: Dataset) -> set[str | None]:
    settings = dataset.settings
    others = () if settings.confidential else (*settings.entity, *settings.where)
    return {*dataset.named, *settings.named_segments, settings.horizon, *others}


def _with_headers_withheld(dataset: Dataset) -> Dataset:
    """One-hot columns, such as rep_north and rep_south, carry their labels in their headers."""
    rows, families = dataset.rows, dict[str, dict[str, str]]()
    columns = {**rows.segments, **rows.categories}
    indicators = {name for name, column in columns.items() if INDICATOR.issuperset(column.labels)}
    for name in sorted({*indicators, *dataset.ignored} - _named(dataset)):
        prefix, _, label = name.partition("_") if "@" in name else name.rpartition("_")
        if prefix:
            families.setdefault(prefix, {})[name] = label
    renamed: dict[str, str] = {}
    for prefix, family in families.items():
        chosen = [np.isin(columns[name].labels, ["1", "True"])[columns[name].codes] for name in indicators & {*family}]
        is_one_hot = len(chosen) > 1 and np.sum(chosen, axis=0).max() == 1
        if is_one_hot and _private_labels(prefix, [*family.values()], confidential=dataset.settings.confidential):
            renamed |= {name: f"{prefix}_(withheld {rank})" for rank, name in enumerate(family, 1)}

    def rekeyed(group: Mapping[str, Value]) -> dict[str, Value]:
        return {renamed.get(name, name): value for name, value in group.items()}

    def with_new_names(table: Any, *groups: str) -> Any:
        return table and replace(table, **{group: rekeyed(getattr(table, group)) for group in groups})

    rows = replace(rows, training=with_new_names(rows.training, "numbers", "categories"))
    rows = with_new_names(rows, "segments", "numbers", "categories")
    return replace(dataset, rows=rows, ignored=rekeyed(dataset.ignored), renamed=renamed)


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
    return {label: f"(withheld {rank})" for rank, label in enumerate((one for one in ranked if one in hidden), 1)}
